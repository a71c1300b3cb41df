// Charts over time, in which a range is selected by dragging or with the keyboard.

import { page, timeOf } from "./data.js";
import { h, hideTip, part, svg, withTip } from "./dom.js";
import { moment, percent, tickTime } from "./format.js";
import { stateName } from "./labels.js";
import { everything } from "./query.js";
import { hasRange, selectRange, selectedRange } from "./state.js";

/** A press that moves by fewer pixels is a click. */
const DRAG = 4;
/** An end of the range can be gripped within this many pixels. */
const GRIP = 6;
const MOST_TICKS = 10;
/** The times between the marks of a clock, from ten seconds on. */
const CLOCK_STEPS = [
  ...[10, 15, 30].map((seconds) => seconds * 1e9),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60e9),
  ...[1, 2, 3, 6, 12, 24, 48, 168, 720, 8760].map((hours) => hours * 3600e9),
];

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * The slice under a point of a chart.
 * @param {Element} element
 * @param {number} x
 */
function sliceAt(element, x) {
  const { left, width } = element.getBoundingClientRect();
  return clamp(Math.floor(((x - left) / width) * page.slices), 0, page.slices - 1);
}

/**
 * @param {Float64Array} series
 * @param {number} peak
 * @param {import("./dom.js").Attributes} attributes
 */
function area(series, peak, attributes) {
  const steps = Array.from(series, (value, slice) => `V${(100 - (100 * value) / (peak || 1)).toFixed(1)}H${slice + 1}`);
  return svg("path", { ...attributes, d: `M0 100${steps.join("")}V100Z` });
}

/**
 * @param {import("./sources.js").Source} source
 * @param {{series: Float64Array, state?: string}[]} layers Each is drawn on top of those before it.
 * @param {number} peak The value at its top.
 * @param {Float64Array} [context] Is drawn faintly behind.
 */
export function chart(source, layers, peak, context) {
  const sums = new Float64Array(page.slices);
  const areas = layers.map(({ series, state }) => {
    series.forEach((value, slice) => (sums[slice] += value));
    return area(sums, peak, { class: "area", "data-state": state });
  });
  const attributes = { viewBox: `0 0 ${page.slices} 100`, preserveAspectRatio: "none", "aria-hidden": true };
  const behind = context && area(context, peak, { class: "context" });
  const element = h("div", "chart", svg("svg", attributes, behind, areas.reverse()));
  return withTip(element, (x) => {
    const slice = sliceAt(element, x);
    if (page.unrecorded_slices.includes(slice)) return [`Nothing was recorded at ${moment(timeOf(slice))}`];
    const loss = page.lossy_slices.includes(slice) && ", where events were lost";
    const states = layers.map(
      ({ series, state }) =>
        state && series[slice] > 0 && h("div", "", stateName(state), ` ${percent(series[slice], sums[slice])}`),
    );
    const rate = h("strong", "", source.rate(sums[slice]));
    return [`${source.rateTitle}: `, rate, ` at ${moment(timeOf(slice))}`, loss, states];
  });
}

export function timeAxis() {
  const [start, end] = [timeOf(0), timeOf(page.slices)];
  const steps =
    page.midnight_ms === null ? page.lengths_ns : [...page.lengths_ns.filter((it) => it < 1e10), ...CLOCK_STEPS];
  const step = steps.find((length) => length * MOST_TICKS >= end - start) ?? end - start;
  const ticks = [];
  for (let time = Math.ceil(start / step) * step; time < end - step / 2; time += step) {
    ticks.push(h("span", { style: `left: ${part((time - start) / (end - start))}` }, tickTime(time, step)));
  }
  return h("div", { class: "axis", "aria-hidden": true }, ticks);
}

/**
 * Shades each run of these slices.
 * @param {number[]} slices
 * @param {string} style
 */
function bands(slices, style) {
  const all = new Set(slices);
  return slices
    .filter((slice) => !all.has(slice - 1))
    .map((first) => {
      let length = 1;
      while (all.has(first + length)) length++;
      return h("div", {
        class: style,
        style: `left: ${part(first / page.slices)}; width: ${part(length / page.slices)}`,
      });
    });
}

/**
 * Wraps charts so that dragging across them selects a range, and a click selects all again.
 * @param {import("./dom.js").Child[]} children
 */
export function brush(...children) {
  const shades = [...bands(page.lossy_slices, "loss"), ...bands(page.unrecorded_slices, "gap")];
  const element = h("div", "brush", shades, ...children, h("div", "window"));
  const show = (/** @type {number[]} */ [from, to]) => {
    element.classList.toggle("partial", to - from < page.slices);
    element.style.setProperty("--from", part(from / page.slices));
    element.style.setProperty("--to", part(to / page.slices));
  };
  show(selectedRange());
  element.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    // A press on one end of the range moves that end.
    const [{ left, width }, range] = [element.getBoundingClientRect(), selectedRange()];
    const held = hasRange()
      ? range.findIndex((end) => Math.abs(left + (end / page.slices) * width - down.clientX) < GRIP)
      : -1;
    const anchor = held < 0 ? sliceAt(element, down.clientX) : [range[1] - 1, range[0]][held];
    const rangeTo = (/** @type {PointerEvent} */ { clientX }) => {
      if (Math.abs(clientX - down.clientX) < DRAG) return held < 0 ? [0, page.slices] : range;
      const slice = sliceAt(element, clientX);
      return [Math.min(anchor, slice), Math.max(anchor, slice) + 1];
    };
    const drag = new AbortController();
    hideTip();
    element.setPointerCapture(down.pointerId);
    element.addEventListener("pointermove", (move) => show(rangeTo(move)), drag);
    element.addEventListener("lostpointercapture", () => drag.abort(), drag);
    element.addEventListener("pointercancel", () => show(selectedRange()), drag);
    element.addEventListener(
      "pointerup",
      (up) => {
        const [from, to] = rangeTo(up);
        if (hasRange() || to - from < page.slices) selectRange(from, to);
      },
      drag,
    );
  });
  return element;
}

/**
 * One end of the range, for the keyboard.
 * @param {0 | 1} end
 */
function handle(end) {
  const range = selectedRange();
  const [least, most] = end ? [range[0] + 1, page.slices] : [0, range[1] - 1];
  const element = h("div", {
    class: end ? "handle to" : "handle from",
    role: "slider",
    tabindex: 0,
    "data-key": `handle ${end}`,
    "aria-label": end ? "End of the range" : "Start of the range",
    "aria-valuemin": least,
    "aria-valuemax": most,
    "aria-valuenow": range[end],
    "aria-valuetext": moment(timeOf(range[end])),
  });
  element.addEventListener("keydown", (event) => {
    const stride = event.shiftKey ? 10 : 1;
    /** @type {Record<string, number | undefined>} */
    const moves = { ArrowLeft: -stride, ArrowRight: stride, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };
    const move = moves[event.key];
    if (move === undefined || event.altKey) return;
    event.preventDefault();
    range[end] = clamp(range[end] + move, least, most);
    selectRange(range[0], range[1], hasRange());
  });
  return element;
}

/**
 * The chart above every view: the selection, before everything of its source.
 * @param {import("./sources.js").Source} source
 * @param {import("./query.js").Group} selection
 */
export function overview(source, selection) {
  const all = everything(source.name).series();
  const peak = Math.max(...all);
  return h(
    "section",
    { class: "overview waiter", "aria-label": "Range of time" },
    h(
      "p",
      "caption",
      h(
        "span",
        "",
        `${source.rateTitle}, up to ${source.rate(peak)}`,
        page.midnight_ms !== null && ". Times are in UTC",
        page.unrecorded_slices.length > 0 && ", and hatched where nothing was recorded",
      ),
      h("span", "", hasRange() ? "Click to select all" : "Drag to select a range"),
    ),
    brush(chart(source, [{ series: selection.series() }], peak, all), handle(0), handle(1)),
    timeAxis(),
  );
}
