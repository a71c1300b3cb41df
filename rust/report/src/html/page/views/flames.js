// Flame graphs. A frame picked in one is a filter on everything but that graph, which zooms to it.

import { page, pathOf } from "../data.js";
import { button, h, part, withTip } from "../dom.js";
import { percent, withoutPackage } from "../format.js";
import { codeName, isInJdk, isPlaceholder, plainName } from "../labels.js";
import { selected } from "../query.js";
import { searchHits } from "../search.js";
import { filtersOf, setting, update, withFilter, withoutFilters } from "../state.js";
import { sideOf, toggle } from "../widgets.js";
import { foldFrames } from "./flame-folds.js";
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
 * The texts of the methods that other views name for these stacks: where the lock is taken, and the entries.
 * @param {Source} source
 * @param {string} aspect
 * @param {import("../query.js").Group} selection
 */
function mainMethods(source, aspect, selection) {
  const whose = aspect.replace(/stack$|activity$/, "");
  const columns = [`${whose}method`, `${whose.replace("root-", "")}entry`].map(
    (it) => page.cubes[source.name].aspects[it],
  );
  return new Set(columns.flatMap(({ labels }) => selection.rows.map((row) => labels[row])));
}

/**
 * @param {Source} source
 * @param {string} aspect
 * @param {boolean} inverted
 * @param {import("../dom.js").Child[]} heading
 */
function flameGraph(source, aspect, inverted, ...heading) {
  const filters = filtersOf(source.name).filter((each) => each.aspect === aspect);
  // What was picked in the other order is still a filter, and this graph has what passes it.
  const [zoom] = filters.flatMap((each) => ("path" in each && each.inverted === inverted ? [each] : []));
  const [picked, selection] = [zoom?.path ?? [], selected(source.name, zoom ? [zoom] : [])];
  const all = selection.by(aspect).map(({ label, weight }) => ({ path: pathOf(label, inverted), weight }));
  // Time without a stack is listed above the graph, where it takes no room from the code.
  const stackless = all.filter(({ path }) => path.length === 1 && isPlaceholder(page.texts[path[0]]));
  const stacks = picked.length > 0 ? all : all.filter((stack) => !stackless.includes(stack));
  const [{ frames, isCut }, hits, { format }] = [layOut(stacks, picked), searchHits(), source.measures[0]];
  const pick = (/** @type {number[]} */ path) => update(withFilter(source.name, { aspect, path, inverted }));
  const unpick = () => update(withoutFilters(source.name, zoom ? [zoom] : filters));
  const pixels = Math.min(innerWidth, WIDEST_PAGE) / ("owner" in page.cubes[source.name].aspects ? 2 : 1);
  const isPicked = (/** @type {Frame} */ frame) => frame.depth === picked.length - 1;
  const [main, isWhole] = [mainMethods(source, aspect, selection), setting("frames") === "all"];
  const places = foldFrames(frames, (it) => isWhole || isPicked(it) || main.has(it.text) || !!hits?.frames[it.text]);
  const shown = frames.filter((frame) => places.has(frame));
  const current = shown.find(isPicked) ?? shown[0];

  const drawFrame = (/** @type {Frame} */ frame, /** @type {import("../dom.js").Attributes} */ place) => {
    const text = page.texts[frame.text];
    const figures = `${format(frame.weight)}, ${percent(frame.weight, selection.weight)}`;
    const attributes = {
      ...place,
      class: ["frame", shadeOf(text), hits?.frames[frame.text] && "hit", frame.depth < picked.length - 1 && "above"]
        .filter(Boolean)
        .join(" "),
      "aria-label": `${text}: ${figures}`,
      "aria-pressed": isPicked(frame),
      "data-figure":
        frame.width * pixels > (withoutPackage(text).length + FIGURE_LETTERS) * PIXELS_PER_LETTER
          ? format(frame.weight)
          : null,
    };
    const action = isPicked(frame) ? unpick : () => pick(pathTo(frame));
    const element = button(`${aspect} ${frame.id}`, attributes, action, captionOf(text, frame.width * pixels));
    return withTip(element, () => [codeName(text), h("br", ""), h("strong", "", figures)]);
  };
  const draw = (/** @type {Frame} */ frame) => {
    const { level = 0, folded = 0 } = places.get(frame) ?? {};
    const style = `left: ${part(frame.left)}; width: ${part(frame.width)}; --depth: ${level}`;
    const place = { style, tabindex: frame === current ? 0 : -1 };
    const fold = { ...place, class: "frame folded", title: `Show these ${folded} frames, and all others` };
    const element = folded
      ? button(`${aspect} ${frame.id}`, fold, () => update({ frames: "all" }), `⋯ ${folded} frames`)
      : drawFrame(frame, place);
    element.addEventListener("keydown", (event) => {
      if (!event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      let to = neighbour(frames, frame, event.key);
      while (to && !elements.has(to)) to = neighbour(frames, to, event.key);
      const next = elements.get(to ?? frame) ?? element;
      [element.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
    });
    return element;
  };
  /** @type {Map<Frame, HTMLElement>} */
  const elements = new Map(shown.map((frame) => [frame, draw(frame)]));

  const levels = Math.max(0, ...Array.from(places.values(), ({ level }) => level)) + 1;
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
  const order = toggle("order", "Order of frames", { out: "Callers first", in: "Innermost first" });
  const folds = toggle("frames", "Deep stacks", { folded: "Folded", all: "All frames" });
  const inverted = order.value === "in";
  const controls = (/** @type {string} */ hint) =>
    h("div", "controls", h("p", "quiet", hint), h("div", "chips", folds.element, order.element));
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
