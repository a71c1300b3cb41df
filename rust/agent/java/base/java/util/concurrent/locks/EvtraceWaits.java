package java.util.concurrent.locks;

import static java.util.concurrent.locks.EvtraceStamps.WRITER;
import static java.util.concurrent.locks.EvtraceSynchronizers.SEMAPHORE;
import static java.util.concurrent.locks.EvtraceSynchronizers.place;

import jdk.internal.vm.annotation.ForceInline;

/** The hooks on the blocked thread's side of a synchronizer. See {@link EvtraceSynchronizers}. */
public final class EvtraceWaits {
    // How a wait ended, numbered as in the trace format.
    private static final int FAILED = 0;
    private static final int ACQUIRED = 1;
    private static final int ACQUIRED_SHARED = 2;
    private static final int TIMED_OUT = 3;
    private static final int INTERRUPTED = 4;

    /** When each thread's queued acquisition began, at its place. If two meet in one, a wait starts late. */
    private static final long[] FAILED_AT = new long[EvtraceSynchronizers.PLACES];

    private EvtraceWaits() {}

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
}
