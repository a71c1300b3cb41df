// Measures the pages of some traces, and that of a crowd of ten million events, for docs/html.md.
//
//   EVTRACE=build/jdk/bin/evtrace node test-page/measure.js [TRACE...]

import { statSync } from "node:fs";
import { basename } from "node:path";
import { evtrace, html, launch, save, visit } from "./browser.js";
import { crowd } from "./scenes.js";

const RUNS = 5;

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));

/** Milliseconds from the start of loading to the first picture of the findings, and the slowest view after that. */
async function times(page) {
  const [opening, views] = [await page.evaluate(painted), []];
  for (const view of await page.locator(".views button").all()) {
    const start = await view.evaluate((button) => [performance.now(), button.click()][0]);
    views.push((await page.evaluate(painted)) - start);
  }
  return [opening, Math.max(...views)];
}

const traces = process.argv.slice(2).map((path) => [basename(path), path]);
traces.push(["crowd", save(crowd({ waits: 3_333_334, threads: 200_000, stacks: 100_000, locks: 1000 }))]);
const browser = await launch();
console.log("| Trace | Events | Writing | Page | Interactive after | Slowest view |\n|---|--:|--:|--:|--:|--:|");
for (const [name, trace] of traces) {
  const [events, start] = [evtrace("info", trace).match(/^Events +(\S+)/m)[1], performance.now()];
  const [path, writing, runs] = [html(trace), performance.now() - start, []];
  while (runs.length < RUNS) runs.push(await visit(browser, path, times));
  const median = (index) => runs.map((run) => run[index]).sort((a, b) => a - b)[RUNS >> 1];
  const seconds = (millis) => `${(millis / 1000).toFixed(1)} s`;
  const size = `${(statSync(path).size / 1e6).toFixed(1)} MB`;
  console.log(`| ${[name, events, seconds(writing), size, seconds(median(0)), seconds(median(1))].join(" | ")} |`);
}
await browser.close();
