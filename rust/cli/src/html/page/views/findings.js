// The worst locks in plain words: which code holds each, who waits, and for how long.

import { page } from "../data.js";
import { button, h } from "../dom.js";
import { count, duration, number, percent } from "../format.js";
import { isWhole } from "../headline.js";
import { codeName, isPlaceholder, plainName } from "../labels.js";
import { weightOf } from "../query.js";
import { filtersOf, hasRange, searchHits, update, withFilter } from "../state.js";
import { filterButton, firstOf, ranking } from "../widgets.js";
import { chainsIn } from "./chains.js";

/** @typedef {import("../query.js").Group} Group */
/** @typedef {import("../sources.js").Source} Source */

const FEW_LOCKS = 5;
const LINES_PER_SIDE = 3;
/** What has less than this part of its parent gets no remark. */
const NOTABLE = 0.05;
/** A class of many locks is one finding, unless one of them has this part of its time. */
const STANDS_OUT = 0.25;

/**
 * The threads in a group, as in `8 worker threads`.
 * @param {Group} group
 */
function whoWaited(group) {
  const [threads, kinds] = [group.by("thread"), group.by("thread-group")];
  if (threads.length === 1) return [plainName(threads[0].text)];
  const many = group.hasAllOf("thread") ? number(threads.length) : `at least ${number(threads.length)}`;
  return kinds.length === 1 ? [`${many} `, plainName(kinds[0].text), " threads"] : [`${many} threads`];
}

/**
 * @param {Group} group
 * @returns {import("../dom.js").Leaf[]}
 */
function whoWaitedWhere(group) {
  const places = group.by("method");
  const where =
    !isPlaceholder(places[0].text) &&
    h("span", "waiter", places.length > 1 ? ", most of all in " : " in ", codeName(places[0].text));
  return [...whoWaited(group), " waited ", h("strong", "", duration(group.weight)), where];
}

/**
 * @param {Source} source
 * @param {Group} lock
 * @param {boolean} hasStacks
 */
function verdict(source, lock, hasStacks) {
  const owners = lock.by(hasStacks ? "owner-method" : "owner");
  const owner = owners.find(({ text }) => !isPlaceholder(text));
  const named = owner && h("span", "owner", (hasStacks ? codeName : plainName)(owner.text));
  const waited = whoWaitedWhere(named && source.name === "locks" ? owner : lock);
  if (source.name === "waits")
    return h("p", "verdict compact", waited, ".", named && [" The main waker is ", named, "."]);
  const share = percent(owners[0].weight, lock.weight);
  const rest =
    owner !== owners[0] &&
    (owners[0].text === "[handoff]"
      ? `For ${share} of the time the lock was free, and the next thread not yet running: a sign of too few cores, or of a fair lock.`
      : `For ${share} of the time, the trace does not tell who held the lock.`);
  return [
    h(
      "p",
      "verdict compact",
      named && [named, lock.aspect === "lock" ? " held it while " : " held them while "],
      waited,
      ".",
    ),
    rest && h("p", "quiet", rest),
  ];
}

/**
 * Says so if the blame belongs further on.
 * @param {Source} source
 * @param {Group} lock
 */
function chainHint(source, lock) {
  const chained = weightOf(chainsIn(lock));
  const show = () => update({ ...withFilter(source.name, lock), view: "chains" });
  const link = button(`chains ${lock.label}`, { class: "link" }, show, "See the root cause");
  return (
    chained >= NOTABLE * lock.weight &&
    h("p", "quiet", `For ${duration(chained)}, the owner was itself blocked. `, link)
  );
}

/**
 * The main callers of a line, or what its thread was doing.
 * @param {Source} source
 * @param {Group} line
 * @param {string} word
 * @param {string} aspect
 */
function notesOn(source, line, word, aspect) {
  const notable = line.by(aspect).filter(({ text, weight }) => !isPlaceholder(text) && weight >= NOTABLE * line.weight);
  return notable.slice(0, 2).map((group) => {
    const share = group.weight < line.weight && h("span", "figure", duration(group.weight));
    return h("span", "remark", word, filterButton(source, group, String(line.label)), share);
  });
}

/**
 * @param {Source} source
 * @param {Group} lock
 */
function lockFacts(source, lock) {
  const isAll = !hasRange() && !searchHits() && filtersOf(source.name).every(({ aspect }) => aspect.startsWith("lock"));
  const spread =
    isAll && lock.aspect === "lock" && lock.sum("waits") > 1
      ? page.spreads[source.name][lock.label]?.map(duration)
      : null;
  const waits = isWhole(source, source.measures[1]) && count(lock.sum("waits"), "wait");
  return [waits, spread && `: median ${spread[0]}, p99 ${spread[1]}, longest ${spread[2]}`];
}

/**
 * @param {Source} source
 * @param {Group} lock
 * @param {number} whole
 */
function lockCard(source, lock, whole) {
  const kinds = lock.by("kind").map(({ text }) => text);
  const instances =
    lock.aspect === "lock" ? [] : [lock.hasAllOf("lock") ? count(lock.by("lock").length, "lock") : "many locks"];
  // The JVM's own mutexes have no stacks.
  const hasStacks = !kinds.includes("vm");
  const [few, isLock] = [LINES_PER_SIDE, source.name === "locks"];
  const sides = hasStacks
    ? [
        ranking(source, isLock ? "Holding code, where it let go" : "Waking code", lock, "owner-line", {
          whole,
          few,
          notes: (line) => [
            ...notesOn(source, line, "from", "owner-caller"),
            ...(isLock ? notesOn(source, line, "doing", "owner-activity-line") : []),
          ],
        }),
        ranking(source, "Waiting code", lock, "line", {
          whole,
          few,
          notes: (line) => notesOn(source, line, "from", "caller"),
        }),
      ]
    : [
        ranking(source, "Holding thread", lock, "owner", { whole, few }),
        ranking(source, "Waiting thread", lock, "thread", { whole, few }),
      ];
  const links = Object.entries({
    ...(hasStacks && { flames: "Flame graphs" }),
    timeline: "Timeline",
    lengths: "Wait lengths",
  }).map(([view, title]) =>
    button(`${view} ${lock.label}`, { class: "link" }, () => update({ ...withFilter(source.name, lock), view }), title),
  );
  return h(
    "article",
    "card finding",
    h(
      "header",
      "",
      h(
        "h2",
        "",
        filterButton(source, lock),
        [...kinds, ...instances].map((tag) => h("span", "tag", tag)),
      ),
      h("span", "amount", h("strong", "", duration(lock.weight)), " ", h("span", "quiet", percent(lock.weight, whole))),
    ),
    verdict(source, lock, hasStacks),
    isLock && chainHint(source, lock),
    h("div", "columns compact", sides),
    h("footer", "", h("span", "quiet", lockFacts(source, lock)), h("span", "links", links)),
  );
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
export function lockFindings(source, selection) {
  const locks = selection.by("lock-class").flatMap((type) => {
    const own = type.by("lock");
    return own.length > FEW_LOCKS && own[0].weight < STANDS_OUT * type.weight ? [type] : own;
  });
  locks.sort((a, b) => b.weight - a.weight);
  const few = locks.filter(({ weight }) => weight >= selection.weight / 100).length;
  const { shown, rest, more } = firstOf(
    `more-${source.name}`,
    locks,
    Math.min(few || FEW_LOCKS, FEW_LOCKS),
    "more finding",
  );
  return [
    ...shown.map((lock) => lockCard(source, lock, selection.weight)),
    more && h("p", "rest", more, `, with ${duration(weightOf(rest))} (${percent(weightOf(rest), selection.weight)})`),
  ];
}
