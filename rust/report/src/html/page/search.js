// Finds what has the text of the search.

import { page } from "./data.js";
import { withoutPackage } from "./format.js";
import { setting } from "./state.js";

/** A line as the page prints it: `Class.method:12`, or `Class.method(Class.java:12)`. */
const PLACE = /^(.+?)(?:\([^()]*)?:(\d+)\)?$/;

/**
 * @typedef {object} Hits
 * @property {string} text The search.
 * @property {Uint8Array} texts Marks each text that has it.
 * @property {Uint8Array} frames Marks the text of each frame that has it, also by its line.
 * @property {Uint8Array} nodes Marks each such frame, and each node below one.
 */

/**
 * @param {string} text
 * @returns {Hits}
 */
function findHits(text) {
  const [, method, line] = PLACE.exec(text) ?? [];
  // Line 12 is not line 120.
  const has = (/** @type {string} */ name) =>
    name.toLowerCase().includes(text) && !(line && new RegExp(`:${line}\\d+\\)`).test(name));
  const texts = Uint8Array.from(page.texts, (each) => Number(has(each) || has(withoutPackage(each))));
  const isMethod = page.texts.map((each) => line && each.toLowerCase().endsWith(method));
  const [frames, nodes] = [texts.slice(), new Uint8Array(page.nodes.up.length)];
  page.nodes.up.forEach((up, node) => {
    const own = page.nodes.text[node];
    const isHit = texts[own] || (isMethod[own] && page.nodes.line[node] === Number(line));
    if (isHit) frames[own] = 1;
    nodes[node] = isHit ? 1 : nodes[node - up];
  });
  return { text, texts, frames, nodes };
}

/** @type {Hits | null} */
let lastHits = null;

/** Null without a search. A line that is pasted from a stack trace begins with `at`. */
export function searchHits() {
  const text = (setting("search") ?? "")
    .trim()
    .toLowerCase()
    .replace(/^at\s+/, "");
  if (text !== (lastHits?.text ?? "")) lastHits = text ? findHits(text) : null;
  return lastHits;
}
