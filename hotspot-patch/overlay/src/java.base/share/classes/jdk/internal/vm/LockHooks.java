/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only WITH Classpath-exception-2.0
 */

package jdk.internal.vm;

import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.StampedLock;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * The event tracing hooks in {@code java.util.concurrent}. With tracing off, they compile to nothing.
 *
 * <p>A lock here is an {@link AbstractOwnableSynchronizer} or a {@link StampedLock}. When a thread
 * first blocks on one, its {@code tracedLock} field gets a handle to the tracer's state for it. A
 * bit in that state says whether the lock is <em>armed</em>; only then are acquisitions and
 * releases reported. A wait is identified by a number, which is zero if it is not traced.
 *
 * <p>A hook must not leave a lock half taken or half released, so each swallows the
 * {@link StackOverflowError} that its native call can meet. This class is initialized early in the
 * VM's start, and must use neither lambdas nor locks.
 */
public final class LockHooks {
    /** Whether the VM runs with {@code -XX:+EnableEventTracing}. */
    public static final boolean ENABLED = registerNatives();

    // How a wait ended, numbered as in the trace format.
    public static final int FAILED = 0;
    public static final int ACQUIRED = 1;
    public static final int ACQUIRED_SHARED = 2;
    public static final int TIMED_OUT = 3;
    public static final int INTERRUPTED = 4;

    private static final Unsafe U = Unsafe.getUnsafe();
    private static final long SYNCHRONIZER_HANDLE =
        ENABLED ? U.objectFieldOffset(AbstractOwnableSynchronizer.class, "tracedLock") : 0;
    private static final long STAMPED_HANDLE = ENABLED ? U.objectFieldOffset(StampedLock.class, "tracedLock") : 0;
    private static final long WANTS_PARKS = ENABLED ? wantsParksAddress() : 0;
    private static final long ABSENT_OWNERS = ENABLED ? absentOwnersAddress() : 0;
    private static final long OWNER =
        ENABLED ? U.objectFieldOffset(AbstractOwnableSynchronizer.class, "exclusiveOwnerThread") : 0;

    // The layout of a lock's state. See LOCK_STATE_BYTES in the runtime.
    private static final long STATES = ENABLED ? lockStatesAddress() : 0;
    private static final long STATE_BYTES = 128;
    private static final int ARMED_BIT = 1;
    private static final int RESTING_BIT = 2;
    private static final long ACQUIRED_AT = 8;

    /** A synchronizer whose shared mode is a lock, and no latch or other wait for work. */
    public interface SharedLock {
        /** How many read locks or permits are out. */
        int sharesTaken();

        /** Whether only the thread that took a share can give it back. */
        boolean sharesAreOwned();

        /** Whether the current thread's share is its only hold on the lock, and not a nested one. */
        boolean isOutermostShare();
    }

    private LockHooks() {}

    @ForceInline
    private static long handleOffset(Object lock) {
        return lock instanceof StampedLock ? STAMPED_HANDLE : SYNCHRONIZER_HANDLE;
    }

    @ForceInline
    private static int flags(int handle) {
        return U.getIntVolatile(null, STATES + handle * STATE_BYTES);
    }

    /** The lock's handle if it is armed, and otherwise zero. */
    @ForceInline
    private static int armedHandle(Object lock) {
        if (!ENABLED) {
            return 0;
        }
        int handle = U.getIntVolatile(lock, handleOffset(lock));
        return handle != 0 && (flags(handle) & ARMED_BIT) != 0 ? handle : 0;
    }

    /** Whether the lock's releases must be reported. */
    @ForceInline
    public static boolean isArmed(Object lock) {
        return armedHandle(lock) != 0;
    }

    @Hidden
    private static int track(Object lock) {
        int handle = U.getIntVolatile(lock, handleOffset(lock));
        if (handle == 0 && (handle = track0(lock)) != 0) {
            U.putIntVolatile(lock, handleOffset(lock), handle);
        }
        return handle;
    }

    // The blocked thread's side. A wait counts from failedAt, the time of the failed attempt.

    /** The current thread is about to park in a queued synchronizer. Returns its wait, which may be {@code wait}. */
    @Hidden @ForceInline
    public static int blocking(AbstractOwnableSynchronizer lock, int wait, long failedAt, boolean shared, boolean timed) {
        if (!ENABLED || wait != 0) {
            return stillBlocked(lock, wait);
        }
        if (lock instanceof SharedLock sharedLock) {
            return beginWait(lock, failedAt, timed, !sharedLock.sharesAreOwned() || sharedLock.sharesTaken() > 0);
        }
        return shared ? 0 : beginWait(lock, failedAt, timed, false);
    }

    /** The current thread is about to park in a stamped lock. Returns its wait, which may be {@code wait}. */
    @Hidden @ForceInline
    public static int blocking(StampedLock lock, int wait, long failedAt, long readers, boolean timed) {
        return !ENABLED || wait != 0 ? stillBlocked(lock, wait) : beginWait(lock, failedAt, timed, readers != 0);
    }

    @Hidden
    private static int beginWait(Object lock, long failedAt, boolean timed, boolean heldShared) {
        try {
            return beginWait0(lock, track(lock), ownerId(lock), failedAt, timed, heldShared);
        } catch (StackOverflowError untraced) {
            return 0;
        }
    }

    /** A lock that rests is not armed, though it has waiters. Each of their failed attempts arms it. */
    @Hidden @ForceInline
    private static int stillBlocked(Object lock, int wait) {
        int handle = ENABLED ? U.getIntVolatile(lock, handleOffset(lock)) : 0;
        try {
            if (handle != 0 && (flags(handle) & (ARMED_BIT | RESTING_BIT)) == RESTING_BIT) {
                stillBlocked0(handle, ownerId(lock));
            }
        } catch (StackOverflowError untraced) {
            // The ticker will arm it a little later.
        }
        return wait;
    }

    /** The id of the exclusive owner, or zero if the lock does not tell. */
    @Hidden
    private static long ownerId(Object lock) {
        return lock instanceof AbstractOwnableSynchronizer && U.getReference(lock, OWNER) instanceof Thread owner
            ? owner.threadId()
            : 0;
    }

    /** The current thread's signal leaves {@code sleeper} blocked on the lock. Returns that wait. */
    @Hidden @ForceInline
    public static int signalled(Object lock, Thread sleeper) {
        try {
            return ENABLED && sleeper != null ? signalled0(lock, track(lock), sleeper.threadId()) : 0;
        } catch (StackOverflowError untraced) {
            return 0;
        }
    }

    /** The current thread runs again in a wait that a signal began. */
    @Hidden @ForceInline
    public static void resumed(int wait) {
        try {
            if (ENABLED && wait != 0) {
                describeWait0(wait);
            }
        } catch (StackOverflowError untraced) {
            // The wait's stack stays unknown.
        }
    }

    /** The current thread has the lock, or gives up. Returns zero, to be stored in place of {@code wait}. */
    @Hidden @ForceInline
    public static int unblocked(int wait, int outcome) {
        try {
            if (ENABLED && wait != 0) {
                endWait0(wait, outcome);
            }
        } catch (StackOverflowError untraced) {
            // The wait began at this depth, so it is unlikely that its end does not fit.
        }
        return 0;
    }

    /** Ends a wait on a stamped lock, by what its acquisition is about to return. Returns {@code stamp}. */
    @Hidden @ForceInline
    public static long unblockedWith(long stamp, int wait, int outcomeIfAcquired) {
        if (ENABLED) {
            unblocked(wait, stamp == 0 ? TIMED_OUT : stamp == 1 ? INTERRUPTED : outcomeIfAcquired);
        }
        return stamp;
    }

    // The owner's side

    /** Reports an exclusive acquisition if there was one, and returns {@code acquired}. */
    @Hidden @ForceInline
    public static boolean tried(Object lock, boolean acquired) {
        if (ENABLED && acquired) {
            acquired(lock);
        }
        return acquired;
    }

    /** The current thread has taken the lock exclusively. It does no harm to say so twice. */
    @Hidden @ForceInline
    public static void acquired(Object lock) {
        int handle = armedHandle(lock);
        try {
            if (handle != 0 && U.getLongVolatile(null, STATES + handle * STATE_BYTES + ACQUIRED_AT) == 0) {
                acquired0(handle);
            }
        } catch (StackOverflowError untraced) {
            // The hold will be taken to begin at the release before it.
        }
    }

    /** The current thread has taken a read lock or permits. */
    @Hidden @ForceInline
    public static void acquiredShared(Object lock, int permits) {
        int handle = armedHandle(lock);
        if (handle != 0) {
            reportShare(lock, handle, permits);
        }
    }

    /** Reports an acquisition of permits if there was one, and returns {@code acquired}. */
    @Hidden @ForceInline
    public static boolean triedShared(Object lock, int permits, boolean acquired) {
        if (ENABLED && acquired) {
            acquiredShared(lock, permits);
        }
        return acquired;
    }

    @Hidden
    private static void reportShare(Object lock, int handle, int permits) {
        try {
            if (!(lock instanceof SharedLock shared) || permits > 0 && shared.sharesTaken() > 0 && shared.isOutermostShare()) {
                acquiredShared0(handle, permits);
            }
        } catch (StackOverflowError | OutOfMemoryError untraced) {
            // The hold will be taken to begin with the contention.
        }
    }

    /**
     * The exclusive owner is about to release. Returns a value for {@link #released}: zero if the
     * lock is not armed, and otherwise its handle, negated if no stack is wanted.
     */
    @Hidden @ForceInline
    public static int releasing(Object lock) {
        int handle = armedHandle(lock);
        try {
            return handle == 0 || releasing0(handle) ? handle : -handle;
        } catch (StackOverflowError untraced) {
            return 0;
        }
    }

    /** The current thread is about to release a synchronizer in shared mode. Returns a value for {@link #released}. */
    @Hidden
    public static int releasingShared(AbstractOwnableSynchronizer lock, long permits) {
        try {
            if (!(lock instanceof SharedLock shared)) {
                return releasingShared(lock, System.nanoTime(), 1, 0, false);
            }
            return permits > 0 && shared.isOutermostShare()
                ? releasingShared(lock, System.nanoTime(), (int) permits, shared.sharesTaken(), shared.sharesAreOwned())
                : 0;
        } catch (StackOverflowError | OutOfMemoryError untraced) {
            return 0;
        }
    }

    /** The current thread has just given back one of {@code readers} read locks, which it still had at {@code time}. */
    @Hidden
    public static void releasedRead(StampedLock lock, long time, int readers) {
        try {
            released(releasingShared(lock, time, 1, readers, false), true);
        } catch (StackOverflowError untraced) {
            // The hold goes unrecorded.
        }
    }

    @Hidden
    private static int releasingShared(Object lock, long time, int permits, int taken, boolean owned) {
        int handle = U.getIntVolatile(lock, handleOffset(lock));
        return releasingShared0(handle, time, permits, Math.max(taken, 0), owned) ? handle : 0;
    }

    /** Completes a release, after the next thread has been woken; or takes it back if it did not {@code happen}. */
    @Hidden @ForceInline
    public static void released(int release, boolean happened) {
        try {
            if (ENABLED && release > 0 && happened) {
                released0();
            } else if (ENABLED && release != 0 && !happened) {
                retained0(Math.abs(release));
            }
        } catch (StackOverflowError untraced) {
            // The hold will be recorded without its owner.
        }
    }

    // Parks of virtual threads. The VM sees those of platform threads by itself.

    @ForceInline
    private static boolean wantsParks() {
        return ENABLED && U.getIntVolatile(null, WANTS_PARKS) != 0;
    }

    /** The current virtual thread is about to park. */
    @Hidden @ForceInline
    public static void parking() {
        if (wantsParks()) {
            parking0();
        }
    }

    /** The current virtual thread has returned from a park. */
    @Hidden @ForceInline
    public static void unparked() {
        if (wantsParks()) {
            unparked0();
        }
    }

    /** The current thread is about to unpark a virtual thread. */
    @Hidden @ForceInline
    public static void unparking(Thread sleeper) {
        try {
            if (wantsParks()) {
                wake0(sleeper.threadId());
            }
        } catch (StackOverflowError untraced) {
            // The park will seem to have ended by itself.
        }
    }

    /** The current virtual thread runs again. It may own a lock whose waiters want to know where it has been. */
    @Hidden @ForceInline
    public static void remounted(Thread current) {
        try {
            if ((U.getLongVolatile(null, ABSENT_OWNERS) >>> current.threadId() & 1) != 0) {
                remounted0();
            }
        } catch (StackOverflowError untraced) {
            // That time's activity stays unknown.
        }
    }

    private static native boolean registerNatives();
    private static native long lockStatesAddress();
    private static native long wantsParksAddress();
    private static native long absentOwnersAddress();
    @Hidden private static native void stillBlocked0(int handle, long owner);
    @Hidden private static native void remounted0();
    @Hidden private static native int track0(Object lock);
    @Hidden private static native int beginWait0(
        Object lock, int handle, long owner, long failedAt, boolean timed, boolean heldShared);
    @Hidden private static native int signalled0(Object lock, int handle, long sleeper);
    @Hidden private static native void describeWait0(int wait);
    @Hidden private static native void endWait0(int wait, int outcome);
    @Hidden private static native void acquired0(int handle);
    @Hidden private static native void acquiredShared0(int handle, int permits);
    @Hidden private static native boolean releasing0(int handle);
    @Hidden private static native boolean releasingShared0(int handle, long time, int permits, int taken, boolean owned);
    @Hidden private static native void retained0(int handle);
    @Hidden private static native void released0();
    @Hidden private static native void parking0();
    @Hidden private static native void unparked0();
    @Hidden private static native void wake0(long sleeper);
}
