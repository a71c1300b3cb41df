package java.util.concurrent.locks;

import static java.util.concurrent.locks.EvtraceNatives.currentId;

import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * The hooks in the queued synchronizers and in {@link StampedLock}. {@code weave/synchronizers.rs} says
 * where each is called. One that is given a method's result returns it.
 */
public final class EvtraceSynchronizers {
    // How a wait ended, numbered as in the trace format.
    private static final int FAILED = 0;
    private static final int ACQUIRED = 1;
    private static final int ACQUIRED_SHARED = 2;
    private static final int TIMED_OUT = 3;
    private static final int INTERRUPTED = 4;

    // A stamped lock's state.
    private static final long READERS = 127;
    private static final long WRITER = 128;

    private static final Class<?> SEMAPHORE = semaphoreClass();

    /**
     * The ids of the threads whose release is yet to be completed, each at its low bits. Woven code has
     * no variable to spare for that. If two meet in one place, one hold is recorded without its owner.
     */
    private static final long[] RELEASERS = new long[1024];

    /** When each thread's queued acquisition began, kept in the same way. If two meet, one wait starts late. */
    private static final long[] FAILED_AT = new long[RELEASERS.length];

    private EvtraceSynchronizers() {}

    @ForceInline
    private static int place() {
        return (int) currentId() & (RELEASERS.length - 1);
    }

    private static Class<?> semaphoreClass() {
        try {
            return Class.forName("java.util.concurrent.Semaphore$Sync", false, null);
        } catch (ClassNotFoundException e) {
            throw new InternalError(e);
        }
    }

    // The blocked thread's side

    /** An attempt has failed, and a queued acquisition begins. */
    @ForceInline
    public static void queueing() {
        FAILED_AT[place()] = System.nanoTime();
    }

    /** The same, with a node if it follows an {@code await}. */
    @ForceInline
    public static void queueing(Object node) {
        try {
            queueing();
            if (node != null && EvtraceNatives.isRecording()) {
                EvtraceNatives.resumed(Thread.currentThread());
            }
        } catch (StackOverflowError untraced) {
            // The wait is described at its end.
        }
    }

    /** The current thread is about to park in a queued synchronizer, for the first time or again. */
    public static void blocking(Object lock, boolean shared, boolean timed) {
        if (lock instanceof ReentrantReadWriteLock.Sync readWrite) {
            block(lock, timed, readWrite.getReadLockCount() > 0);
        } else if (!shared || SEMAPHORE.isInstance(lock)) {
            block(lock, timed, shared);
        }
    }

    /** The same, in a stamped lock. */
    public static void blockingStamped(Object lock, boolean timed) {
        block(lock, timed, ((StampedLock) lock).isReadLocked());
    }

    private static void block(Object lock, boolean timed, boolean heldShared) {
        try {
            Thread owner = lock instanceof AbstractOwnableSynchronizer owned ? owned.getExclusiveOwnerThread() : null;
            int handle = EvtraceHandles.track(lock);
            EvtraceNatives.blocking(Thread.currentThread(), lock, handle, owner, FAILED_AT[place()], timed, heldShared);
        } catch (StackOverflowError | OutOfMemoryError untraced) {
            // The wait goes unrecorded.
        }
    }

    /** The current thread's signal is about to leave the node's thread blocked on the lock. */
    public static void signalling(Object lock, Object node) {
        try {
            Thread sleeper = node instanceof AbstractQueuedSynchronizer.Node queued
                    ? queued.waiter
                    : ((AbstractQueuedLongSynchronizer.Node) node).waiter;
            if (sleeper != null) {
                EvtraceNatives.signalled(Thread.currentThread(), lock, EvtraceHandles.track(lock), sleeper);
            }
        } catch (StackOverflowError | OutOfMemoryError untraced) {
            // The wait begins when the thread next parks.
        }
    }

    /** A queued acquisition ends: positive is success, zero a timeout, and negative an interrupt. */
    public static int dequeued(int status, Object lock, boolean shared) {
        if (!shared || lock instanceof ReentrantReadWriteLock.Sync || SEMAPHORE.isInstance(lock)) {
            unblock(lock, status > 0 ? (shared ? ACQUIRED_SHARED : ACQUIRED) : status == 0 ? TIMED_OUT : INTERRUPTED);
        }
        return status;
    }

    /** A queued acquisition of a stamped lock ends. */
    public static long dequeuedStamped(long stamp, Object lock) {
        int success = (stamp & WRITER) != 0 ? ACQUIRED : ACQUIRED_SHARED;
        unblock(lock, stamp == 0 ? TIMED_OUT : stamp == 1 ? INTERRUPTED : success);
        return stamp;
    }

    /** A queued acquisition throws. */
    public static void failed(Object lock) {
        unblock(lock, FAILED);
    }

    private static void unblock(Object lock, int outcome) {
        try {
            if (EvtraceHandles.hasQueue(lock)) {
                EvtraceNatives.unblocked(Thread.currentThread(), EvtraceHandles.of(lock), outcome);
            }
        } catch (StackOverflowError untraced) {
            // The wait began further down the stack, so it is unlikely that its end does not fit.
        }
    }

    // Acquisitions

    /** An exclusive attempt has this result. It does no harm to report one acquisition twice. */
    @ForceInline
    public static boolean tried(boolean acquired, Object lock) {
        try {
            int handle = acquired ? EvtraceHandles.of(lock) : 0;
            if (handle != 0) {
                EvtraceNatives.noteAcquired(handle);
            }
        } catch (StackOverflowError untraced) {
            // The hold will be taken to begin at the release before it.
        }
        return acquired;
    }

    /** A synchronizer is given an owner, or none. */
    @ForceInline
    public static void owned(Object lock, Object owner) {
        tried(owner != null, lock);
    }

    /** An attempt on a read lock has this result. */
    @ForceInline
    public static boolean triedRead(boolean acquired, Object lock) {
        if (acquired) {
            acquiredShared(lock, 1);
        }
        return acquired;
    }

    /** The same, where a negative result is failure. */
    @ForceInline
    public static int triedRead(int result, Object lock) {
        triedRead(result >= 0, lock);
        return result;
    }

    /** The same, where the result is a long. */
    @ForceInline
    public static long triedRead(long result, Object lock) {
        triedRead(result >= 0, lock);
        return result;
    }

    /** An attempt on a semaphore would leave this many permits. */
    @ForceInline
    public static int triedPermits(int remaining, Object lock, int permits) {
        if (remaining >= 0 && permits > 0) {
            acquiredShared(lock, permits);
        }
        return remaining;
    }

    /** A semaphore is made. One that starts without permits only signals, and has no holders. */
    public static void created(Object semaphore, int permits) {
        try {
            if (permits > 0) {
                EvtraceHandles.setPermits(semaphore, permits);
            }
        } catch (StackOverflowError | OutOfMemoryError untraced) {
            // It is like one that was made before the agent came.
        }
    }

    @ForceInline
    private static void acquiredShared(Object lock, int permits) {
        try {
            int handle = EvtraceHandles.ifArmed(lock);
            if (handle != 0 && isOutermostShare(lock) && (!SEMAPHORE.isInstance(lock) || permitsOut(lock) > 0)) {
                EvtraceNatives.acquiredShared(handle, currentId(), permits);
            }
        } catch (StackOverflowError | OutOfMemoryError untraced) {
            // The hold will be taken to begin with the contention.
        }
    }

    private static int permitsOut(Object semaphore) {
        return EvtraceHandles.permits(semaphore) - ((AbstractQueuedSynchronizer) semaphore).getState();
    }

    private static boolean isOutermostShare(Object lock) {
        return !(lock instanceof ReentrantReadWriteLock.Sync readWrite)
                || readWrite.getReadHoldCount() == 1 && !readWrite.isHeldExclusively();
    }

    // Releases. Each is announced with the lock held, and completed once the next thread has been woken.

    /** Stands in for the call of this name. */
    @Hidden
    @ForceInline
    public static boolean tryRelease(AbstractQueuedSynchronizer lock, int arg) {
        int handle = releasing(lock);
        boolean freed = false;
        try {
            return freed = lock.tryRelease(arg);
        } finally {
            retainUnless(freed, handle);
        }
    }

    /** Stands in for the call of this name. */
    @Hidden
    @ForceInline
    public static boolean tryRelease(AbstractQueuedLongSynchronizer lock, long arg) {
        int handle = releasing(lock);
        boolean freed = false;
        try {
            return freed = lock.tryRelease(arg);
        } finally {
            retainUnless(freed, handle);
        }
    }

    /** Returns the lock's handle if the release was announced. */
    @ForceInline
    private static int releasing(Object lock) {
        try {
            int handle = EvtraceHandles.ifArmed(lock);
            if (handle != 0) {
                defer(EvtraceNatives.releasing(handle, currentId()));
            }
            return handle;
        } catch (StackOverflowError untraced) {
            return 0;
        }
    }

    @ForceInline
    private static void retainUnless(boolean freed, int handle) {
        try {
            if (handle != 0 && !freed) {
                EvtraceNatives.retained(handle, currentId());
            }
        } catch (StackOverflowError untraced) {
            // The hold is recorded in two parts.
        }
    }

    /** A synchronizer is about to be released in shared mode. */
    @ForceInline
    public static void releasingShared(Object lock, int permits) {
        releasingShared(lock, (long) permits);
    }

    /** The same, for the long twin. */
    @ForceInline
    public static void releasingShared(Object lock, long permits) {
        int handle = EvtraceHandles.ifArmed(lock);
        if (handle == 0 || permits <= 0) {
            return;
        }
        if (lock instanceof ReentrantReadWriteLock.Sync readWrite) {
            if (isOutermostShare(lock)) {
                releaseShare(handle, 1, readWrite.getReadLockCount(), true);
            }
        } else if (SEMAPHORE.isInstance(lock)) {
            releaseShare(handle, (int) permits, permitsOut(lock), false);
        } else {
            releaseShare(handle, 1, 0, false);
        }
    }

    private static void releaseShare(int handle, int permits, int taken, boolean owned) {
        try {
            defer(EvtraceNatives.releasingShared(handle, currentId(), permits, Math.max(taken, 0), owned));
        } catch (StackOverflowError untraced) {
            // The hold goes unrecorded.
        }
    }

    private static void defer(boolean wanted) {
        if (wanted) {
            RELEASERS[place()] = currentId();
        }
    }

    /** A method that may have announced a release is about to return. */
    @ForceInline
    public static void released(Object lock) {
        try {
            if (EvtraceHandles.hasQueue(lock) && RELEASERS[place()] == currentId()) {
                RELEASERS[place()] = 0;
                EvtraceNatives.released(Thread.currentThread());
            }
        } catch (StackOverflowError untraced) {
            // The hold will be recorded without its owner.
        }
    }

    // StampedLock

    /** The write lock is about to be released. */
    @ForceInline
    public static void releasingWrite(Object lock) {
        releasing(lock);
    }

    /** The write lock is about to become a read lock. */
    public static void downgrading(Object lock) {
        releasing(lock);
        acquiredShared(lock, 1);
    }

    /** Every acquisition and every release of a read lock is such a swap, but for the overflow of readers. */
    @ForceInline
    public static boolean swapped(boolean done, Object lock, long before, long after) {
        if (done && EvtraceHandles.hasQueue(lock)) {
            if ((after & READERS) < (before & READERS)) {
                releasedRead(lock, (int) (before & READERS));
            } else if ((after & READERS) > (before & READERS) && (after & READERS) != READERS) {
                acquiredShared(lock, 1);
            }
            tried((after & WRITER) != 0, lock);
        }
        return done;
    }

    /** A reader beyond those that the state can count has come, unless the stamp is zero. */
    public static long overflowed(long stamp, Object lock) {
        triedRead(stamp != 0, lock);
        return stamp;
    }

    /** Such a reader has gone, unless the stamp is zero. */
    public static long underflowed(long stamp, Object lock) {
        if (stamp != 0) {
            releasedRead(lock, ((StampedLock) lock).getReadLockCount() + 1);
        }
        return stamp;
    }

    private static void releasedRead(Object lock, int readers) {
        int handle = EvtraceHandles.ifArmed(lock);
        if (handle != 0) {
            releaseShare(handle, 1, readers, false);
            released(lock);
        }
    }
}
