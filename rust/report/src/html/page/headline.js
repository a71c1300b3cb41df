// The sentence at the top, and how far its figures are estimates.

import { page, timeOf } from "./data.js";
import { h } from "./dom.js";
import { bytes, count, duration, moment, percent } from "./format.js";
import { wholeOf } from "./query.js";
import { searchHits } from "./search.js";
import { filtersOf, hasRange, selectedRange } from "./state.js";

/** @typedef {import("./query.js").Group} Group */
/** @typedef {import("./sources.js").Source} Source */

/**
 * Whether a count is whole under the filters: a wait behind two owners is counted for only one.
 * @param {Source} source
 * @param {import("./sources.js").Measure} measure
 */
export function isWhole(source, { splits }) {
  return !splits || (!searchHits() && !filtersOf(source.name).some(({ aspect }) => splits(aspect)));
}

/** @param {Source} source */
export function isFiltered(source) {
  return hasRange() || searchHits() !== null || filtersOf(source.name).length > 0;
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
function sentence(source, selection) {
  const [main, second] = source.measures;
  const total = h("strong", { id: "total", "data-value": selection.weight }, main.format(selection.weight));
  const things = (/** @type {string} */ thing) =>
    isWhole(source, second) && ` in ${count(selection.sum(second.name), thing)}`;
  const isSlight = !isFiltered(source) && page.findings[source.name]?.grade === "slight";
  switch (source.name) {
    case "locks":
      return [isSlight ? "No contention to speak of: threads" : "Threads", " were blocked for ", total, things("wait")];
    case "waits":
      return ["Threads waited for work for ", total, things("wait")];
    case "alloc":
      return ["About ", total, ` were allocated, of which ${bytes(selection.sum("live"))} were found live`];
    case "methods":
      return ["Threads ran Java code for about ", total];
    case "compiler":
      if (!second) return ["The JIT installed code ", total, selection.weight === 1 ? " time" : " times"];
      return ["The compilers worked for ", total, things("compilation")];
    default:
      return ["The compilers decided on ", total, " calls"];
  }
}

/**
 * How far the figures are estimates.
 * @param {Source} source
 * @param {Group} selection
 */
function estimates(source, selection) {
  const [notes, total] = [[""], selection.weight];
  if (source.name === "locks" && selection.sum("sampled") >= Math.max(1, total / 1000)) {
    notes.push(
      `For ${percent(selection.sum("sampled"), total)} of the blocked time, the owner is estimated from samples.`,
    );
  }
  if (source.name === "locks" && !isFiltered(source)) notes.push(page.findings.locks.pauses ?? "");
  if (!isFiltered(source)) notes.push(page.findings[source.name]?.idleness ?? "");
  if (source.measures.some(({ name }) => name === "samples")) {
    notes.push(`All figures are estimated from ${count(selection.sum("samples"), "sample")}.`);
  }
  const states = source.name === "alloc" ? selection.by("state") : [];
  const [survivors, recent, untracked] = ["survivor", "recent", "untracked"].map((state) =>
    states.find(({ text }) => text === state),
  );
  if (survivors) {
    notes.push(`${bytes(survivors.weight)} had survived only young collections, which pass over old garbage.`);
  }
  if (recent) notes.push(`${bytes(recent.weight)} had not been met by any collection, and may be garbage.`);
  if (untracked) {
    notes.push(`For ${percent(untracked.weight, total)}, the tracer had no room to tell live from collected.`);
  }
  return notes.join(" ");
}

/**
 * @param {Source} source
 * @param {Group} selection
 */
export function headline(source, selection) {
  const [from, to] = selectedRange().map((slice) => moment(timeOf(slice)));
  const when = hasRange() ? `Between ${from} and ${to}.` : `During ${duration(page.duration_ns)} of tracing.`;
  const share = isFiltered(source) && ` This is ${percent(selection.weight, wholeOf(source.name))} of the whole.`;
  return h(
    "div",
    "headline",
    h("h1", "", sentence(source, selection)),
    h("p", "", when, share, estimates(source, selection)),
  );
}
