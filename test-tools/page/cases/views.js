// Each view, and what all pages have.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { evtrace, html, report, save } from "../browser.js";
import {
  back,
  click,
  drag,
  everyView,
  frames,
  go,
  graph,
  groupBy,
  once,
  onPage,
  tabTo,
  test,
  texts,
  total,
  treeRows,
  values,
} from "../reader.js";
import { RECORDED, SHOP, SHOP_PAGE, crowd, shop } from "../scenes.js";
import { MS, Trace, method, monitor, stack, stackOf, text, thread } from "../trace.js";

const RECORDED_PAGE = once(() => html(RECORDED));

test(
  "it opens on the findings in plain words",
  onPage(SHOP_PAGE, async (page) => {
    assert.deepEqual(await texts(page.locator("h1")), ["Threads were blocked for 1.05 s in 103 waits"]);
    assert.deepEqual(await texts(page.locator(".verdict")), [
      "Cache.evict held it while worker-1 waited 400 ms in Cache.price.",
      "Log.flush held it while 2 worker threads waited 450 ms, most of all in Log.log.",
    ]);
    assert.match((await texts(page.locator(".finding footer")))[1], /101 waits: p50 2.00 ms, p99 2.00 ms, max 250 ms/);
    assert.equal(await page.locator(".notice").count(), 0);
    await click(page.locator(".finding").last(), "Flame graphs");
    assert.equal(await total(page), 450 * MS);
  }),
);

test(
  "the breakdown takes any aspects in any order",
  onPage(SHOP_PAGE, async (page) => {
    await go(page, "Breakdown");
    await groupBy(page, "thread", "owner");
    assert.deepEqual(await treeRows(page), [
      ["worker-1", 600],
      ["worker-2", 400],
      ["updater", 200],
      ["worker-2", 250],
      ["worker-3", 200],
    ]);
    await click(page, "Move owner earlier");
    await click(page.locator(".tree"), "updater");
    const rows = [
      ["flusher", 450],
      ["worker-2", 250],
      ["worker-3", 200],
      ["worker-2", 400],
      ["updater", 200],
      ["worker-1", 200],
    ];
    assert.deepEqual(await treeRows(page), rows);
    await click(page, "Filter by worker-3");
    assert.deepEqual(
      [await total(page), await texts(page.locator(".toolbar .chip > span"))],
      [200 * MS, ["owner flusher", "thread worker-3"]],
    );
    await back(page);
    assert.equal(await total(page), 1050 * MS);
  }),
);

test(
  "a frame picked in one flame graph leaves only its counterpart in the other",
  onPage(SHOP_PAGE, async (page) => {
    await go(page, "Flame graphs");
    assert.equal((await frames(page, "stack")).length, 4);
    await click(graph(page, "owner-stack"), /Log.flush/);
    assert.deepEqual(await frames(page, "stack"), [
      "shop.Worker.run: 450 ms, 100.0%",
      "shop.Log.log: 250 ms, 55.6%",
      "shop.Log.audit: 200 ms, 44.4%",
    ]);
    await click(graph(page, "owner-stack"), /^All/);
    await click(page, "Innermost first");
    await click(graph(page, "stack"), /Cache.price/);
    assert.deepEqual((await frames(page, "owner-stack")).slice(0, 2), [
      "shop.Cache.evict: 400 ms, 66.7%",
      "shop.Cache.refresh: 200 ms, 33.3%",
    ]);
    await click(page, "Root cause");
    assert.equal((await frames(page, "root-owner-stack"))[0], "shop.Log.flush: 250 ms, 41.7%");
  }),
);

test(
  "a search filters, and marks the frames that match",
  onPage(SHOP_PAGE, async (page) => {
    await go(page, "Flame graphs");
    await page.keyboard.press("/");
    await page.keyboard.type("updater.RUN");
    await page.locator(".toolbar .chip", { hasText: "updater.RUN" }).waitFor();
    assert.deepEqual([await total(page), await texts(page.locator(".hit"))], [200 * MS, ["Updater.run"]]);
    await page.keyboard.type("x");
    await page.getByText("Nothing matches").waitFor();
    await click(page, "Remove the filter on search");
    assert.deepEqual([await total(page), await page.getByRole("searchbox").inputValue()], [1050 * MS, ""]);
  }),
);

test(
  "a range selected in the timeline filters everything",
  onPage(SHOP_PAGE, async (page) => {
    await go(page, "Timeline");
    assert.deepEqual(await texts(page.locator(".lanes li")), ["worker-1 600 ms", "worker-2 250 ms", "worker-3 200 ms"]);
    await drag(page, page.locator(".lanes .brush"), 0.15, 0.35);
    assert.deepEqual(await texts(page.locator(".lanes li")), ["worker-1 200 ms", "worker-3 100 ms"]);
    assert.equal(await total(page), report(SHOP, "--from", "150ms", "--to", "350ms").total_ns);
    // The wait that began before the range counts too.
    assert.match(await page.locator("h1").innerText(), /in 51 waits/);
    await go(page, "Breakdown");
    await groupBy(page, "owner");
    assert.deepEqual(await treeRows(page), [
      ["updater", 150],
      ["flusher", 100],
      ["worker-2", 50],
    ]);
    for (const [source, expected] of [
      ["Methods", 30 * MS],
      ["Allocations", 0],
      ["JIT", 0],
      ["Waits for work", 0],
    ]) {
      await go(page, source);
      assert.equal(await total(page), expected, source);
    }
    await drag(page, page.locator(".overview .brush"), 0.35, 0.92);
    assert.deepEqual(
      [await total(page), await texts(page.locator(".toolbar .chip > span"))],
      [20 * MS, ["time 150 ms to 920 ms"]],
    );
    await page.locator(".overview .brush").click();
    assert.equal(await total(page), 50 * MS);
  }),
);

test(
  "each lock has a histogram, whose bars filter",
  onPage(SHOP_PAGE, async (page) => {
    await go(page, "Wait lengths");
    const bars = await page
      .locator(".histogram")
      .evaluateAll((all) => all.map((each) => [...each.querySelectorAll("button")].map((bar) => bar.ariaLabel)));
    assert.deepEqual(bars, [
      ["200 ms to 500 ms: 2 waits, 600 ms in all"],
      ["2 ms to 5 ms: 100 waits, 200 ms in all", "200 ms to 500 ms: 1 wait, 250 ms in all"],
    ]);
    await click(page, /^2 ms to 5 ms/);
    await go(page, "Breakdown");
    await groupBy(page, "thread");
    assert.deepEqual(await treeRows(page), [["worker-3", 200]]);
  }),
);

test(
  "a filter picks among the findings, and changes none of their words",
  onPage(SHOP_PAGE, async (page) => {
    const verdicts = await texts(page.locator(".verdict"));
    assert.equal(await page.locator(".passing").count(), 0);
    await click(page.locator(".finding").last().locator(".ranking"), /Log.audit/);
    assert.deepEqual(await texts(page.locator(".verdict")), verdicts.slice(1));
    assert.deepEqual(await texts(page.locator(".passing")), ["Of this, 200 ms passes the filters."]);
    await click(page.locator(".view"), "breakdown");
    assert.deepEqual([await total(page), await page.locator(".tree").count()], [200 * MS, 1]);
  }),
);

test("the findings are those of the text report, in its order", (visit) => {
  const trace = save(crowd({ waits: 400, threads: 10, stacks: 30, locks: 40 }));
  const headings = [
    ...evtrace("report", trace).matchAll(/^\d+\. (\S+) \(monitor\): (.*), (\S+) of all blocked time$/gm),
  ];
  return visit(html(trace), async (page) => {
    assert.deepEqual(
      await page.locator(".finding h2 code").evaluateAll((all) => all.map((each) => each.title)),
      headings.map(([, lock]) => lock),
    );
    assert.deepEqual(
      await texts(page.locator(".finding .amount")),
      headings.map(([, , time, share]) => `${time} ${share}`),
    );
    assert.equal(headings.length, 5);
    await click(page.locator(".finding .ranking").first(), /^\d+ more$/);
    assert.equal(await total(page), report(trace, "--by", "lock-name").rows[0].blocked_ns);
  });
});

test(
  "a chain leads to its root cause",
  onPage(SHOP_PAGE, async (page) => {
    await click(page.locator("p", { hasText: "For 250 ms, the owner was itself blocked" }), "See the chains");
    assert.deepEqual(await texts(page.locator(".chain li > :last-child")), [
      "worker waited for Cache at Cache.price(Cache.java:11)",
      "worker waited for Log at Log.log(Log.java:11)",
      "flusher held it at Log.flush(Log.java:11)",
    ]);
    await click(page.locator(".chain"), "Flame graphs");
    assert.deepEqual(await frames(page, "root-owner-stack"), [
      "shop.Flusher.run: 250 ms, 100.0%",
      "shop.Log.flush: 250 ms, 100.0%",
    ]);
    await go(page, "Chains");
    await drag(page, page.locator(".overview .brush"), 0.8, 1);
    assert.deepEqual(await values(page.locator(".chain strong")), [50 * MS]);
  }),
);

test(
  "allocations, methods and the JIT have their views",
  onPage(SHOP_PAGE, async (page) => {
    const ranking = (title) => texts(page.locator(".ranking", { hasText: title }).locator("li"));
    await go(page, "Allocations");
    assert.deepEqual(await ranking("Most allocated"), [
      "byte[] 12.0 KiB 75.0% at Cache.price(Cache.java:11)",
      "Price 4.00 KiB 25.0% at Cache.refresh(Cache.java:11)",
    ]);
    assert.deepEqual(await ranking("where a leak would show"), [
      "Price 4.00 KiB 100.0% at Cache.refresh(Cache.java:11)",
    ]);
    await go(page, "Methods");
    assert.deepEqual(await ranking("by their own time"), ["Cache.refresh 30.0 ms 75.0%", "Cache.price 10.0 ms 25.0%"]);
    assert.ok((await ranking("with all that they call")).includes("Updater.run 30.0 ms 75.0%"));
    await go(page, "JIT");
    assert.deepEqual(await ranking("By phase"), ["parse 15.0 ms 75.0%", "[other] 5.00 ms 25.0%"]);
    await go(page, "Inlining");
    assert.deepEqual(await ranking("Reasons why calls were not inlined"), ["callee is too large 1 100.0%"]);
  }),
);

test(
  "it works by keyboard alone",
  onPage(SHOP_PAGE, async (page) => {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await tabTo(page, "End of the range");
    await press(...Array(25).fill("Shift+ArrowLeft"));
    assert.equal(await total(page), 500 * MS);
    await tabTo(page, "Flame graphs");
    await press("Enter");
    await tabTo(page, "shop.Flusher.run");
    await press("ArrowRight", "ArrowDown", "Enter");
    assert.deepEqual(
      [await total(page), await frames(page, "stack")],
      [200 * MS, ["shop.Worker.run: 200 ms, 100.0%", "shop.Cache.price: 200 ms, 100.0%"]],
    );
    assert.match(await page.locator(":focus").getAttribute("aria-label"), /^shop.Cache.refresh/);
    await press("Escape");
    assert.equal(await total(page), 500 * MS);
    await press("Escape");
    assert.equal(await total(page), 1050 * MS);
  }),
);

test(
  "it follows a dark system, and has a switch",
  onPage(SHOP_PAGE, async (page) => {
    const brightness = () =>
      page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice("rgb(".length)));
    assert.ok((await brightness()) < 50);
    await click(page, /light and dark/);
    assert.ok((await brightness()) > 200);
  }),
);

test(
  "no view is wider than a phone",
  onPage(
    RECORDED_PAGE,
    (page) =>
      everyView(page, async () =>
        assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 390, page.url()),
      ),
    { width: 390, height: 800 },
  ),
);

test(
  "an address opens the same view, and one from another page does no harm",
  onPage(SHOP_PAGE, async (page) => {
    await click(page.locator(".finding").first(), "Timeline");
    await page.reload();
    assert.deepEqual([await total(page), await page.locator(".lanes li").count()], [600 * MS, 1]);
    await page.goto(
      `${page.url().split("#")[0]}#source=x&view=toString&range=9-9999&locks.lock=99999&locks.stack.out=-1&by-locks=y`,
    );
    await page.reload();
    assert.equal(await total(page), 1050 * MS);
  }),
);

test(
  "the totals of a real recording are the report's",
  onPage(RECORDED_PAGE, async (page) => {
    const sources = [
      ["Locks", "locks"],
      ["Waits for work", "waits"],
      ["Allocations", "alloc"],
      ["Methods", "methods"],
      ["JIT", "compiler"],
    ];
    for (const [source, event] of sources) {
      const { total_ns, total_bytes } = report(RECORDED, "--event", event);
      await go(page, source);
      assert.equal(await total(page), total_ns ?? total_bytes, source);
    }
    await everyView(page, async () =>
      assert.doesNotMatch(await page.locator("main").innerText(), /undefined|NaN|Infinity|null|false/),
    );
  }),
);

test("filters and many traces give the report's total", (visit) => {
  const args = [SHOP, save(shop()), "--from", "200ms", "--thread", "worker-1"];
  return visit(html(...args), async (page) => {
    assert.deepEqual([await total(page), report(...args).total_ns], [1000 * MS, 1000 * MS]);
    assert.match(await page.locator(".notice").innerText(), /only a part.*--thread worker-1/);
    assert.equal(await page.locator(".axis span").first().innerText(), "200 ms");
    await go(page, "Breakdown");
    await groupBy(page, "process");
    assert.deepEqual(
      (await treeRows(page)).map(([, time]) => time),
      [500, 500],
    );
  });
});

test("names from the program stay text", (visit) => {
  const name = `</script><img src=x onerror=alert(1)><!--"',;=😀`;
  const [trace, lock, other] = [
    new Trace(name, `events=locks+alloc+methods+compiler,file=${name}`),
    monitor(name),
    monitor(`${name}2`, 2),
  ];
  const [waiter, owner, root] = [1, 2, 3].map((number) => thread(`${name}\n\x1b[31m\u202e${number}`));
  const [frame, odd] = [method(name, name), text(name)];
  const at = stack(frame, frame);
  trace
    .wait(lock, waiter, at, 0, 90)
    .hold(lock, owner, at, 0, 90)
    .wait(other, owner, at, 10, 50)
    .hold(other, root, at, 10, 50);
  trace.event(1, 26, owner, at, odd, 8, 0, 1, 1).event(2, 28, owner, at, 1, 10);
  trace.event(3, 31, 1, frame, 7, frame, 0, odd).event(4, 30, 1, odd, 0, 1).event(5, 29, 1, odd, 4, frame, 0, 3, 1, 0);
  return visit(html(save(trace.end(100))), async (page) => {
    assert.equal(await page.title(), `${name} · evtrace`);
    assert.ok((await page.locator(".verdict").first().innerText()).includes(`${name}\\n\\u{1b}[31m\\u{202e}1`));
    await everyView(page, async () => {
      assert.ok((await page.locator("main").textContent()).includes(name), page.url());
      assert.equal(await page.locator("img").count(), 0);
    });
  });
});

test("loss, sampling, a cut and a deadlock are shown", (visit) => {
  const [trace, left, right, one, two, at] = [
    new Trace(),
    monitor("p.Left"),
    monitor("p.Right", 2),
    thread("one"),
    thread("two"),
    stackOf("p.A.f"),
  ];
  trace.wait(left, one, at, 0, 200).hold(left, two, at, 0, 200, { sampled: true }).event(300, 23, 99, 1234);
  trace.wait(left, one, at, 700).wait(right, two, at, 700);
  trace.hold(left, two, at, 700, 1000, { unfinished: true }).hold(right, one, at, 700, 1000, { unfinished: true });
  return visit(html(save(trace.end(1000, false))), async (page) => {
    const notices = (await texts(page.locator(".notice"))).join("\n");
    assert.match(notices, /Deadlock of 2 threads.*one waits for Left#1, which two holds, at A.f\(A.java:10\)/);
    assert.match(notices, /For 25.0% of all blocked time, the owner's code is \[unknown\]: the tracer dropped events/);
    assert.match(notices, /cut off[^]*dropped 1,234 events/);
    assert.match(
      await page.locator(".headline p").innerText(),
      /For 25.0% of the blocked time, the owner is estimated from samples/,
    );
    assert.equal(await page.locator(".loss").evaluate((band) => band.style.width), "10%");
    await go(page, "Flame graphs");
    assert.deepEqual(await texts(graph(page, "owner-stack").locator(".offer")), ["All 800 ns", "[unknown] 25.0%"]);
    const losses = page.locator(".notice.warning", { hasNotText: "The blame has gaps" });
    await everyView(page, async () => assert.equal(await losses.count(), 2));
  });
});

test(
  "a trace without contention says so",
  onPage(
    () => html(save(new Trace().end(2000 * MS))),
    async (page) => {
      assert.deepEqual(await texts(page.locator("main")), [
        "No contention No thread was blocked during 2.00 s of tracing.",
      ]);
      assert.deepEqual(await texts(page.locator(".tabs button")), ["Locks", "About"]);
    },
  ),
);

const varied = once(() => {
  const trace = save(crowd({ waits: 120_000, threads: 50_000, stacks: 50_000, locks: 100 }));
  return [html(trace), report(trace, "--by", "owner-method")];
});

test("a page that would be too large is thinned, says so, and keeps its totals", (visit) => {
  const [path, { total_ns, rows }] = varied();
  assert.ok(statSync(path).size < 10e6);
  return visit(path, async (page) => {
    assert.match(await page.locator(".notice").innerText(), /were merged.*owner-method/);
    assert.match(await page.locator(".verdict").first().innerText(), /held it while [\d,]+ request threads/);
    assert.deepEqual(
      [await total(page), (await page.locator("h1").innerText()).endsWith("120,000 waits")],
      [total_ns, true],
    );
    await go(page, "Breakdown");
    await groupBy(page, "owner-method");
    assert.deepEqual(
      await treeRows(page),
      rows.map(({ key, blocked_ns }) => [key[0], blocked_ns / MS]),
    );
  });
});
