// Shows what shorter holds of a finding's culprit would gain. Each stop of the slider is a replay that came with the data.

import { h } from "../dom.js";
import { threeDigits } from "../format.js";
import { inWords } from "../labels.js";

/**
 * The slider's place for each finding. It is no filter, and so stays out of the address.
 * @type {Map<import("../data.js").Contention, string>}
 */
const stops = new Map();

/** @param {import("../data.js").Point} point */
function predicted({ percent: cut, speedup, low, high, next_limit: limit }) {
  const range = cut > 0 ? `, likely ${threeDigits(low)} to ${threeDigits(high)}` : "";
  return [
    `${cut}%: `,
    h("strong", "", `${threeDigits(speedup)} times`),
    ` the throughput${range}. The limit is ${limit}.`,
  ];
}

/**
 * @param {import("../data.js").Contention} lock
 * @param {import("../data.js").Point[]} curve
 */
function gainSlider(lock, curve) {
  const key = `gain ${lock.name.text} ${lock.site?.text}`;
  const input = h("input", { type: "range", min: 0, max: 100, step: curve[1].percent, "data-key": key });
  const output = h("output", "");
  const show = () => {
    const point = curve.find((each) => each.percent === input.valueAsNumber) ?? curve[0];
    stops.set(lock, input.value);
    output.replaceChildren(...predicted(point));
  };
  input.value = stops.get(lock) ?? "50";
  input.addEventListener("input", show);
  show();
  return h("label", "", "Shorten those holds by", input, output);
}

/** @param {import("../data.js").Contention} lock */
export function gainOf(lock) {
  const { gain, worth, no_gain: reason } = lock;
  if (gain && worth) {
    return h("div", "gain", h("p", "compact", inWords(worth)), !gain.outside_load && gainSlider(lock, gain.curve));
  }
  return reason && h("details", "gain quiet", h("summary", "", "What would a fix gain?"), `There is ${reason}.`);
}
