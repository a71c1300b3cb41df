// Keeps the reader's place while the page is drawn anew: the focus, and what is scrolled.

import { hideTip } from "./dom.js";

/** At least this many pixels of a view stay on the screen when it gets shorter. */
const LEAST_SHOWN = 240;

/** The elements that can be found again. Where several have one key, their order tells them apart. */
function keyed() {
  /** @type {Map<string, HTMLElement>} */
  const elements = new Map();
  for (const element of document.querySelectorAll("[data-key]")) {
    let key = element.getAttribute("data-key") ?? "";
    while (elements.has(key)) key += "+";
    if (element instanceof HTMLElement) elements.set(key, element);
  }
  return elements;
}

/**
 * For a control that is gone, the one that has come to stand in its place.
 * @param {string[]} earlier The keys of those before it.
 * @param {Map<string, HTMLElement>} elements
 */
function successor(earlier, elements) {
  const all = [...elements.values()];
  const last = earlier.reverse().find((key) => elements.has(key));
  const next = all.findIndex((element) => element === elements.get(last ?? "")) + 1;
  const controls = [...all.slice(next), ...all.slice(0, next).reverse()];
  return controls.find((element) => element.matches("button, input, [tabindex]"));
}

const viewBox = () => document.querySelector(".view")?.getBoundingClientRect();

/**
 * Scrolls there, also if the page has become too short for that.
 * @param {number} top
 */
function holdAt(top) {
  document.body.style.minHeight = `${top + innerHeight}px`;
  scrollTo(scrollX, top);
}

/**
 * @param {() => void} draw
 * @param {"same" | "other" | "history"} view Whether the same view is drawn, or another. For a step through its
 *   history, the browser scrolls.
 */
export function keepingPlace(draw, view) {
  const [before, scrolled, viewTop] = [[...keyed()], scrollY, viewBox()?.top ?? 0];
  const focused = before.findIndex(([, element]) => element === document.activeElement);
  const focusTop = document.activeElement?.getBoundingClientRect().top ?? 0;
  const offsets = before
    .filter(([, element]) => element.matches(".scroller, .stack"))
    .map(([key, { scrollLeft, scrollTop }]) => ({ key, scrollLeft, scrollTop }));
  hideTip();
  document.body.style.minHeight = view === "history" ? "" : `${scrolled + innerHeight}px`;
  draw();

  const after = keyed();
  for (const { key, scrollLeft, scrollTop } of offsets) after.get(key)?.scrollTo(scrollLeft, scrollTop);
  const again = after.get(before[focused]?.[0]);
  if (focused >= 0) {
    const earlier = before.slice(0, focused).map(([key]) => key);
    const next = again ?? (view === "same" ? successor(earlier, after) : document.querySelector("main [aria-current]"));
    (next instanceof HTMLElement ? next : document.querySelector("main"))?.focus({ preventScroll: true });
  }
  if (view === "history" || scrolled === 0) return;

  const { top = -scrolled, bottom = -scrolled } = viewBox() ?? {};
  const isInSight = focusTop >= 0 && focusTop < innerHeight;
  if (view === "other") {
    const toolbar = document.querySelector(".toolbar")?.clientHeight ?? 0;
    holdAt(Math.max(0, scrolled + Math.min(0, top - toolbar)));
  } else if (again?.closest(".view") && isInSight) {
    holdAt(Math.max(0, scrolled + again.getBoundingClientRect().top - focusTop));
  } else {
    holdAt(Math.max(0, scrolled + Math.min(top - viewTop, Math.max(top, bottom - LEAST_SHOWN))));
  }
}
