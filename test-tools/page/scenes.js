// The traces that the tests share.

import { fileURLToPath } from "node:url";
import { html, save } from "./browser.js";
import { MS, Trace, method, monitor, stack, stackOf, text, thread } from "./trace.js";

/** Of a patched JDK, with all sources. */
export const RECORDED = fileURLToPath(new URL("../../rust/cli/tests/fixtures/version-1.1.evt", import.meta.url));
export const SHOP = save(shop());
export const SHOP_PAGE = () => html(SHOP);

/**
 * One second, in slices of 2 ms, with 1,050 ms of blocking.
 *
 * | Time (ms) | Waiter              | Lock   | Owner                                          |
 * | 100-400   | worker-1 in price   | Cache  | updater in refresh to 300, then worker-2 in evict |
 * | 600-900   | worker-1 in price   | Cache  | worker-2 in evict, which waits for Log to 850  |
 * | 600-850   | worker-2 in log     | Log    | flusher in flush                               |
 * | 0-400     | worker-3 in audit   | Log    | flusher in flush: 100 waits of 2 ms            |
 */
export function shop() {
  const trace = new Trace("Shop", "events=locks+waits+alloc+methods+compiler");
  const [cache, log] = [monitor("shop.Cache", 1), monitor("shop.Log", 2)];
  const [first, second, third, updater, flusher] = ["worker-1", "worker-2", "worker-3", "updater", "flusher"].map(
    thread,
  );
  const [price, evict, logs, audit] = ["shop.Cache.price", "shop.Cache.evict", "shop.Log.log", "shop.Log.audit"].map(
    (name) => stackOf("shop.Worker.run", name),
  );
  const [refresh, flush] = [
    stackOf("shop.Updater.run", "shop.Cache.refresh"),
    stackOf("shop.Flusher.run", "shop.Log.flush"),
  ];
  trace.wait(cache, first, price, 100 * MS, 400 * MS);
  trace.hold(cache, updater, refresh, 100 * MS, 300 * MS).hold(cache, second, evict, 300 * MS, 400 * MS);
  trace.wait(cache, first, price, 600 * MS, 900 * MS).hold(cache, second, evict, 600 * MS, 900 * MS);
  trace.wait(log, second, logs, 600 * MS, 850 * MS).hold(log, flusher, flush, 600 * MS, 850 * MS);
  for (let from = 0; from < 400 * MS; from += 4 * MS) {
    trace.wait(log, third, audit, from, from + 2 * MS).hold(log, flusher, flush, from, from + 2 * MS);
  }

  // A wait for work, of 50 ms.
  trace.event(950 * MS, 21, { tag: 5, fields: [0, 0, "shop.Queue"] }, third, audit, 50 * MS, 0, 5, updater, refresh);
  // 4 KiB that live, in the first half, and 12 KiB that are collected, in the second.
  trace.event(100 * MS, 26, updater, refresh, text("shop.Price"), 4096, 0, 1, 1, 1).event(150 * MS, 40, 1, 1);
  trace.event(700 * MS, 26, first, price, text("byte[]"), 12288, 0, 1, 2, 2).event(800 * MS, 27, 2);
  // 30 ms in the first half, and 10 ms in the second.
  trace.event(200 * MS, 28, updater, refresh, 3, 10 * MS).event(920 * MS, 28, first, price, 1, 10 * MS);
  // A compilation of 20 ms, with a phase of 15 ms and a decision.
  const [run, callee] = [method("shop.Worker", "run"), method("shop.Cache", "price")];
  trace
    .event(90 * MS, 31, 1, run, 7, callee, 0, text("callee is too large"))
    .event(98 * MS, 30, 1, text("parse"), 0, 15 * MS);
  trace.event(100 * MS, 29, 1, text("C2"), 4, run, 0, 20 * MS, 1, 0);
  return trace.end(1000 * MS);
}

/** Waits among many locks, threads and deep stacks, of which hardly two are alike. Each is three events. */
export function crowd({ waits, threads, stacks, locks }) {
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const any = (items) => items[below(items.length)];
  const many = (length, make) => Array.from({ length }, (_, index) => make(index));
  const methods = many(5000, (index) =>
    method(`com.example.module${index % 40}.Service${index % 700}`, `step${index}`),
  );
  const trunks = many(50, () => many(20, () => any(methods)));
  const allStacks = many(stacks, () => stack(...any(trunks), ...many(10, () => any(methods)), methods[below(20)]));
  const allThreads = many(threads, (index) => thread(`request-${index}`));
  const allLocks = many(locks, (index) => monitor(`com.example.Shard${index % 5}`, index + 1));
  const trace = new Trace("Crowd");
  let time = 0;
  for (let wait = 0; wait < waits; wait++) {
    const [lock, end] = [any(allLocks), time + 1000 + below(1000) * (1 + below(100))];
    trace.wait(lock, any(allThreads), any(allStacks), time, end).hold(lock, any(allThreads), any(allStacks), time, end);
    trace.pass((time = end + 1000));
  }
  return trace.end(time);
}
