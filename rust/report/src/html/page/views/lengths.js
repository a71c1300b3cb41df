// For each lock, a histogram of how long its waits were. A bar that is picked filters the other views.

import { page } from "../data.js";
import { button, h, part, withTip } from "../dom.js";
import { count, duration, lengthRange, number, roundTime } from "../format.js";
import { isWhole } from "../headline.js";
import { selected } from "../query.js";
import { filtersOf, setting, update, withFilter, withoutFilters } from "../state.js";
import { filterButton, firstOf, toggle } from "../widgets.js";

/** @typedef {import("../query.js").Group} Group */
/** @typedef {import("../sources.js").Source} Source */

/** The classes of lengths begin at 1, 2 and 5 times each power of ten, after one that begins at zero. */
const CLASSES_PER_DECADE = 3;

/**
 * The bar that is picked, and the filters that picking it has set. Its lock is among those unless it was a filter before.
 * @param {Source} source
 */
function pickedBar(source) {
  const [length, lock] = ["wait-length", "lock"].map((name) =>
    filtersOf(source.name)
      .flatMap((each) => (each.aspect === name && "label" in each ? [each] : []))
      .at(0),
  );
  const ownsLock = !lock || (length !== undefined && setting(`bar-${source.name}`) !== null);
  const filters = [length, ownsLock ? lock : undefined].flatMap((each) => each ?? []);
  return { length: length?.label, lock: lock?.label, ownsLock, filters };
}

/**
 * @param {Source} source
 * @param {Group} lock
 * @param {number[]} lengths The classes on the axis.
 * @param {string} measure
 */
function histogram(source, lock, lengths, measure) {
  const groups = new Map(lock.by("wait-length").map((group) => [group.label, group]));
  const peak = Math.max(1, ...Array.from(groups.values(), (group) => group.sum(measure)));
  const picked = pickedBar(source);
  const column = (/** @type {number} */ length) => {
    const group = groups.get(length);
    if (!group) return h("span", "");
    const isPicked = picked.length === length && (picked.lock ?? lock.label) === lock.label;
    const figures = `${count(group.sum("waits"), "wait")}, ${duration(group.weight)} in all`;
    const both = { ...withFilter(source.name, lock), ...withFilter(source.name, group) };
    const pick = () =>
      update({
        ...(isPicked ? withoutFilters(source.name, picked.filters) : both),
        [`bar-${source.name}`]: picked.ownsLock && !isPicked ? "lock" : null,
      });
    const attributes = { "aria-label": `${lengthRange(length)}: ${figures}`, "aria-pressed": isPicked };
    const value = group.sum(measure);
    const top = value === peak && h("small", "", measure === "waits" ? number(peak) : duration(peak));
    const fill = value > 0 && h("span", { style: `height: ${part(value / peak)}` }, top);
    return withTip(button(`bar ${lock.label} ${length}`, attributes, pick, fill), () => [
      h("strong", "", lengthRange(length)),
      h("br", ""),
      figures,
    ]);
  };
  const tick = (/** @type {number} */ length, /** @type {number} */ index) =>
    length % CLASSES_PER_DECADE === 1 &&
    h("span", { style: `left: ${part(index / lengths.length)}` }, roundTime(page.lengths_ns[length]));
  return h(
    "section",
    "card waiter",
    h(
      "header",
      "compact",
      h("h2", "", filterButton(source, lock)),
      h("span", "amount quiet", `${count(lock.sum("waits"), "wait")}, ${duration(lock.weight)}`),
    ),
    h("div", picked.length !== undefined ? "histogram partial" : "histogram", lengths.map(column)),
    h("div", { class: "axis", "aria-hidden": true }, lengths.map(tick)),
  );
}

/** @param {Source} source */
export function lengthsView(source) {
  const selection = selected(source.name, pickedBar(source).filters);
  const measure = toggle("height", "The height of a bar", { waits: "Number of waits", time: "Time in them" });
  const { shown, more } = firstOf("more-histograms", selection.by("lock"), 6, "more lock");
  const found = shown.flatMap((lock) => lock.by("wait-length").map(({ label }) => label));
  const first = Math.min(...found) - ((Math.min(...found) + CLASSES_PER_DECADE - 1) % CLASSES_PER_DECADE);
  const lengths = [...page.lengths_ns.keys()].filter(
    (length) => length >= first && length <= Math.max(...found, first + CLASSES_PER_DECADE),
  );
  const caveat = !isWhole(source, source.measures[1]) && " A wait counts for the owner behind whom it began.";
  return [
    h(
      "div",
      "controls",
      h("p", "quiet", "Pick a bar to see in the other views who caused those waits.", caveat),
      measure.element,
    ),
    h(
      "div",
      shown.length > 1 ? "columns" : "",
      shown.map((lock) => histogram(source, lock, lengths, measure.value)),
    ),
    more && h("p", "rest", more),
  ];
}
