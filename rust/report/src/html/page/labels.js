// Shows names, stacks and chains.

import { ancestry, page, pathOf } from "./data.js";
import { h } from "./dom.js";
import { PACKAGE, lengthRange } from "./format.js";
import { isAboutOwner } from "./sources.js";

const PACKAGE_OR_PLACE = new RegExp(`(${PACKAGE.source}|\\([^()]*\\))`);
const CODE_ASPECT = /lock|class|method|line|calle[er]|entry|released-by/;

/** What stands in place of a name. */
const PLACEHOLDERS = new Map([
  ["[handoff]", "The lock was free, and the waiter not yet running"],
  ["[unknown]", "The trace does not tell"],
  ["[nobody]", "No thread ended the wait: it timed out, was interrupted, or still goes on"],
  ["[leaked]", "The lock was taken, and never given back"],
  ["[creating]", "The pool was making a new connection or object"],
  ["[none]", "There is none: no caller outside the JDK, no code of yours, or no handoff"],
  ["[other]", "The part of a compilation that lies in no phase"],
  ["[truncated]", "The outer frames were cut off"],
]);

/** @param {string} text */
export function isPlaceholder(text) {
  return PLACEHOLDERS.has(text);
}

/** @param {string} text */
export function isInJdk(text) {
  return /^(java|javax|jdk|sun)\./.test(text);
}

/**
 * The name of a thread, or of anything else that is no code.
 * @param {string} text
 */
export function plainName(text) {
  return h("span", { class: isPlaceholder(text) ? "placeholder" : "name", title: PLACEHOLDERS.get(text) }, text);
}

/**
 * A class, method or line. Its package and its place are marked, so that a style can dim or hide them.
 * @param {string} text
 */
export function codeName(text) {
  if (isPlaceholder(text)) return plainName(text);
  const mark = (/** @type {string} */ piece) => h("span", piece.startsWith("(") ? "place" : "package", piece);
  const breakable = (/** @type {string} */ piece) => piece.split(/(?=[.$])/).flatMap((word) => [word, h("wbr", "")]);
  const pieces = text.split(PACKAGE_OR_PLACE).flatMap((piece, index) => (index % 2 ? [mark(piece)] : breakable(piece)));
  return h("code", { title: text }, pieces);
}

/**
 * An owner's state, after its colour.
 * @param {string} text
 * @param {string} [colour] The state that has that colour.
 */
export function stateName(text, colour = text) {
  return h("span", { class: "state", "data-state": colour }, plainName(text));
}

/** Each process that the page lists. */
export const PROCESSES = [...new Set(page.recordings.map(({ process }) => process))];

/**
 * It has the path of its trace only where that tells it from another.
 * @param {string} text
 */
function processName(text) {
  const short = (/** @type {string} */ name) => name.replace(/(\(pid \d+), .*\)$/, "$1)");
  const isClear = PROCESSES.every((other) => other === text || short(other) !== short(text));
  return h("span", { class: "name", title: text }, isClear ? short(text) : text);
}

/** @param {import("./data.js").Name} name */
export function nameOf({ aspect, text }) {
  if (aspect === "process") return processName(text);
  if (aspect === "owner-state") return stateName(text);
  if (aspect === "handoff-cause" && !isPlaceholder(text)) return stateName(text, "[handoff]");
  return (CODE_ASPECT.test(aspect) ? codeName : plainName)(text);
}

/** @param {import("./data.js").Sentence} sentence */
export function inWords(sentence) {
  return sentence.map((word) => {
    if (typeof word === "string") return word;
    if ("figure" in word) return h("strong", "", word.figure);
    return h("span", isAboutOwner(word.aspect) ? "owner" : "waiter", nameOf(word));
  });
}

/** @param {number} node */
function frameName(node) {
  const line = page.nodes.line[node];
  return h("span", "", codeName(page.texts[page.nodes.text[node]]), line > 0 && h("code", "place", `:${line}`));
}

/**
 * A stack's frames, one below the other, the innermost first.
 * @param {number} node
 */
export function stackTrace(node) {
  return h(
    "ol",
    { class: "stack", tabindex: 0, "data-key": `stack ${node}` },
    ancestry(node).map((each) => h("li", "", frameName(each))),
  );
}

/**
 * The threads of a chain, from the waiter to the root. The root waits for no lock.
 * @param {number} node
 */
export function chainSteps(node) {
  const texts = pathOf(node).map((text) => page.texts[text]);
  const step = (/** @type {number} */ at) => ({ thread: texts[at], line: texts[at + 1], lock: texts.at(at + 2) });
  return texts.length < 2 ? [] : texts.flatMap((_, at) => (at % 3 ? [] : [step(at)]));
}

/**
 * One lock, after what the source calls it.
 * @param {string} source
 * @param {number} label
 */
function lockName(source, label) {
  const { aspects } = page.cubes[source];
  const [own, name] = [label, aspects["lock-name"].labels[aspects.lock.labels.lastIndexOf(label)]].map(
    (text) => page.texts[text],
  );
  return own.startsWith(name) ? codeName(own) : h("span", "", codeName(name), " ", h("span", "quiet", codeName(own)));
}

/**
 * Any label, on one line.
 * @param {string} source
 * @param {string} aspect
 * @param {number} label
 */
export function labelOf(source, aspect, label) {
  switch (page.cubes[source].aspects[aspect].kind) {
    case "length":
      return plainName(lengthRange(label));
    case "chain":
      return plainName(
        chainSteps(label)
          .map(({ thread }) => thread)
          .join(" → ") || "No chain",
      );
    case "stack": {
      const nodes = ancestry(label);
      const own = Math.max(
        0,
        nodes.findIndex((node) => !isInJdk(page.texts[page.nodes.text[node]])),
      );
      const more = nodes.length > 1 && h("span", "quiet", ` in a stack of ${nodes.length}`);
      return h("span", "", frameName(nodes[own]), more);
    }
    default:
      return aspect === "lock" ? lockName(source, label) : nameOf({ aspect, text: page.texts[label] });
  }
}
