// Searching, long names, deep stacks, and keeping one's place.

import assert from "node:assert/strict";
import { join } from "node:path";
import { fresh, html, save } from "../browser.js";
import { back, chips, click, frames, go, graph, groupBy, once, onPage, search, test, texts, total } from "../reader.js";
import { SHOP_PAGE, crowd, shop } from "../scenes.js";
import { MS, Trace, monitor, stackOf, text, thread } from "../trace.js";

const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
const top = async (locator) => Math.round((await locator.boundingBox()).y);

test(
  "a search finds a line in each form that the page prints, and not the trace's path",
  onPage(
    () => html(save(shop(), join(fresh(), "flusher", "nightly.evt"))),
    async (page) => {
      for (const [words, millis] of [
        ["Log.audit:11", 200],
        ["shop.Updater.run:10", 200],
        ["Updater.run(Updater.java:10)", 200],
        ["  at shop.Log.audit(Log.java:11)", 200],
        ["Log.java:11", 700],
        ["Log.audit:1", 0],
        ["Log.java:1", 0],
        ["Log.audit:12", 0],
        ["nightly", 0],
        ["flusher", 700],
      ]) {
        await search(page, words);
        assert.equal(await total(page), millis * MS, words);
      }
    },
  ),
);

test(
  "after Back, the box has the search of the result",
  onPage(SHOP_PAGE, async (page) => {
    const state = async () => [await page.getByRole("searchbox").inputValue(), await total(page)];
    await search(page, "audit");
    await back(page);
    assert.deepEqual(await state(), ["", 1050 * MS]);
    await page.evaluate(() => history.forward());
    await page.locator(".toolbar .chip").waitFor();
    assert.deepEqual(await state(), ["audit", 200 * MS]);
  }),
);

const LONG = "org.springframework.kafka.KafkaListenerEndpointContainer#0-order-events-consumer";
const FRAMEWORK = Array.from({ length: 120 }, (_, depth) => `org.apache.catalina.Valve${depth}.invoke`);

/** Long names, stacks of over 120 frames, and figures of many digits. */
const SERVER_PAGE = once(() => {
  const [trace, lock] = [new Trace("shop.Main", "events=locks+alloc"), monitor("shop.Cache")];
  const deep = (name) =>
    stackOf("java.lang.Thread.run", ...FRAMEWORK.slice(0, 60), "shop.Orders.submit", ...FRAMEWORK.slice(60), name);
  for (const [index, name] of ["shop.Cache.get", "shop.Cache.size"].entries()) {
    const [from, to] = [index * 400 * MS, (index * 300 + 300) * MS];
    trace.wait(lock, thread(`${LONG}-${index}-C-1`), deep(name), from, to);
    trace.hold(lock, thread("loader"), deep("shop.Cache.load"), from, to);
  }
  trace.event(MS, 26, thread("loader"), deep("shop.Cache.load"), text("byte[]"), 16, 2 ** 45, 1, 1, 1);
  return html(save(trace.end(1000 * MS)));
});

/** The texts of those elements that have more than fits into them, or into their parent. */
const cut = (locator) =>
  locator.evaluateAll((all) =>
    all
      .filter((it) => [it, it.parentElement].some((box) => box.scrollWidth > box.clientWidth + 1))
      .map((it) => it.textContent),
  );

test(
  "no name of a thread is cut, and its lane stays beside it",
  onPage(
    SERVER_PAGE,
    async (page) => {
      await go(page, "Timeline");
      assert.deepEqual(await texts(page.locator(".lanes .pick")), [`${LONG}-0-C-1`, `${LONG}-1-C-1`]);
      assert.deepEqual(await cut(page.locator(".lanes .pick")), []);
      assert.equal(await top(page.locator(".lanes li").last()), await top(page.locator(".lanes .chart").last()));
      await click(page, `${LONG}-1-C-1`);
      assert.deepEqual(await cut(page.locator(".toolbar .chip > span")), []);
    },
    { width: 600, height: 900 },
  ),
);

test(
  "the columns of the breakdown are as wide as their figures",
  onPage(SERVER_PAGE, async (page) => {
    await go(page, "Allocations");
    await go(page, "Breakdown");
    assert.ok((await texts(page.locator(".tree .figure"))).some((figure) => /^2,199,023,255,55\d$/.test(figure)));
    assert.deepEqual(await cut(page.locator(".tree th, .tree td")), []);
  }),
);

test(
  "in a deep stack, the frames that matter are on the screen",
  onPage(SERVER_PAGE, async (page) => {
    await go(page, "Flame graphs");
    for (const name of [/^shop.Orders.submit/, /^shop.Cache.load/, /^shop.Cache.get/, /^shop.Cache.size/]) {
      assert.ok((await top(page.getByRole("button", { name }).first())) < 880, name.source);
    }
    const waiters = graph(page, "stack");
    assert.deepEqual(await texts(waiters.locator(".folded")), ["⋯ 58 frames", "⋯ 57 frames"]);
    await waiters.locator(".frame").first().focus();
    for (let presses = 0; presses < 4; presses++) await page.keyboard.press("ArrowDown");
    assert.match(await focused(page), /^shop.Orders.submit/);
    await search(page, "Valve30.");
    assert.deepEqual(await texts(waiters.locator(".hit")), ["Valve30.invoke"]);
    await waiters.locator(".folded").first().click();
    assert.equal((await frames(page, "stack")).length, 124);
  }),
);

test(
  "changing an order keeps the selection",
  onPage(SHOP_PAGE, async (page) => {
    await go(page, "Flame graphs");
    await click(graph(page, "owner-stack"), /Worker.run/);
    await click(page, "Innermost first");
    assert.deepEqual([await total(page), await chips(page)], [400 * MS, ["owner-stack Worker.run"]]);
    assert.deepEqual(await frames(page, "owner-stack"), [
      "shop.Cache.evict: 400 ms, 100.0%",
      "shop.Worker.run: 400 ms, 100.0%",
    ]);
    await click(graph(page, "owner-stack"), /Cache.evict/);
    await click(page, "Callers first");
    assert.deepEqual(await chips(page), ["owner-stack Worker.run", "owner-stack Cache.evict"]);
    await go(page, "Breakdown");
    await click(page, "Move owner-method earlier");
    assert.equal(await total(page), 400 * MS);
  }),
);

const BUSY_PAGE = once(() => html(save(crowd({ waits: 400, threads: 60, stacks: 30, locks: 4 }))));

test(
  "what is pressed stays where it is, and Back returns there",
  onPage(BUSY_PAGE, async (page) => {
    const card = page.locator(".finding").nth(2);
    const name = await card.locator("h2").innerText();
    const same = page.locator(".finding h2", { hasText: name.split(/\s/)[0] }).getByRole("button");
    await page.evaluate((y) => scrollTo(0, y - 300), await top(card));
    const before = await top(same);
    // In Firefox, a locator's click would scroll first.
    await page.mouse.click((await same.boundingBox()).x + 5, before + 5);
    assert.deepEqual([await page.locator(".finding").count(), await focused(page)], [1, await same.textContent()]);
    assert.ok(Math.abs((await top(same)) - before) <= 1, `from ${before} to ${await top(same)}`);
    await back(page);
    await page.waitForFunction(
      (y) => Math.abs(document.querySelectorAll(".finding h2 button")[2].getBoundingClientRect().top - y) <= 1,
      before,
    );
    // Another view is shown from its top.
    await go(page, "Timeline");
    assert.ok((await top(page.locator(".view"))) >= 0);
  }),
);

test(
  "a scrolled table and a scrolled stack stay so",
  onPage(
    BUSY_PAGE,
    async (page) => {
      await go(page, "Breakdown");
      await groupBy(page, "stack");
      const offsets = () =>
        page.evaluate(() => [
          document.querySelector(".scroller").scrollLeft,
          document.querySelector(".stack").scrollTop,
        ]);
      await page.locator(".stack").evaluate((it) => it.scrollTo(0, 100));
      await page.locator(".scroller").evaluate((it) => it.scrollTo(30, 0));
      await page.locator(".fold").nth(1).dispatchEvent("click");
      assert.deepEqual([await page.locator(".stack").count(), await offsets()], [2, [30, 100]]);
    },
    { width: 500, height: 900 },
  ),
);

test(
  "the focus goes to what takes the place of its control",
  onPage(BUSY_PAGE, async (page) => {
    await go(page, "Timeline");
    await page.getByRole("button", { name: /more lanes/ }).press("Enter");
    assert.equal(await focused(page), await page.locator(".lanes .pick").nth(30).textContent());
    await go(page, "Breakdown");
    await page.getByRole("button", { name: "Remove lock-name" }).press("Enter");
    assert.equal(await focused(page), "Remove owner-method");
  }),
);
