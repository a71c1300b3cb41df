/*
 * @test
 * @summary The holds of a very hot lock are as many as the program counts, and each site gets its own
 * @library /lib
 * @build Check Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual HoldCountsTest
 */
// @runs-on agent

import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

public class HoldCountsTest {
    private static final long HOLDS = 2_000_000;

    /** So many that some are always blocked: a release wakes only one. */
    private static final int THREADS = 32;

    private final ReentrantLock lock;
    private volatile long holds;

    private HoldCountsTest(ReentrantLock lock) {
        this.lock = lock;
    }

    public static void main(String[] args) throws Exception {
        new HoldCountsTest(null).check("HoldCountsTest");
        new HoldCountsTest(new ReentrantLock()).check("ReentrantLock");
    }

    private void check(String lockClass) throws Exception {
        Trace trace = Trace.of(() -> Threads.join(start()));
        Map<?, ?> all = Json.parse(trace.text("--holds", "--by", "owner-stack", "--lock-class", lockClass, "--format", "json"));
        long quick = ((List<?>) all.get("rows")).stream()
                .map(row -> (Map<?, ?>) row)
                .filter(row -> row.get("key").toString().contains(".quick:"))
                .mapToLong(row -> (Long) row.get("count"))
                .sum();
        System.out.println(holds + " holds, reported as " + all.get("count") + ", of which " + quick + " quick ones");
        Check.near(holds, (Long) all.get("count"), 0.03 * holds, all);
        // By their time, the quick ones would have a quarter or less. The samples are a few thousand.
        Check.near(holds / 2.0, quick, 0.12 * holds, all);
        Check.contains(trace.text(), "About ");
    }

    /** Returns once all have been blocked. */
    private List<Thread> start() {
        synchronized (this) {
            if (lock != null) {
                lock.lock();
            }
            List<Thread> workers = IntStream.range(0, THREADS).mapToObj(number -> Threads.start("worker", this::work)).toList();
            Check.eventually(() -> workers.stream().noneMatch(worker -> worker.getState() == Thread.State.RUNNABLE));
            if (lock != null) {
                lock.unlock();
            }
            return workers;
        }
    }

    private void work() {
        while (holds < HOLDS) {
            quick();
            use(1200);
        }
    }

    private void quick() {
        use(150);
    }

    private void use(long nanos) {
        if (lock == null) {
            synchronized (this) {
                hold(nanos);
            }
        } else {
            lock.lock();
            // One that is nested is no further hold.
            lock.lock();
            hold(nanos);
            lock.unlock();
            lock.unlock();
        }
    }

    private void hold(long nanos) {
        holds++;
        Threads.burn(nanos);
    }
}
