/*
 * @test
 * @summary The samples of a very hot pool add up to what its threads have measured, and a borrower that goes on has leaked
 * @library /lib
 * @build Check Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual HotPoolTest
 */
// @runs-on agent

import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

public class HotPoolTest {
    /** The class is named by a recording, before it is loaded. */
    private static final String POOLS = "pools=HotPoolTest$Pool.take:give";

    private static final LongAdder WAITED = new LongAdder();
    private static final LongAdder WAITS = new LongAdder();
    private static final LongAdder[] HELD = {new LongAdder(), new LongAdder()};

    static final class Pool {
        private final BlockingQueue<Object> free = new ArrayBlockingQueue<>(1, true, List.of(new Object()));

        Object take() throws InterruptedException {
            return free.take();
        }

        void give(Object item) {
            free.add(item);
        }
    }

    public static void main(String[] args) throws Exception {
        Trace.Report hot = Trace.of(POOLS, HotPoolTest::crowd).by("kind,owner-method");
        long all = hot.nanos("pool");
        Check.near(WAITED.sum(), all, 0.15 * WAITED.sum(), hot);
        long brief = hot.nanos("pool", "brief");
        long longer = hot.nanos("pool", "longer");
        Check.near((double) HELD[0].sum() / (HELD[0].sum() + HELD[1].sum()), (double) brief / (brief + longer), 0.15, hot);
        Check.that(hot.nanos("pool", "[unknown]") <= all / 50, hot);
        // A sample stands for many waits, and does not pass for one long one.
        long counted = hot.rows("pool").stream().mapToLong(Trace.Row::count).sum();
        Check.between(WAITS.sum() / 4, counted, 8 * WAITS.sum(), hot);

        String text = Trace.of(POOLS, HotPoolTest::leak).text();
        Check.contains(text, "careless borrowed from");
        Check.contains(text, "has gone on to other code");
    }

    private static void crowd() throws Exception {
        Pool pool = new Pool();
        long end = System.nanoTime() + 3000 * Threads.MILLIS;
        Threads.join(IntStream.range(0, 6).mapToObj(i -> Threads.start("borrower", () -> {
            while (System.nanoTime() < end) {
                HELD[i % 2].add(i % 2 == 0 ? brief(pool) : longer(pool));
            }
        })).toList());
    }

    private static long brief(Pool pool) throws Exception {
        long start = System.nanoTime();
        Object item = pool.take();
        long held = work(start, 10_000);
        pool.give(item);
        return held;
    }

    private static long longer(Pool pool) throws Exception {
        long start = System.nanoTime();
        Object item = pool.take();
        long held = work(start, 40_000);
        pool.give(item);
        return held;
    }

    private static long work(long askedAt, long nanos) {
        WAITED.add(System.nanoTime() - askedAt);
        WAITS.increment();
        return Threads.burn(nanos);
    }

    /** A thread loses the only item to an exception, and then waits for it. */
    private static void leak() {
        Pool pool = new Pool();
        Threads.awaitBlocked(Threads.start("careless", () -> {
            for (String input : List.of("no number", "1")) {
                try {
                    parse(pool, input);
                } catch (NumberFormatException expected) {
                    // It goes on with the next.
                }
            }
        }));
        Threads.sleep(600);
    }

    private static void parse(Pool pool, String input) throws InterruptedException {
        Object item = pool.take();
        Integer.parseInt(input);
        pool.give(item);
    }
}
