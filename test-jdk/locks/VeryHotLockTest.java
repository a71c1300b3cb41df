/*
 * @test
 * @summary A lock so hot that most of its holds go unseen still has the right owners, its rare long holds included
 * @library /lib
 * @build Check Duel Json Ledger Live Profile Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx1g VeryHotLockTest
 */
// @runs-on openj9 -Xmx1g

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class VeryHotLockTest {
    private static final int LONG_HOLDS = 40;
    private static final long SHORTEST_WAIT_NANOS = 5_000;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private final Lock lock;
    private final Ledger waits = new Ledger();
    private final List<Ledger> holds = List.of(new Ledger(), new Ledger(), new Ledger());
    private final List<Ledger.Page> holdPages = holds.stream().map(Ledger::page).toList();
    private final ThreadLocal<Long> timesBlocked = ThreadLocal.withInitial(() -> 0L);
    private final ThreadLocal<Long> nanosBlocked = ThreadLocal.withInitial(() -> 0L);
    private int slowCalls;
    private long nextSlow;
    private volatile boolean done;

    private VeryHotLockTest(Lock lock) {
        this.lock = lock;
    }

    public static void main(String[] args) throws Exception {
        THREADS.setThreadContentionMonitoringEnabled(true);
        new VeryHotLockTest(null).run();
        new VeryHotLockTest(new ReentrantLock()).run();
    }

    /** Over two thousand samples stand for the short holds, so the difference has a standard error of 2 points. */
    private void run() throws Exception {
        nextSlow = System.nanoTime() + 1000 * Threads.MILLIS;
        Trace trace = Trace.of(() -> Threads.join(IntStream.range(0, 6)
                .mapToObj(number -> Threads.start("worker", () -> {
                    for (Ledger.Page page = waits.page(); !done; ) {
                        quick(page);
                        longer(page);
                        if (System.nanoTime() > nextSlow) {
                            slow(page);
                        }
                    }
                }))
                .toList()));
        Trace.Report report = trace.by("thread,owner-stack");
        double total = report.nanos("worker");
        double[] found = Stream.of(".quick:", ".longer:", ".slow:")
                .mapToDouble(site -> report.nanos("worker", site) / total)
                .toArray();
        double[] truth = holds.stream()
                .mapToDouble(site -> waits.timeWithin(site) / (double) waits.total())
                .toArray();
        // The ledger misses the ends of a hold, which matter in one so short. They are the same for both sites.
        Check.near(truth[1] - truth[0], found[1] - found[0], 0.1, trace.text());
        Check.that(found[0] > truth[0] - 0.05, trace.text());
        Check.near(truth[2], found[2], 0.01, trace.text());
        Check.near(waits.total(), total, 0.05 * total, report);
        System.out.printf(
                "total %.3f, truth %s, found %s%n",
                total / waits.total(), Arrays.toString(truth), Arrays.toString(found));
    }

    private void quick(Ledger.Page page) {
        use(page, 0, () -> Threads.burn(300));
    }

    private void longer(Ledger.Page page) {
        use(page, 1, () -> Threads.burn(1500));
    }

    private void slow(Ledger.Page page) {
        use(page, 2, () -> {
            if (System.nanoTime() > nextSlow) {
                Threads.sleep(10);
                nextSlow = System.nanoTime() + 100 * Threads.MILLIS;
                done = ++slowCalls >= LONG_HOLDS;
            }
        });
    }

    private void use(Ledger.Page page, int site, Runnable work) {
        long asked = System.nanoTime();
        long got;
        if (lock == null) {
            synchronized (this) {
                got = hold(site, work);
            }
        } else {
            lock.lock();
            got = hold(site, work);
            lock.unlock();
        }
        if (got - asked > SHORTEST_WAIT_NANOS && hasBlockedAgain()) {
            page.note(lock == null ? got - withoutSpinning(got - asked) : asked, got);
        }
    }

    private long hold(int site, Runnable work) {
        long got = System.nanoTime();
        work.run();
        holdPages.get(site).noteSince(got);
        return got;
    }

    /** A thread that spins, or loses its core meanwhile, is slow to get the lock without being blocked. */
    private boolean hasBlockedAgain() {
        ThreadInfo info = THREADS.getThreadInfo(Thread.currentThread().threadId());
        long count = lock == null ? info.getBlockedCount() : info.getWaitedCount();
        boolean changed = count != timesBlocked.get();
        timesBlocked.set(count);
        return changed;
    }

    /** A monitor's wait starts after its first spin. So does the JVM's own sum, which has only whole milliseconds. */
    private long withoutSpinning(long waited) {
        long millis = THREADS.getThreadInfo(Thread.currentThread().threadId()).getBlockedTime();
        long blocked = Math.clamp((millis + 1) * Threads.MILLIS - nanosBlocked.get(), 0, waited);
        nanosBlocked.set(nanosBlocked.get() + blocked);
        return blocked;
    }
}
