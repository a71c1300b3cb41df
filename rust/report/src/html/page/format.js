// Numbers, times and names, spelled as in `evtrace report`.

import { page, timeOf } from "./data.js";

export const PACKAGE = /(?<![\w$.])(?:[a-z_]\w*\.)+(?=[A-Z_$])/g;
const DAY = 86400e9;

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
 * A time on the page as `--from` takes it.
 * @param {number} nanos
 */
export function optionTime(nanos) {
  const [seconds, fraction] = [Math.floor(nanos / 1e9), (((nanos % 1e9) + 1e9) % 1e9).toFixed(0).padStart(9, "0")];
  const digits = `.${fraction}`.replace(/\.?0*$/, "");
  if (page.midnight_ms === null) return `${seconds}${digits}s`;
  return new Date(page.midnight_ms + 1000 * seconds).toISOString().replace(".000", digits);
}

/**
 * The border of a slice, as a time in the recordings or on the clock. It has its date if the page has several.
 * @param {number} nanos
 */
export function moment(nanos) {
  if (page.midnight_ms === null) return roundTime(nanos);
  const [date, time] = optionTime(nanos).split(/[TZ]/);
  return `${timeOf(page.slices) > DAY || nanos < 0 ? `${date} ` : ""}${time} UTC`;
}

/**
 * Any time on the page, to the millisecond.
 * @param {number} nanos
 */
export function instant(nanos) {
  return page.midnight_ms === null && nanos < 1e9 ? duration(nanos) : moment(Math.floor(nanos / 1e6) * 1e6);
}

/**
 * The shortest name for a mark on an axis.
 * @param {number} nanos
 * @param {number} step The time between the marks.
 */
export function tickTime(nanos, step) {
  if (page.midnight_ms === null) return roundTime(nanos);
  const [date, time] = optionTime(nanos).split(/[TZ]/);
  return nanos % DAY === 0 ? date : step >= 60e9 ? time.slice(0, "00:00".length) : time;
}

/** @param {string} text */
export function withoutPackage(text) {
  return text.replace(PACKAGE, "");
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
