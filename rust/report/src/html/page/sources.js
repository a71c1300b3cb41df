// How the page speaks of each source of events.

import { page } from "./data.js";
import { bytes, duration, number, threeDigits } from "./format.js";

/**
 * @typedef {object} Measure
 * @property {string} name
 * @property {string} title
 * @property {(value: number) => string} format
 * @property {(aspect: string) => boolean} [splits] Whether an aspect divides the things that it counts.
 */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {string} title
 * @property {Measure[]} measures The first is the main one.
 * @property {string[]} views
 * @property {string[]} breakdown The aspects with which that view starts.
 * @property {string[]} lanes Those that the timeline offers.
 * @property {string} rateTitle
 * @property {(value: number) => string} rate The main measure in one slice of time, as that rate.
 */

/** @param {string} aspect */
export function isAboutOwner(aspect) {
  return /^(owner|root|chain)/.test(aspect);
}

/** @param {number} nanos */
function threadsAtOnce(nanos) {
  const threads = nanos / page.slice_ns;
  return threads < 0.1 && threads > 0 ? threads.toPrecision(2) : threeDigits(threads);
}

/** @type {Measure} */
const WAITS = { name: "waits", title: "Waits", format: number, splits: isAboutOwner };
/** @type {Measure} */
const SAMPLES = { name: "samples", title: "Samples", format: number };

/** @type {Source[]} */
const ALL_SOURCES = [
  {
    name: "locks",
    title: "Locks",
    measures: [{ name: "time", title: "Blocked", format: duration }, WAITS],
    views: ["findings", "breakdown", "flames", "timeline", "lengths", "chains"],
    breakdown: ["lock-class", "owner-method", "method"],
    lanes: ["thread", "thread-group", "lock", "owner", "owner-method", "process"],
    rateTitle: "Threads blocked at once",
    rate: threadsAtOnce,
  },
  {
    name: "waits",
    title: "Waits for work",
    measures: [{ name: "time", title: "Waited", format: duration }, WAITS],
    views: ["findings", "breakdown", "flames", "timeline", "lengths"],
    breakdown: ["lock-class", "method", "owner-method"],
    lanes: ["thread", "thread-group", "lock", "owner", "process"],
    rateTitle: "Threads waiting at once",
    rate: threadsAtOnce,
  },
  {
    name: "alloc",
    title: "Allocations",
    measures: [
      { name: "bytes", title: "Allocated", format: bytes },
      { name: "live", title: "Live", format: bytes },
      { name: "milli_objects", title: "Objects", format: (value) => number(value / 1000) },
      SAMPLES,
    ],
    views: ["findings", "breakdown", "flames", "timeline"],
    breakdown: ["class", "line", "caller"],
    lanes: ["thread", "thread-group", "class", "state", "process"],
    rateTitle: "Allocation rate",
    rate: (value) => `${bytes((value * 1e9) / page.slice_ns)}/s`,
  },
  {
    name: "methods",
    title: "Methods",
    measures: [{ name: "time", title: "Self", format: duration }, SAMPLES],
    views: ["findings", "breakdown", "flames", "timeline"],
    breakdown: ["method", "line", "caller"],
    lanes: ["thread", "thread-group", "method", "process"],
    rateTitle: "Threads running Java code at once",
    rate: threadsAtOnce,
  },
  {
    name: "compiler",
    title: "JIT",
    measures: [
      { name: "time", title: "Time", format: duration },
      { name: "count", title: "Compilations", format: number, splits: (aspect) => aspect === "phase" },
      { name: "failed", title: "Failed", format: number, splits: (aspect) => aspect === "phase" },
    ],
    views: ["findings", "breakdown", "timeline"],
    breakdown: ["compiler", "method", "phase"],
    lanes: ["compiler", "tier", "phase", "process"],
    rateTitle: "Compiler threads at work",
    rate: threadsAtOnce,
  },
  {
    name: "inlining",
    title: "Inlining",
    measures: [{ name: "count", title: "Decisions", format: number }],
    views: ["findings", "breakdown"],
    breakdown: ["decision", "callee", "reason", "caller"],
    lanes: [],
    rateTitle: "Decisions a second",
    rate: (value) => number((value * 1e9) / page.slice_ns),
  },
];

/** Those that the trace has. */
export const SOURCES = ALL_SOURCES.filter(({ name }) => name in page.cubes);
