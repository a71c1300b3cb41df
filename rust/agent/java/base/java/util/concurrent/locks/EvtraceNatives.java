package java.util.concurrent.locks;

import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.ForceInline;

/**
 * The way from the agent's hooks to its runtime.
 *
 * <p>The agent defines the hooks in this package of {@code java.base}, where every class loader finds
 * them and they can reach the synchronizers' insides. They run within the JDK's own locks, so they use
 * neither locks nor lambdas. A hook must not leave a lock half taken or half released, so each swallows
 * the {@link StackOverflowError} that its native call can meet.
 */
final class EvtraceNatives {
    static final Unsafe U = Unsafe.getUnsafe();

    private static final long THREAD_ID = U.objectFieldOffset(Thread.class, "tid");
    private static final long MODE = modeAddress();
    private static final long WANTS_PARKS = wantsParksAddress();

    // The layout of a lock's state. See LOCK_STATE_BYTES in the runtime.
    private static final long STATES = lockStatesAddress();
    private static final long STATE_BYTES = 128;
    private static final int ARMED_BIT = 1;
    private static final long ACQUIRED_AT = 8;

    private EvtraceNatives() {}

    /** Java 17 has only {@code getId}, which a program can override. */
    @ForceInline
    static long currentId() {
        return U.getLong(Thread.currentThread(), THREAD_ID);
    }

    @ForceInline
    static boolean isRecording() {
        return U.getIntVolatile(null, MODE) != 0;
    }

    @ForceInline
    static boolean wantsParks() {
        return U.getIntVolatile(null, WANTS_PARKS) != 0;
    }

    /** Whether the lock's acquisitions and releases are to be reported. */
    @ForceInline
    static boolean isArmed(int handle) {
        return (U.getIntVolatile(null, STATES + handle * STATE_BYTES) & ARMED_BIT) != 0;
    }

    /** Reports an exclusive acquisition, unless the lock is not armed or is known to be held. */
    @ForceInline
    static void noteAcquired(int handle) {
        if (isArmed(handle) && U.getLongVolatile(null, STATES + handle * STATE_BYTES + ACQUIRED_AT) == 0) {
            acquired(handle, currentId());
        }
    }

    private static native long modeAddress();

    private static native long wantsParksAddress();

    private static native long lockStatesAddress();

    // Owners, of any kind of lock

    private static native void acquired(int handle, long thread);

    /** Returns whether {@link #released} is to be called. */
    static native boolean releasing(int handle, long thread);

    static native void retained(int handle, long thread);

    static native void released(Thread current);

    // Synchronizers

    static native int track(Object lock);

    static native void acquiredShared(int handle, long thread, int permits);

    static native boolean releasingShared(int handle, long thread, int permits, int taken, boolean owned);

    static native void blocking(
            Thread current, Object lock, int handle, Thread owner, long failedAt, boolean timed, boolean shared);

    static native void signalled(Thread current, Object lock, int handle, Thread sleeper);

    static native void resumed(Thread current);

    static native void unblocked(Thread current, int handle, int outcome);

    // Monitors

    /** Whether a caller of the method that called the hook holds the monitor too. */
    static native boolean isNested(Thread current, Object lock);

    /** The current thread has a monitor that no hook saw its last owner give up. */
    static native void takenOver(Thread current, int handle);

    /** The current thread is about to wait for a monitor, of which the JVM may not tell. */
    static native void spinning(Thread current, Object lock);

    static native void spun(Thread current);

    static native void sleeping(Thread current, Object lock);

    static native void awake(Thread current, Object lock);

    static native void notified(Thread current, Object lock, boolean all);

    // Parks

    static native void parking(Thread current, Object blocker);

    static native void unparked(Thread current, Object blocker);

    static native void unparking(Thread current, Thread sleeper);
}
