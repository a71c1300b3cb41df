// Places the frames of a flame graph.

/** Frames narrower than this part of the graph are left out. */
const NARROWEST = 0.002;
const MOST_FRAMES = 4000;

/** @typedef {{path: number[], weight: number}} Stack */

/**
 * @typedef {object} Frame
 * @property {number} id It follows from the path, so a frame keeps it under any filter.
 * @property {number} text
 * @property {number} depth
 * @property {number} weight
 * @property {number} left As a part of the graph's width.
 * @property {number} width
 * @property {Frame | null} parent
 */

/**
 * The stacks that go on below a depth, by their frame there, the heaviest first.
 * @param {Stack[]} stacks
 * @param {number} depth
 */
function branches(stacks, depth) {
  /** @type {Map<number, {text: number, weight: number, stacks: Stack[]}>} */
  const found = new Map();
  for (const stack of stacks) {
    const text = stack.path[depth];
    if (text === undefined) continue;
    const branch = found.get(text) ?? { text, weight: 0, stacks: [] };
    found.set(text, branch);
    branch.weight += stack.weight;
    branch.stacks.push(stack);
  }
  return [...found.values()].sort((a, b) => b.weight - a.weight || a.text - b.text);
}

/**
 * @param {Frame | null} parent
 * @param {number} text
 * @param {{weight: number, left: number, width: number}} size
 * @returns {Frame}
 */
function frameBelow(parent, text, size) {
  const id = (Math.imul(parent?.id ?? 1, 0x01000193) + text) | 0;
  return { id, text, depth: parent ? parent.depth + 1 : 0, parent, ...size };
}

/**
 * The frames, level by level from the left. Those on the picked path have the full width.
 * @param {Stack[]} stacks
 * @param {number[]} picked
 */
export function layOut(stacks, picked) {
  /** @type {Frame[]} */
  const frames = [];
  for (const [depth, text] of picked.entries()) {
    stacks = stacks.filter(({ path }) => path[depth] === text);
    const weight = stacks.reduce((sum, stack) => sum + stack.weight, 0);
    frames.push(frameBelow(frames.at(-1) ?? null, text, { weight, left: 0, width: 1 }));
  }
  const whole = stacks.reduce((sum, stack) => sum + stack.weight, 0);
  const queue = [{ parent: frames.at(-1) ?? null, stacks }];
  for (const { parent, stacks: below } of queue) {
    if (frames.length > MOST_FRAMES + picked.length) return { frames, isCut: true };
    const depth = parent ? parent.depth + 1 : 0;
    let left = parent?.left ?? 0;
    for (const branch of branches(below, depth).filter(({ weight }) => weight / whole >= NARROWEST)) {
      const frame = frameBelow(parent, branch.text, { weight: branch.weight, left, width: branch.weight / whole });
      frames.push(frame);
      queue.push({ parent: frame, stacks: branch.stacks });
      left += frame.width;
    }
  }
  return { frames, isCut: false };
}

/** @param {Frame} frame */
export function pathTo(frame) {
  const path = [frame.text];
  for (let above = frame.parent; above; above = above.parent) path.push(above.text);
  return path.reverse();
}

/**
 * The frame to which an arrow key leads, if any.
 * @param {Frame[]} frames
 * @param {Frame} from
 * @param {string} key
 */
export function neighbour(frames, from, key) {
  if (key === "ArrowUp") return from.parent;
  if (key === "ArrowDown") return frames.find(({ parent }) => parent === from);
  const beside = frames[frames.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
  return beside?.depth === from.depth ? beside : null;
}
