// The filters in force, each with a button that removes it.

import { page, timeOf } from "./data.js";
import { button, h } from "./dom.js";
import { moment } from "./format.js";
import { codeName, labelOf, plainName } from "./labels.js";
import { searchHits } from "./search.js";
import { filtersOf, hasRange, keyOf, selectedRange, setting, update } from "./state.js";
import { sideOf } from "./widgets.js";

/**
 * Each with the setting that holds it, in the order in which they were set.
 * @param {string} source
 */
export function activeFilters(source) {
  const filters = filtersOf(source).map((filter) => ({
    name: keyOf(source, filter),
    title: filter.aspect,
    value:
      "label" in filter ? labelOf(source, filter.aspect, filter.label) : codeName(page.texts[filter.path.at(-1) ?? 0]),
  }));
  const range = selectedRange().map((slice) => moment(timeOf(slice)));
  if (hasRange()) filters.push({ name: "range", title: "time", value: plainName(range.join(" to ")) });
  if (searchHits()) filters.push({ name: "search", title: "search", value: plainName(setting("search") ?? "") });
  const order = [...new URLSearchParams(location.hash.slice(1)).keys()];
  return filters.sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
}

/** @param {string} source */
export function filterChips(source) {
  const filters = activeFilters(source);
  const chips = filters.map(({ name, title, value }) =>
    h(
      "li",
      `chip ${sideOf(title)}`,
      h("span", "", h("span", "quiet", title), " ", value),
      button(`remove ${name}`, { "aria-label": `Remove the filter on ${title}` }, () => update({ [name]: null }), "×"),
    ),
  );
  const clear = () => update(Object.fromEntries(filters.map(({ name }) => [name, null])));
  return h(
    "ul",
    { class: "chips compact", "aria-label": "Filters" },
    chips,
    filters.length > 1 && h("li", "", button("clear", { class: "link" }, clear, "Clear all")),
  );
}
