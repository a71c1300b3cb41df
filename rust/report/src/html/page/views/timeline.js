// A lane over time for each thread, or for each label of another aspect.

import { h } from "../dom.js";
import { brush, chart, timeAxis } from "../time.js";
import { filterButton, firstOf, sideOf, toggle } from "../widgets.js";

/**
 * @param {import("../sources.js").Source} source
 * @param {import("../query.js").Group} selection
 */
export function timelineView(source, selection) {
  const lanes = toggle(
    `lanes-${source.name}`,
    "A lane for each",
    Object.fromEntries(source.lanes.map((aspect) => [aspect, aspect])),
  );
  const { shown, more } = firstOf("more-lanes", selection.by(lanes.value), 30, "more lane");
  const series = shown.map((group) => group.series());
  const peak = Math.max(...series.map((each) => Math.max(...each)));
  const names = shown.map((group) =>
    h(
      "li",
      "",
      h("span", "label", filterButton(source, group)),
      h("span", { class: "figure quiet", "data-value": group.weight }, source.measures[0].format(group.weight)),
    ),
  );
  return [
    h("div", "controls", h("p", "quiet", `${source.rateTitle}, up to ${source.rate(peak)} in a lane.`), lanes.element),
    h(
      "div",
      `card ${sideOf(lanes.value)}`,
      h(
        "div",
        "lanes compact",
        h("div", ""),
        timeAxis(),
        h("ol", "", names),
        brush(series.map((each) => chart(source, each, peak))),
      ),
      more && h("p", "rest", more),
    ),
  ];
}
