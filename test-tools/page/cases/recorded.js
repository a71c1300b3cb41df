// Traces that the agent really writes, of Store.java. Their figures differ from run to run, so the report is the judge.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { evtrace, fresh, html, report } from "../browser.js";
import { click, drag, everyView, go, groupBy, once, search, test, texts, total, treeRows } from "../reader.js";
import { MS } from "../trace.js";

const run = promisify(execFile);
const tool = (name) => (process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin", name) : name);

const compiled = once(async () => {
  const [classes, source] = [fresh(), fileURLToPath(new URL("../Store.java", import.meta.url))];
  await run(tool("javac"), ["-Xlint:all", "-Werror", "-d", classes, source]);
  return classes;
});

/** Returns the trace's path. */
async function record(path, options, ...args) {
  const java = [tool("java"), "-cp", await compiled(), "store.Store", ...args];
  await run(process.env.EVTRACE, ["record", "-o", path, ...options.split(" "), "--", ...java]);
  return path;
}

const HUNG = once(() => record(fresh(".evt"), "--events locks,waits,alloc,methods,compiler", "1500", "hang"));

const POOLED = once(() => record(fresh(".evt"), "--pools store.Store.Tills.take:give", "100", "pool"));

/** A busy machine can make a trace that carries no prediction. */
const STEPPED = once(async () => {
  for (let left = 4; ; left--) {
    const trace = await record(fresh(".evt"), "--events steps", "2000");
    if (report(trace, "--findings").findings[0].gain || left === 0) return trace;
  }
});

/** A slow machine writes less, and so takes longer to fill the file. */
const TRIMMED = once(async () => {
  for (let millis = 3000; ; millis *= 2) {
    const trace = await record(fresh(".evt"), "--maxsize 16k --events locks,waits,alloc", String(millis));
    if (evtrace("info", trace).includes("older chunks were discarded")) return trace;
  }
});

/** Two JVMs side by side, and then a restart. */
const FOLDER = once(async () => {
  const folder = fresh("/");
  await Promise.all([1, 2].map(() => record(folder, "--period 1s", "2000")));
  return record(folder, "--period 1s", "500");
});

/** The words of a finding in the text report, before its figures. The page has a link in place of the option. */
function sentences({ text }) {
  const lines = text.split("\n").map((line) => line.trim().replace("--chains names", "Chains names"));
  const end = lines.findIndex((line) => /^[\d,]+ waits?: p50/.test(line));
  return lines.slice(1, end).filter((line) => !line.startsWith("The owners were blocked themselves"));
}

/** Holds the page's hangs and findings against those of the report, and returns those. */
async function assertFindings(page, trace) {
  const { findings } = report(trace, "--findings");
  const [hangs, contention] = [false, true].map((is) => findings.filter(({ type }) => (type === "contention") === is));
  assert.deepEqual(
    await texts(page.locator(".alarm > strong")),
    hangs.map(({ text }) => text.split(":\n")[0]),
  );
  const cards = await page.locator(".finding").evaluateAll((all) =>
    all.map((card) => ({
      lock: card.querySelector("h2 code").title,
      words: Array.from(card.querySelectorAll(":scope > p, .gain > p"), (it) => it.textContent),
    })),
  );
  assert.deepEqual(
    cards.map(({ lock }) => lock),
    contention.map(({ lock }) => lock),
  );
  contention.forEach((finding, index) => {
    assert.deepEqual(
      sentences(finding).filter((sentence) => !cards[index].words.includes(sentence)),
      [],
    );
  });
  return findings;
}

test("an agent's trace has the findings of the report: names, states, hangs and advice", async (visit) => {
  const trace = await HUNG();
  await visit(html(trace), async (page) => {
    const findings = await assertFindings(page, trace);
    assert.deepEqual(
      findings.slice(0, 2).map(({ type }) => type),
      ["deadlock", "leak"],
    );
    assert.ok(findings.some(({ lock, owner_state_ns }) => lock === "store.Store.PRICES" && owner_state_ns.sleeping));
    assert.ok(
      (await texts(page.locator(".verdict"))).some((it) => it.startsWith("It was leaked while auditor waited")),
    );
    await click(page.locator(".advice", { hasText: "blocked itself" }), "Chains");
    assert.match(await page.locator(".chain").first().innerText(), /waited for Store\.(LEFT|RIGHT)[^]*Deadlock/);
    await page.keyboard.press("Escape");
    await everyView(page, async () =>
      assert.doesNotMatch(await page.locator("main").innerText(), /undefined|NaN|Infinity|null|false/),
    );
  });
});

test("a pool is a finding like any other", async (visit) => {
  const trace = await POOLED();
  await visit(html(trace), async (page) => {
    await assertFindings(page, trace);
    const card = page.locator(".finding", { has: page.locator(".tag", { hasText: "pool" }) });
    assert.match(await card.locator(".verdict").innerText(), /Store\.exhaust[^]*customer/);
  });
});

test("a finding's slider has the gains that predict gives, and a trace without steps says how to get them", async (visit) => {
  await visit(html(await HUNG()), async (page) => {
    assert.equal(await page.getByRole("slider", { name: /^Shorten/ }).count(), 0);
    assert.match(await page.locator("details.gain").first().textContent(), /record again with --events steps/);
  });
  const trace = await STEPPED();
  const { places } = JSON.parse(evtrace("predict", trace, "--format", "json"));
  const { curve } = places.find(({ method }) => method === "store.Store.refresh").gain;
  assert.ok(curve[4].speedup > 1.5, "without the updater's sleep, the store does far more");
  await visit(html(trace), async (page) => {
    await assertFindings(page, trace);
    const card = page.locator(".finding").first();
    const assertAt = async ({ percent, speedup, next_limit }) => {
      const shown = await card.locator("output").innerText();
      assert.ok(shown.startsWith(`${percent}%: `) && shown.endsWith(`${next_limit}.`), shown);
      assert.ok(Math.abs(parseFloat(await card.locator("output strong").innerText()) / speedup - 1) < 0.006, shown);
    };
    await assertAt(curve[2]);
    await card.getByRole("slider").press("Home");
    for (const point of curve) {
      await assertAt(point);
      await page.keyboard.press("ArrowRight");
    }
    await search(page, "refresh");
    await assertAt(curve[4]);
  });
});

test("the timeline has the owner's state, and the breakdown the entry", async (visit) => {
  const trace = await HUNG();
  const states = report(trace, "--by", "owner-state").rows;
  await visit(html(trace), async (page) => {
    await go(page, "Timeline");
    assert.deepEqual(
      await texts(page.locator(".legend .state")),
      states.map(({ key }) => key[0]),
    );
    const colours = await page
      .locator(".lanes .area")
      .evaluateAll((all) => all.map((it) => [it.dataset.state, getComputedStyle(it).fill]));
    assert.equal(new Set(new Map(colours).values()).size, states.length);
    await click(page.locator(".legend"), /^sleeping/);
    assert.equal(await total(page), states.find(({ key }) => key[0] === "sleeping").blocked_ns);
    await page.keyboard.press("Escape");
    await go(page, "Breakdown");
    assert.match(await page.locator("thead th").first().innerText(), /^lock-name › .*entry/);
    await groupBy(page, "entry");
    const checkout = report(trace, "--by", "entry").rows.find(({ key }) => key[0] === "store.Store.checkout");
    assert.equal(new Map(await treeRows(page)).get("store.Store.checkout"), checkout.blocked_ns / MS);
  });
});

test("the JIT of an agent's trace has what was recorded, and says why there is no more", async (visit) => {
  const trace = await HUNG();
  const { count, rows } = report(trace, "--event", "compiler", "--by", "method");
  await visit(html(trace), async (page) => {
    const reason = /HotSpot tells the agent only which methods it has compiled/;
    await go(page, "JIT");
    assert.ok(count > 0);
    assert.equal(await total(page), count);
    assert.equal(
      await page.locator(".ranking .figure").first().innerText(),
      `${Math.max(...rows.map((it) => it.count))}`,
    );
    assert.match(await page.locator(".notice.note").innerText(), reason);
    await go(page, "Inlining");
    assert.match(await page.locator(".empty").innerText(), reason);
  });
});

test("a flight recorder's trace has the figures of the report, and no spike at its start", async (visit) => {
  const trace = await TRIMMED();
  await visit(html(trace), async (page) => {
    assert.match((await texts(page.locator(".notice"))).join(), /The start of the recording is not here/);
    await assertFindings(page, trace);
    for (const [source, event] of [
      ["Locks", "locks"],
      ["Waits for work", "waits"],
    ]) {
      await go(page, source);
      const waits = evtrace("report", trace, "--event", event).match(/ in [\d,]+ waits?/)[0];
      assert.equal(await total(page), report(trace, "--event", event).total_ns);
      assert.ok((await page.locator("h1").innerText()).endsWith(waits), waits);
      // No thread can wait twice at once.
      await go(page, "Timeline");
      const peak = await page.locator(".controls p").innerText();
      assert.ok(Number(peak.match(/up to ([\d.]+) in/)[1]) <= 1, peak);
    }
  });
});

test("a folder of several JVMs and a restart is one timeline", async (visit) => {
  const folder = await FOLDER();
  await visit(html(folder), async (page) => {
    await assertFindings(page, folder);
    assert.match(await page.locator(".identity").innerText(), /3 recordings/);
    assert.equal(await total(page), report(folder).total_ns);
    assert.equal(await page.locator(".finding", { hasText: "PRICES" }).locator(".processes button").count(), 3);
    await drag(page, page.locator(".overview .brush"), 0.3, 0.98);
    const range = (await page.locator(".options").innerText()).split(" ");
    assert.match(range[1], /^\d{4}-.*Z$/);
    await go(page, "Breakdown");
    await groupBy(page, "process");
    assert.deepEqual(
      (await treeRows(page)).map(([, time]) => time),
      report(folder, "--by", "process", ...range).rows.map(({ blocked_ns }) => blocked_ns / MS),
    );
  });
});
