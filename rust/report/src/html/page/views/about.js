// What was recorded, and how the page is read.

import { page } from "../data.js";
import { h } from "../dom.js";
import { count, duration, number, roundTime } from "../format.js";

/**
 * @param {string} title
 * @param {Record<string, import("../dom.js").Child>} facts
 */
function factsCard(title, facts) {
  const pairs = Object.entries(facts).flatMap(([name, fact]) => [h("dt", "", name), h("dd", "", fact)]);
  return h("section", "card", h("h2", "", title), h("dl", "", pairs));
}

export function aboutView() {
  const keys = (/** @type {string[]} */ ...names) => names.map((name) => h("kbd", "", name));
  const unlisted = page.recording_count - page.recordings.length;
  return [
    h("div", "headline", h("h1", "", "About this trace")),
    h(
      "div",
      "columns",
      factsCard("The trace", {
        State: page.truncated ? "Cut off or damaged" : "Complete",
        Duration: `${duration(page.duration_ns)} in ${count(page.recording_count, "recording")}`,
        "Dropped events": number(page.dropped_events),
        "Slice of time": `${roundTime(page.slice_ns)}, the shortest range that can be selected`,
        Times: page.midnight_ms === null ? "From the start of each recording" : "On the clock, in UTC",
        "Written by": `evtrace ${page.version}`,
      }),
      factsCard("Keys", {
        Search: keys("/"),
        "Remove the last filter": keys("Esc"),
        "Move in a flame graph": keys("←", "→", "↑", "↓", "Enter"),
        "Move an end of the range": [...keys("←", "→"), " and faster with ", ...keys("Shift")],
        Undo: "The browser's Back",
      }),
      page.recordings.map(({ process, jvm, settings, start }) =>
        factsCard("Recording", {
          Process: process,
          Start: start,
          JVM: jvm,
          Settings: h("code", "", settings.replaceAll(",", ", ")),
        }),
      ),
    ),
    unlisted > 0 && h("p", "rest", `And ${count(unlisted, "more recording")}.`),
  ];
}
