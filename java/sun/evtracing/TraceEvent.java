package sun.evtracing;

import java.time.Duration;
import java.util.List;

/**
 * An event from an {@link EventStream} or a {@link TraceFile}. Later releases may add further kinds. No component is ever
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
     * @param duration how long it was blocked, within the recording and since its last {@link Outcome#UNFINISHED} part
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
     * A run of short holds of a hot lock, which were not recorded one by one. On a very hot lock,
     * {@code held} and {@code count} are estimated from a part of them.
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
     * A sample of a thread that held a lock on which another was blocked, or had just let it go.
     *
     * @param endNanos when it was taken
     * @param duration for how long the thread had been there: one that sleeps or reads is sampled as it returns
     * @param thread the thread
     * @param stack where it was
     */
    record OwnerActivity(long endNanos, Duration duration, ThreadInfo thread, Stack stack) implements TraceEvent {}

    /**
     * The JVM stopped all threads while some lock was contended.
     *
     * @param endNanos when it let them go on
     * @param duration the length of the pause, with the time that it took to stop them
     * @param operation what it did meanwhile
     * @param gc whether that was garbage collection
     */
    record Pause(long endNanos, Duration duration, String operation, boolean gc) implements TraceEvent {}

    /** An event that has no length. */
    interface Moment extends TraceEvent {
        /** {@return zero} */
        @Override
        default Duration duration() {
            return Duration.ZERO;
        }
    }

    /**
     * A sampled object was allocated. These come with {@code events=alloc}.
     *
     * @param endNanos when
     * @param thread by which thread
     * @param stack where
     * @param className the name of its class, such as {@code byte[]}
     * @param size its size in bytes
     * @param interval the mean number of bytes between samples at the time
     * @param inTlab whether it lies in the thread's allocation buffer
     * @param object its number in a later {@link Collected}; zero if there was no room to track it
     */
    record Allocation(
            long endNanos,
            ThreadInfo thread,
            Stack stack,
            String className,
            long size,
            long interval,
            boolean inTlab,
            long object)
            implements Moment {
        /** {@return for how many objects of its size this sample stands} */
        public double weight() {
            return interval == 0 ? 1 : -1 / Math.expm1(-(double) size / interval);
        }
    }

    /**
     * A sampled object is gone. That is noticed at the first sample or flush after the collection, or when the
     * recording stops.
     *
     * @param endNanos when it was noticed
     * @param object the number that its {@link Allocation} gave it
     */
    record Collected(long endNanos, long object) implements Moment {}

    /**
     * A thread was running Java code. These come with {@code events=methods}.
     *
     * @param endNanos when it answered the timer
     * @param duration the time for which this sample stands
     * @param thread the thread
     * @param stack where it was
     * @param count for how many ticks this stands: more than one if the thread was slow to answer
     */
    record MethodSample(long endNanos, Duration duration, ThreadInfo thread, Stack stack, long count)
            implements TraceEvent {}

    /**
     * A just-in-time compilation ended. These come with {@code events=compiler}, each after its phases
     * and decisions.
     *
     * @param endNanos when
     * @param duration how long it took
     * @param compileId the JVM's number for it
     * @param compiler the compiler's name
     * @param tier the tier, from 1 to 4
     * @param method what was compiled, as {@code pkg.Class.method}
     * @param osr whether the code is entered in a running loop
     * @param succeeded whether it produced code
     * @param failure if it did not, why; otherwise empty
     */
    record Compilation(
            long endNanos,
            Duration duration,
            int compileId,
            String compiler,
            int tier,
            String method,
            boolean osr,
            boolean succeeded,
            String failure)
            implements TraceEvent {}

    /**
     * A phase of a compilation ended.
     *
     * @param endNanos when
     * @param duration how long it took, the phases within it included
     * @param compileId the compilation
     * @param name its name
     * @param level within how many other phases it lies
     */
    record CompilerPhase(long endNanos, Duration duration, int compileId, String name, int level)
            implements TraceEvent {}

    /**
     * A compiler decided whether to inline a call.
     *
     * @param endNanos when
     * @param compileId the compilation
     * @param caller the method that has the call, as {@code pkg.Class.method}
     * @param bci the call's bytecode index
     * @param callee the method called
     * @param inlined the decision
     * @param reason the compiler's reason
     */
    record Inlining(long endNanos, int compileId, String caller, int bci, String callee, boolean inlined, String reason)
            implements Moment {}

    /**
     * Events were dropped for want of buffers.
     *
     * @param endNanos the end of the time in which that happened
     * @param duration the length of that time
     * @param count how many; zero if a damaged part of a file hides the number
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
        /** It was still going on at a flush, or when the recording stopped. */
        UNFINISHED
    }

    /**
     * A lock.
     *
     * @param serial tells it from every other lock in the JVM; zero if only the class is known
     * @param kind {@code "monitor"}, {@code "lock"}, {@code "pool"}, {@code "vm"} for a mutex of the JVM, or
     *     {@code "blocker"} for what is no lock
     * @param className the name of the object's class, or of the mutex
     */
    record LockInfo(long serial, String kind, String className) {
        /** A lock that the trace does not tell. */
        public static final LockInfo UNKNOWN = new LockInfo(0, "[unknown]", "[unknown]");

        /** {@return the lock as reports name it} */
        @Override
        public String toString() {
            long number = serial % Schema.VM_SERIAL;
            return number == 0 ? className : className + "#" + number;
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
