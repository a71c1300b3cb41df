/*
 * @test
 * @summary With events=waits, each wait for work has its blocker and its waker, apart from contention
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual WaitsTest
 */
// @runs-on agent,openj9

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;

public class WaitsTest {
    private static final Object SIGNAL = new WaitsTest();

    public static void main(String[] args) throws Exception {
        for (Thread.Builder builder : Threads.builders()) {
            exhaustedPool(builder);
            CountDownLatch latch = new CountDownLatch(1);
            woken(builder, latch::await, latch::countDown).checkDuel("sleeper", "park", "CountDownLatch", "waker", "CountDownLatch.countDown");
            woken(builder, WaitsTest::await, WaitsTest::wake).checkDuel("sleeper", "wait", "WaitsTest", "waker", "WaitsTest.wake");
            Trace.of("events=waits", () -> Threads.start(builder, "dozer", () -> LockSupport.parkNanos(SIGNAL, 100 * Threads.MILLIS)).join())
                    .report("waits", "thread,lock-class,owner").checkDuel("dozer", "WaitsTest", "[nobody]");
            straddling(builder);
        }
        forkJoinPool();
        Trace withoutWaits = Trace.of(() -> LockSupport.parkNanos(50 * Threads.MILLIS));
        Check.equal(0L, withoutWaits.report("waits", "thread").nanos());
    }

    private static void await() throws InterruptedException {
        synchronized (SIGNAL) {
            SIGNAL.wait();
        }
    }

    private static void wake() {
        synchronized (SIGNAL) {
            SIGNAL.notify();
        }
    }

    private static Trace sleepAndWake(Thread.Builder builder, Check.Action sleep, Check.Action wake) throws Exception {
        return Trace.of("events=all", () -> {
            Thread sleeper = Threads.awaitWaiting(Threads.start(builder, "sleeper", sleep));
            Threads.sleep(300);
            Threads.start(builder, "waker", wake).join();
            sleeper.join();
        });
    }

    private static Trace.Report woken(Thread.Builder builder, Check.Action sleep, Check.Action wake) throws Exception {
        return sleepAndWake(builder, sleep, wake).report("waits", "thread,kind,lock-class,owner,owner-method");
    }

    private static void exhaustedPool(Thread.Builder builder) throws Exception {
        BlockingQueue<Object> connections = new ArrayBlockingQueue<>(1);
        Check.Action borrow = () -> connections.take(); // borrow
        Check.Action giveBack = () -> connections.put(SIGNAL); // give back
        Trace trace = sleepAndWake(builder, borrow, giveBack);
        Trace.Report waits = trace.report("waits", "thread,kind,caller,owner-caller");
        waits.checkDuel("sleeper", "await", Check.lineOf("borrow"), Check.lineOf("give back"));
        Check.that(trace.by("thread").nanos("sleeper") < waits.nanos("sleeper") / 2, "the wait counts as contention");
        Check.contains(trace.text("--event", "waits"), "Waking code");
    }

    /** From Java 22 on, its workers park and are woken without LockSupport. */
    private static void forkJoinPool() throws Exception {
        ForkJoinPool pool = new ForkJoinPool(1);
        Trace.Report report = Trace.of("events=waits", () -> {
            BlockingQueue<Thread> workers = new ArrayBlockingQueue<>(1);
            Runnable task = () -> workers.add(Thread.currentThread());
            pool.execute(task);
            Threads.awaitWaiting(workers.take());
            Threads.sleep(300);
            Threads.start("submitter", () -> pool.execute(task)).join();
            workers.take();
        }).report("waits", "thread,kind,owner,owner-stack");
        report.checkDuel("ForkJoinPool-", "park", "submitter", "ForkJoinPool.execute");
        pool.shutdown();
    }

    /** Waits from before the start and past the end are clipped to the recording. */
    private static void straddling(Thread.Builder builder) throws Exception {
        CountDownLatch early = new CountDownLatch(1);
        CountDownLatch late = new CountDownLatch(1);
        Thread before = Threads.awaitWaiting(Threads.start(builder, "before", early::await));
        Threads.awaitWaiting(Threads.start("throughout", late::await));
        Threads.sleep(200);
        Trace.Report report = Trace.of("events=waits", () -> {
            Threads.awaitWaiting(Threads.start(builder, "after", late::await));
            Threads.sleep(50);
            early.countDown();
            before.join();
        }).report("waits", "thread,method");
        late.countDown();
        for (String thread : new String[] {"before", "throughout", "after"}) {
            Check.between(Duel.HOLD_NANOS, report.nanos(thread, "CountDownLatch.await"), report.number("duration_ns"), report);
        }
    }
}
