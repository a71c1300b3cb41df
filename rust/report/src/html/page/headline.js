// The sentence at the top, and all that a reader must know before trusting it.

import { page, timeOf } from "./data.js";
import { h } from "./dom.js";
import { bytes, count, duration, number, percent, roundTime } from "./format.js";
import { inWords, nameOf } from "./labels.js";
import { wholeOf } from "./query.js";
import { filtersOf, hasRange, searchHits, selectedRange } from "./state.js";

/** @typedef {import("./query.js").Group} Group */
/** @typedef {import("./sources.js").Source} Source */

/**
 * Whether a count is whole under the filters: a wait behind two owners is counted for only one.
 * @param {Source} source
 * @param {import("./sources.js").Measure} measure
 */
export function isWhole(source, { splits }) {
  return !splits || (!searchHits() && !filtersOf(source.name).some(({ aspect }) => splits(aspect)));
}

/** @param {Source} source */
export function isFiltered(source) {
  return hasRange() || searchHits() !== null || filtersOf(source.name).length > 0;
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
function sentence(source, selection) {
  const [main, second] = source.measures;
  const total = h("strong", { id: "total", "data-value": selection.weight }, main.format(selection.weight));
  const things = (/** @type {string} */ thing) =>
    isWhole(source, second) && ` in ${count(selection.sum(second.name), thing)}`;
  const isSlight = !isFiltered(source) && page.findings.locks.grade === "slight";
  switch (source.name) {
    case "locks":
      return [isSlight ? "No contention to speak of: threads" : "Threads", " were blocked for ", total, things("wait")];
    case "waits":
      return ["Threads waited for work for ", total, things("wait")];
    case "alloc":
      return ["About ", total, ` were allocated, of which ${bytes(selection.sum("live"))} were found live`];
    case "methods":
      return ["Threads ran Java code for about ", total];
    case "compiler":
      return ["The compilers worked for ", total, things("compilation")];
    default:
      return ["The compilers decided on ", total, " calls"];
  }
}

/**
 * How far the figures are estimates.
 * @param {Source} source
 * @param {Group} selection
 */
function estimates(source, selection) {
  const [notes, total] = [[""], selection.weight];
  if (source.name === "locks" && selection.sum("sampled") > 0) {
    notes.push(
      `For ${percent(selection.sum("sampled"), total)} of the blocked time, the owner is estimated from samples.`,
    );
  }
  if (source.name === "locks" && !isFiltered(source)) notes.push(page.findings.locks.pauses ?? "");
  if (!isFiltered(source)) notes.push(page.findings[source.name]?.idleness ?? "");
  if (source.measures.some(({ name }) => name === "samples")) {
    notes.push(`All figures are estimated from ${count(selection.sum("samples"), "sample")}.`);
  }
  const states = source.name === "alloc" ? selection.by("state") : [];
  const [survivors, recent, untracked] = ["survivor", "recent", "untracked"].map((state) =>
    states.find(({ text }) => text === state),
  );
  if (survivors) {
    notes.push(`${bytes(survivors.weight)} had survived only young collections, which pass over old garbage.`);
  }
  if (recent) notes.push(`${bytes(recent.weight)} had not been met by any collection, and may be garbage.`);
  if (untracked) {
    notes.push(`For ${percent(untracked.weight, total)}, the tracer had no room to tell live from collected.`);
  }
  return notes.join(" ");
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
export function headline(source, selection) {
  const [from, to] = selectedRange().map((slice) => roundTime(timeOf(slice)));
  const when = hasRange() ? `Between ${from} and ${to}.` : `During ${duration(page.duration_ns)} of tracing.`;
  const share = isFiltered(source) && ` This is ${percent(selection.weight, wholeOf(source.name))} of the whole.`;
  return h(
    "div",
    "headline",
    h("h1", "", sentence(source, selection)),
    h("p", "", when, share, estimates(source, selection)),
  );
}

/**
 * @param {"alarm" | "warning" | "note"} level
 * @param {string} title
 * @param {import("./dom.js").Child[]} text
 */
function notice(level, title, ...text) {
  return h("div", { class: `notice ${level}`, role: "note" }, h("strong", "", title), " ", ...text);
}

/** @param {import("./data.js").Hang} hang */
function hangNotice({ title, steps }) {
  const at = (/** @type {import("./data.js").Name} */ line) => [", at ", nameOf(line)];
  const items = steps.map(([step, lines]) => h("li", "", inWords(step), ...lines.flatMap(at)));
  return notice("alarm", `${title}.`, h("ul", "", items));
}

/**
 * What is missing from the trace, or was merged for the page.
 * @param {Source} [source]
 */
export function notices(source) {
  const thinned = source && page.cubes[source.name].thinned;
  const { hangs = [], hang_count = 0, warnings = [] } = page.findings[source?.name ?? ""] ?? {};
  const unlisted = hang_count - hangs.length;
  return [
    ...hangs.map(hangNotice),
    unlisted > 0 && notice("alarm", `${count(unlisted, "more hang")}.`, "evtrace report lists them all."),
    ...warnings.map((warning) => notice("warning", "The blame has gaps.", warning)),
    page.truncated && notice("warning", "The trace is cut off or damaged.", "This covers the part that could be read."),
    page.dropped_events > 0 &&
      notice(
        "warning",
        `The tracer dropped ${count(page.dropped_events, "event")}.`,
        "Figures are too low, and more owners are unknown. The charts are shaded red where events are missing.",
      ),
    source?.name === "methods" &&
      page.method_bias !== null &&
      notice("warning", "Hot loops are missed.", page.method_bias),
    page.older_discarded && notice("note", "Older events were discarded.", "A flight recorder keeps only the newest."),
    page.filters !== null && notice("note", "This page has only a part of the trace:", h("code", "", page.filters)),
    thinned &&
      notice(
        "note",
        "Small entries were merged to keep this page small.",
        `They hold ${percent(thinned.share, 1)} of the total. That total is exact`,
        thinned.exact.length > 0 && `, and so are the sums by ${thinned.exact.join(", ")}`,
        `. Other sums, and those for a range of time, are estimates from ${number(page.cubes[source.name].steps.length)} entries.`,
      ),
  ];
}
