// Shows the findings on locks and waits as they come with the data. They are about all that the page has, so a filter
// changes none of their words: it hides those of which nothing passes, and the others say how much does.

import { page, timeOf } from "../data.js";
import { button, h, part } from "../dom.js";
import { count, duration, number, optionTime, percent } from "../format.js";
import { isFiltered } from "../headline.js";
import { PROCESSES, inWords, nameOf } from "../labels.js";
import { hasRange, selectedRange, update, withFilter } from "../state.js";
import { firstOf, noteLine, rankedLine, sideOf } from "../widgets.js";
import { gainOf } from "./gain.js";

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
    const remarks = notes.map((note) =>
      noteLine(note.word, pick(source, note.name, `${place} ${name.text}`), note.time < time && duration(note.time)),
    );
    return rankedLine(pick(source, name, place), duration(time), time, total, remarks, lock.time);
  });
  const all = { view: "breakdown", [`by-${source.name}`]: aspect };
  const more = pick(source, lock.name, place, `${number(others)} more`, all);
  const rest = others > 0 && h("p", "rest", more, `, with ${percent(left, total)}`);
  return h("section", `ranking ${sideOf(aspect)}`, h("h3", "", title), h("ol", "", items), rest);
}

/**
 * Whose locks these are, if the page has several processes.
 * @param {Source} source
 * @param {Contention} lock
 */
function processesOf(source, { name: lock, processes, time: whole }) {
  const { shown, more } = firstOf(`more-processes-${lock.text}`, processes, 3);
  const items = shown.map(({ name, time }) =>
    h("span", "", pick(source, name, lock.text), processes.length > 1 && ` ${percent(time, whole)}`),
  );
  return PROCESSES.length > 1 && h("p", "processes quiet", "In", items, more);
}

/**
 * The time by the owner's state. The remarks have the same in words, with these colours.
 * @param {Contention} lock
 */
function stateBar({ states, handoffs, time: whole }) {
  const piece = (/** @type {string} */ state, /** @type {string} */ title, /** @type {number} */ time) =>
    h("span", { "data-state": state, title: `${title}: ${duration(time)}`, style: `width: ${part(time / whole)}` });
  return (
    [...states, ...handoffs].some(({ name }) => !name.text.startsWith("[")) &&
    h(
      "div",
      { class: "states", "aria-hidden": true },
      states.map(({ name, time }) => piece(name.text, name.text, time)),
      handoffs.map(({ name, time }) => piece("[handoff]", `Handoff, ${name.text}`, time)),
    )
  );
}

/**
 * @param {Source} source
 * @param {Contention} lock
 * @param {number} passed
 */
function lockCard(source, lock, passed) {
  const link = (/** @type {string} */ view, /** @type {string} */ title) =>
    pick(source, lock.name, view, title, { view });
  // Where the text report names an option, the page has a view.
  const advice = inWords(lock.advice ?? [])
    .flatMap((word) => /** @type {(typeof word)[]} */ (typeof word === "string" ? word.split(/(--chains)/) : [word]))
    .map((word) => (word === "--chains" ? link("chains", "Chains") : word));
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
    processesOf(source, lock),
    passed < lock.time && h("p", "passing", `Of this, ${duration(passed)} passes the filters.`),
    h("p", "verdict compact", inWords(lock.verdict)),
    lock.advice && h("p", "advice compact", advice),
    gainOf(lock),
    stateBar(lock),
    lock.remarks.map((remark) => h("p", "quiet compact", inWords(remark))),
    chained && h("p", "quiet", chained, link("chains", "See the chains")),
    h(
      "div",
      "columns compact",
      lock.sides.map((side) => sideOfLock(source, lock, side)),
    ),
    h("footer", "", h("span", "quiet", lock.lengths.join(" · ")), h("span", "links", links)),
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
  const passed = (/** @type {Contention} */ { name, kind, time }) => {
    if (!groups) return time;
    const { aspect, text } = name.by ?? name;
    const kinds = groups.get(aspect)?.get(text)?.by(kind.aspect);
    return kinds?.find((each) => each.text === kind.text)?.weight ?? 0;
  };
  const { shown, rest, more } = firstOf(`more-${source.name}`, contention.filter(passed), notable, "more finding");
  const amount = (/** @type {number} */ time) => `, with ${duration(time)} (${percent(time, total)})`;
  const breakdown = button("others", { class: "link" }, () => update({ view: "breakdown" }), "breakdown");
  const [from, to] = selectedRange().map((slice) => optionTime(timeOf(slice)));
  const closer = [
    " For findings on this range, add ",
    h("code", "options", `--from ${from} --to ${to}`),
    " to the command.",
  ];
  const scope = ["Findings are about the whole page. The ", breakdown, " has only what passes the filters."];
  return [
    groups && h("p", "quiet", scope, hasRange() && closer),
    ...shown.map((lock) => lockCard(source, lock, passed(lock))),
    more && h("p", "rest", more, amount(rest.reduce((sum, lock) => sum + lock.time, 0))),
    unlisted > 0 && h("p", "rest", `Only the breakdown has ${count(unlisted, "smaller lock")}`, amount(left)),
  ];
}
