package sun.evtracing;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import sun.evtracing.Schema.Activity;
import sun.evtracing.Schema.Allocation;
import sun.evtracing.Schema.Collected;
import sun.evtracing.Schema.Compilation;
import sun.evtracing.Schema.CompilerPhase;
import sun.evtracing.Schema.GroupPart;
import sun.evtracing.Schema.Hold;
import sun.evtracing.Schema.Inlining;
import sun.evtracing.Schema.Loss;
import sun.evtracing.Schema.MethodSample;
import sun.evtracing.Schema.Pause;
import sun.evtracing.Schema.ShortHolds;
import sun.evtracing.Schema.Wait;
import sun.evtracing.TraceEvent.LockHold;
import sun.evtracing.TraceEvent.LockInfo;
import sun.evtracing.TraceEvent.LockWait;
import sun.evtracing.TraceEvent.Outcome;
import sun.evtracing.TraceEvent.Stack;
import sun.evtracing.TraceEvent.ThreadInfo;

/** Makes a {@link TraceEvent} of an event's record, whether that is from a buffer or from a file. */
final class Translator {
    private record Part(Duration duration, ThreadInfo owner, Stack stack) {}

    // These also initialise their classes now. Were that to fail on a full heap, it would fail for good.
    private final Duration noTime = Duration.ZERO;
    private final int causeLock = Schema.Cause.LOCK.ordinal();
    private final int sample = Schema.Sampling.SAMPLE.ordinal();

    private final Consumer<? super TraceEvent> listener;
    private final List<Part> partialGroup = new ArrayList<>();
    private long partialGroupEnd;

    Translator(Consumer<? super TraceEvent> listener) {
        this.listener = listener;
    }

    /** Takes the record that has just been read. If that completes an event, the listener gets it. */
    void translate(Records in, long time) {
        TraceEvent event = event(in, time);
        if (event != null) {
            listener.accept(event);
        }
    }

    private TraceEvent event(Records in, long time) {
        return switch (in.tag) {
            case Hold.TAG -> new LockHold(time, in.duration(Hold.DURATION), in.lock(Hold.LOCK), in.thread(Hold.THREAD),
                    in.stack(Hold.STACK), in.flag(Hold.SHARED), in.fields[Hold.SAMPLING] == sample);
            case Wait.TAG -> wait(in, time, in.duration(Wait.DURATION), in.outcome(Wait.OUTCOME));
            case GroupPart.TAG -> groupPart(in, time, in.lock(GroupPart.LOCK));
            case ShortHolds.TAG -> new TraceEvent.ShortHolds(time - in.fields[ShortHolds.AGE] + in.fields[ShortHolds.SPAN],
                    in.duration(ShortHolds.SPAN), in.lock(ShortHolds.LOCK), in.duration(ShortHolds.HELD),
                    in.fields[ShortHolds.COUNT]);
            case Loss.TAG -> new TraceEvent.Loss(time + in.fields[Loss.SPAN], in.duration(Loss.SPAN), in.fields[Loss.COUNT]);
            case Activity.TAG -> new TraceEvent.OwnerActivity(
                    time, in.duration(Activity.DURATION), in.thread(Activity.THREAD), in.stack(Activity.STACK));
            case Pause.TAG -> new TraceEvent.Pause(time, in.duration(Pause.DURATION), in.text(Pause.OPERATION),
                    in.flag(Pause.GC));
            case Allocation.TAG -> new TraceEvent.Allocation(time, in.thread(Allocation.THREAD), in.stack(Allocation.STACK),
                    in.text(Allocation.CLASS), in.fields[Allocation.SIZE], in.fields[Allocation.INTERVAL],
                    in.flag(Allocation.IN_TLAB), in.fields[Allocation.OBJECT]);
            case Collected.TAG -> new TraceEvent.Collected(time, in.fields[Collected.OBJECT]);
            case MethodSample.TAG -> new TraceEvent.MethodSample(time,
                    Duration.ofNanos(in.fields[MethodSample.INTERVAL] * in.fields[MethodSample.COUNT]),
                    in.thread(MethodSample.THREAD), in.stack(MethodSample.STACK), in.fields[MethodSample.COUNT]);
            case Compilation.TAG -> new TraceEvent.Compilation(time, in.duration(Compilation.DURATION),
                    in.small(Compilation.COMPILATION), in.text(Compilation.COMPILER), in.small(Compilation.TIER),
                    in.method(Compilation.METHOD), in.flag(Compilation.OSR), in.flag(Compilation.SUCCEEDED),
                    in.flag(Compilation.SUCCEEDED) ? "" : in.text(Compilation.FAILURE));
            case CompilerPhase.TAG -> new TraceEvent.CompilerPhase(time, in.duration(CompilerPhase.DURATION),
                    in.small(CompilerPhase.COMPILATION), in.text(CompilerPhase.PHASE), in.small(CompilerPhase.LEVEL));
            case Inlining.TAG -> new TraceEvent.Inlining(time, in.small(Inlining.COMPILATION), in.method(Inlining.CALLER),
                    in.small(Inlining.BCI), in.method(Inlining.CALLEE), in.flag(Inlining.INLINED), in.text(Inlining.REASON));
            default -> null;
        };
    }

    private TraceEvent wait(Records in, long time, Duration duration, Outcome outcome) {
        return in.fields[Wait.CAUSE] == causeLock
                ? new LockWait(time, duration, in.lock(Wait.LOCK), in.thread(Wait.THREAD), in.stack(Wait.STACK), outcome)
                : new TraceEvent.WorkWait(time, duration, in.lock(Wait.LOCK), in.thread(Wait.THREAD), in.stack(Wait.STACK),
                        outcome, in.thread(Wait.WAKER), in.stack(Wait.WAKER_STACK));
    }

    /** A group becomes a hold for each unparker, and then one wait. Its parts all have the time of its end. */
    private TraceEvent groupPart(Records in, long time, LockInfo lock) {
        if (time != partialGroupEnd) {
            partialGroup.clear();
            partialGroupEnd = time;
        }
        if (!in.flag(GroupPart.LAST)) {
            partialGroup.add(new Part(in.duration(GroupPart.DURATION), in.thread(GroupPart.OWNER),
                    in.stack(GroupPart.OWNER_STACK)));
            return null;
        }
        Duration held = noTime;
        for (Part part : partialGroup) {
            held = held.plus(part.duration());
        }
        Duration total = held.plus(in.duration(GroupPart.DURATION));
        long end = time - total.toNanos();
        for (Part part : partialGroup) {
            end += part.duration().toNanos();
            listener.accept(new LockHold(end, part.duration(), lock, part.owner(), part.stack(), false, false));
        }
        partialGroup.clear();
        return new LockWait(time, total, lock, in.thread(GroupPart.THREAD), in.stack(GroupPart.STACK), Outcome.ACQUIRED);
    }
}
