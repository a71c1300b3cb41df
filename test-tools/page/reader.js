// Defines a test for each browser, and has what a reader does on the page.

import assert from "node:assert/strict";
import { after, test as define } from "node:test";
import { launch, tabOf } from "./browser.js";
import { MS } from "./trace.js";

const BROWSERS = process.env.BROWSERS?.split(",") ?? ["chromium", "firefox"];

/** Calls `make` at the first use. */
export function once(make) {
  let made;
  return () => (made ??= make());
}

const opened = [];
after(() => Promise.all(opened.map((browser) => browser.close())));

/** A new tab costs more than most tests, so each browser has only one. */
const visitors = BROWSERS.map((name) =>
  once(async () => {
    opened.push(await launch(name));
    return tabOf(opened.at(-1));
  }),
);

/** `run` gets a function that opens a page, as from `tabOf`. */
export function test(name, run) {
  BROWSERS.forEach((browser, index) => define(`${name} (${browser})`, async () => run(await visitors[index]())));
}

/** A test of one page, whose path `made` gives. */
export const onPage = (made, use, viewport) => async (visit) => visit(await made(), use, viewport);

export const click = (scope, name) =>
  scope
    .getByRole("button", { name, exact: typeof name === "string" })
    .first()
    .click();
export const go = (page, name) => click(page.getByRole("navigation"), name);
export const values = (locator) => locator.evaluateAll((all) => all.map((each) => Number(each.dataset.value)));
export const total = async (page) => (await values(page.locator("#total")))[0];
export const texts = async (locator) => (await locator.allInnerTexts()).map((each) => each.replace(/\s+/g, " ").trim());
export const graph = (page, aspect) => page.locator(`[data-aspect="${aspect}"]`);
export const frames = (page, aspect) =>
  graph(page, aspect)
    .locator(".graph button")
    .evaluateAll((all) => all.map((each) => each.ariaLabel));

export async function treeRows(page) {
  const [labels, sums] = [await texts(page.locator(".fold, .leaf")), await values(page.locator("td[data-value]"))];
  return labels.map((label, index) => [label, sums[index] / MS]);
}

export async function groupBy(page, ...aspects) {
  while (await page.locator(".picker .chip").count()) await click(page.locator(".picker"), /^Remove/);
  for (const aspect of aspects) await click(page, `Add ${aspect}`);
}

/** Drags from one part of a chart's width to another. */
export async function drag(page, chart, from, to) {
  const { x, y, width, height } = await chart.boundingBox();
  await page.mouse.move(x + from * width + 1, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + to * width - 1, y + height / 2, { steps: 3 });
  await page.mouse.up();
}

export async function everyView(page, check) {
  for (const source of await texts(page.locator(".tabs button"))) {
    await go(page, source);
    await check();
    for (const view of await texts(page.locator(".views button"))) {
      await go(page, view);
      await check();
    }
  }
}

export async function tabTo(page, name) {
  for (let presses = 0; presses < 100; presses++) {
    await page.keyboard.press("Tab");
    if (
      await page.evaluate(
        (wanted) => (document.activeElement.ariaLabel ?? document.activeElement.textContent).startsWith(wanted),
        name,
      )
    )
      return;
  }
  assert.fail(`Tab does not reach ${name}`);
}

/** Types a search, and waits for its result. */
export async function search(page, words) {
  await page.getByRole("searchbox").fill(words);
  await page.waitForFunction((it) => new URLSearchParams(location.hash.slice(1)).get("search") === it, words);
}

/** Goes back to where the page had another address. */
export async function back(page) {
  await page.evaluate(
    () => new Promise((done) => (addEventListener("popstate", () => setTimeout(done)), history.back())),
  );
}

export const chips = (page) => texts(page.locator(".toolbar .chip > span"));
