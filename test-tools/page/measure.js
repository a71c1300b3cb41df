// Measures the pages of some traces. `crowd` stands for a made-up one of a million events, hardly two alike.
//
//   EVTRACE=build/jdk/bin/evtrace node test-tools/page/measure.js TRACE... crowd

import { statSync } from "node:fs";
import { basename } from "node:path";
import { evtrace, html, launch, save, tabOf } from "./browser.js";
import { crowd } from "./scenes.js";

const RUNS = 5;

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));

/**
 * Seconds from the start of loading to the first picture of the findings, on the clock and as the CPU time of the
 * page's process; then the CPU time of the slowest view.
 */
async function times(page) {
  const [clock, session] = [(await page.evaluate(painted)) / 1000, await page.context().newCDPSession(page)];
  await session.send("Performance.enable");
  const cpu = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ProcessTime").value;
  const [opening, views] = [await cpu(), []];
  for (const view of await page.locator(".views button").all()) {
    const start = await cpu();
    await view.evaluate((button) => button.click());
    await page.evaluate(painted);
    views.push((await cpu()) - start);
  }
  return [clock, opening, Math.max(...views)];
}

const browser = await launch("chromium");
console.log("| Trace | Events | Page | Interactive after | CPU until then | CPU for the slowest view |");
console.log("|---|--:|--:|--:|--:|--:|");
for (const name of process.argv.slice(2)) {
  const trace =
    name === "crowd" ? save(crowd({ waits: 333_334, threads: 100_000, stacks: 50_000, locks: 1000 })) : name;
  const [events, path, runs] = [evtrace("info", trace).match(/^Events +(\S+)/m)[1], html(trace), []];
  while (runs.length < RUNS) {
    const visit = await tabOf(browser);
    runs.push(await visit(path, times));
    await browser.contexts()[0].close();
  }
  const median = (index) => runs.map((run) => run[index]).sort((a, b) => a - b)[RUNS >> 1];
  const medians = [0, 1, 2].map((index) => `${median(index).toFixed(1)} s`);
  console.log(
    `| ${[basename(name), events, `${(statSync(path).size / 1e6).toFixed(1)} MB`, ...medians].join(" | ")} |`,
  );
}
await browser.close();
