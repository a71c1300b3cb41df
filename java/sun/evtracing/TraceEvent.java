package sun.evtracing;

import java.time.Duration;
import java.util.List;

/**
 * An event from an {@link EventStream}. Later releases may add further kinds. No component is ever
 * null: what the trace does not tell is the {@code UNKNOWN} of its type.
 */
public interface TraceEvent {
    /** {@return when what the event describes came to an end, on the clock of {@link System#nanoTime()}} */
    long endNanos();

    /** {@return how long it lasted} */
    Duration duration();

    /**
     * A thread was blocked on a lock.
     *
     * @param endNanos when it got the lock or gave up
     * @param duration how long it was blocked, within the recording
     * @param lock the lock
     * @param thread the thread
     * @param stack where it was blocked
     * @param outcome how that ended
     */
    record LockWait(long endNanos, Duration duration, LockInfo lock, ThreadInfo thread, Stack stack, Outcome outcome)
            implements TraceEvent {}

    /**
     * A thread held a lock on which another was blocked.
     *
     * @param endNanos when it released the lock
     * @param duration how long it held it; for a hold that began before anyone waited, only the rest
     * @param lock the lock
     * @param thread the owner
     * @param stack where it released the lock; unknown for a short shared hold that was not sampled
     * @param shared whether it held a read lock or permits
     * @param sample whether it stands for the {@link ShortHolds} of this lock that follow it
     */
    record LockHold(
            long endNanos, Duration duration, LockInfo lock, ThreadInfo thread, Stack stack, boolean shared, boolean sample)
            implements TraceEvent {}

    /**
     * A run of short holds of a hot lock, which were timed but not recorded one by one.
     *
     * @param endNanos when the last of them ended
     * @param duration the time from the start of the first
     * @param lock the lock
     * @param held the part of that time in which it was held
     * @param count how many holds there were
     */
    record ShortHolds(long endNanos, Duration duration, LockInfo lock, Duration held, long count) implements TraceEvent {}

    /**
     * A thread waited for work, in {@code park}, {@code Object.wait} or {@code Condition.await}.
     * These come with {@code events=waits}.
     *
     * @param endNanos when the wait ended
     * @param duration how long it lasted, within the recording
     * @param blocker the class of the object waited on
     * @param thread the thread
     * @param stack where it waited
     * @param outcome how that ended
     * @param waker the thread that ended it
     * @param wakerStack where that thread was
     */
    record WorkWait(
            long endNanos,
            Duration duration,
            LockInfo blocker,
            ThreadInfo thread,
            Stack stack,
            Outcome outcome,
            ThreadInfo waker,
            Stack wakerStack)
            implements TraceEvent {}

    /**
     * Events were dropped for want of buffers.
     *
     * @param endNanos the end of the time in which that happened
     * @param duration the length of that time
     * @param count how many
     */
    record Loss(long endNanos, Duration duration, long count) implements TraceEvent {}

    /** How a wait ended. The order is that of the numbers in the trace format. */
    enum Outcome {
        /** An exception ended it. */
        FAILED,
        /** The thread took the lock for itself alone. */
        ACQUIRED,
        /** The thread took a read lock or a permit. */
        ACQUIRED_SHARED,
        /** The time ran out. */
        TIMED_OUT,
        /** The thread was interrupted. */
        INTERRUPTED,
        /** Another thread ended a wait for work. */
        WOKEN,
        /** A wait for work ended by timeout, by interrupt or spuriously. */
        NOT_WOKEN,
        /** It was still going on when the recording stopped. */
        UNFINISHED
    }

    /**
     * A lock.
     *
     * @param serial tells it from every other lock in the JVM; zero if only the class is known
     * @param kind {@code "monitor"}, {@code "lock"}, or {@code "blocker"} for what is no lock
     * @param className the name of the object's class
     */
    record LockInfo(long serial, String kind, String className) {
        /** A lock that the trace does not tell. */
        public static final LockInfo UNKNOWN = new LockInfo(0, "[unknown]", "[unknown]");

        /** {@return the lock as reports name it} */
        @Override
        public String toString() {
            return serial == 0 ? className : className + "#" + serial;
        }
    }

    /**
     * A thread.
     *
     * @param id its thread id
     * @param name its name at the time
     * @param virtual whether it is a virtual thread
     */
    record ThreadInfo(long id, String name, boolean virtual) {
        /** A thread that the trace does not tell. */
        public static final ThreadInfo UNKNOWN = new ThreadInfo(0, "[unknown]", false);
    }

    /**
     * A call stack.
     *
     * @param frames innermost first
     * @param truncated whether outer frames are missing
     */
    record Stack(List<StackTraceElement> frames, boolean truncated) {
        /** A stack that the trace does not tell. */
        public static final Stack UNKNOWN = new Stack(List.of(), true);

        /**
         * Creates a stack.
         *
         * @param frames innermost first; they are copied
         * @param truncated whether outer frames are missing
         */
        public Stack {
            frames = List.copyOf(frames);
        }
    }
}
