/*
 * @test
 * @summary A lock is called what the source calls it, whether its waiter is interpreted or compiled
 * @library /lib /examples
 * @build Check Json ParkingLock Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xint LockNamesTest 3
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xbatch -XX:TieredStopAtLevel=1 LockNamesTest 1000
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xbatch -XX:-TieredCompilation LockNamesTest 12000
 */
// @runs-on agent,openj9 -Xint 3
// @runs-on agent,openj9 -Xbatch 12000

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import java.util.stream.Stream;

/** The unit tests of rust/classfile have more shapes of code. These are the ones that try what a JVM tells of it. */
public class LockNamesTest {
    private static final String OWN = "LockNamesTest";

    private static final Object ORDERS = new Object(), PASSED = new Object(), AFTER_SWITCH = new Object();
    private static final Object SIGNAL = new Object(), EARLY = new Object(), LATE = new Object(), SHALLOW = new Object();
    private static final Object[] STRIPES = Stream.generate(Object::new).limit(3).toArray();
    private static final Lock JOURNAL = new ReentrantLock(), STUCK = new ReentrantLock();
    private static final ReadWriteLock TABLE = new ReentrantReadWriteLock();
    private static final StampedLock STAMPS = new StampedLock();
    private static final Semaphore SEATS = new Semaphore(1);
    private static final CountingLock COUNTING = new CountingLock();
    private static final ParkingLock PARKING = new ParkingLock();
    private static final Map<String, Object> BY_KEY = Map.of("map", new Object());

    /** By the waiter's name. */
    private static final Map<String, String> expected = new TreeMap<>();
    private static int rounds;
    private static int work;

    static class Base {
        final Object guard = new Object(), spare = new Object();
        final Lock latch = new ReentrantLock();

        Object spare() {
            return spare;
        }
    }

    static final class Account extends Base {
        void deposit(Check.Action body) throws Exception {
            synchronized (guard) {
                body.run();
            }
        }

        synchronized void close(Check.Action body) throws Exception {
            body.run();
        }
    }

    /** It is loaded only once a site has found that nothing overrides the getter. */
    static class Overriding extends Base {
        private final Object other = new Object();

        static Base create() {
            return new Overriding();
        }

        @Override
        Object spare() {
            return other;
        }
    }

    static final class CountingLock {
        private final Lock inner = new ReentrantLock();

        void lock() {
            inner.lock();
        }

        void unlock() {
            inner.unlock();
        }
    }

    static final class Mailbox {
        private final Lock lock = new ReentrantLock();
        private final Condition filled = lock.newCondition();
    }

    /** Runs its body with a lock held. */
    interface Section {
        void run(Check.Action body) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        rounds = Integer.parseInt(args[0]);
        check(Trace.of(() -> {
            monitors();
            synchronizers();
            sleepers();
        }));
        check(Trace.of("stackdepth=1", () -> duel("shallow", OWN + ".SHALLOW", body -> inMonitor(SHALLOW, body))));
        waitsFromBeforeTheRecording();
    }

    private static void monitors() throws Exception {
        duel("static", OWN + ".ORDERS", body -> {
            synchronized (ORDERS) {
                body.run();
            }
        });
        duel("inherited", OWN + "$Base.guard", new Account()::deposit);
        duel("this", OWN + "$Account", new Account()::close);
        duel("class", OWN + ".class", LockNamesTest::reload);
        duel("any class", OWN + "$Account.class", body -> inMonitor(new Account().getClass(), body));
        duel("parameter", OWN + ".PASSED", body -> inMonitor(PASSED, body));
        duel("odd code", OWN + ".AFTER_SWITCH", LockNamesTest::afterOddCode);
        duel("map", "java.lang.Object", body -> inMonitor(BY_KEY.get("map"), body));
        for (int i = 0; i < STRIPES.length; i++) {
            int stripe = i;
            duel("stripe " + i, OWN + ".STRIPES[]", body -> inMonitor(STRIPES[stripe], body));
        }
        Base base = new Base();
        duel("getter", OWN + "$Base.spare", body -> byGetter(base, body));
        Base overriding = Overriding.create();
        duel("overridden", "java.lang.Object", body -> byGetter(overriding, body));

        Object late = LATE;
        duel("late, at first", OWN + ".LATE", body -> inMonitor(late, body));
        duel("late, at last", OWN + ".LATE", body -> inMonitor(LATE, body));
    }

    private static void synchronizers() throws Exception {
        Account account = new Account();
        duel("alias", OWN + "$Base.latch", body -> {
            Lock alias = account.latch;
            alias.lockInterruptibly();
            body.run();
            alias.unlock();
        });
        duel("helper", OWN + ".JOURNAL", body -> inLock(JOURNAL, body));
        duel("view", OWN + ".TABLE", body -> inLock(TABLE.writeLock(), body), body -> inLock(TABLE.readLock(), body));
        duel("stamped", OWN + ".STAMPS", body -> inLock(STAMPS.asWriteLock(), body));
        duel("semaphore", OWN + ".SEATS", body -> {
            SEATS.acquire();
            body.run();
            SEATS.release();
        });
        duel("wrapper", OWN + ".COUNTING", body -> {
            COUNTING.lock();
            body.run();
            COUNTING.unlock();
        });
        duel("own", OWN + ".PARKING", body -> {
            PARKING.lock();
            body.run();
            PARKING.unlock();
        });
        ArrayBlockingQueue<Check.Action> queue = new ArrayBlockingQueue<>(1, false, List.of(() -> {}));
        duel("library", "java.util.concurrent.ArrayBlockingQueue.lock", body -> queue.forEach(unused -> run(body)));
    }

    /** These block only as they wake. */
    private static void sleepers() throws Exception {
        expected.put("notified", OWN + ".SIGNAL");
        Thread notified = asleep("notified", () -> inMonitor(SIGNAL, () -> SIGNAL.wait()));
        inMonitor(SIGNAL, () -> {
            SIGNAL.notify();
            Threads.sleep(40);
        });
        Mailbox mailbox = new Mailbox();
        expected.put("signalled", OWN + "$Mailbox.lock");
        Thread signalled = asleep("signalled", () -> inLock(mailbox.lock, () -> mailbox.filled.await()));
        inLock(mailbox.lock, () -> {
            mailbox.filled.signal();
            Threads.sleep(40);
        });
        Threads.join(List.of(notified, signalled));
    }

    /** They outlast it too, as those of a deadlock do. */
    private static void waitsFromBeforeTheRecording() throws Exception {
        List<Thread> waiters = new ArrayList<>();
        expected.putAll(Map.of("early", OWN + ".EARLY", "stuck", OWN + ".STUCK"));
        inMonitor(EARLY, () -> inLock(STUCK, () -> {
            waiters.add(Threads.awaitBlocked(Threads.start("early", () -> inMonitor(EARLY, () -> {}))));
            waiters.add(Threads.awaitBlocked(Threads.start("stuck", () -> inLock(STUCK, () -> {}))));
            Threads.sleep(100);
            check(Trace.of(() -> Threads.sleep(40)));
        }));
        Threads.join(waiters);
    }

    private static void check(Trace trace) throws Exception {
        Map<String, String> found = new TreeMap<>();
        // The largest rows come first. A thread may also have met a lock of the JDK's.
        for (Trace.Row row : trace.by("thread,lock-name").rows()) {
            found.putIfAbsent(row.key().get(0).toString(), row.key().get(1).toString());
        }
        found.keySet().retainAll(expected.keySet());
        Check.equal(expected, found);
        expected.clear();
    }

    private static void duel(String name, String lock, Section both) throws Exception {
        duel(name, lock, both, both);
    }

    private static void duel(String name, String lock, Section owner, Section waiter) throws Exception {
        Check.Action nothing = () -> work++;
        for (int round = 0; round < rounds; round++) {
            waiter.run(nothing);
        }
        Thread.Builder builder = Threads.builders().get(expected.size() % 2);
        expected.put(name, lock);
        Thread[] started = new Thread[1];
        owner.run(() -> {
            started[0] = Threads.awaitBlocked(Threads.start(builder, name, () -> waiter.run(nothing)));
            Threads.sleep(40);
        });
        started[0].join();
    }

    private static Thread asleep(String name, Check.Action action) throws Exception {
        return Threads.awaitWaiting(Threads.start(name, action));
    }

    private static void run(Check.Action action) {
        try {
            action.run();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    private static void inMonitor(Object monitor, Check.Action body) throws Exception {
        synchronized (monitor) {
            body.run();
        }
    }

    private static void inLock(Lock lock, Check.Action body) throws Exception {
        lock.lock();
        try {
            body.run();
        } finally {
            lock.unlock();
        }
    }

    private static void byGetter(Base base, Check.Action body) throws Exception {
        synchronized (base.spare()) {
            body.run();
        }
    }

    private static synchronized void reload(Check.Action body) throws Exception {
        body.run();
    }

    /** It has the instructions that a JVM rewrites. */
    private static void afterOddCode(Check.Action body) throws Exception {
        Object alias = AFTER_SWITCH;
        int count = work;
        count += 1000;
        switch (count & 3) {
            case 0, 1, 2 -> count += ("" + count).length();
            default -> count += (int) (count * 1.5e10 + 5_000_000_000L);
        }
        switch (count) {
            case 7, 7000 -> count += new HashMap<>(BY_KEY).size();
            default -> count += BY_KEY.size() + new int[1][2].length;
        }
        synchronized (alias) {
            work = count;
            body.run();
        }
    }
}
