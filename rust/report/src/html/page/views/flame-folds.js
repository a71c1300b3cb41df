// Folds the long runs of frames that only pass a call on, so that those which matter in a deep stack are in sight.

import { isInJdk } from "../labels.js";
import { page } from "../data.js";

/** @typedef {import("./flame-layout.js").Frame} Frame */

/** So many frames stay above one that matters, or above a fork. */
const CONTEXT = 2;
/** A fold has at least this many frames. */
const LEAST_FOLDED = 5;

/**
 * The frames that follow each other at one width, from this one on.
 * @param {Frame} first
 * @param {Map<Frame | null, Frame[]>} children
 */
function runFrom(first, children) {
  const run = [first];
  for (const frame of run) {
    const [next, ...others] = children.get(frame) ?? [];
    if (next && others.length === 0 && next.width > 0.99 * first.width) run.push(next);
  }
  return run;
}

/**
 * The level on which each frame is drawn, and for the first of a fold, how many it has. The others are left out.
 * @param {Frame[]} frames
 * @param {(frame: Frame) => boolean} matters
 */
export function foldFrames(frames, matters) {
  /** @type {Map<Frame | null, Frame[]>} */
  const children = new Map();
  for (const frame of frames) children.get(frame.parent)?.push(frame) ?? children.set(frame.parent, [frame]);
  /** @type {Map<Frame, {level: number, folded: number}>} */
  const places = new Map();
  const queue = (children.get(null) ?? []).map((first) => ({ first, level: 0 }));
  for (const { first, level: top } of queue) {
    const run = runFrom(first, children);
    const lastOwn = run.map(({ text }) => isInJdk(page.texts[text])).lastIndexOf(false);
    const anchors = run.map((frame, index) => matters(frame) || index === lastOwn || index === run.length - 1);
    const stays = run.map((_, index) => index === 0 || anchors.slice(index, index + CONTEXT + 1).includes(true));
    let level = top;
    for (let index = 0; index < run.length; level++) {
      const idle = stays.indexOf(true, index) - index;
      const folded = idle >= LEAST_FOLDED ? idle : 0;
      places.set(run[index], { level, folded });
      index += folded || 1;
    }
    queue.push(...(children.get(run[run.length - 1]) ?? []).map((child) => ({ first: child, level })));
  }
  return places;
}
