package java.util.concurrent.locks;

import static java.util.concurrent.locks.EvtraceNatives.U;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import jdk.internal.vm.annotation.ForceInline;

/**
 * From a synchronizer to the handle of the tracer's state for it.
 *
 * <p>A class that is loaded already cannot be given a field, so this is a table. Only a lock that has a
 * queue is looked up: one on which no thread has ever blocked costs a single load.
 */
final class EvtraceHandles {
    private static final long QUEUED_HEAD = U.objectFieldOffset(AbstractQueuedSynchronizer.class, "head");
    private static final long LONG_QUEUED_HEAD = U.objectFieldOffset(AbstractQueuedLongSynchronizer.class, "head");
    private static final long STAMPED_HEAD = U.objectFieldOffset(StampedLock.class, "head");

    private static final int SIZE = 1 << 13;

    /** Each bucket is replaced as a whole. */
    private static final AtomicReferenceArray<Entry[]> BUCKETS = new AtomicReferenceArray<>(SIZE);

    static {
        // The first calls link method handles, which takes locks. That must not happen within a hook.
        BUCKETS.compareAndSet(0, BUCKETS.get(0), null);
    }

    /** A bucket this long takes no more semaphores until a thread blocks on them. */
    private static final int CROWDED = 4;

    private static final class Entry extends WeakReference<Object> {
        volatile int handle;
        int permits;

        Entry(Object lock) {
            super(lock);
        }
    }

    private EvtraceHandles() {}

    @ForceInline
    static boolean hasQueue(Object lock) {
        if (lock instanceof AbstractQueuedSynchronizer) {
            return U.getReferenceVolatile(lock, QUEUED_HEAD) != null;
        }
        if (lock instanceof AbstractQueuedLongSynchronizer) {
            return U.getReferenceVolatile(lock, LONG_QUEUED_HEAD) != null;
        }
        return lock instanceof StampedLock && U.getReferenceVolatile(lock, STAMPED_HEAD) != null;
    }

    /** Zero if the lock is not tracked. */
    @ForceInline
    static int of(Object lock) {
        Entry entry = hasQueue(lock) ? find(lock) : null;
        return entry == null ? 0 : entry.handle;
    }

    /** Zero if the lock is not armed. */
    @ForceInline
    static int ifArmed(Object lock) {
        int handle = of(lock);
        return handle != 0 && EvtraceNatives.isArmed(handle) ? handle : 0;
    }

    /** Zero if there is no room to track the lock. */
    static int track(Object lock) {
        Entry entry = find(lock);
        if (entry != null && entry.handle != 0) {
            return entry.handle;
        }
        int handle = EvtraceNatives.track(lock);
        if (handle != 0) {
            add(lock, Integer.MAX_VALUE).handle = handle;
        }
        return handle;
    }

    static void setPermits(Object semaphore, int permits) {
        Entry entry = add(semaphore, CROWDED);
        if (entry != null) {
            entry.permits = permits;
        }
    }

    /** The permits that a semaphore began with, or zero if that is not known. */
    static int permits(Object semaphore) {
        Entry entry = find(semaphore);
        return entry == null ? 0 : entry.permits;
    }

    private static int placeOf(Object lock) {
        return System.identityHashCode(lock) & (SIZE - 1);
    }

    private static Entry find(Object lock) {
        Entry[] bucket = BUCKETS.get(placeOf(lock));
        for (int i = 0; bucket != null && i < bucket.length; i++) {
            if (bucket[i].refersTo(lock)) {
                return bucket[i];
            }
        }
        return null;
    }

    /** Finds or makes the lock's entry, unless its bucket has {@code most} live ones. Dead ones go. */
    private static Entry add(Object lock, int most) {
        int place = placeOf(lock);
        while (true) {
            Entry[] old = BUCKETS.get(place);
            Entry[] live = new Entry[old == null ? 1 : old.length + 1];
            int count = 0;
            for (int i = 0; i < live.length - 1; i++) {
                if (old[i].refersTo(lock)) {
                    return old[i];
                } else if (!old[i].refersTo(null)) {
                    live[count++] = old[i];
                }
            }
            if (count >= most) {
                return null;
            }
            Entry[] bucket = new Entry[count + 1];
            System.arraycopy(live, 0, bucket, 0, count);
            bucket[count] = new Entry(lock);
            if (BUCKETS.compareAndSet(place, old, bucket)) {
                return bucket[count];
            }
        }
    }
}
