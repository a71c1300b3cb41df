package java.util.concurrent.locks;

import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.ForceInline;

/**
 * What {@link EvtraceHooks} needs of a lock's insides, in the place of a patched JDK's {@code LockFields}.
 *
 * <p>A class that is loaded already cannot be given a field, so the handles are in a table. Only a lock that has a
 * queue is looked up. A reference to it would have to be allocated, or keep it alive, so its identity hash stands for it.
 * The runtime knows locks exactly, and is asked whenever a contention begins.
 */
public final class EvtraceFields {
    private static final Unsafe U = Unsafe.getUnsafe();
    private static final Class<?> SEMAPHORE = semaphoreClass();
    private static final Class<?> VIRTUAL = virtualClass();

    /** A lock's slot is among a few in a row, from where its hash points. */
    private static final int SLOTS = 1 << 15;

    private static final int ROW = 8;

    /** Outside the heap. A slot is zero, or has a hash in its high half and a handle in its low half. */
    private static final long TABLE = U.allocateMemory(SLOTS * (Long.BYTES + Integer.BYTES));

    /** For each slot of a semaphore, the permits that it began with, or zero if that is not known. */
    private static final long PERMITS = TABLE + SLOTS * Long.BYTES;

    /** What is kept for a semaphore that began with none, since zero is for one that is not known. */
    private static final int NO_PERMITS = -1;

    private EvtraceFields() {}

    static void initialize() {
        U.setMemory(TABLE, SLOTS * (Long.BYTES + Integer.BYTES), (byte) 0);
    }

    private static Class<?> semaphoreClass() {
        try {
            return Class.forName("java.util.concurrent.Semaphore$Sync", false, null);
        } catch (ClassNotFoundException e) {
            throw new InternalError(e);
        }
    }

    /** One of which no thread is an instance, if this Java has no virtual threads. */
    private static Class<?> virtualClass() {
        try {
            return Class.forName("java.lang.BaseVirtualThread", false, null);
        } catch (ClassNotFoundException e) {
            return Void.class;
        }
    }

    @ForceInline
    static boolean isVirtual(Thread thread) {
        return VIRTUAL.isInstance(thread);
    }

    @ForceInline
    private static long slot(int place) {
        return U.getLongVolatile(null, TABLE + (long) place * Long.BYTES);
    }

    /** The place of the first slot that has this hash or is empty; or else -1. */
    private static int find(int hash) {
        for (int i = 0; i < ROW; i++) {
            int place = (hash + i) & (SLOTS - 1);
            long slot = slot(place);
            if (slot == 0 || (int) (slot >> 32) == hash) {
                return place;
            }
        }
        return -1;
    }

    /** Zero if the lock is not tracked. The hooks of a stamped lock are called only if it has a queue. */
    @ForceInline
    static int handle(Object lock) {
        boolean hasQueue = lock instanceof AbstractQueuedSynchronizer queued ? queued.hasContended()
                : lock instanceof AbstractQueuedLongSynchronizer queued ? queued.hasContended()
                : lock instanceof StampedLock;
        return hasQueue ? lookUp(lock) : 0;
    }

    private static int lookUp(Object lock) {
        int hash = System.identityHashCode(lock);
        int place = find(hash);
        long slot = place < 0 ? 0 : slot(place);
        return (int) (slot >> 32) == hash ? (int) slot : 0;
    }

    /** Zero if there is no room to track the lock. */
    static int track(Object lock) {
        int known = lookUp(lock);
        if (known != 0 && EvtraceHooks.isInUse(known)) {
            return known;
        }
        int handle = EvtraceHooks.track(Thread.currentThread(), EvtraceHooks.currentId(), lock);
        return handle != 0 && enter(lock, handle) ? handle : 0;
    }

    /** If the row is full, a lock that is not in use gives up its slot. It gets another when a thread next blocks on it. */
    private static boolean enter(Object lock, int handle) {
        int hash = System.identityHashCode(lock);
        for (int i = 0; i < ROW; i++) {
            int found = find(hash);
            int place = found >= 0 ? found : (hash + (handle + i) % ROW) & (SLOTS - 1);
            long old = slot(place);
            if ((old == 0 || (int) (old >> 32) == hash || !EvtraceHooks.isInUse((int) old))
                    && U.compareAndSetLong(null, TABLE + (long) place * Long.BYTES, old, (long) hash << 32 | handle)) {
                U.putInt(PERMITS + (long) place * Integer.BYTES, isSemaphore(lock) ? permits(lock, hash) : 0);
                return true;
            }
        }
        return false;
    }

    static boolean isSemaphore(Object lock) {
        return SEMAPHORE.isInstance(lock);
    }

    /** Whether a semaphore is known to have been made without permits. */
    static boolean onlySignals(Object semaphore) {
        return permits(semaphore, System.identityHashCode(semaphore)) == NO_PERMITS;
    }

    static boolean isReadWrite(Object lock) {
        return lock instanceof ReentrantReadWriteLock.Sync;
    }

    /** How many read locks or permits are out. */
    static int sharesTaken(Object lock) {
        if (lock instanceof ReentrantReadWriteLock.Sync readWrite) {
            return readWrite.getReadLockCount();
        }
        int place = find(System.identityHashCode(lock));
        int permits = place < 0 ? 0 : U.getInt(PERMITS + (long) place * Integer.BYTES);
        return permits - ((AbstractQueuedSynchronizer) lock).getState();
    }

    /** Whether the current thread's read lock is its only hold, and not a nested one. */
    static boolean isOutermostShare(Object lock) {
        ReentrantReadWriteLock.Sync readWrite = (ReentrantReadWriteLock.Sync) lock;
        return readWrite.getReadHoldCount() == 1 && !readWrite.isHeldExclusively();
    }

    // Hooks for what a patch does in place.

    /** A synchronizer is given an owner. The JDK's own locks report that from outside their reserved stack. */
    @ForceInline
    static void owned(Object lock) {
        if (!(lock instanceof ReentrantLock.Sync || lock instanceof ReentrantReadWriteLock.Sync)) {
            EvtraceHooks.acquired(lock);
        }
    }

    /** The current thread's signal is about to leave the node's thread blocked on the lock. */
    static void signalling(Object lock, Object node) {
        EvtraceHooks.signalling(lock, node instanceof AbstractQueuedSynchronizer.Node queued
                ? queued.waiter
                : ((AbstractQueuedLongSynchronizer.Node) node).waiter);
    }

    /** A semaphore is made. One that starts without permits only signals, and has no holders. */
    public static void created(Object semaphore, int permits) {
        keepPermits(semaphore, System.identityHashCode(semaphore), permits > 0 ? permits : NO_PERMITS);
    }

    private static native void keepPermits(Object semaphore, int hash, int permits);

    private static native int permits(Object semaphore, int hash);
}
