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
 * @property {string} things What its events are.
 * @property {string} loss What dropped events mean for it.
 * @property {Measure[]} measures The first is the main one, as in its cube.
 * @property {string[]} views
 * @property {string[]} breakdown The aspects with which that view starts.
 * @property {string[]} lanes Those that the timeline offers.
 * @property {string} rateTitle
 * @property {(value: number) => string} rate The main measure in one slice of time, as that rate.
 */

/** @param {string} aspect */
export function isAboutOwner(aspect) {
  return (page.sides[aspect] ?? "waiter") !== "waiter";
}

/** @param {number} value */
function perSecond(value) {
  return number((value * 1e9) / page.slice_ns);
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
    things: "waits for locks",
    loss: "Waits are missing, and more owners are unknown.",
    measures: [{ name: "time", title: "Blocked", format: duration }, WAITS],
    views: ["findings", "breakdown", "flames", "timeline", "lengths", "chains"],
    breakdown: ["lock-name", "owner-method", "entry", "method"],
    lanes: ["thread", "thread-group", "entry", "lock-name", "lock", "owner", "owner-method", "owner-state", "process"],
    rateTitle: "Threads blocked at once",
    rate: threadsAtOnce,
  },
  {
    name: "waits",
    title: "Waits for work",
    things: "waits for work",
    loss: "Waits are missing, so the times are too low.",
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
    things: "samples of allocations",
    loss: "Samples are missing, so more was allocated. Objects that were collected may count as live.",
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
    things: "samples of methods",
    loss: "Samples are missing, so the times are too low.",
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
    things: "compilations",
    loss: "Compilations and phases are missing, so the times are too low.",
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
  // For a trace that has no times of compilations.
  {
    name: "compiler",
    title: "JIT",
    things: "compilations",
    loss: "Compilations are missing.",
    measures: [{ name: "count", title: "Compilations", format: number }],
    views: ["findings", "breakdown", "timeline"],
    breakdown: ["method"],
    lanes: ["process", "method"],
    rateTitle: "Compilations a second",
    rate: perSecond,
  },
  {
    name: "inlining",
    title: "Inlining",
    things: "decisions on inlining",
    loss: "Decisions are missing.",
    measures: [{ name: "count", title: "Decisions", format: number }],
    views: ["findings", "breakdown"],
    breakdown: ["decision", "callee", "reason", "caller"],
    lanes: [],
    rateTitle: "Decisions a second",
    rate: perSecond,
  },
];

/** Those that the trace has. */
export const SOURCES = ALL_SOURCES.filter(
  ({ name, measures }) => name in page.cubes && Object.keys(page.cubes[name].measures)[0] === measures[0].name,
);
