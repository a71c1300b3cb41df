package java.util.concurrent.locks;

import static java.util.concurrent.locks.EvtraceNatives.currentId;

import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * The hooks on the owner's side of a synchronizer. {@code weave/synchronizers.rs} says where each is
 * called. One that is given a method's result returns it.
 */
public final class EvtraceSynchronizers {
    static final Class<?> SEMAPHORE = semaphoreClass();
    static final int PLACES = 1024;

    /**
     * The ids of the threads whose release is yet to be completed, each at its low bits. Woven code has
     * no variable to spare for that. If two meet in one place, one hold is recorded without its owner.
     */
    private static final long[] RELEASERS = new long[PLACES];

    private EvtraceSynchronizers() {}

    @ForceInline
    static int place() {
        return (int) currentId() & (PLACES - 1);
    }

    private static Class<?> semaphoreClass() {
        try {
            return Class.forName("java.util.concurrent.Semaphore$Sync", false, null);
        } catch (ClassNotFoundException e) {
            throw new InternalError(e);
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
    static void acquiredShared(Object lock, int permits) {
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
    static int releasing(Object lock) {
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

    static void releaseShare(int handle, int permits, int taken, boolean owned) {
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
}
