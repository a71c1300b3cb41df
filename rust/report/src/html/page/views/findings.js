// Shows the findings on locks and waits as they come with the data. They are about all that the page has, so a filter
// changes none of their words: it hides those of which nothing passes, and the others say how much does.

import { page } from "../data.js";
import { button, h } from "../dom.js";
import { count, duration, number, percent } from "../format.js";
import { isFiltered } from "../headline.js";
import { inWords, nameOf } from "../labels.js";
import { update, withFilter } from "../state.js";
import { firstOf, rankedLine, sideOf } from "../widgets.js";

/** @typedef {import("../data.js").Contention} Contention */
/** @typedef {import("../data.js").Name} Name */
/** @typedef {import("../sources.js").Source} Source */

/**
 * A button that filters by a name, and makes further changes.
 * @param {Source} source
 * @param {Name} name
 * @param {string} place Tells it from the others for that name.
 * @param {string} [title] Without it, the button shows the name.
 * @param {Record<string, string>} [changes]
 */
function pick(source, name, place, title, changes) {
  const { aspect, text } = name.by ?? name;
  const filter = () => {
    const label = page.texts.indexOf(text);
    // A critical section around a wrapper is no label of its aspect, but a frame of the stacks.
    const isLabel = page.cubes[source.name].aspects[aspect].labels.includes(label);
    return isLabel ? withFilter(source.name, { aspect, label }) : { search: text.split("(")[0] };
  };
  const action = () => update({ ...filter(), ...changes });
  return button(`${place} ${name.text}`, { class: title ? "link" : "pick" }, action, title ?? nameOf(name));
}

/**
 * @param {Source} source
 * @param {Contention} lock
 * @param {import("../data.js").Side} side
 */
function sideOfLock(source, lock, { title, aspect, lines, rest: [others, left] }) {
  const [{ total }, place] = [page.findings[source.name], `${lock.name.text} ${lock.site?.text} ${aspect}`];
  const items = lines.map(({ name, time, notes }) => {
    const remarks = notes.map((note) => {
      const figure = note.time < time && h("span", "figure", duration(note.time));
      return h("span", "remark", note.word, pick(source, note.name, `${place} ${name.text}`), figure);
    });
    return rankedLine(pick(source, name, place), duration(time), time, total, remarks, lock.time);
  });
  const all = { view: "breakdown", [`by-${source.name}`]: aspect };
  const more = pick(source, lock.name, place, `${number(others)} more`, all);
  const rest = others > 0 && h("p", "rest", more, `, with ${percent(left, total)}`);
  return h("section", `ranking ${sideOf(aspect)}`, h("h3", "", title), h("ol", "", items), rest);
}

/**
 * @param {Source} source
 * @param {Contention} lock
 * @param {number} passing
 */
function lockCard(source, lock, passing) {
  const link = (/** @type {string} */ view, /** @type {string} */ title) =>
    pick(source, lock.name, view, title, { view });
  const hasStacks = lock.sides[1].aspect !== "thread";
  const links = [
    hasStacks && link("flames", "Flame graphs"),
    link("timeline", "Timeline"),
    link("lengths", "Wait lengths"),
  ];
  const share = h("span", "quiet", percent(lock.time, page.findings[source.name].total));
  const chained = lock.chained !== null && `For ${duration(lock.chained)}, the owner was itself blocked. `;
  return h(
    "article",
    "card finding",
    h(
      "header",
      "",
      h(
        "h2",
        "",
        pick(source, lock.name, "lock"),
        lock.site && [" in ", nameOf(lock.site)],
        h("span", "tag", lock.kind.text),
      ),
      h("span", "amount", h("strong", "", duration(lock.time)), " ", share),
    ),
    passing < lock.time && h("p", "passing", `Of this, ${duration(passing)} passes the filters.`),
    h("p", "verdict compact", inWords(lock.verdict)),
    lock.remarks.map((remark) => h("p", "quiet", inWords(remark))),
    chained && h("p", "quiet", chained, link("chains", "See the root cause")),
    h(
      "div",
      "columns compact",
      lock.sides.map((side) => sideOfLock(source, lock, side)),
    ),
    h("footer", "", h("span", "quiet", lock.waits), h("span", "links", links)),
  );
}

/**
 * @param {Source} source
 * @param {import("../query.js").Group} selection
 */
export function lockFindings(source, selection) {
  const {
    contention,
    notable,
    total,
    rest: [unlisted, left],
  } = page.findings[source.name];
  const byText = (/** @type {string} */ aspect) => new Map(selection.by(aspect).map((it) => [it.text, it]));
  const groups = isFiltered(source) && new Map(["lock", "lock-name"].map((aspect) => [aspect, byText(aspect)]));
  const passing = (/** @type {Contention} */ { name, kind, time }) => {
    if (!groups) return time;
    const { aspect, text } = name.by ?? name;
    const kinds = groups.get(aspect)?.get(text)?.by(kind.aspect);
    return kinds?.find((each) => each.text === kind.text)?.weight ?? 0;
  };
  const { shown, rest, more } = firstOf(`more-${source.name}`, contention.filter(passing), notable, "more finding");
  const amount = (/** @type {number} */ time) => `, with ${duration(time)} (${percent(time, total)})`;
  const breakdown = button("others", { class: "link" }, () => update({ view: "breakdown" }), "breakdown");
  return [
    groups &&
      h("p", "quiet", "Findings are about the whole page. The ", breakdown, " has only what passes the filters."),
    ...shown.map((lock) => lockCard(source, lock, passing(lock))),
    more && h("p", "rest", more, amount(rest.reduce((sum, lock) => sum + lock.time, 0))),
    unlisted > 0 && h("p", "rest", `Only the breakdown has ${count(unlisted, "smaller lock")}`, amount(left)),
  ];
}
