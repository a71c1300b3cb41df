// Flame graphs. A frame picked in one is a filter on everything but that graph, which zooms to it.

import { page, pathOf } from "../data.js";
import { button, h, part, withTip } from "../dom.js";
import { percent } from "../format.js";
import { codeName, isInJdk, isPlaceholder, plainName, withoutPackage } from "../labels.js";
import { selected } from "../query.js";
import { filtersOf, searchHits, update, withFilter, withoutFilters } from "../state.js";
import { sideOf, toggle } from "../widgets.js";
import { layOut, neighbour, pathTo } from "./flame-layout.js";

/** @typedef {import("../sources.js").Source} Source */
/** @typedef {import("./flame-layout.js").Frame} Frame */

const PIXELS_PER_LETTER = 7.5;
const FEWEST_LETTERS = 5;
const FIGURE_LETTERS = 14;
const WIDEST_PAGE = 1480;
const SHADES = 4;

/**
 * Where the class does not fit, the method says more.
 * @param {string} text
 * @param {number} pixels
 */
function captionOf(text, pixels) {
  const [name, room] = [withoutPackage(text), pixels / PIXELS_PER_LETTER];
  return room >= FEWEST_LETTERS && (name.length <= room ? name : name.slice(name.lastIndexOf(".") + 1));
}

/**
 * The methods of one class look alike.
 * @param {string} text
 */
function shadeOf(text) {
  if (isPlaceholder(text)) return "blank";
  const hash = [...text.slice(0, text.lastIndexOf("."))].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
  return isInJdk(text) ? "jdk" : `shade-${hash % SHADES}`;
}

/**
 * @param {Source} source
 * @param {string} aspect
 * @param {boolean} inverted
 * @param {import("../dom.js").Child[]} heading
 */
function flameGraph(source, aspect, inverted, ...heading) {
  const filter = filtersOf(source.name).find((each) => each.aspect === aspect);
  const picked = filter && "path" in filter && filter.inverted === inverted ? filter.path : [];
  const selection = selected(source.name, picked.length > 0 ? aspect : undefined);
  const all = selection.by(aspect).map(({ label, weight }) => ({ path: pathOf(label, inverted), weight }));
  // Time without a stack is listed above the graph, where it takes no room from the code.
  const stackless = all.filter(({ path }) => path.length === 1 && isPlaceholder(page.texts[path[0]]));
  const stacks = picked.length > 0 ? all : all.filter((stack) => !stackless.includes(stack));
  const [{ frames, isCut }, hits, { format }] = [layOut(stacks, picked), searchHits(), source.measures[0]];
  const pick = (/** @type {number[]} */ path) => update(withFilter(source.name, { aspect, path, inverted }));
  const unpick = () => update(withoutFilters(source.name, [aspect]));
  const pixels = Math.min(innerWidth, WIDEST_PAGE) / ("owner" in page.cubes[source.name].aspects ? 2 : 1);
  const current = frames[Math.max(0, picked.length - 1)];

  const draw = (/** @type {Frame} */ frame) => {
    const [text, isPicked] = [page.texts[frame.text], frame.depth === picked.length - 1];
    const figures = `${format(frame.weight)}, ${percent(frame.weight, selection.weight)}`;
    const attributes = {
      class: ["frame", shadeOf(text), hits?.texts[frame.text] && "hit", frame.depth < picked.length - 1 && "above"]
        .filter(Boolean)
        .join(" "),
      style: `left: ${part(frame.left)}; width: ${part(frame.width)}; --depth: ${frame.depth}`,
      tabindex: frame === current ? 0 : -1,
      "aria-label": `${text}: ${figures}`,
      "aria-pressed": isPicked,
      "data-figure":
        frame.width * pixels > (withoutPackage(text).length + FIGURE_LETTERS) * PIXELS_PER_LETTER
          ? format(frame.weight)
          : null,
    };
    const key = `${aspect} ${frame.depth} ${frame.text} ${frame.weight}`;
    const element = button(
      key,
      attributes,
      isPicked ? unpick : () => pick(pathTo(frame)),
      captionOf(text, frame.width * pixels),
    );
    element.addEventListener("keydown", (event) => {
      if (!event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      const next = elements.get(neighbour(frames, frame, event.key) ?? frame) ?? element;
      [element.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
    });
    return withTip(element, () => [codeName(text), h("br", ""), h("strong", "", figures)]);
  };
  /** @type {Map<Frame, HTMLElement>} */
  const elements = new Map(frames.map((frame) => [frame, draw(frame)]));

  const levels = (frames.at(-1)?.depth ?? 0) + 1;
  return h(
    "section",
    { class: `card flames ${sideOf(aspect)}`, "data-aspect": aspect },
    h("header", "", ...heading),
    h(
      "p",
      "chips",
      button(`all ${aspect}`, { class: "offer" }, unpick, `All ${format(selection.weight)}`),
      stackless.length > 0 && h("span", "quiet", "Without a stack:"),
      stackless.map(({ path, weight }) =>
        button(
          `${aspect} ${path}`,
          { class: "offer" },
          () => pick(path),
          plainName(page.texts[path[0]]),
          ` ${percent(weight, selection.weight)}`,
        ),
      ),
    ),
    h("div", { class: "graph", style: `--levels: ${levels}` }, [...elements.values()]),
    isCut && h("p", "quiet", "There is more below. Pick a frame to see it."),
  );
}

/** @param {Source} source */
export function flamesView(source) {
  const { aspects } = page.cubes[source.name];
  const stacks = Object.keys(aspects).filter((aspect) => aspects[aspect].kind === "stack");
  const order = toggle(
    "order",
    "Order of frames",
    { out: "Callers first", in: "Innermost first" },
    withoutFilters(source.name, stacks),
  );
  const inverted = order.value === "in";
  const controls = (/** @type {string} */ hint) => h("div", "controls", h("p", "quiet", hint), order.element);
  if (stacks.length === 1) {
    return [
      controls("Pick a frame to zoom in, and to filter the other views."),
      flameGraph(source, "stack", inverted, h("h2", "", source.title)),
    ];
  }
  const isLock = source.name === "locks";
  const side = toggle("side", "The owner's stack", {
    "owner-stack": "At release",
    "owner-activity": "While holding",
    "root-owner-stack": "Root cause",
  });
  return [
    controls("Pick a frame in one graph, and the other shows only its counterpart."),
    h(
      "div",
      "columns",
      flameGraph(
        source,
        isLock ? side.value : "owner-stack",
        inverted,
        h("h2", "", isLock ? "Who held the lock" : "Who woke them"),
        isLock && side.element,
      ),
      flameGraph(source, "stack", inverted, h("h2", "", "Who waited")),
    ),
  ];
}
