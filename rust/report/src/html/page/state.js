// What the reader has chosen. It lives in the address, so that Back works and a link opens the same view.

import { page } from "./data.js";

/** @param {string} name */
export function setting(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

/**
 * A setting that is one of `allowed`, or else the first of them.
 * @param {string} name
 * @param {string[]} allowed
 */
export function choice(name, allowed) {
  const chosen = setting(name);
  return allowed.find((each) => each === chosen) ?? allowed[0];
}

/**
 * Changes settings, or removes them with null, and has the page drawn anew.
 * @param {Record<string, string | number | null>} changes
 * @param {boolean} [minor] Makes no entry in the browser's history.
 */
export function update(changes, minor = false) {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) settings.delete(name);
    else settings.set(name, String(value));
  }
  history[minor ? "replaceState" : "pushState"](null, "", `#${settings}`);
  dispatchEvent(new Event("update"));
}

/** The first selected slice of time, and the one after the last. */
export function selectedRange() {
  const [from, to] = (setting("range") ?? "").split("-").map((end) => parseInt(end));
  return from < to && to <= page.slices ? [from, to] : [0, page.slices];
}

export function hasRange() {
  const [from, to] = selectedRange();
  return to - from < page.slices;
}

/**
 * @param {number} from
 * @param {number} to
 * @param {boolean} [minor]
 */
export function selectRange(from, to, minor) {
  update({ range: to - from < page.slices ? `${from}-${to}` : null }, minor);
}

/**
 * Keeps the rows with one label, or those whose stack begins with a path, from either end.
 * @typedef {{aspect: string, label: number} | {aspect: string, path: number[], inverted: boolean}} Filter
 */

/**
 * The setting that holds a filter. A source has at most one on each aspect, and one on each end of a stack.
 * @param {string} source
 * @param {Filter} filter
 */
export function keyOf(source, filter) {
  return `${source}.${filter.aspect}${"label" in filter ? "" : filter.inverted ? ".in" : ".out"}`;
}

/**
 * The change that sets a filter, for `update`.
 * @param {string} source
 * @param {Filter} filter
 */
export function withFilter(source, filter) {
  return { [keyOf(source, filter)]: "label" in filter ? filter.label : filter.path.join(".") };
}

/**
 * The change that removes filters, for `update`.
 * @param {string} source
 * @param {Filter[]} filters
 */
export function withoutFilters(source, filters) {
  return Object.fromEntries(filters.map((filter) => [keyOf(source, filter), null]));
}

/**
 * An address can come from another page, so what does not fit this one is ignored.
 * @param {string} source
 */
export function filtersOf(source) {
  const settings = new URLSearchParams(location.hash.slice(1));
  /** @type {Filter[]} */
  const filters = [];
  for (const [aspect, { kind, labels }] of Object.entries(page.cubes[source].aspects)) {
    const label = parseInt(settings.get(keyOf(source, { aspect, label: 0 })) ?? "");
    if (label >= 0 && labels.includes(label)) filters.push({ aspect, label });
    for (const inverted of kind === "stack" ? [false, true] : []) {
      const path = settings
        .get(keyOf(source, { aspect, path: [], inverted }))
        ?.split(".")
        .map(Number);
      if (path?.every((text) => text in page.texts)) filters.push({ aspect, path, inverted });
    }
  }
  return filters;
}
