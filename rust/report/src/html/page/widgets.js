// The controls and lists that several views have.

import { page } from "./data.js";
import { button, h, part } from "./dom.js";
import { count, number, percent } from "./format.js";
import { labelOf } from "./labels.js";
import { choice, setting, update, withFilter } from "./state.js";

/** @typedef {import("./query.js").Group} Group */
/** @typedef {import("./sources.js").Source} Source */
/** @typedef {import("./dom.js").Child} Child */

/**
 * The class that gives an aspect the colour of its side.
 * @param {string} aspect
 */
export function sideOf(aspect) {
  return page.sides[aspect] ?? "waiter";
}

/**
 * Buttons of which one is on, and the value of that one.
 * @param {string} name The setting.
 * @param {string} title
 * @param {Record<string, string>} options The title of each value.
 */
export function toggle(name, title, options) {
  const value = choice(name, Object.keys(options));
  const buttons = Object.entries(options).map(([each, text]) =>
    button(`${name} ${each}`, { "aria-pressed": each === value }, () => update({ [name]: each }), text),
  );
  return { value, element: h("div", { class: "toggle", role: "group", "aria-label": title }, buttons) };
}

/**
 * The first few of a list, the rest, and a button that shows more.
 * @template T
 * @param {string} name The setting.
 * @param {T[]} all
 * @param {number} few
 * @param {string} [thing] What the button calls one of the rest.
 */
export function firstOf(name, all, few, thing) {
  const limit = Math.max(few, parseInt(setting(name) ?? "") || 0);
  const [shown, rest] = [all.slice(0, limit), all.slice(limit)];
  const showMore = () => update({ [name]: limit + Math.min(3 * limit, 200) }, true);
  const more =
    rest.length > 0 &&
    button(name, { class: "link" }, showMore, thing ? count(rest.length, thing) : `${number(rest.length)} more`);
  return { shown, rest, more };
}

/** @param {number} fraction */
export function bar(fraction) {
  return h("span", "bar", h("span", { style: `width: ${part(fraction)}` }));
}

/**
 * A group's label, as a button that filters by it.
 * @param {Source} source
 * @param {Group} group
 * @param {string} [place] Tells it from the same label elsewhere in the view.
 */
export function filterButton(source, { aspect, label }, place = "") {
  const pick = () => update(withFilter(source.name, { aspect, label }));
  return button(`pick ${place} ${aspect} ${label}`, { class: "pick" }, pick, labelOf(source.name, aspect, label));
}

/**
 * One line of a ranking.
 * @param {Child} label
 * @param {string} figure
 * @param {number} value
 * @param {number} whole
 * @param {Child} [notes]
 * @param {number} [full] The value of a full bar.
 */
export function rankedLine(label, figure, value, whole, notes, full = whole) {
  const figures = [h("span", "figure", figure), h("span", "figure quiet", percent(value, whole))];
  return h("li", "", h("span", "label", label), figures, bar(value / full), notes);
}

/**
 * A part of a line of a ranking, below that.
 * @param {string} word
 * @param {Child} label
 * @param {string | false} figure False if the part is all of the line.
 */
export function noteLine(word, label, figure) {
  return h("span", "remark", word, label, figure && h("span", "figure", figure));
}

/**
 * The largest labels of an aspect, each with its share of `whole`. `notes` has further aspects, of which each line
 * shows its own largest labels, after a word.
 * @param {Source} source
 * @param {string} title
 * @param {Group} parent
 * @param {string} aspect
 * @param {{whole: number, measure?: number, notes?: Record<string, string>}} options
 */
export function ranking(source, title, parent, aspect, { whole, measure = 0, notes = {} }) {
  const { name, format } = source.measures[measure];
  const place = `${source.name}-${parent.label}-${aspect}-${name}`;
  const { shown, rest, more } = firstOf(`more-${place}`, parent.by(aspect, name), 8);
  const full = parent.sum(name);
  const line = (/** @type {Group} */ group) => {
    const value = group.sum(name);
    const remarks = Object.entries(notes).flatMap(([further, word]) =>
      group
        .by(further, name)
        .slice(0, 2)
        .map((it) => noteLine(word, filterButton(source, it, place), it.sum(name) < value && format(it.sum(name)))),
    );
    return rankedLine(filterButton(source, group, place), format(value), value, whole, remarks, full);
  };
  const left = rest.reduce((sum, group) => sum + group.sum(name), 0);
  return h(
    "section",
    `ranking ${sideOf(aspect)}`,
    h("h3", "", title),
    shown.length > 0 ? h("ol", "", shown.map(line)) : h("p", "quiet", "None."),
    more && h("p", "rest", more, `, with ${percent(left, whole)}`),
  );
}

/**
 * @param {"alarm" | "warning" | "note"} level
 * @param {string} title
 * @param {Child[]} text
 */
export function notice(level, title, ...text) {
  return h("div", { class: `notice ${level}`, role: "note" }, h("strong", "", title), " ", ...text);
}

/**
 * In place of a view that has nothing to show.
 * @param {string} title
 * @param {string} text
 */
export function emptyView(title, text) {
  return h("div", "card empty", h("h2", "", title), h("p", "", text));
}
