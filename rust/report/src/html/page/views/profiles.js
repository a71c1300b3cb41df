// The findings on allocations, methods and the JIT.

import { page, pathOf } from "../data.js";
import { h } from "../dom.js";
import { duration } from "../format.js";
import { codeName } from "../labels.js";
import { firstOf, rankedLine, ranking } from "../widgets.js";

/** @typedef {import("../query.js").Group} Group */
/** @typedef {import("../sources.js").Source} Source */

/**
 * The methods that are on the stack the longest. A recursive one counts once.
 * @param {Group} selection
 */
function totalTimes(selection) {
  const times = new Float64Array(page.texts.length);
  for (const stack of selection.by("stack")) {
    for (const method of new Set(pathOf(stack.label))) times[method] += stack.weight;
  }
  const methods = [...times.keys()].filter((method) => times[method] > 0).sort((a, b) => times[b] - times[a]);
  const { shown, more } = firstOf("more-totals", methods, 8);
  const lines = shown.map((method) =>
    rankedLine(codeName(page.texts[method]), duration(times[method]), times[method], selection.weight),
  );
  return h(
    "section",
    "ranking waiter",
    h("h3", "", "Methods, by their time with all that they call"),
    h("ol", "", lines),
    more && h("p", "rest", more),
  );
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
function rankings(source, selection) {
  const whole = selection.weight;
  const by = (/** @type {string} */ title, /** @type {string} */ aspect) =>
    ranking(source, title, selection, aspect, { whole });
  switch (source.name) {
    case "alloc": {
      const live = { whole: selection.sum("live"), measure: 1 };
      const survivors = selection.by("state").filter(({ text }) => text === "survivor");
      const [lines, classes] = [{ line: "at" }, { class: "of" }];
      return [
        ranking(source, "Most allocated classes", selection, "class", { whole, notes: lines }),
        ranking(source, "Most live at the end, where a leak would show", selection, "class", { ...live, notes: lines }),
        ranking(source, "Lines that allocate most", selection, "line", { whole, notes: classes }),
        ranking(source, "Lines with the most live objects", selection, "line", { ...live, notes: classes }),
        ...survivors.map((group) =>
          ranking(source, "Survivors, which may be a leak or garbage", group, "class", {
            whole: group.weight,
            notes: lines,
          }),
        ),
      ];
    }
    case "methods":
      return [
        by("Methods, by their own time", "method"),
        totalTimes(selection),
        by("Lines", "line"),
        by("Threads", "thread-group"),
      ];
    case "compiler":
      return source.measures[0].name === "count"
        ? [by("The methods that were compiled most often", "method")]
        : [
            by("By method", "method"),
            by("By phase, without those within it", "phase"),
            by("By compiler", "compiler"),
            by("By tier", "tier"),
          ];
    default:
      return selection
        .by("decision")
        .sort((a, b) => b.text.localeCompare(a.text))
        .flatMap((decision) => [
          ranking(source, `Calls that were ${decision.text}`, decision, "callee", {
            whole,
            notes: { reason: "because", caller: "from" },
          }),
          ranking(source, `Reasons why calls were ${decision.text}`, decision, "reason", { whole }),
        ]);
  }
}

/**
 * A callee and a reason side by side would seem to belong together, so the lists on inlining are one below the other.
 * @param {Source} source
 * @param {Group} selection
 */
export function profileFindings(source, selection) {
  const cards = rankings(source, selection).map((each) => h("div", "card compact", each));
  return source.name === "inlining" || cards.length === 1 ? cards : [h("div", "columns", cards)];
}
