/*
 * @test
 * @summary Blame has the amounts that the program's own clock gives
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual AmountsTest
 */
// @runs-on agent,openj9
// @runs-on openj9 -Xint

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

public class AmountsTest {
    public static void main(String[] args) throws Exception {
        idlePool();
        forcedOrder();
        readersShare();
        manyShortWaitsAndOneLong();
        // Before Java 24 a monitor pins its virtual thread, and a sleep takes a ReentrantLock of the scheduler's.
        if (Runtime.version().feature() >= 24) {
            virtualThreads(true);
            virtualThreads(false);
        }
        bargingOwner("precision=exact");
        bargingOwner("precision=adaptive");
    }

    private static void near(double expected, long actual, double tolerance, Object context) {
        Check.between((long) (expected * (1 - tolerance)), actual, (long) (expected * (1 + tolerance)), context);
    }

    private static void idlePool() throws Exception {
        try (ExecutorService pool = Executors.newFixedThreadPool(4)) {
            for (int i = 0; i < 4; i++) {
                pool.submit(() -> {}).get();
            }
            Object signal = new Object();
            Trace trace = Trace.of(() -> {
                Thread sleeper = Threads.awaitWaiting(Threads.start("sleeper", () -> {
                    synchronized (signal) {
                        signal.wait();
                    }
                }));
                Threads.sleep(3000);
                synchronized (signal) {
                    signal.notify();
                }
                sleeper.join();
            });
            Check.contains(trace.text(), "No contention");
            Check.equal(0L, trace.by("thread").nanos("pool"));
        }
    }

    /** Each owner is charged its hold time times the number of threads then waiting. */
    private static void forcedOrder() throws Exception {
        Lock lock = new ReentrantLock(true);
        long[] held = new long[5];
        Trace.Report report = Trace.of(() -> {
            List<Thread> queue = new ArrayList<>();
            lock.lock();
            for (int i = 0; i < held.length; i++) {
                int place = i;
                queue.add(Threads.awaitBlocked(Threads.start("place " + i, () -> {
                    lock.lock();
                    long start = System.nanoTime();
                    Threads.sleep(100 + 50 * place);
                    held[place] = System.nanoTime() - start;
                    lock.unlock();
                })));
            }
            lock.unlock();
            Threads.join(queue);
        }).by("kind,owner");
        for (int i = 0; i < held.length; i++) {
            near(held[i] * (held.length - 1 - i), report.nanos("lock", "place " + i), 0.1, report);
        }
    }

    /** Two readers share the blame while both hold, and a writer from before gets none. */
    private static void readersShare() throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        CountDownLatch reading = new CountDownLatch(2);
        List<CountDownLatch> leave = List.of(new CountDownLatch(1), new CountDownLatch(1));
        long[] times = new long[3];
        Trace.Report report = Trace.of(() -> {
            List<Thread> threads = new ArrayList<>();
            lock.writeLock().lock();
            for (CountDownLatch latch : leave) {
                threads.add(Threads.awaitBlocked(Threads.start("reader " + threads.size(), () -> {
                    lock.readLock().lock();
                    reading.countDown();
                    latch.await();
                    times[1 + leave.indexOf(latch)] = System.nanoTime();
                    lock.readLock().unlock();
                })));
            }
            lock.writeLock().unlock();
            reading.await();
            threads.add(Threads.awaitBlocked(Threads.start("writer", () -> {
                times[0] = System.nanoTime();
                lock.writeLock().lock();
                lock.writeLock().unlock();
            })));
            for (CountDownLatch latch : leave) {
                Threads.sleep(400);
                latch.countDown();
            }
            Threads.join(threads);
        }).by("thread,owner,kind");
        long both = times[1] - times[0];
        near(both / 2, report.nanos("writer", "reader 0"), 0.1, report);
        near(both / 2 + times[2] - times[1], report.nanos("writer", "reader 1"), 0.1, report);
        Check.equal(0L, report.nanos("writer", Thread.currentThread().getName(), "lock"));
    }

    private static void manyShortWaitsAndOneLong() throws Exception {
        Lock often = new ReentrantLock();
        Lock once = new ReentrantLock(true);
        long[] total = new long[1];
        Trace.Report report = Trace.of(() -> {
            for (int i = 0; i < 1000; i++) {
                total[0] += keepWaiting(often, 1);
            }
            keepWaiting(once, total[0] / Threads.MILLIS);
        }).by("lock-class");
        Trace.Row shortWaits = report.row("$NonfairSync");
        Trace.Row longWait = report.row("$FairSync");
        near(longWait.nanos(), shortWaits.nanos(), 0.1, report);
        Check.equal(List.of(1000L, 1L), List.of(shortWaits.count(), longWait.count()));
        Check.between(Threads.MILLIS, shortWaits.p50(), longWait.p50() / 100, report);
        Check.equal(longWait.nanos(), longWait.max());
    }

    /** Returns how long the waiter found the wait. */
    private static long keepWaiting(Lock lock, long millis) throws InterruptedException {
        long[] waited = new long[1];
        lock.lock();
        Thread waiter = Threads.start("waiter", () -> {
            long start = System.nanoTime();
            lock.lock();
            waited[0] = System.nanoTime() - start;
            lock.unlock();
        });
        while (waiter.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
        Threads.sleep(millis);
        lock.unlock();
        waiter.join();
        return waited[0];
    }

    /** The sleep lets each owner resume on another carrier. */
    private static void virtualThreads(boolean monitor) throws Exception {
        Lock lock = new ReentrantLock();
        LongAdder waited = new LongAdder();
        Trace trace = Trace.of(() -> {
            List<Thread> threads = new ArrayList<>();
            for (int i = 0; i < 1000; i++) {
                threads.add(Threads.start(Thread.ofVirtual(), "task-" + i, () -> {
                    long start = System.nanoTime();
                    if (monitor) {
                        synchronized (lock) {
                            waited.add(System.nanoTime() - start);
                            Threads.sleep(1);
                        }
                    } else {
                        lock.lock();
                        waited.add(System.nanoTime() - start);
                        Threads.sleep(1);
                        lock.unlock();
                    }
                }));
            }
            Threads.join(threads);
        });
        near(waited.sum(), trace.by("lock-class,thread-group").row("ReentrantLock", "task").nanos(), 0.02, "total");
        Trace.Report owners = trace.by("lock-class,owner");
        Check.between(900, owners.rows("ReentrantLock", "task-").size(), 1000, "owners");
        Check.equal(owners.nanos("ReentrantLock"), owners.nanos("ReentrantLock", "task-") + owners.nanos("ReentrantLock", "[handoff]"));
    }

    /** A lock that only one thread can take for a while, so that it barges past the other every time. */
    @SuppressWarnings("serial")
    private static final class Unfair extends AbstractQueuedSynchronizer {
        private transient volatile Thread favourite = Thread.currentThread();

        @Override
        protected boolean tryAcquire(int unused) {
            return (favourite == null || favourite == Thread.currentThread()) && compareAndSetState(0, 1);
        }

        @Override
        protected boolean tryRelease(int unused) {
            return compareAndSetState(1, 0);
        }
    }

    /** The free time between holds is a handoff, and the sampler weighs short holds by their length. */
    private static void bargingOwner(String precision) throws Exception {
        Unfair lock = new Unfair();
        long[] held = new long[2];
        Trace.Report report = Trace.of(precision, () -> {
            Thread waiter = Threads.awaitBlocked(Threads.start("waiter", () -> lock.acquire(1)));
            for (int i = 0; i < 15_000; i++) {
                held[0] += shortHold(lock);
                held[1] += longerHold(lock);
                Threads.burn(50_000);
            }
            lock.acquire(1);
            lock.favourite = null;
            lock.release(1);
            waiter.join();
        }).by("thread,owner-method");
        // The short holds get about 2,000 samples, which gives a standard error of 3%.
        near(held[0], report.nanos("waiter", "shortHold"), 0.2, report);
        near(held[1], report.nanos("waiter", "longerHold"), 0.1, report);
        Check.that(report.nanos("waiter", "[handoff]") > 0.9 * 15_000 * 50_000, report);
        Check.equal(precision.endsWith("adaptive"), report.number("sampled_ns") > 0);
    }

    private static long shortHold(Unfair lock) {
        lock.acquire(1);
        long held = Threads.burn(30_000);
        lock.release(1);
        return held;
    }

    private static long longerHold(Unfair lock) {
        lock.acquire(1);
        long held = Threads.burn(80_000);
        lock.release(1);
        return held;
    }
}
