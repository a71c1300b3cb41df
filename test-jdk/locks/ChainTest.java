/*
 * @test
 * @summary Where a thread waits for one that waits for a third, the third is the root cause
 * @library /lib
 * @build Check Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual ChainTest
 */
// @runs-on openj9

import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

public class ChainTest {
    private static final long CHAINED_MILLIS = 300;
    private static final long DIRECT_MILLIS = 100;

    private final Object outer = new Object();
    private final Lock inner = new ReentrantLock();

    // The program's own clock, read on both sides of each change.
    private long frontStarted;
    private long frontBlocked;
    private long backReleasing;
    private long backReleased;
    private volatile long middleAcquired;
    private volatile long middleReleasing;
    private volatile long frontAcquired;

    public static void main(String[] args) throws Exception {
        for (Thread.Builder builder : Threads.builders()) {
            new ChainTest().check(builder);
        }
    }

    private void check(Thread.Builder builder) throws Exception {
        Trace trace = Trace.of(() -> Threads.start(builder, "back", () -> back(builder)).join());

        Trace.Report report = trace.by("thread,owner,root-owner,root-owner-method,root-owner-stack");
        long chained = report.nanos("front", "middle", "back", "ChainTest.back", "ChainTest.back:");
        Check.between(backReleasing - frontBlocked, chained, backReleased - frontStarted, report);
        long direct = report.nanos("front", "middle", "middle", "ChainTest.middle");
        Check.between(middleReleasing - middleAcquired, direct, frontAcquired - backReleasing, report);
        Check.equal(0L, report.nanos("front", "back"));
        Check.equal(trace.by("thread").nanos("front"), report.nanos("front"));

        String worst = trace.text("--chains", "--top", "1", "--thread", "front");
        for (String line : List.of("front waits", "middle waits", "back lets go")) {
            Check.contains(worst, Check.lineOf(line));
        }
    }

    private void back(Thread.Builder builder) throws InterruptedException {
        inner.lock();
        Thread middle = Threads.awaitBlocked(Threads.start(builder, "middle", this::middle));
        frontStarted = System.nanoTime();
        Thread front = Threads.awaitBlocked(Threads.start(builder, "front", this::front));
        frontBlocked = System.nanoTime();
        Threads.sleep(CHAINED_MILLIS);
        backReleasing = System.nanoTime();
        inner.unlock(); // back lets go
        backReleased = System.nanoTime();
        Threads.join(List.of(middle, front));
    }

    private void middle() {
        synchronized (outer) {
            inner.lock(); // middle waits
            middleAcquired = System.nanoTime();
            inner.unlock();
            Threads.sleep(DIRECT_MILLIS);
            middleReleasing = System.nanoTime();
        }
    }

    private void front() {
        synchronized (outer) { // front waits
            frontAcquired = System.nanoTime();
        }
    }
}
