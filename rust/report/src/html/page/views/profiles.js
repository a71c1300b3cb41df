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
    h("h3", "", "With the methods that they call"),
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
  const by = (/** @type {string} */ title, /** @type {string} */ aspect, parent = selection) =>
    ranking(source, title, parent, aspect, { whole });
  switch (source.name) {
    case "alloc": {
      const live = { whole: selection.sum("live"), measure: 1 };
      const survivors = selection.by("state").filter(({ text }) => text === "survivor");
      return [
        by("Most allocated classes", "class"),
        by("Where they are allocated", "line"),
        ranking(source, "Most live at the end, where a leak would show", selection, "class", live),
        ranking(source, "Where the live ones were allocated", selection, "line", live),
        ...survivors.flatMap((group) => [
          ranking(source, "Survivors, which may be a leak or garbage", group, "class", { whole: group.weight }),
          ranking(source, "Where the survivors were allocated", group, "line", { whole: group.weight }),
        ]),
      ];
    }
    case "methods":
      return [
        by("Running themselves", "method"),
        totalTimes(selection),
        by("Lines", "line"),
        by("Threads", "thread-group"),
      ];
    case "compiler":
      return [
        by("Methods", "method"),
        by("Phases, without those within them", "phase"),
        by("Compilers", "compiler"),
        by("Tiers", "tier"),
      ];
    default:
      return selection
        .by("decision")
        .sort((a, b) => b.text.localeCompare(a.text))
        .flatMap((decision) => [
          by(`Calls that were ${decision.text}`, "callee", decision),
          by(`Why they were ${decision.text}`, "reason", decision),
        ]);
  }
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
export function profileFindings(source, selection) {
  return [
    h(
      "div",
      "columns compact",
      rankings(source, selection).map((each) => h("div", "card", each)),
    ),
  ];
}
