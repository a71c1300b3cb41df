package java.util.concurrent.locks;

import static java.util.concurrent.locks.EvtraceNatives.currentId;

import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * The hooks around {@code synchronized}, {@code wait} and {@code notify}, in every class.
 *
 * <p>JVMTI tells the agent when a thread blocks on a monitor, but not when the owner lets go. So the agent
 * keeps a list of the monitors that have waiters, and these hooks look for theirs in it. That takes no
 * hash, which would inflate the monitor, and does not let the object escape, so the JIT can still elide it.
 */
public final class EvtraceMonitors {
    /** The owner of a monitor that has been held since before it was watched. */
    private static final long EARLIER = -1;

    /** The agent adds at the front, and takes out a watch that has no waiters. */
    private static volatile Watch first;

    /** A monitor that has waiters, or has lately had. The last four fields belong to whoever holds it. */
    static final class Watch {
        Object lock;
        Watch next;
        int handle;
        // For EvtraceSpins. A race costs no more than one wait that is traced, or not.
        boolean hasSpinners;
        int shortSpins;
        int skippedSpins;
        /** The id of the owner, or zero from a release to the next acquisition. */
        long owner;
        /** How many of the owner's entries were seen, and have not been left. */
        int depth;
        /** The owner has further entries, which were not seen. */
        boolean inherited;
        /** The runtime has been told of the latest release. */
        boolean announced;

        /** Whether the owner is sure to have more exits to make after this one, which is then counted. */
        boolean leaveInner() {
            boolean isInner = sawEntry() && (depth > 1 || inherited);
            depth -= isInner ? 1 : 0;
            return isInner;
        }

        /** Whether the entry that is being left was seen. Otherwise it may be the outermost or not. */
        boolean sawEntry() {
            return owner == currentId() && depth > 0;
        }

        /** Says whether the release wants a stack. */
        boolean release() {
            owner = 0;
            announced = EvtraceNatives.isArmed(handle);
            return announced && EvtraceNatives.releasing(handle, currentId());
        }

        void own(int seen, boolean more) {
            owner = currentId();
            depth = seen;
            inherited = more;
        }

        /** The current thread has just become the owner. */
        void acquire() {
            if (owner == 0) {
                EvtraceNatives.noteAcquired(handle);
            } else {
                EvtraceNatives.takenOver(Thread.currentThread(), handle);
            }
        }
    }

    private EvtraceMonitors() {}

    @ForceInline
    static Watch find(Object lock) {
        Watch watch = first;
        while (watch != null && watch.lock != lock) {
            watch = watch.next;
        }
        return watch;
    }

    /** The current thread has entered a synchronized method or block. */
    @ForceInline
    public static void entered(Object lock) {
        Watch watch = find(lock);
        if (watch != null) {
            entered(watch);
        }
    }

    @DontInline
    private static void entered(Watch watch) {
        try {
            if (watch.hasSpinners) {
                EvtraceSpins.entered(watch);
            }
            if (watch.owner == currentId()) {
                watch.depth++;
            } else if (watch.owner == EARLIER && EvtraceNatives.isNested(Thread.currentThread(), watch.lock)) {
                watch.own(1, true);
            } else {
                watch.acquire();
                watch.own(1, false);
            }
        } catch (StackOverflowError untraced) {
            // The hold will be taken to begin at the release before it.
        }
    }

    /** The current thread is about to leave a monitor, and no hook can follow that. */
    @ForceInline
    public static void leaving(Object lock) {
        Watch watch = find(lock);
        if (watch != null) {
            leaving(watch);
        }
    }

    @DontInline
    private static void leaving(Watch watch) {
        try {
            if (watch.leaveInner()) {
                return;
            }
            if (!watch.sawEntry() && EvtraceNatives.isNested(Thread.currentThread(), watch.lock)) {
                watch.own(0, true);
            } else if (watch.release()) {
                EvtraceNatives.released(Thread.currentThread());
            }
        } catch (StackOverflowError untraced) {
            // The hold will be recorded without its owner.
        }
    }

    /** The current thread is about to leave a synchronized block. Returns a value for {@link #left}. */
    @ForceInline
    public static Object leavingBlock(Object lock) {
        Watch watch = find(lock);
        return watch == null ? null : leavingBlock(watch);
    }

    @DontInline
    private static Watch leavingBlock(Watch watch) {
        try {
            if (watch.leaveInner()) {
                return null;
            }
            boolean isFinal = watch.sawEntry();
            return watch.release() || !isFinal ? watch : null;
        } catch (StackOverflowError untraced) {
            return null;
        }
    }

    /** Completes the release, now that the monitor is free; or takes it back if it is not. */
    @ForceInline
    public static void left(Object watch) {
        if (watch != null) {
            left((Watch) watch);
        }
    }

    @DontInline
    private static void left(Watch watch) {
        try {
            if (!Thread.holdsLock(watch.lock)) {
                EvtraceNatives.released(Thread.currentThread());
                return;
            }
            watch.own(0, true);
            if (watch.announced) {
                EvtraceNatives.retained(watch.handle, currentId());
            }
        } catch (StackOverflowError untraced) {
            // The hold will be recorded without its owner.
        }
    }

    /** Stands in for {@code lock.wait()}. */
    @Hidden
    public static void await(Object lock) throws InterruptedException {
        boolean traced = sleeping(lock);
        try {
            lock.wait();
        } finally {
            awake(lock, traced);
        }
    }

    /** Stands in for {@code lock.wait(millis)}. */
    @Hidden
    public static void await(Object lock, long millis) throws InterruptedException {
        boolean traced = sleeping(lock);
        try {
            lock.wait(millis);
        } finally {
            awake(lock, traced);
        }
    }

    /** Stands in for {@code lock.wait(millis, nanos)}. */
    @Hidden
    public static void await(Object lock, long millis, int nanos) throws InterruptedException {
        boolean traced = sleeping(lock);
        try {
            lock.wait(millis, nanos);
        } finally {
            awake(lock, traced);
        }
    }

    private static boolean sleeping(Object lock) {
        if (lock == null || !Thread.holdsLock(lock)) {
            return false;
        }
        Watch watch = find(lock);
        if (watch != null && watch.release()) {
            EvtraceNatives.released(Thread.currentThread());
        }
        EvtraceNatives.sleeping(Thread.currentThread(), lock);
        return true;
    }

    private static void awake(Object lock, boolean traced) {
        if (traced) {
            EvtraceNatives.awake(Thread.currentThread(), lock);
            Watch watch = find(lock);
            if (watch != null) {
                if (watch.owner != currentId()) {
                    watch.acquire();
                }
                watch.own(0, true);
            }
        }
    }

    /** The current thread has called {@code lock.notify()}. */
    public static void notified(Object lock) {
        notified(lock, false);
    }

    /** The current thread has called {@code lock.notifyAll()}. */
    public static void notifiedAll(Object lock) {
        notified(lock, true);
    }

    private static void notified(Object lock, boolean all) {
        try {
            if (EvtraceNatives.isRecording()) {
                EvtraceNatives.notified(Thread.currentThread(), lock, all);
            }
        } catch (StackOverflowError untraced) {
            // The time until the sleeper has the monitor again goes unrecorded.
        }
    }
}
