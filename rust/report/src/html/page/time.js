// Charts over time, in which a range is selected by dragging or with the keyboard.

import { page, timeOf } from "./data.js";
import { h, hideTip, part, svg, withTip } from "./dom.js";
import { roundTime } from "./format.js";
import { everything } from "./query.js";
import { hasRange, selectRange, selectedRange } from "./state.js";

/** A press that moves by fewer pixels is a click. */
const DRAG = 4;
/** An end of the range can be gripped within this many pixels. */
const GRIP = 6;
const MOST_TICKS = 10;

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
 * @param {string} style
 */
function area(series, peak, style) {
  const steps = Array.from(series, (value, slice) => `V${(100 - (100 * value) / (peak || 1)).toFixed(1)}H${slice + 1}`);
  return svg("path", { class: style, d: `M0 100${steps.join("")}V100Z` });
}

/**
 * @param {import("./sources.js").Source} source
 * @param {Float64Array} series
 * @param {number} peak The value at its top.
 * @param {Float64Array} [context] Is drawn faintly behind.
 */
export function chart(source, series, peak, context) {
  const attributes = { viewBox: `0 0 ${page.slices} 100`, preserveAspectRatio: "none", "aria-hidden": true };
  const element = h(
    "div",
    "chart",
    svg("svg", attributes, context && area(context, peak, "context"), area(series, peak, "area")),
  );
  return withTip(element, (x) => {
    const slice = sliceAt(element, x);
    const loss = page.lossy_slices.includes(slice) && ", where events were lost";
    return [
      `${source.rateTitle}: `,
      h("strong", "", source.rate(series[slice])),
      ` at ${roundTime(timeOf(slice))}`,
      loss,
    ];
  });
}

export function timeAxis() {
  const [start, end] = [timeOf(0), timeOf(page.slices)];
  const step = page.lengths_ns.find((length) => length * MOST_TICKS >= end - start) ?? end - start;
  const ticks = [];
  for (let time = Math.ceil(start / step) * step; time < end - step / 2; time += step) {
    ticks.push(h("span", { style: `left: ${part((time - start) / (end - start))}` }, roundTime(time)));
  }
  return h("div", { class: "axis", "aria-hidden": true }, ticks);
}

/**
 * Wraps charts so that dragging across them selects a range, and a click selects all again.
 * @param {import("./dom.js").Child[]} children
 */
export function brush(...children) {
  const loss = (/** @type {number} */ slice) =>
    h("div", { class: "loss", style: `left: ${part(slice / page.slices)}; width: ${part(1 / page.slices)}` });
  const element = h("div", "brush", page.lossy_slices.map(loss), ...children, h("div", "window"));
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
    "aria-valuetext": roundTime(timeOf(range[end])),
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
      h("span", "", `${source.rateTitle}, up to ${source.rate(peak)}`),
      h("span", "", hasRange() ? "Click to select all" : "Drag to select a range"),
    ),
    brush(chart(source, selection.series(), peak, all), handle(0), handle(1)),
    timeAxis(),
  );
}
