/*
 * @test
 * @summary With events=steps, each hold of a lock that has once had a waiter is recorded, with its length
 * @library /lib
 * @build Check Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual StepsTest
 */
// @runs-on agent

import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

public class StepsTest {
    private static final int HOLDS = 20;

    /** Runs an action with a lock held. */
    interface Guard {
        void around(Check.Action action) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        for (Thread.Builder builder : Threads.builders()) {
            Object monitor = new Object();
            Guard synchronize = action -> {
                synchronized (monitor) {
                    action.run();
                }
            };
            check(builder, synchronize, action -> synchronize.around(() -> synchronize.around(action)), 0);

            Guard lock = guard(new ReentrantLock());
            check(builder, lock, action -> lock.around(() -> lock.around(action)), 0);

            for (ReadWriteLock both : List.of(new ReentrantReadWriteLock(), new StampedLock().asReadWriteLock())) {
                check(builder, guard(both.writeLock()), guard(both.readLock()), 1);
            }

            Semaphore permits = new Semaphore(3);
            check(builder, guard(permits, 3), guard(permits, 2), 2);

            if (!Tool.OPENJ9) {
                check(builder, Pool::around, Pool::around, 1);
            }
        }
    }

    /** It is loaded once a recording has named it. */
    private static final class Pool {
        private static final Pool ONE = new Pool();
        private final BlockingQueue<Object> free = new ArrayBlockingQueue<>(1, false, List.of(new Object()));

        static void around(Check.Action action) throws Exception {
            Object item = ONE.take();
            action.run();
            ONE.give(item);
        }

        Object take() throws InterruptedException {
            return free.take();
        }

        void give(Object item) {
            free.add(item);
        }
    }

    private static Guard guard(Lock lock) {
        return action -> {
            lock.lock();
            action.run();
            lock.unlock();
        };
    }

    private static Guard guard(Semaphore semaphore, int permits) {
        return action -> {
            semaphore.acquire(permits);
            action.run();
            semaphore.release(permits);
        };
    }

    /** After one wait for {@code first}, a thread holds {@code later} again and again, and nobody waits. */
    private static void check(Thread.Builder builder, Guard first, Guard later, long permits) throws Exception {
        long[] outside = new long[1];
        Trace trace = Trace.of(Tool.OPENJ9 ? "events=steps" : "events=steps,pools=StepsTest$Pool.take:give", () -> {
            Thread[] waiter = new Thread[1];
            first.around(() -> waiter[0] = Threads.awaitBlocked(Threads.start("waiter", () -> first.around(() -> {}))));
            waiter[0].join();
            Threads.start(builder, "alone", () -> {
                        for (int i = 0; i < HOLDS; i++) {
                            long start = System.nanoTime();
                            holdAlone(later);
                            outside[0] += System.nanoTime() - start;
                            Threads.sleep(2);
                        }
                    })
                    .join();
        });
        String events = Tool.run("evtrace", "print", trace.file(), "--format", "jsonl", "--frame", "holdAlone")
                .succeeded()
                .out();
        List<Map<?, ?>> sections = events.lines()
                .<Map<?, ?>>map(Json::parse)
                .filter(event -> "section".equals(event.get("type")) && (Long) event.get("held_ns") >= 2 * Threads.MILLIS)
                .toList();
        Check.that(sections.size() == HOLDS, events);
        sections.forEach(section -> Check.equal(permits, section.get("permits")));
        long held = sections.stream().mapToLong(section -> (Long) section.get("held_ns")).sum();
        Check.between(HOLDS * 2 * Threads.MILLIS, held, outside[0], events);
    }

    private static void holdAlone(Guard guard) throws Exception {
        guard.around(() -> Threads.sleep(2));
    }
}
