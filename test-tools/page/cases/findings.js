// What the page says must be true of what it shows.

import assert from "node:assert/strict";
import { join } from "node:path";
import { fresh, html, report, save } from "../browser.js";
import {
  chips,
  click,
  drag,
  everyView,
  go,
  groupBy,
  once,
  onPage,
  search,
  test,
  texts,
  total,
  treeRows,
} from "../reader.js";
import { RECORDED, SHOP, SHOP_PAGE, shop } from "../scenes.js";
import { MS, Trace, method, monitor, stackOf, text, thread } from "../trace.js";

const [WAITING, HOLDING] = [stackOf("p.Job.run", "p.Cache.get"), stackOf("p.Job.run", "p.Cache.put")];

/** One thread waits behind another, each time for 1 ms of holding and 199 ms in which the lock is free. */
const HANDOFF_PAGE = once(() => {
  const [trace, lock, waiter, owner] = [new Trace(), monitor("p.Cache"), thread("reader"), thread("writer")];
  for (let from = 0; from < 1000 * MS; from += 250 * MS) {
    trace.wait(lock, waiter, WAITING, from, from + 200 * MS).hold(lock, owner, HOLDING, from, from + MS);
  }
  return html(save(trace.end(1000 * MS)));
});

test(
  "the headline of a finding is its largest cause",
  onPage(HANDOFF_PAGE, async (page) => {
    assert.deepEqual(await texts(page.locator(".verdict")), [
      "It was free, and the next thread not yet running, while reader waited 796 ms in Cache.get.",
    ]);
    assert.ok((await texts(page.locator(".finding > p"))).includes("Cache.put held it for 0.5% of this time."));
  }),
);

test("a filter on the handoff brings no advice of its own", async (visit) => {
  // The lock is free for a quarter of the time, which is too little for advice.
  const [trace, lock] = [new Trace(), monitor("p.Cache")];
  trace.wait(lock, thread("reader"), WAITING, 0, 400 * MS).hold(lock, thread("writer"), HOLDING, 0, 300 * MS);
  await visit(html(save(trace.end(500 * MS))), async (page) => {
    const words = () => texts(page.locator(".finding > p:not(.passing)"));
    const before = await words();
    await click(page.locator(".ranking"), "[handoff]");
    assert.deepEqual([await total(page), await words(), await page.locator(".advice").count()], [100 * MS, before, 0]);
  });
});

/** Beside a wait from 100 to 300 ms, a deadlock closes at 700 ms. */
const DEADLOCK = once(() => {
  const trace = new Trace("Bank", "events=locks+alloc");
  const [left, right, other] = [monitor("p.Left"), monitor("p.Right", 2), monitor("p.Other", 3)];
  const [one, two, three] = ["one", "two", "three"].map(thread);
  const at = stackOf("p.Bank.transfer");
  trace.wait(other, three, WAITING, 100 * MS, 300 * MS).hold(other, one, HOLDING, 100 * MS, 300 * MS);
  trace.event(50 * MS, 26, three, WAITING, text("byte[]"), 4096, 0, 1, 1, 1);
  trace.wait(left, one, at, 600 * MS).wait(right, two, at, 700 * MS);
  trace.hold(left, two, at, 600 * MS, 1000 * MS, { unfinished: true });
  trace.hold(right, one, at, 700 * MS, 1000 * MS, { unfinished: true });
  return save(trace.end(1000 * MS));
});
const alarms = (page) => texts(page.locator(".alarm"));

test(
  "a deadlock has its process and its time, on every tab",
  onPage(
    () => html(DEADLOCK()),
    (page) =>
      everyView(page, async () =>
        assert.match((await alarms(page)).join(), /^Deadlock of 2 threads in Bank \(pid 4711\), since 700 ms\./),
      ),
  ),
);

test("a deadlock that does not pass the filters is only counted", async (visit) => {
  const state = async (page) => [(await alarms(page)).length, await texts(page.locator(".hangs"))];
  const [shown, counted] = [
    [1, []],
    [0, ["1 hang does not pass the filters. Show"]],
  ];
  await visit(html(DEADLOCK()), async (page) => {
    await drag(page, page.locator(".overview .brush"), 0.1, 0.65);
    assert.deepEqual(await state(page), counted);
    await page.keyboard.press("Escape");
    await drag(page, page.locator(".overview .brush"), 0.6, 0.8);
    assert.deepEqual(await state(page), shown);
    await page.keyboard.press("Escape");
    await click(page.locator(".finding h2"), /Other/);
    assert.deepEqual(await state(page), counted);
    await click(page, "Show");
    assert.equal((await alarms(page)).length, 1);
    await click(page, "Hide");
    await go(page, "Allocations");
    assert.deepEqual(await state(page), shown);
    await search(page, "Cache.get");
    assert.deepEqual(await state(page), counted);
    await search(page, "transfer");
    assert.deepEqual(await state(page), shown);
  });
  for (const [filter, expected] of [
    [["--thread", "three"], counted],
    [["--to", "500ms"], counted],
    [["--from", "800ms"], shown],
  ]) {
    await visit(html(DEADLOCK(), ...filter), async (page) => {
      assert.deepEqual(await state(page), expected, filter.join(" "));
      for (const alarm of await alarms(page)) assert.match(alarm, /since 700 ms/);
    });
  }
});

test(
  "nobody lets go in the chain of a deadlock",
  onPage(
    () => html(DEADLOCK()),
    async (page) => {
      await go(page, "Chains");
      assert.deepEqual(await texts(page.locator(".chain", { hasText: /^Waiterone/ }).locator("li")), [
        "Waiter one waited for Left at Bank.transfer(Bank.java:10)",
        "Its owner two waited for Right at Bank.transfer(Bank.java:10)",
        "Deadlock one held it at Bank.transfer(Bank.java:10), and was stuck in the deadlock itself",
      ]);
      assert.doesNotMatch(await page.locator(".view").innerText(), /let go|Root cause/);
    },
  ),
);

test("under a filter, the chains claim nothing of the whole trace", async (visit) => {
  const none = ["No chains In the waits that pass the filters, no owner was seen to be blocked itself."];
  await visit(SHOP_PAGE(), async (page) => {
    await go(page, "Chains");
    assert.match(await page.locator(".controls").innerText(), /^For 250 ms, 23.8% of all blocked time/);
    await search(page, "Cache.price");
    assert.match(await page.locator(".controls").innerText(), /^For 250 ms, 41.7% of what passes the filters/);
    await search(page, "worker-3");
    assert.deepEqual(await texts(page.locator(".view")), none);
  });
  await visit(html(SHOP, "--thread", "worker-3"), async (page) => {
    await go(page, "Chains");
    assert.deepEqual(await texts(page.locator(".view")), none);
  });
});

test("each tab says what dropped events mean for it", async (visit) => {
  const lossy = new Trace().event(300, 23, 99, 1234).end(1000);
  await visit(html(SHOP, save(lossy)), async (page) => {
    for (const [source, meaning] of [
      ["Locks", /more owners are unknown/],
      ["Waits for work", /Waits are missing, so the times are too low/],
      ["Allocations", /more was allocated. Objects that were collected may count as live/],
      ["Methods", /Samples are missing, so the times/],
      ["JIT", /Compilations and phases are missing/],
      ["Inlining", /Decisions are missing/],
    ]) {
      await go(page, source);
      const notice = await page.locator(".notice", { hasText: "dropped 1,234 events" }).innerText();
      assert.match(notice, meaning);
      assert.equal(notice.includes("owners"), source === "Locks");
    }
  });
});

test("a call has its own reason below it, and no list beside it", async (visit) => {
  const [trace, caller] = [new Trace("Shop", "events=compiler"), method("p.Job", "run")];
  // The most common reason is not that of the most common callee.
  const calls = [..."aaabbcc"].map((name) => [method("p.Util", name), text(name === "a" ? "too large" : "native")]);
  calls.forEach(([callee, reason], bci) => trace.event(10, 31, 1, caller, bci, callee, 0, reason));
  trace.event(20, 29, 1, text("C2"), 4, caller, 0, 15, 1, 0);
  await visit(html(save(trace.end(100))), async (page) => {
    await go(page, "Inlining");
    assert.deepEqual(await texts(page.locator(".ranking").first().locator("li")), [
      "Util.a 3 42.9% because too large from Job.run",
      "Util.b 2 28.6% because native from Job.run",
      "Util.c 2 28.6% because native from Job.run",
    ]);
    const [callees, reasons] = await Promise.all((await page.locator(".ranking").all()).map((it) => it.boundingBox()));
    assert.ok(reasons.y > callees.y + callees.height);
  });
});

test(
  "a bar selects the waits of its own lock",
  onPage(SHOP_PAGE, async (page) => {
    const pick = (index) => click(page.locator(".histogram").nth(index), /^200 ms to 500 ms/);
    const state = async () => [await total(page), await page.locator('.histogram [aria-pressed="true"]').count()];
    await go(page, "Wait lengths");
    await pick(1);
    assert.deepEqual(await state(), [250 * MS, 1]);
    assert.deepEqual(await chips(page), ["lock Log#2", "wait-length 200 ms to 500 ms"]);
    await pick(0);
    assert.deepEqual(await state(), [600 * MS, 1]);
    await pick(0);
    assert.deepEqual([await state(), await chips(page)], [[1050 * MS, 0], []]);
    // A lock that was a filter before stays one.
    await click(page.locator("h2"), /Log/);
    await pick(0);
    assert.equal(await page.locator(".histogram").count(), 1);
    await pick(0);
    assert.deepEqual(await state(), [450 * MS, 0]);
  }),
);

/** A recording of one second, in which a thread waits for this long from 100 ms on. */
function service(lockClass, millis, program, options) {
  const [trace, lock, [from, to]] = [
    new Trace(program, "events=locks", options),
    monitor(lockClass),
    [100 * MS, (100 + millis) * MS],
  ];
  return trace
    .wait(lock, thread("reader"), WAITING, from, to)
    .hold(lock, thread("writer"), HOLDING, from, to)
    .end(1000 * MS);
}

test("with several traces, a finding names its processes", async (visit) => {
  const traces = [
    service("p.Cache", 600, "Web", { pid: 1 }),
    service("p.Cache", 200, "Web", { pid: 2 }),
    service("p.Log", 100, "Batch", { pid: 3 }),
  ];
  await visit(html(...traces.map((trace) => save(trace))), async (page) => {
    assert.deepEqual(await texts(page.locator(".processes")), [
      "In Web (pid 1) 75.0% Web (pid 2) 25.0%",
      "In Batch (pid 3)",
    ]);
    await click(page, "Web (pid 2)");
    assert.equal(await total(page), 200 * MS);
  });
  // Only its trace tells a process from one with the same pid.
  await visit(html(SHOP, save(shop())), async (page) =>
    assert.match(
      (await texts(page.locator(".processes")))[0],
      /^In Shop \(pid 4711, \S+\.evt\) 50.0% Shop \(pid 4711, /,
    ),
  );
});

test("the recordings of a folder lie on the clock, in whatever order they are read", async (visit) => {
  const folder = fresh();
  save(service("p.Cache", 600, "Web", { pid: 1, date: "2026-02-01T00:00:02Z" }), join(folder, "a.evt"));
  save(service("p.Cache", 200, "Web", { pid: 2, date: "2026-01-31T23:59:58Z" }), join(folder, "b.evt"));
  await visit(html(folder), async (page) => {
    assert.deepEqual((await texts(page.locator(".axis span"))).slice(0, 5), [
      "23:59:58",
      "23:59:58.5",
      "23:59:59",
      "23:59:59.5",
      "2026-02-01",
    ]);
    assert.deepEqual(await page.locator(".gap").evaluate(({ style }) => [style.left, style.width]), ["20%", "60%"]);
    await drag(page, page.locator(".overview .brush"), 0.5, 0.88);
    assert.deepEqual(await chips(page), ["time 2026-02-01 00:00:00.5 UTC to 2026-02-01 00:00:02.4 UTC"]);
    const options = (await page.locator(".options").innerText()).split(" ");
    assert.deepEqual([await total(page), report(folder, ...options).total_ns], [300 * MS, 300 * MS]);
  });
});

test("a week is in slices that are round on a clock", async (visit) => {
  const folder = fresh();
  save(service("p.Cache", 600, "Web", { date: "2026-02-01T09:30:00Z" }), join(folder, "a.evt"));
  save(service("p.Cache", 200, "Web", { date: "2026-02-08T09:30:00Z" }), join(folder, "b.evt"));
  await visit(html(folder), async (page) => {
    assert.deepEqual((await texts(page.locator(".axis span"))).slice(0, 2), ["2026-02-02", "2026-02-03"]);
    await page.getByRole("slider", { name: "Start of the range" }).press("ArrowRight");
    assert.deepEqual(await chips(page), ["time 2026-02-01 10:00:00 UTC to 2026-02-08 10:00:00 UTC"]);
    assert.equal(await total(page), 200 * MS);
  });
});

test("what a flight recorder has from before its start does not count", async (visit) => {
  const trace = new Trace("Shop", "events=locks+methods", { sequence: 9, start: 500 * MS });
  const [lock, waiter, owner] = [monitor("p.Cache"), thread("reader"), thread("writer")];
  for (let from = 0; from < 1000 * MS; from += 100 * MS) {
    trace
      .wait(lock, waiter, WAITING, from + 60 * MS, from + 90 * MS)
      .hold(lock, owner, HOLDING, from + 60 * MS, from + 80 * MS);
    trace.event(from + 70 * MS, 28, owner, HOLDING, 1, 10 * MS);
  }
  const path = save(trace.end(1000 * MS));
  await visit(html(path), async (page) => {
    assert.deepEqual(await texts(page.locator("h1")), ["Threads were blocked for 150 ms in 5 waits"]);
    assert.match(await page.locator(".caption").innerText(), /up to 1.00/);
    await go(page, "Methods");
    assert.deepEqual([await total(page), report(path, "--event", "methods").total_ns], [50 * MS, 50 * MS]);
    assert.equal(report(path).total_ns, 150 * MS);
  });
});

test("a flight recorder whose first chunk covers no time begins with its first event", async (visit) => {
  const [trace, lock] = [new Trace("Shop", "events=locks", { sequence: 9, start: 900 * MS }), monitor("p.Cache")];
  trace
    .wait(lock, thread("reader"), WAITING, 500 * MS, 600 * MS)
    .hold(lock, thread("writer"), HOLDING, 500 * MS, 600 * MS);
  await visit(html(save(trace.end(900 * MS))), async (page) =>
    assert.match((await texts(page.locator(".headline")))[0], /100 ms in 1 wait During 400 ms of tracing/),
  );
});

test(
  "waits are counted only by the aspects that do not divide them",
  onPage(
    () => html(RECORDED),
    async (page) => {
      await go(page, "Breakdown");
      for (const aspect of ["handoff-cause", "released-by", "owner-entry", "entry"]) {
        await groupBy(page, aspect);
        assert.equal((await texts(page.locator("thead th"))).includes("Waits"), aspect === "entry", aspect);
      }
      const rows = report(RECORDED, "--by", "entry").rows.map(({ key, blocked_ns }) => [key[0], blocked_ns / MS]);
      assert.deepEqual(await treeRows(page), rows);
    },
  ),
);
