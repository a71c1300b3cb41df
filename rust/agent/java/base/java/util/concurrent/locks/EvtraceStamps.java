package java.util.concurrent.locks;

import static java.util.concurrent.locks.EvtraceSynchronizers.acquiredShared;
import static java.util.concurrent.locks.EvtraceSynchronizers.releaseShare;
import static java.util.concurrent.locks.EvtraceSynchronizers.released;
import static java.util.concurrent.locks.EvtraceSynchronizers.releasing;
import static java.util.concurrent.locks.EvtraceSynchronizers.tried;
import static java.util.concurrent.locks.EvtraceSynchronizers.triedRead;

import jdk.internal.vm.annotation.ForceInline;

/** The hooks that follow the state of a {@link StampedLock}. See {@link EvtraceSynchronizers}. */
public final class EvtraceStamps {
    private static final long READERS = 127;
    static final long WRITER = 128;

    private EvtraceStamps() {}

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
