/*
 * @test
 * @summary Each kind of java.util.concurrent lock names its owner
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual SynchronizersTest
 */
// @runs-on agent,openj9

import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.AbstractQueuedLongSynchronizer;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

public class SynchronizersTest {
    /** A way to take a lock, and to give it back. */
    private record Mode(Check.Action take, Check.Action giveBack) {
        Mode(Lock lock) {
            this(lock::lock, lock::unlock);
        }
    }

    /** A program's own lock, which sets no owner thread. */
    private static final class Mutex {
        @SuppressWarnings("serial")
        private static final class Sync extends AbstractQueuedSynchronizer {
            @Override
            protected boolean tryAcquire(int unused) {
                return compareAndSetState(0, 1);
            }

            @Override
            protected boolean tryRelease(int unused) {
                return compareAndSetState(1, 0);
            }
        }

        private final Sync sync = new Sync();

        void lock() {
            sync.acquire(1);
        }

        void unlock() {
            sync.release(1);
        }
    }

    @SuppressWarnings("serial")
    private static final class LongMutex extends AbstractQueuedLongSynchronizer {
        @Override
        protected boolean tryAcquire(long unused) {
            return compareAndSetState(0, 1);
        }

        @Override
        protected boolean tryRelease(long unused) {
            return compareAndSetState(1, 0);
        }
    }

    public static void main(String[] args) throws Exception {
        for (Thread.Builder builder : Threads.builders()) {
            exclusive(builder, "ReentrantLock$NonfairSync", new Mode(new ReentrantLock()));
            exclusive(builder, "ReentrantLock$FairSync", new Mode(new ReentrantLock(true)));
            Semaphore semaphore = new Semaphore(1);
            exclusive(builder, "Semaphore", new Mode(semaphore::acquire, semaphore::release));
            Mutex mutex = new Mutex();
            exclusive(builder, "Mutex$Sync", new Mode(mutex::lock, mutex::unlock));
            for (var lock : List.of(new ReentrantReadWriteLock(), new StampedLock().asReadWriteLock())) {
                String name = lock instanceof ReentrantReadWriteLock ? "ReentrantReadWriteLock" : "StampedLock";
                exclusive(builder, name, new Mode(lock.writeLock()));
                duel(builder, name, new Mode(lock.readLock()), new Mode(lock.writeLock()));
                duel(builder, name, new Mode(lock.writeLock()), new Mode(lock.readLock()));
            }
            LongMutex longMutex = new LongMutex();
            Mode mode = new Mode(() -> longMutex.acquire(1), () -> longMutex.release(1));
            Trace.of(() -> Duel.run(builder, () -> use(mode), () -> use(mode))).by("lock-class,owner").checkDuel("LongMutex", "owner");

            nested(builder, new ReentrantLock(), null);
            ReentrantReadWriteLock readWrite = new ReentrantReadWriteLock();
            nested(builder, readWrite.readLock(), readWrite.writeLock());
            conditions(builder, new ReentrantLock());
            conditions(builder, new ReentrantReadWriteLock().writeLock());
            givingUp(builder, new ReentrantLock());
            givingUp(builder, new StampedLock().asWriteLock());
            signallingSemaphore(builder);
        }
    }

    private static void use(Mode mode) throws Exception {
        mode.take().run(); // take
        Duel.hold();
        mode.giveBack().run(); // give back
    }

    private static void exclusive(Thread.Builder builder, String lockClass, Mode mode) throws Exception {
        duel(builder, lockClass, mode, mode);
    }

    private static void duel(Thread.Builder builder, String lockClass, Mode owner, Mode waiter) throws Exception {
        Trace.of(() -> Duel.run(builder, () -> use(owner), () -> use(waiter)))
                .by("lock-class,kind,thread,line,owner,owner-line")
                .checkDuel(lockClass, "lock", "waiter", Check.lineOf("take"), "owner", Check.lineOf("give back"));
    }

    /** Only the final release counts, and an unlock by a thread that is not the owner is none. */
    private static void nested(Thread.Builder builder, Lock lock, Lock rival) throws Exception {
        Check.Action owner = () -> {
            lock.lock();
            use(new Mode(lock));
            Threads.start("stranger", () -> Check.fails(IllegalMonitorStateException.class, lock::unlock)).join();
            lock.unlock(); // final release
        };
        Trace.Report report = Trace.of(() -> Duel.run(builder, owner, () -> use(new Mode(rival == null ? lock : rival))))
                .by("kind,owner,owner-line");
        report.checkDuel("lock", "owner", Check.lineOf("final release"));
        Check.equal(0L, report.nanos("lock", "stranger") + report.nanos("lock", "owner", Check.lineOf("give back")));
    }

    /** An await releases the lock, and from the signal on its thread is blocked. */
    private static void conditions(Thread.Builder builder, Lock lock) throws Exception {
        Condition condition = lock.newCondition();
        long[] signalled = new long[2];
        Check.Action owner = () -> {
            lock.lock();
            Duel.hold();
            condition.await(); // await
            signalled[1] = System.nanoTime();
            lock.unlock();
        };
        Check.Action waiter = () -> {
            lock.lock();
            Threads.sleep(100);
            signalled[0] = System.nanoTime();
            condition.signal();
            Threads.sleep(40);
            lock.unlock(); // signaller's release
        };
        Trace.Report report = Trace.of(() -> Duel.run(builder, owner, waiter)).by("kind,thread,line,owner-line");
        report.checkDuel("lock", "waiter", "", Check.lineOf("await"));
        report.checkDuel("lock", "owner", Check.lineOf("await"), Check.lineOf("signaller's release"));
        Check.between(Duel.HOLD_NANOS, report.nanos("lock", "owner"), signalled[1] - signalled[0], report);
    }

    /** Waits that time out or are interrupted count, though the owner releases with nobody queued. */
    private static void givingUp(Thread.Builder builder, Lock lock) throws Exception {
        Trace trace = Trace.of(() -> {
            lock.lock();
            Threads.start(builder, "impatient", () -> Check.that(!lock.tryLock(500, TimeUnit.MILLISECONDS), "got it")).join();
            Thread interrupted = Threads.start(builder, "interrupted", () -> Check.fails(InterruptedException.class, lock::lockInterruptibly));
            Threads.awaitBlocked(interrupted);
            Threads.sleep(40);
            interrupted.interrupt();
            interrupted.join();
            lock.unlock(); // late release
        });
        Trace.Report report = trace.by("kind,thread,owner-line");
        report.checkDuel("lock", "impatient", Check.lineOf("late release"));
        report.checkDuel("lock", "interrupted", Check.lineOf("late release"));
        Check.equal(2, report.rows("lock", "impatient").size() + report.rows("lock", "interrupted").size());
        String events = Tool.run("evtrace", "print", trace.file()).succeeded().out();
        Check.contains(events, "outcome=\"timed-out\"");
        Check.contains(events, "outcome=\"interrupted\"");
    }

    /** On a semaphore that was made without permits, threads wait for work, and each releaser wakes one. */
    private static void signallingSemaphore(Thread.Builder builder) throws Exception {
        Semaphore semaphore = new Semaphore(0);
        Trace trace = Trace.of("events=locks+waits", () -> {
            for (String name : List.of("first", "second")) {
                Thread consumer = Threads.awaitBlocked(Threads.start(builder, name + " consumer", semaphore::acquire));
                Threads.sleep(40);
                Threads.start(builder, name + " producer", semaphore::release);
                consumer.join();
            }
            Threads.sleep(100);
        });
        Check.equal(0L, trace.by("lock-class").nanos("Semaphore"));
        Trace.Report report = trace.report("waits", "kind,thread,owner");
        report.checkDuel("park", "first", "first producer");
        report.checkDuel("park", "second", "second producer");
        Check.equal(0L, report.nanos("park", "first", "second"));
    }
}
