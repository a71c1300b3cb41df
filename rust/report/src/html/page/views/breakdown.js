// A tree of sums, by any aspects in any order.

import { page } from "../data.js";
import { button, h } from "../dom.js";
import { percent } from "../format.js";
import { isWhole } from "../headline.js";
import { labelOf, stackTrace } from "../labels.js";
import { weightOf } from "../query.js";
import { setting, update, withFilter } from "../state.js";
import { bar, firstOf, sideOf } from "../widgets.js";

/** @typedef {import("../query.js").Group} Group */
/** @typedef {import("../sources.js").Source} Source */

/**
 * Whether each row that the reader has opened or closed is open, by its path.
 * @type {Map<string, boolean>}
 */
const unfolded = new Map();

/**
 * @param {Source} source
 * @param {string[]} aspects
 */
function aspectPicker(source, aspects) {
  const choose = (/** @type {string[]} */ chosen) => update({ [`by-${source.name}`]: chosen.join(" ") });
  const chips = aspects.map((aspect, index) => {
    const others = aspects.filter((each) => each !== aspect);
    const earlier = () => choose([...others.slice(0, index - 1), aspect, ...others.slice(index - 1)]);
    return h(
      "li",
      `chip ${sideOf(aspect)}`,
      index > 0 &&
        button(`earlier ${aspect}`, { "aria-label": `Move ${aspect} earlier`, title: "Move earlier" }, earlier, "‹"),
      h("span", "", aspect),
      button(`drop ${aspect}`, { "aria-label": `Remove ${aspect}`, title: "Remove" }, () => choose(others), "×"),
    );
  });
  const offered = Object.keys(page.cubes[source.name].aspects).filter((aspect) => !aspects.includes(aspect));
  const sides = ["waiter", "owner", "root"];
  const offers = sides
    .flatMap((side) => offered.filter((aspect) => sideOf(aspect) === side))
    .map((aspect) =>
      button(
        `add ${aspect}`,
        { class: `offer ${sideOf(aspect)}`, "aria-label": `Add ${aspect}` },
        () => choose([...aspects, aspect]),
        aspect,
      ),
    );
  return h(
    "div",
    "picker",
    h("span", "quiet", "Group by"),
    h("ol", "chips", chips),
    h("span", "quiet", "Then by"),
    h("div", "chips", offers),
  );
}

/**
 * The rows that divide `parent` by the first of the aspects, with those below the open ones.
 * @param {Source} source
 * @param {Group} parent
 * @param {string[]} aspects
 * @param {{measures: Source["measures"], whole: number, above: Group[], isFirst: boolean}} place
 * @returns {HTMLElement[]}
 */
function treeRows(source, parent, [aspect, ...further], { measures, whole, above, isFirst }) {
  const path = [source.name, ...above.flatMap((group) => [group.aspect, group.label]), aspect].join("-");
  const { shown, rest, more } = firstOf(`more-${path}`, parent.by(aspect), above.length > 0 ? 8 : 20);
  const [main, ...others] = measures;
  const line = (
    /** @type {import("../dom.js").Child} */ label,
    /** @type {number} */ weight,
    /** @type {string[]} */ figures,
  ) =>
    h(
      "tr",
      { class: sideOf(aspect), style: `--depth: ${above.length}` },
      h("th", { scope: "row" }, h("div", "", label)),
      h("td", "", bar(weight / whole)),
      h("td", { class: "figure", "data-value": weight }, main.format(weight)),
      [percent(weight, whole), ...figures].map((figure) => h("td", "figure quiet", figure)),
    );

  const rows = shown.flatMap((group, index) => {
    const [key, groups] = [`${path}-${group.label}`, [...above, group]];
    // The way to the largest row is open at first.
    const isOpen = unfolded.get(key) ?? (isFirst && index === 0);
    const fold = () => {
      unfolded.set(key, !isOpen);
      update({}, true);
    };
    const name = labelOf(source.name, aspect, group.label);
    const hasFrames = group.kind === "stack" && page.nodes.up[group.label] > 0;
    const opens = further.length > 0 || hasFrames;
    const only = () => update(Object.assign({}, ...groups.map((each) => withFilter(source.name, each))));
    const label = [
      opens ? button(key, { class: "fold", "aria-expanded": isOpen }, fold, name) : h("span", "leaf", name),
      button(`only ${key}`, { class: "link only", "aria-label": `Filter by ${name.textContent}` }, only, "Filter"),
    ];
    const figures = others.map((measure) =>
      !groups.some((each) => measure.splits?.(each.aspect)) ? measure.format(group.sum(measure.name)) : "",
    );
    const row = line(label, group.weight, figures);
    if (!isOpen) return [row];
    const frames = h("td", { colspan: 4 + others.length }, hasFrames && stackTrace(group.label));
    return [
      row,
      ...(hasFrames ? [h("tr", { class: "frames", style: `--depth: ${above.length}` }, frames)] : []),
      ...(further.length > 0
        ? treeRows(source, group, further, { measures, whole, above: groups, isFirst: isFirst && index === 0 })
        : []),
    ];
  });
  return more
    ? [
        ...rows,
        line(
          h("span", "leaf", more),
          weightOf(rest),
          others.map(() => ""),
        ),
      ]
    : rows;
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
export function breakdownView(source, selection) {
  const known = Object.keys(page.cubes[source.name].aspects);
  const aspects = [...new Set(setting(`by-${source.name}`)?.split(" ") ?? source.breakdown)].filter((each) =>
    known.includes(each),
  );
  const measures = source.measures.filter((measure) => isWhole(source, measure) && !measure.splits?.(aspects[0]));
  const [main, ...others] = measures.map(({ title }) => title);
  const headings = h(
    "tr",
    "",
    h("th", { scope: "col" }, aspects.join(" › ")),
    h("td", "bars"),
    [main, "Share", ...others].map((title) => h("th", { scope: "col", class: "figure" }, title)),
  );
  const rows =
    aspects.length > 0 &&
    treeRows(source, selection, aspects, { measures, whole: selection.weight, above: [], isFirst: true });
  const table = rows
    ? h("table", "tree", h("thead", "", headings), h("tbody", "", rows))
    : h("p", "quiet", "Choose an aspect.");
  return [h("div", "card", aspectPicker(source, aspects), h("div", { class: "scroller", "data-key": "tree" }, table))];
}
