// Numbers and times, spelled as in `evtrace report`.

import { page } from "./data.js";

/** @type {[number, string][]} */
const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
];
/** @type {[number, string][]} */
const BYTE_UNITS = [
  [2 ** 40, "TiB"],
  [2 ** 30, "GiB"],
  [2 ** 20, "MiB"],
  [2 ** 10, "KiB"],
];

/** @param {number} value */
export function threeDigits(value) {
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

/**
 * @param {number} quantity
 * @param {[number, string][]} units
 * @param {string} least
 */
function scaled(quantity, units, least) {
  const unit = units.find(([scale]) => quantity >= scale * 0.9995);
  return unit ? `${threeDigits(quantity / unit[0])} ${unit[1]}` : `${Math.round(quantity)} ${least}`;
}

/** @param {number} nanos */
export function duration(nanos) {
  return scaled(nanos, TIME_UNITS, "ns");
}

/** @param {number} quantity */
export function bytes(quantity) {
  return scaled(quantity, BYTE_UNITS, "B");
}

/**
 * A round time with no digit too many or too few, such as `20 ms` or `12.35 s`.
 * @param {number} nanos
 */
export function roundTime(nanos) {
  const [scale, unit] = TIME_UNITS.find(([each]) => nanos >= each) ?? [1, "ns"];
  return nanos === 0 ? "0" : `${nanos / scale} ${unit}`;
}

/**
 * The waits of one class of lengths.
 * @param {number} length
 */
export function lengthRange(length) {
  const [from, to] = [page.lengths_ns[length], page.lengths_ns[length + 1]];
  return to === undefined ? `${roundTime(from)} or more` : `${roundTime(from)} to ${roundTime(to)}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return `${((100 * part) / (whole || 1)).toFixed(1)}%`;
}

/** @param {number} value */
export function number(value) {
  return Math.round(value).toLocaleString("en-US");
}

/**
 * A number of things, as in `1 wait` or `2,000 waits`.
 * @param {number} value
 * @param {string} thing
 */
export function count(value, thing) {
  return `${number(value)} ${thing}${value === 1 ? "" : "s"}`;
}
