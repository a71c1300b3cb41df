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
  dispatchEvent(new Event("popstate"));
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
 * The change that sets a filter, for `update`. A source has at most one on each aspect.
 * @param {string} source
 * @param {Filter} filter
 */
export function withFilter(source, filter) {
  const value = "label" in filter ? filter.label : [filter.inverted ? "in" : "out", ...filter.path].join(".");
  return { [`${source}.${filter.aspect}`]: value };
}

/**
 * The change that removes filters, for `update`.
 * @param {string} source
 * @param {string[]} aspects
 */
export function withoutFilters(source, aspects) {
  return Object.fromEntries(aspects.map((aspect) => [`${source}.${aspect}`, null]));
}

/**
 * An address can come from another page, so what does not fit this one is ignored.
 * @param {string} source
 */
export function filtersOf(source) {
  return Object.entries(page.cubes[source].aspects).flatMap(([aspect, { kind, labels }]) => {
    const [head, ...rest] = (setting(`${source}.${aspect}`) ?? "").split(".");
    const [label, path] = [parseInt(head), rest.map(Number)];
    const isPath = kind === "stack" && path.length > 0 && path.every((text) => text in page.texts);
    /** @type {Filter[]} */
    const filters = isPath ? [{ aspect, path, inverted: head === "in" }] : [];
    return label >= 0 && labels.includes(label) ? [{ aspect, label }] : filters;
  });
}

let lastSearch = { text: "", texts: new Uint8Array(), nodes: new Uint8Array() };

/** Marks each text that has the search in it, and each node below such a text. Null without a search. */
export function searchHits() {
  const text = (setting("search") ?? "").trim().toLowerCase();
  if (text && text !== lastSearch.text) {
    const texts = Uint8Array.from(page.texts, (each) => Number(each.toLowerCase().includes(text)));
    const nodes = new Uint8Array(page.nodes.up.length);
    page.nodes.up.forEach((up, node) => (nodes[node] = texts[page.nodes.text[node]] | nodes[node - up]));
    lastSearch = { text, texts, nodes };
  }
  return text ? lastSearch : null;
}
