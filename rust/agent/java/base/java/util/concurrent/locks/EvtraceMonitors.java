package java.util.concurrent.locks;

import static java.util.concurrent.locks.EvtraceHooks.currentId;

import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;

/**
 * The hooks around {@code synchronized}, {@code wait} and {@code notify}, in every class.
 *
 * <p>JVMTI tells the agent when a thread blocks on a monitor, but not when the owner lets go. So the agent
 * keeps a list of the monitors that have waiters, and these hooks look for theirs in it. That takes no
 * hash, which would inflate the monitor, and does not let the object escape, so the JIT can still elide it.
 * Those for which it has no room are in {@link EvtraceCrowd}.
 *
 * <p>Entries from before a monitor was watched are not counted, so an exit may be the last or not. After a block a hook
 * can ask. Otherwise the watch is <em>in doubt</em>, and the agent only notes the exit. It was an inner one if the owner
 * goes on to leave an entry that was not seen, and a release if another thread gets the monitor first.
 *
 * <p>The rules of {@link EvtraceHooks} hold here too. Each caller drops whatever a hook throws. This class inherits the
 * hooks of pools, since it is the one that every class loader finds.
 */
public final class EvtraceMonitors extends EvtracePools {
    /** The owner of a monitor that has been held since before it was watched. */
    private static final long EARLIER = -1;

    private static final String NAME = EvtraceMonitors.class.getName();

    /** The agent adds at the front, and takes out a watch that has no waiters. Much later it uses that again. */
    private static volatile Watch first;

    /** It ends the list while there is a crowd, and is no monitor's. */
    private static final Watch CROWD = new Watch();

    static {
        CROWD.lock = CROWD;
    }

    /** A monitor that has waiters, or has lately had. The fields from {@link #owner} on belong to whoever holds it. */
    static final class Watch {
        Object lock;
        Watch next;
        int handle;
        // For EvtraceSpins. A race costs no more than one wait that is traced, or not.
        boolean hasSpinners;
        int shortSpins;
        int skippedSpins;
        /** The latest thread that has seen no owner and is not yet in, or zero; and when that was. */
        long askedBy;
        long askedAt;
        /** The id of the owner, or zero from a release to the next acquisition. */
        long owner;
        /** How many of the owner's entries were seen, and have not been left. */
        int depth;
        /** The owner has further entries, which were not seen. */
        boolean inherited;
        /** The runtime has been told of the latest release. */
        boolean announced;
        /** The releases during a rest that the runtime has yet to hear of. Here they cost no further cache miss. */
        int unseen;
        /** The owner may have further entries, or not. The remaining fields count only then. */
        boolean inDoubt;
        /** The first entry after the exit that was last noted, or zero. */
        long since;
        /** The latest exit in doubt, or zero. */
        long leftAt;
        /** For how long exits are not noted again, or zero before the first. Each takes a stack. */
        long patience;

        /** In the caller's initialiser, HotSpot would resolve each access to the static array anew. */
        static Watch[] many(int count) {
            Watch[] watches = new Watch[count];
            for (int i = 0; i < count; i++) {
                watches[i] = new Watch();
            }
            return watches;
        }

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
            inDoubt = false;
            announced = EvtraceHooks.isArmed(handle);
            if (announced && unseen != 0) {
                EvtraceHooks.addUnseen(handle, unseen);
                unseen = 0;
            } else if (!announced && EvtraceHooks.isResting(handle)) {
                unseen++;
            }
            return announced && EvtraceHooks.release(Thread.currentThread(), currentId(), handle);
        }

        void own(int seen, boolean more) {
            owner = currentId();
            depth = seen;
            inherited = more;
            announced = false;
            inDoubt = false;
        }

        /** Whatever exits were noted before are void. */
        void doubt(int seen, long enteredAt) {
            own(seen, false);
            inDoubt = true;
            since = enteredAt;
            leftAt = 0;
            patience = 0;
        }

        void leaveInDoubt() {
            boolean isOneHold = leftAt <= since;
            depth = 0;
            leftAt = System.nanoTime();
            if (leftAt - since >= patience) {
                patience = noteExit(Thread.currentThread(), handle, since, leftAt, patience == 0, isOneHold);
                since = 0;
            }
        }

        /** The current thread has just become the owner. */
        void acquire() {
            if (owner == 0) {
                EvtraceHooks.noteAcquired(handle);
            } else {
                takenOver(Thread.currentThread(), handle);
            }
        }
    }

    private EvtraceMonitors() {}

    @ForceInline
    static Watch find(Object lock) {
        Watch watch = first;
        while (watch != null && watch.lock != lock) {
            watch = watch == CROWD ? EvtraceCrowd.first(lock) : watch.next;
        }
        return watch;
    }

    /** A class loader is asked for a class. Returns this one if it is meant, and otherwise null. */
    public static Class<?> ownClass(Object name) {
        return NAME.equals(name) ? EvtraceMonitors.class : null;
    }

    /** Asks a class loader, or that of a class, for this class. The JVM remembers the answer. */
    private static void introduce(Object to) throws ClassNotFoundException {
        ClassLoader loader = to instanceof Class<?> type ? type.getClassLoader() : (ClassLoader) to;
        if (Class.forName(NAME, false, loader) != EvtraceMonitors.class) {
            throw new ClassNotFoundException(NAME);
        }
    }

    /** Another hook has thrown this. Only a JVM that has {@code Thread.stop} gets this hook. */
    @SuppressWarnings("removal")
    public static void dropped(Object thrown) {
        if (!(thrown instanceof VirtualMachineError) && thrown instanceof ThreadDeath) {
            new EvtraceStopper(Thread.currentThread()).start();
        }
    }

    /** The current thread is about to enter a synchronized block. Only OpenJ9 gets this hook. */
    @ForceInline
    public static void entering(Object lock) {
        Watch watch = find(lock);
        if (watch != null) {
            EvtraceSpins.entering(watch, lock);
        }
    }

    /** The current thread has entered a synchronized method or block. */
    @ForceInline
    public static void entered(Object lock) {
        Watch watch = find(lock);
        if (watch != null) {
            // From here, so that the end of a spin needs no more stack than its beginning.
            if (watch.hasSpinners) {
                EvtraceSpins.entered(watch);
            }
            entered(watch);
        }
    }

    @DontInline
    private static void entered(Watch watch) {
        if (watch.owner == currentId()) {
            if (watch.depth++ == 0 && watch.inDoubt && watch.since == 0) {
                watch.since = System.nanoTime();
            }
        } else if (watch.owner == EARLIER && mayBeNested(Thread.currentThread(), watch.lock)) {
            watch.doubt(1, System.nanoTime());
        } else {
            watch.acquire();
            watch.own(1, false);
        }
    }

    /** The current thread is about to leave a synchronized method, and no hook can follow that. */
    @ForceInline
    public static void leaving(Object lock) {
        Watch watch = find(lock);
        if (watch != null) {
            leaving(watch);
        }
    }

    @DontInline
    private static void leaving(Watch watch) {
        if (watch.leaveInner()) {
            return;
        }
        if (watch.sawEntry() && watch.inDoubt) {
            watch.leaveInDoubt();
        } else if (!watch.sawEntry() && mayBeNested(Thread.currentThread(), watch.lock)) {
            watch.doubt(0, 0);
            watch.leaveInDoubt();
        } else if (watch.release()) {
            EvtraceHooks.finishRelease(Thread.currentThread(), currentId());
        }
    }

    /** The current thread is about to leave a synchronized block. Returns zero if {@link #left} has nothing to do. */
    @ForceInline
    public static int leavingBlock(Object lock) {
        Watch watch = find(lock);
        return watch == null ? 0 : leavingBlock(watch);
    }

    @DontInline
    private static int leavingBlock(Watch watch) {
        if (watch.leaveInner()) {
            return 0;
        }
        if (watch.sawEntry() && watch.inDoubt) {
            watch.leaveInDoubt();
            return 1;
        }
        boolean isFinal = watch.sawEntry();
        return watch.release() || !isFinal ? 1 : 0;
    }

    /** Completes the release, now that the monitor is free; or takes it back if it is not. */
    @ForceInline
    public static void left(Object lock, int isDue) {
        if (isDue != 0) {
            left(lock);
        }
    }

    @DontInline
    private static void left(Object lock) {
        if (!Thread.holdsLock(lock)) {
            EvtraceHooks.finishRelease(Thread.currentThread(), currentId());
            return;
        }
        Watch watch = find(lock);
        if (watch != null) {
            if (watch.announced) {
                EvtraceHooks.retain(currentId(), watch.handle);
            }
            watch.own(0, true);
        }
    }

    /** The current thread is about to call {@code lock.wait}. */
    public static void sleeping(Object lock) {
        if (lock != null && Thread.holdsLock(lock)) {
            Watch watch = find(lock);
            if (watch != null && watch.release()) {
                EvtraceHooks.finishRelease(Thread.currentThread(), currentId());
            }
            fallAsleep(lock);
        }
    }

    /** It takes a frame, so that a thread which gets this far has the stack for {@link #awake} too. */
    @DontInline
    private static void fallAsleep(Object lock) {
        beginSleep(Thread.currentThread(), lock);
    }

    /** That call has returned, or thrown. */
    public static void awake(Object lock) {
        if (lock != null && Thread.holdsLock(lock)) {
            endSleep(Thread.currentThread(), lock);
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
        if (EvtraceHooks.isRecording()) {
            wake(Thread.currentThread(), lock, false);
        }
    }

    /** The current thread has called {@code lock.notifyAll()}. */
    public static void notifiedAll(Object lock) {
        if (EvtraceHooks.isRecording()) {
            wake(Thread.currentThread(), lock, true);
        }
    }

    /** Whether the current thread's stack has code that may hold the monitor further out. */
    private static native boolean mayBeNested(Thread current, Object lock);

    /** The current thread is about to make an exit that may be a release. Returns {@link Watch#patience}. */
    static native long noteExit(Thread current, int handle, long since, long now, boolean isFirst, boolean isOneHold);

    /** The current thread has a monitor that no hook saw its last owner give up. */
    static native void takenOver(Thread current, int handle);

    /** The current thread is about to wait for a monitor, of which the JVM may not tell. */
    static native void spinning(Thread current, Object lock);

    static native void spun(Thread current);

    private static native void beginSleep(Thread current, Object lock);

    private static native void endSleep(Thread current, Object lock);

    private static native void wake(Thread current, Object lock, boolean all);
}
