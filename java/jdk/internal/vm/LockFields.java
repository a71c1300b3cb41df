package jdk.internal.vm;

import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.StampedLock;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/** What {@link LockHooks} needs of a lock's insides, in a patched JDK. The agent has its own {@code EvtraceFields}. */
public final class LockFields {
    private static final Unsafe U = Unsafe.getUnsafe();
    private static final long SYNCHRONIZER_HANDLE = U.objectFieldOffset(AbstractOwnableSynchronizer.class, "tracedLock");
    private static final long STAMPED_HANDLE = U.objectFieldOffset(StampedLock.class, "tracedLock");

    /** A synchronizer whose shared mode is a lock, and no latch or other wait for work. */
    public interface SharedLock {
        /** What a semaphore that was made without permits has out. */
        int ONLY_SIGNALS = Integer.MIN_VALUE;

        /** How many read locks or permits are out. */
        int sharesTaken();
    }

    /** One in which only the thread that took a share can give it back. */
    public interface ReadWrite extends SharedLock {
        /** Whether the current thread's share is its only hold on the lock, and not a nested one. */
        boolean isOutermostShare();
    }

    private LockFields() {}

    static void initialize() {
        U.ensureClassInitialized(ReadWrite.class);
    }

    @ForceInline
    private static long handleOffset(Object lock) {
        return lock instanceof StampedLock ? STAMPED_HANDLE : SYNCHRONIZER_HANDLE;
    }

    /** Zero if the lock is not tracked. */
    @ForceInline
    static int handle(Object lock) {
        return U.getIntVolatile(lock, handleOffset(lock));
    }

    /** Zero if there is no room to track the lock. */
    @Hidden
    static int track(Object lock) {
        int handle = handle(lock);
        if (handle == 0 && (handle = LockHooks.track(Thread.currentThread(), LockHooks.currentId(), lock)) != 0) {
            U.putIntVolatile(lock, handleOffset(lock), handle);
        }
        return handle;
    }

    @ForceInline
    static boolean isVirtual(Thread thread) {
        return thread.isVirtual();
    }

    static boolean isSemaphore(Object lock) {
        return lock instanceof SharedLock && !(lock instanceof ReadWrite);
    }

    /** Whether a semaphore is known to have been made without permits. */
    static boolean onlySignals(Object semaphore) {
        return sharesTaken(semaphore) == SharedLock.ONLY_SIGNALS;
    }

    static boolean isReadWrite(Object lock) {
        return lock instanceof ReadWrite;
    }

    static int sharesTaken(Object lock) {
        return ((SharedLock) lock).sharesTaken();
    }

    static boolean isOutermostShare(Object lock) {
        return ((ReadWrite) lock).isOutermostShare();
    }
}
