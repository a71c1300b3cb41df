// The frame of the page. It draws the chosen view anew after each change.

import { page } from "./data.js";
import { button, h } from "./dom.js";
import { activeFilters, filterChips } from "./filters.js";
import { count } from "./format.js";
import { hangNotices } from "./hangs.js";
import { headline } from "./headline.js";
import { emptySource, notices } from "./notices.js";
import { keepingPlace } from "./place.js";
import { selected, wholeOf } from "./query.js";
import { SOURCES } from "./sources.js";
import { choice, setting, update } from "./state.js";
import { overview } from "./time.js";
import { aboutView } from "./views/about.js";
import { breakdownView } from "./views/breakdown.js";
import { chainsView } from "./views/chains.js";
import { lockFindings } from "./views/findings.js";
import { flamesView } from "./views/flames.js";
import { lengthsView } from "./views/lengths.js";
import { profileFindings } from "./views/profiles.js";
import { timelineView } from "./views/timeline.js";
import { emptyView } from "./widgets.js";

/** @typedef {import("./sources.js").Source} Source */
/** @typedef {(source: Source, selection: import("./query.js").Group) => import("./dom.js").Leaf[]} View */

/** @type {Record<string, [string, View]>} */
const VIEWS = {
  findings: [
    "Findings",
    (source, selection) => (source.name in page.findings ? lockFindings : profileFindings)(source, selection),
  ],
  breakdown: ["Breakdown", breakdownView],
  flames: ["Flame graphs", flamesView],
  timeline: ["Timeline", timelineView],
  lengths: ["Wait lengths", lengthsView],
  chains: ["Chains", chainsView],
};

/** Typing pauses for this many milliseconds before the page follows. */
const SEARCH_DELAY = 120;
let typing = 0;

const search = h("input", {
  type: "search",
  placeholder: "Search code, locks and threads",
  "aria-label": "Search",
  spellcheck: false,
});
const sourceTabs = h("nav", { class: "tabs", "aria-label": "Sources" });
const content = h("main", { tabindex: -1 });
/** Tells a screen reader the new total. */
const announcer = h("p", { class: "unseen", role: "status" });

function currentSource() {
  const name = choice("source", [...SOURCES.map((source) => source.name), "about"]);
  return SOURCES.find((source) => source.name === name);
}

/**
 * @param {string} name The setting.
 * @param {string} value
 * @param {string} title
 * @param {string} current
 */
function tab(name, value, title, current) {
  return button(
    `${name} ${value}`,
    { "aria-current": value === current ? "page" : null },
    () => update({ [name]: value }),
    title,
  );
}

/** @param {Source} source */
function sourcePage(source) {
  const [selection, view] = [selected(source.name), choice("view", source.views)];
  const banners = [...hangNotices(source.name), ...notices(source)];
  if (wholeOf(source.name) === 0) return [...banners, emptySource(source)];
  const nothing = selection.weight === 0;
  return [
    ...banners,
    headline(source, selection),
    overview(source, selection),
    h(
      "div",
      "toolbar",
      h(
        "nav",
        { class: "views", "aria-label": "Views" },
        source.views.map((each) => tab("view", each, VIEWS[each][0], view)),
      ),
      filterChips(source.name),
    ),
    h(
      "div",
      "view",
      nothing ? emptyView("Nothing matches", "Remove a filter, or press Esc.") : VIEWS[view][1](source, selection),
    ),
  ];
}

/** The source and the view that are on the screen. */
let drawn = "";

/** @param {boolean} isFromHistory */
function drawPage(isFromHistory) {
  const source = currentSource();
  const view = source ? `${source.name} ${choice("view", source.views)}` : "about";
  const titles = [...SOURCES, { name: "about", title: "About" }];
  const draw = () => {
    sourceTabs.replaceChildren(...titles.map(({ name, title }) => tab("source", name, title, source?.name ?? "about")));
    content.replaceChildren(
      h("div", "", source ? sourcePage(source) : [...hangNotices(), ...notices(), ...aboutView()]),
    );
  };
  keepingPlace(draw, isFromHistory ? "history" : view === drawn ? "same" : "other");
  drawn = view;
  announcer.textContent = content.querySelector("h1")?.textContent ?? "";
  if (isFromHistory) clearTimeout(typing);
  if (isFromHistory || document.activeElement !== search) search.value = setting("search") ?? "";
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  if (event.target === search || event.ctrlKey || event.metaKey) return;
  if (event.key === "/") {
    event.preventDefault();
    search.select();
    search.focus();
  }
  const source = event.key === "Escape" && currentSource();
  const last = source && activeFilters(source.name).at(-1);
  if (last) update({ [last.name]: null });
}

function masthead() {
  const programs = [...new Set(page.recordings.map(({ program }) => program).filter(Boolean))];
  const title = programs.length > 1 ? count(programs.length, "program") : (programs[0] ?? "Trace");
  const when = page.recordings
    .map(({ start }) => start)
    .sort()[0]
    ?.replace(/T(\d\d:\d\d).*/, " $1 UTC");
  document.title = `${title} · evtrace`;
  return h(
    "header",
    "masthead",
    h(
      "div",
      "identity",
      h("span", "logo", "evtrace"),
      h("strong", "", title),
      h("span", "quiet", page.recording_count > 1 && `${count(page.recording_count, "recording")} · `, when),
    ),
    h(
      "div",
      "tools",
      search,
      button(
        "theme",
        { class: "theme", "aria-label": "Switch between light and dark", title: "Light or dark" },
        switchTheme,
      ),
    ),
    sourceTabs,
  );
}

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => update({ search: search.value || null }, setting("search") !== null), SEARCH_DELAY);
});
addEventListener("keydown", shortcut);
addEventListener("update", () => drawPage(false));
addEventListener("popstate", () => drawPage(true));
drawPage(true);
document.getElementById("loading")?.replaceWith(masthead(), content, announcer);
