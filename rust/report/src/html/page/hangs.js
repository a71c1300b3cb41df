// The banners for deadlocks, leaks and starvation, which stand above every view.

import { page, timeOf } from "./data.js";
import { button, h } from "./dom.js";
import { count, instant } from "./format.js";
import { inWords, nameOf } from "./labels.js";
import { passing } from "./query.js";
import { searchHits } from "./search.js";
import { filtersOf, selectedRange, setting, update } from "./state.js";
import { firstOf, notice } from "./widgets.js";

/** @typedef {import("./data.js").Hang} Hang */

/** The aspects whose filters mean the same for a hang on the tab of any source. */
const COMMON_ASPECTS = ["process", "thread", "thread-group"];

/**
 * A test for whether a hang lies in the range of time, and any of its waits passes the filters and the search.
 * @param {string} [source]
 * @returns {(hang: Hang) => boolean}
 */
function hangTest(source) {
  const own = source ? filtersOf(source) : [];
  const filters = own.filter(({ aspect }) => source === "locks" || COMMON_ASPECTS.includes(aspect));
  const locks = (filters.length > 0 || searchHits()) && passing("locks", filters).by("lock");
  const [from, to] = selectedRange();
  return ({ passes, time: [since, until], process, locks: names }) => {
    if (!source) return true;
    if (!passes || (from > 0 && until <= timeOf(from)) || (to < page.slices && since >= timeOf(to))) return false;
    const first = Math.max(from, Math.floor((since - page.origin_ns) / page.slice_ns));
    const isStuck = (/** @type {import("./query.js").Group} */ waits) =>
      waits.text === process.text && waits.series().slice(first, to).some(Boolean);
    return !locks || locks.some((lock) => names.includes(lock.text) && lock.by("process").some(isStuck));
  };
}

/**
 * @param {Hang} hang
 * @param {boolean} inFull
 */
function hangNotice({ title, steps, process, time: [since, until], is_older }, inFull) {
  const at = (/** @type {import("./data.js").Name} */ line) => [", at ", nameOf(line)];
  const items = steps.map(([step, lines]) => h("li", "", inWords(step), ...lines.flatMap(at)));
  const when = is_older ? "since before the recording" : `${since < until ? "since" : "at"} ${instant(since)}`;
  const details = () => update({ source: "locks" });
  return notice(
    "alarm",
    title,
    "in ",
    nameOf(process),
    `, ${when}. `,
    inFull ? h("ul", "compact", items) : button(`hang ${title}`, { class: "link" }, details, "See Locks"),
  );
}

/** @param {string} [source] Without one, no filter holds. */
export function hangNotices(source) {
  if (page.hangs.length === 0) return [];
  const showsAll = setting("hangs") === "all";
  const passed = page.hangs.filter(hangTest(source));
  const { shown, more } = firstOf("more-hangs", showsAll ? page.hangs : passed, 3, "more hang");
  const [outside, unlisted] = [page.hangs.length - passed.length, page.hang_count - page.hangs.length];
  const flip = () => update({ hangs: showsAll ? null : "all" }, true);
  return [
    ...shown.map((hang) => hangNotice(hang, source === "locks")),
    (more || outside > 0 || unlisted > 0) &&
      h(
        "p",
        "hangs quiet",
        more,
        outside > 0 &&
          h(
            "span",
            "",
            `${count(outside, "hang")} ${outside === 1 ? "does" : "do"} not pass the filters. `,
            button("hangs", { class: "link" }, flip, showsAll ? "Hide" : "Show"),
          ),
        unlisted > 0 && h("span", "", `Only evtrace report has ${count(unlisted, "further hang")}.`),
      ),
  ];
}
