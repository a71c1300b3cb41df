// A lane over time for each thread, or for each label of another aspect.

import { button, h } from "../dom.js";
import { percent } from "../format.js";
import { labelOf } from "../labels.js";
import { update, withFilter } from "../state.js";
import { brush, chart, timeAxis } from "../time.js";
import { filterButton, firstOf, sideOf, toggle } from "../widgets.js";

/** @typedef {import("../query.js").Group} Group */
/** @typedef {import("../sources.js").Source} Source */

/**
 * What the colours mean. Each state is a button that filters by it.
 * @param {Source} source
 * @param {Group[]} states
 * @param {number} whole
 */
function stateLegend(source, states, whole) {
  const entry = (/** @type {Group} */ state) =>
    button(
      `state ${state.label}`,
      { class: "offer" },
      () => update(withFilter(source.name, state)),
      labelOf(source.name, state.aspect, state.label),
      ` ${percent(state.weight, whole)}`,
    );
  return h("p", "chips legend", h("span", "quiet", "The owner's state:"), states.map(entry));
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
export function timelineView(source, selection) {
  const lanes = toggle(
    `lanes-${source.name}`,
    "A lane for each",
    Object.fromEntries(source.lanes.map((aspect) => [aspect, aspect])),
  );
  const { shown, more } = firstOf("more-lanes", selection.by(lanes.value), 30, "more lane");
  const states = source.name === "locks" ? selection.by("owner-state") : [];
  const hasStates = states.some(({ text }) => !text.startsWith("["));
  const peak = Math.max(0, ...shown.map((group) => Math.max(...group.series())));
  const order = states.map(({ label }) => label);
  const layers = (/** @type {Group} */ lane) =>
    hasStates
      ? lane
          .by("owner-state")
          .sort((a, b) => order.indexOf(a.label) - order.indexOf(b.label))
          .map((state) => ({ state: state.text, series: state.series() }))
      : [{ series: lane.series() }];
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
      hasStates && stateLegend(source, states, selection.weight),
      h(
        "div",
        { class: "lanes compact", style: `--lanes: ${shown.length}` },
        h("div", ""),
        timeAxis(),
        h("ol", "", names),
        brush(shown.map((lane) => chart(source, layers(lane), peak))),
      ),
      more && h("p", "rest", more),
    ),
  ];
}
