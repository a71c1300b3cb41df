// All that a reader must know before trusting the figures.

import { page } from "./data.js";
import { h } from "./dom.js";
import { count, duration, number, percent } from "./format.js";
import { emptyView, notice } from "./widgets.js";

/** @typedef {import("./sources.js").Source} Source */

/** Why some recording has less than all of the compilers' work, if one has. */
function compilerLimits() {
  const jvms = page.recordings.filter(({ settings }) => /events=[^,]*compiler/.test(settings)).map(({ jvm }) => jvm);
  const remedy = "For those, record on the patched OpenJDK.";
  if (jvms.some((jvm) => jvm.endsWith("with the agent") && !jvm.includes("OpenJ9"))) {
    return `HotSpot tells the agent only which methods it has compiled: no times, tiers, phases or inlining. ${remedy}`;
  }
  return jvms.some((jvm) => jvm.includes("OpenJ9")) && `OpenJ9 tells of no phases and no inlining. ${remedy}`;
}

/**
 * What is missing from the trace, or was merged for the page.
 * @param {Source} [source]
 */
export function notices(source) {
  const thinned = source && page.cubes[source.name].thinned;
  const limits = source?.name === "compiler" && compilerLimits();
  return [
    ...(page.findings[source?.name ?? ""]?.warnings ?? []).map((it) => notice("warning", "The blame has gaps.", it)),
    page.truncated && notice("warning", "The trace is cut off or damaged.", "This covers the part that could be read."),
    page.dropped_events > 0 &&
      notice(
        "warning",
        `The tracer dropped ${count(page.dropped_events, "event")}.`,
        source ? `${source.loss} The charts are shaded red where events are missing.` : "Each tab says what it lacks.",
      ),
    source?.name === "methods" &&
      page.method_bias !== null &&
      notice("warning", "Hot loops are missed.", page.method_bias),
    limits && notice("note", "This JVM says little of its JIT.", limits),
    page.older_discarded &&
      notice(
        "note",
        "The start of the recording is not here.",
        "A flight recorder keeps only its newest events, and a folder its newest files.",
      ),
    page.filters !== null && notice("note", "This page has only a part of the trace:", h("code", "", page.filters)),
    thinned &&
      notice(
        "note",
        "Small entries were merged to keep this page small.",
        `They hold ${percent(thinned.share, 1)} of the total. That total is exact`,
        thinned.exact.length > 0 && `, and so are the sums by ${thinned.exact.join(", ")}`,
        `. Other sums, and those for a range of time, are estimates from ${number(page.cubes[source.name].steps.length)} entries.`,
      ),
  ];
}

/**
 * In place of all views of a source that has no events, with the reason.
 * @param {Source} source
 */
export function emptySource({ name, things }) {
  const during = `during ${duration(page.duration_ns)} of tracing.`;
  if (name === "locks" && page.findings.locks.grade === "none") {
    return emptyView("No contention", `No thread was blocked ${during}`);
  }
  const none = page.filters === null ? `The trace has no ${things} ${during}` : `No ${things} pass those filters.`;
  return emptyView(`No ${things}`, (name === "inlining" && compilerLimits()) || none);
}
