package java.util.concurrent.locks;

import static java.util.concurrent.locks.EvtraceHooks.currentId;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.EvtraceMonitors.Watch;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;

/**
 * The hook before a synchronized block, which only OpenJ9 gets.
 *
 * <p>That JVM spins for hundreds of microseconds before it tells of a wait, and never tells of one that the spin
 * wins. So on a monitor that is watched, a wait begins here, as soon as another thread is seen to hold it.
 * If none is, a spinning one may still get in first. Should the JVM then tell of a wait, that counts from here.
 */
final class EvtraceSpins {
    /** A shorter wait costs more to trace than it is worth. */
    private static final long SHORT_NANOS = 50_000;

    /** After this many short waits in a row, only one in {@link #RARELY} is traced, until one is long. */
    private static final int MOST_SHORT = 16;

    private static final int RARELY = 256;

    /** The place of each thread is at the low bits of its id. If two meet in one, one spins unseen. */
    private static final Place[] PLACES = new Place[1024];

    /** It has the low half of the id of a thread whose wait began here, or zero. */
    @SuppressWarnings("serial")
    static final class Place extends AtomicInteger {
        long since;
    }

    static {
        for (int i = 0; i < PLACES.length; i++) {
            PLACES[i] = new Place();
        }
    }

    private EvtraceSpins() {}

    @ForceInline
    private static Place place() {
        return PLACES[(int) currentId() & (PLACES.length - 1)];
    }

    /** The current thread is about to enter a block on a monitor that is watched. */
    @DontInline
    static void entering(Watch watch, Object lock) {
        boolean isWorthIt = watch.shortSpins < MOST_SHORT || ++watch.skippedSpins % RARELY == 0;
        if (isWorthIt && watch.owner == 0) {
            watch.hasSpinners = true;
            watch.askedAt = System.nanoTime();
            watch.askedBy = currentId();
        } else if (isWorthIt && watch.owner != currentId() && EvtraceHooks.isRecording()
                && !Thread.holdsLock(lock)
                && (place().get() == (int) currentId() || place().compareAndSet(0, (int) currentId()))) {
            place().since = System.nanoTime();
            watch.hasSpinners = true;
            EvtraceMonitors.spinning(Thread.currentThread(), lock);
        }
    }

    /** The current thread has a monitor. Ends its wait, if that began here and the JVM has not ended it. */
    @DontInline
    static void entered(Watch watch) {
        if (watch.askedBy == currentId()) {
            watch.askedBy = 0;
        }
        if (place().get() == (int) currentId()) {
            EvtraceMonitors.spun(Thread.currentThread());
            boolean wasShort = System.nanoTime() - place().since < SHORT_NANOS;
            watch.shortSpins = wasShort ? Math.min(watch.shortSpins + 1, MOST_SHORT) : 0;
            place().set(0);
        }
    }
}
