package jdk.internal.vm;

import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.StampedLock;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * The event tracing hooks in {@code java.util.concurrent}, for every JVM. A patched JDK calls them from its source.
 * The agent weaves the calls in, and gives this class another name. {@link LockFields} is all that differs.
 *
 * <p>A lock here is an {@link AbstractOwnableSynchronizer} or a {@link StampedLock}. When a thread first blocks on
 * one, it gets a handle to the tracer's state for it. A bit in that state says whether the lock is <em>armed</em>;
 * only then are acquisitions and releases reported.
 *
 * <p>A program must not notice the hooks, even with its stack or its heap full:
 * <ul>
 *   <li>The caller drops each {@link VirtualMachineError}, since the very call can raise one. No hook wraps the
 *       lock's own code, which would give a release a deeper stack than its acquisition had.
 *   <li>Hooks stay out of methods with {@code ReservedStackAccess} where they can. HotSpot throws an overflow that
 *       happens within those only as they return, with the lock taken.
 *   <li>A hook that ends a wait needs less stack than the one that began it.
 *   <li>No hook allocates, loads a class, takes a lock or uses a lambda.
 * </ul>
 */
public final class LockHooks {
    /** Whether the JVM has a tracer. No hook may be called otherwise. */
    public static final boolean ENABLED = registerNatives();

    /** What no queued acquisition returns, as a status or as a stamp. It stands for an exception. */
    public static final int THROWN = 2;

    // How a wait ended, numbered as in the trace format.
    private static final int FAILED = 0;
    private static final int ACQUIRED = 1;
    private static final int ACQUIRED_SHARED = 2;
    private static final int TIMED_OUT = 3;
    private static final int INTERRUPTED = 4;

    /** Is added to the handle of a lock whose release was only counted. */
    private static final int COUNTED = 1 << 30;

    // The state of a StampedLock.
    private static final long READERS = 127;
    private static final long WRITER = 128;

    static final Unsafe U = Unsafe.getUnsafe();

    // Java 17 has only getId, which a program can override.
    private static final long THREAD_ID = offset(Thread.class, "tid");
    private static final long BLOCKER = offset(Thread.class, "parkBlocker");
    private static final long OWNER = offset(AbstractOwnableSynchronizer.class, "exclusiveOwnerThread");

    // What the runtime shares, and how it is laid out.
    private static final long MODE = ENABLED ? modeAddress() : 0;
    private static final long WANTS_PARKS = ENABLED ? wantsParksAddress() : 0;
    private static final long ABSENT_OWNERS = ENABLED ? absentOwnersAddress() : 0;
    private static final long WORDS = ENABLED ? wordsAddress() : 0;
    private static final long ACQUISITIONS = ENABLED ? acquisitionsAddress() : 0;
    private static final long UNSEEN = ENABLED ? unseenAddress() : 0;
    private static final int RESTING = ENABLED ? restingBit() : 0;
    private static final long STATE_BYTES = ENABLED ? stateBytes() : 0;
    private static final int ARMED = ENABLED ? armedBit() : 0;
    private static final int IN_USE = ENABLED ? inUseBits() : 0;
    private static final int WHOLE_PARKS = ENABLED ? wholeParksBit() : 0;

    static {
        if (ENABLED) {
            LockFields.initialize();
        }
    }

    private LockHooks() {}

    private static long offset(Class<?> holder, String field) {
        return ENABLED ? U.objectFieldOffset(holder, field) : 0;
    }

    @ForceInline
    static long currentId() {
        return U.getLong(Thread.currentThread(), THREAD_ID);
    }

    @ForceInline
    static boolean isRecording() {
        return U.getIntVolatile(null, MODE) != 0;
    }

    @ForceInline
    static boolean isArmed(int handle) {
        return handle != 0 && (U.getIntVolatile(null, WORDS + handle * STATE_BYTES) & ARMED) != 0;
    }

    /** Whether the lock is armed or has waiters. */
    static boolean isInUse(int handle) {
        return (U.getIntVolatile(null, WORDS + handle * STATE_BYTES) & IN_USE) != 0;
    }

    // The blocked thread's side

    /** The time of a failed attempt, from which a wait counts. */
    @ForceInline
    public static long now() {
        return System.nanoTime();
    }

    /** The current thread is about to park for the lock, for the first time or again. */
    @Hidden
    public static void blocking(Object lock, long failedAt, boolean shared, boolean timed) {
        // Any other shared mode, as that of a latch or of a semaphore made without permits, is a wait for work.
        if (!shared || (LockFields.isSemaphore(lock) && !LockFields.onlySignals(lock)) || LockFields.isReadWrite(lock)) {
            boolean heldShared = lock instanceof StampedLock stamped
                    ? stamped.isReadLocked()
                    : LockFields.isReadWrite(lock) ? LockFields.sharesTaken(lock) > 0 : shared;
            Object owner = lock instanceof AbstractOwnableSynchronizer ? U.getReference(lock, OWNER) : null;
            beginWait(Thread.currentThread(), currentId(), lock, LockFields.track(lock),
                    owner == null ? 0 : U.getLong(owner, THREAD_ID), failedAt, timed, heldShared);
        }
    }

    /** The current thread's signal is about to leave {@code sleeper} blocked on the lock. */
    @Hidden
    public static void signalling(Object lock, Thread sleeper) {
        if (sleeper != null) {
            beginWaitFor(Thread.currentThread(), currentId(), lock, LockFields.track(lock), sleeper, U.getLong(sleeper, THREAD_ID));
        }
    }

    /** The current thread runs again, in a wait that a signal may have begun. */
    @Hidden
    public static void resumed(Object lock) {
        if (isRecording()) {
            describeWait(Thread.currentThread(), currentId(), LockFields.handle(lock));
        }
    }

    /** A queued acquisition ends: its status is positive for success, zero for a timeout, and negative for an interrupt. */
    @Hidden
    public static void dequeued(Object lock, int status, boolean shared) {
        if (!shared || LockFields.isSemaphore(lock) || LockFields.isReadWrite(lock)) {
            int outcome = status == THROWN ? FAILED : status == 0 ? TIMED_OUT : status < 0 ? INTERRUPTED
                    : shared ? ACQUIRED_SHARED : ACQUIRED;
            endWait(Thread.currentThread(), currentId(), LockFields.handle(lock), outcome);
        }
    }

    /** A queued acquisition of a stamped lock ends. */
    @Hidden
    public static void dequeuedWith(Object lock, long stamp) {
        int outcome = stamp == THROWN ? FAILED : stamp == 0 ? TIMED_OUT : stamp == 1 ? INTERRUPTED
                : (stamp & WRITER) == 0 ? ACQUIRED_SHARED : ACQUIRED;
        endWait(Thread.currentThread(), currentId(), LockFields.handle(lock), outcome);
    }

    /** A queued acquisition of either kind throws. */
    @Hidden
    public static void failed(Object lock) {
        endWait(Thread.currentThread(), currentId(), LockFields.handle(lock), FAILED);
    }

    // The owner's side

    /** The current thread has taken the lock exclusively. It does no harm to say so twice. */
    @Hidden @ForceInline
    public static void acquired(Object lock) {
        noteAcquired(LockFields.handle(lock));
    }

    /** Reports an exclusive acquisition, unless the lock is not armed or is known to be held. */
    @Hidden @ForceInline
    static void noteAcquired(int handle) {
        if (isArmed(handle) && U.getLongVolatile(null, ACQUISITIONS + handle * STATE_BYTES) == 0) {
            acquire(currentId(), handle);
        }
    }

    /** The current thread has taken the lock in shared mode. */
    @Hidden @ForceInline
    public static void acquiredShared(Object lock, long permits) {
        int handle = LockFields.handle(lock);
        if (isArmed(handle) && permits > 0 && isHold(lock)) {
            acquireShared(currentId(), handle, (int) permits);
        }
    }

    /** A semaphore that began without permits only signals, and a nested read lock is no further hold. */
    private static boolean isHold(Object lock) {
        return LockFields.isSemaphore(lock)
                ? LockFields.sharesTaken(lock) > 0
                : LockFields.isReadWrite(lock) ? LockFields.isOutermostShare(lock) : lock instanceof StampedLock;
    }

    /**
     * The exclusive owner is about to release. Returns a value for {@link #released}: zero if the lock is
     * neither armed nor resting, and otherwise its handle, negated if no stack is wanted.
     */
    @Hidden @ForceInline
    public static int releasing(Object lock) {
        int handle = LockFields.handle(lock);
        return !isArmed(handle) ? countUnseen(handle) : release(Thread.currentThread(), currentId(), handle) ? handle : -handle;
    }

    /** Counts a release that is not reported, if the lock rests. Only its owner writes that count. */
    @ForceInline
    private static int countUnseen(int handle) {
        if (!isResting(handle)) {
            return 0;
        }
        addUnseen(handle, 1);
        return -(handle + COUNTED);
    }

    @ForceInline
    static boolean isResting(int handle) {
        return handle != 0 && (U.getInt(null, WORDS + handle * STATE_BYTES) & RESTING) != 0;
    }

    @ForceInline
    static void addUnseen(int handle, int releases) {
        long count = UNSEEN + handle * STATE_BYTES;
        U.putInt(null, count, U.getInt(null, count) + releases);
    }

    /** The current thread is about to release a synchronizer in shared mode. Returns a value for {@link #released}. */
    @Hidden @ForceInline
    public static int releasingShared(Object lock, long permits) {
        int handle = LockFields.handle(lock);
        return isArmed(handle) && giveBack(lock, handle, permits) ? handle : 0;
    }

    @Hidden
    private static boolean giveBack(Object lock, int handle, long permits) {
        boolean owned = LockFields.isReadWrite(lock);
        if (!owned && !LockFields.isSemaphore(lock)) {
            return releaseShared(Thread.currentThread(), currentId(), handle, 0, 1, 0, false);
        }
        int taken = Math.max(LockFields.sharesTaken(lock), 0);
        return permits > 0 && (!owned || LockFields.isOutermostShare(lock))
                && releaseShared(Thread.currentThread(), currentId(), handle, 0, (int) permits, taken, owned);
    }

    /** Completes a release, after the next thread has been woken; or takes it back if it did not {@code happen}. */
    @Hidden @ForceInline
    public static void released(int release, boolean happened) {
        if (release > 0 && happened) {
            finishRelease(Thread.currentThread(), currentId());
        } else if (release < -COUNTED && !happened) {
            long count = UNSEEN + (-release - COUNTED) * STATE_BYTES;
            int before = U.getInt(null, count);
            // A thread that is not the owner may find it taken by now. The top bit is the runtime's.
            U.putInt(null, count, before << 1 == 0 ? before : before - 1);
        } else if (release != 0 && !happened) {
            retain(currentId(), Math.abs(release));
        }
    }

    // A stamped lock. Each acquisition, and each release of a read lock, swaps its state, but for an overflow of readers.

    /** Returns a value for {@link #swapped}: a time at which a reader still had the lock, or zero. */
    @Hidden @ForceInline
    public static long swapping(Object lock, long before, long after) {
        return (after & READERS) < (before & READERS) && isArmed(LockFields.handle(lock)) ? System.nanoTime() : 0;
    }

    /** The current thread has swapped the state. */
    @Hidden @ForceInline
    public static void swapped(Object lock, long before, long after, long time) {
        if ((after & READERS) < (before & READERS)) {
            releasedRead(lock, time, (int) (before & READERS));
        } else if ((after & READERS) > (before & READERS) && (after & READERS) != READERS) {
            acquiredShared(lock, 1);
        }
        if ((after & WRITER) != 0) {
            acquired(lock);
        }
    }

    /** A reader beyond those that the state can count is about to go. */
    @Hidden
    public static void underflowing(Object lock) {
        releasedRead(lock, 0, ((StampedLock) lock).getReadLockCount());
    }

    @Hidden @ForceInline
    private static void releasedRead(Object lock, long time, int readers) {
        int handle = LockFields.handle(lock);
        if (isArmed(handle) && releaseShared(Thread.currentThread(), currentId(), handle, time, 1, readers, false)) {
            finishRelease(Thread.currentThread(), currentId());
        }
    }

    /** The write lock is about to become a read lock. Returns a value for {@link #released}. */
    @Hidden
    public static int downgrading(Object lock) {
        int release = releasing(lock);
        acquiredShared(lock, 1);
        return release;
    }

    // Parks. A patched JVM sees those of platform threads by itself.

    @ForceInline
    private static boolean wantsParks() {
        return U.getIntVolatile(null, WANTS_PARKS) != 0;
    }

    /** Pools need only the beginning of a park. */
    @ForceInline
    private static boolean wantsWholeParks() {
        return (U.getIntVolatile(null, WANTS_PARKS) & WHOLE_PARKS) != 0;
    }

    /** The current thread is about to park. */
    @Hidden @ForceInline
    public static void parking() {
        if (wantsParks()) {
            beginPark(Thread.currentThread(), currentId(), U.getReference(Thread.currentThread(), BLOCKER));
        }
    }

    /** The current thread has returned from a park. */
    @Hidden @ForceInline
    public static void unparked() {
        if (wantsWholeParks()) {
            endPark(Thread.currentThread(), currentId(), U.getReference(Thread.currentThread(), BLOCKER));
        }
    }

    /** The current thread is about to unpark another. */
    @Hidden @ForceInline
    public static void unparking(Object sleeper) {
        if (wantsWholeParks()) {
            wake(Thread.currentThread(), currentId(), U.getLong((Thread) sleeper, THREAD_ID));
        }
    }

    /** The current virtual thread runs again. It may own a lock whose waiters want to know where it has been. */
    @Hidden @ForceInline
    public static void remounted() {
        if ((U.getLongVolatile(null, ABSENT_OWNERS) >>> currentId() & 1) != 0) {
            remount(Thread.currentThread(), currentId());
        }
    }

    // See rust/natives/src/locks. Most are given the current thread and its id, which are dearer to get from there.

    private static native boolean registerNatives();
    private static native long modeAddress();
    private static native long wantsParksAddress();
    private static native long absentOwnersAddress();
    private static native long wordsAddress();
    private static native long acquisitionsAddress();
    private static native long unseenAddress();
    private static native int restingBit();
    private static native long stateBytes();
    private static native int armedBit();
    private static native int inUseBits();
    private static native int wholeParksBit();

    /** Zero if there is no room. */
    @Hidden static native int track(Thread current, long id, Object lock);
    @Hidden private static native void beginWait(
            Thread current, long id, Object lock, int handle, long owner, long failedAt, boolean timed, boolean heldShared);
    @Hidden private static native void beginWaitFor(Thread current, long id, Object lock, int handle, Thread sleeper, long sleeperId);
    @Hidden private static native void describeWait(Thread current, long id, int handle);
    @Hidden private static native void endWait(Thread current, long id, int handle, int outcome);

    @Hidden private static native void acquire(long id, int handle);
    @Hidden private static native void acquireShared(long id, int handle, int permits);
    /** Returns whether {@link #finishRelease} is to be called. So does the next, to which a time of zero means now. */
    @Hidden static native boolean release(Thread current, long id, int handle);
    @Hidden private static native boolean releaseShared(
            Thread current, long id, int handle, long time, int permits, int taken, boolean owned);
    @Hidden static native void retain(long id, int handle);
    @Hidden static native void finishRelease(Thread current, long id);

    @Hidden private static native void beginPark(Thread current, long id, Object blocker);
    @Hidden private static native void endPark(Thread current, long id, Object blocker);
    @Hidden private static native void wake(Thread current, long id, long sleeperId);
    @Hidden private static native void remount(Thread current, long id);

    // For PoolHooks.
    @Hidden static native int beginTake(Thread current, long id, Object pool, int poolKey);
    @Hidden static native void endTake(Thread current, long id, int poolKey, int itemKey, int outcome, boolean isVirtual);
    @Hidden static native void stall(Thread current, long id);
    @Hidden static native void give(Thread current, long id, int poolKey, int itemKey, int way);
    @Hidden static native void beginCreating(Thread current, long id, Object pool, int poolKey);
    @Hidden static native void endCreating(Thread current, long id);
}
