import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import java.util.function.IntSupplier;
import java.util.stream.Stream;

/**
 * Uses each kind of lock at the end of the stack, or counts what that allocates. Each line of the output has a name
 * and a number, which a tracer must not raise. It runs on Java 17.
 */
public final class Limits {
    private interface Action {
        void run() throws InterruptedException;
    }

    /** It counts its holds, and needs as much stack to release as to acquire. Nobody gets it with the argument zero. */
    @SuppressWarnings("serial")
    private static final class Own extends AbstractQueuedSynchronizer {
        @Override
        protected boolean tryAcquire(int holds) {
            return holds != 0 && compareAndSetState(getState(), getState() + holds);
        }

        @Override
        protected boolean tryRelease(int holds) {
            return compareAndSetState(getState(), getState() - holds);
        }

        @Override
        protected int tryAcquireShared(int holds) {
            return compareAndSetState(getState(), getState() + holds) ? 1 : -1;
        }

        @Override
        protected boolean tryReleaseShared(int holds) {
            return compareAndSetState(getState(), getState() - holds);
        }

        int holds() {
            return getState();
        }
    }

    /** More than any lock needs to get out of an overflow. */
    private static final int LEVELS = 30;

    /** More than a frame has words, so that the stack ends at each word of one. */
    private static final int SHIFTS = 16;

    private static Action attempt;
    private static int levelsLeft;
    /** How many attempts have begun and not finished. */
    private static int unfinished;

    private Limits() {}

    /** The argument is {@code stack}, {@code descent} or {@code heap}. */
    public static void main(String[] args) throws InterruptedException {
        Action action = args[0].equals("heap") ? Limits::heap : args[0].equals("descent") ? Limits::descent : Limits::stack;
        Thread thread = new Thread(null, unchecked(action), "edge", 256 << 10);
        thread.setUncaughtExceptionHandler((failed, e) -> {
            e.printStackTrace();
            System.exit(1);
        });
        thread.start();
        thread.join();
    }

    private static Runnable unchecked(Action action) {
        return () -> {
            try {
                action.run();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        };
    }

    private static void stack() throws InterruptedException {
        for (boolean contended : new boolean[] {false, true}) {
            synchronizers(contended ? "contended " : "", contended);
            monitors(contended ? "contended " : "", contended);
        }
        // Each attempt has its own, since the next wait for the same would end one that was left open.
        Semaphore[] scarce = Stream.generate(() -> new Semaphore(1)).limit(LEVELS * SHIFTS + 1).toArray(Semaphore[]::new);
        int[] used = {0};
        sweep("timed out", () -> scarce[used[0]++].tryAcquire(2, 1, TimeUnit.MILLISECONDS), () -> 0);
        sweep("park", () -> {
            unfinished++;
            LockSupport.unpark(Thread.currentThread());
            LockSupport.park();
            unfinished--;
        }, () -> unfinished);
    }

    private static void synchronizers(String name, boolean contended) throws InterruptedException {
        Semaphore permits = new Semaphore(1 << 20);
        Own own = new Own();
        ReentrantLock lock = new ReentrantLock();
        ReentrantReadWriteLock readWrite = new ReentrantReadWriteLock();
        Lock read = readWrite.readLock();
        StampedLock stamped = new StampedLock();
        if (contended) {
            block(() -> permits.acquire(Integer.MAX_VALUE));
            block(() -> own.acquire(0));
            lock.lock();
            block(lock::lock);
            read.lock();
            block(readWrite.writeLock()::lock);
            stamped.readLock();
            block(stamped::writeLock);
        }
        sweep(name + "semaphore", () -> {
            permits.acquire();
            permits.release();
        }, () -> -permits.availablePermits());
        sweep(name + "own", () -> {
            own.acquire(1);
            own.release(1);
        }, own::holds);
        sweep(name + "own shared", () -> {
            own.acquireShared(1);
            own.releaseShared(1);
        }, own::holds);
        sweep(name + "reentrant", () -> {
            lock.lock();
            lock.unlock();
        }, lock::getHoldCount);
        sweep(name + "read", () -> {
            read.lock();
            read.unlock();
        }, readWrite::getReadLockCount);
        sweep(name + "stamped", () -> stamped.unlockRead(stamped.tryReadLock()), stamped::getReadLockCount);
    }

    /** Between the counts, only the JVM's own wait and notify can overflow, and a hook. */
    private static void monitors(String name, boolean contended) throws InterruptedException {
        synchronized (Limits.class) {
            if (contended) {
                block(Limits::method);
            }
            sweep(name + "block", () -> {
                unfinished++;
                synchronized (Limits.class) {
                    unfinished++;
                }
                unfinished -= 2;
            }, () -> unfinished);
            sweep(name + "method", () -> {
                method();
                unfinished--;
            }, () -> unfinished);
            sweep(name + "notify", () -> {
                unfinished++;
                Limits.class.notify();
                unfinished--;
            }, () -> unfinished);
        }
        Object bed = new Object();
        synchronized (bed) {
            sweep(name + "wait", () -> {
                unfinished++;
                bed.wait(1);
                unfinished--;
            }, () -> unfinished);
        }
    }

    private static synchronized void method() {
        unfinished++;
    }

    /** Prints the most by which {@code damage} grows while an action is tried at each of the stack's last levels. */
    private static void sweep(String name, Action action, IntSupplier damage) throws InterruptedException {
        attempt = action;
        action.run();
        int most = 0;
        for (int shift = 0; shift < SHIFTS; shift++) {
            int before = damage.getAsInt();
            levelsLeft = LEVELS;
            shift(shift, SHIFTS - shift);
            most = Math.max(most, damage.getAsInt() - before);
        }
        System.out.println(name + ": " + most);
    }

    private static void shift(int wide, int narrow) throws InterruptedException {
        if (wide > 0) {
            shiftFurther(wide - 1, narrow, 0);
        } else if (narrow > 0) {
            shift(0, narrow - 1);
        } else {
            dive();
        }
    }

    private static void shiftFurther(int wide, int narrow, int word) throws InterruptedException {
        if (wide > 0) {
            shiftFurther(wide - 1, narrow, word);
        } else {
            shift(0, narrow);
        }
    }

    private static void dive() throws InterruptedException {
        try {
            dive();
        } catch (StackOverflowError end) {
            // This is the last level.
        }
        try {
            if (levelsLeft-- > 0) {
                attempt.run();
            }
        } catch (StackOverflowError expected) {
            // What it has left behind is counted.
        }
    }

    /** For compiled code, in which a release must be inlined wherever its acquisition is. */
    private static void descent() {
        Semaphore permits = new Semaphore(Integer.MAX_VALUE);
        for (int round = 0; round < 20; round++) {
            try {
                descend(permits);
            } catch (StackOverflowError | InterruptedException expected) {
                // Each level has given its permit back.
            }
        }
        System.out.println("permits lost: " + (Integer.MAX_VALUE - permits.availablePermits()));
    }

    private static void descend(Semaphore permits) throws InterruptedException {
        permits.acquire();
        try {
            descend(permits);
        } finally {
            permits.release();
        }
    }

    /** Starts a thread, and returns it once it has stopped running. */
    private static Thread block(Action action) throws InterruptedException {
        Thread thread = new Thread(unchecked(action), "blocked");
        thread.setDaemon(true);
        thread.start();
        for (int seen = 0; seen < 5; Thread.sleep(1)) {
            seen = thread.getState() == Thread.State.RUNNABLE ? 0 : seen + 1;
        }
        return thread;
    }

    private static void heap() throws InterruptedException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        threads.getCurrentThreadAllocatedBytes();
        long start = threads.getCurrentThreadAllocatedBytes();
        method();
        long first = threads.getCurrentThreadAllocatedBytes() - start;
        System.out.println("first monitor: " + first);

        // The first round links all that the second needs.
        long[] bytes = new long[1];
        for (int round = 0; round < 2; round++) {
            Object monitor = new Object();
            Lock lock = new ReentrantLock();
            Condition never = lock.newCondition();
            Thread waiter;
            lock.lock();
            synchronized (monitor) {
                waiter = block(() -> {
                    long before = threads.getCurrentThreadAllocatedBytes();
                    synchronized (monitor) {
                        monitor.wait(1);
                    }
                    lock.lock();
                    never.awaitNanos(1000);
                    lock.unlock();
                    new Semaphore(1).tryAcquire(2, 1, TimeUnit.MILLISECONDS);
                    bytes[0] = threads.getCurrentThreadAllocatedBytes() - before;
                });
            }
            while (waiter.getState() != Thread.State.WAITING) {
                Thread.sleep(1);
            }
            lock.unlock();
            waiter.join();
        }
        System.out.println("contention: " + bytes[0]);
    }
}
