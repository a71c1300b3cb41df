package sun.evtracing;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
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

/** Turns records into events. It must have seen the definitions that they refer to. */
final class EventDecoder {
    private record Method(String className, String name, String file) {}

    private record Part(Duration duration, ThreadInfo owner, Stack stack) {}

    // These also initialise their classes now. Were that to fail on a full heap, it would fail for good.
    private final Method unknownMethod = new Method("[unknown]", "[unknown]", "");
    private final LockInfo unknownLock = LockInfo.UNKNOWN;
    private final ThreadInfo unknownThread = ThreadInfo.UNKNOWN;
    private final Stack unknownStack = Stack.UNKNOWN;
    private final Duration noTime = Duration.ZERO;
    private final List<Outcome> outcomes =
            Stream.of(Schema.Outcome.values()).map(outcome -> Outcome.valueOf(outcome.name())).toList();
    private final List<String> lockKinds =
            Stream.of(Schema.LockKind.values()).map(kind -> kind.name().toLowerCase(Locale.ROOT)).toList();
    private final int causeLock = Schema.Cause.LOCK.ordinal();
    private final int sample = Schema.Sampling.SAMPLE.ordinal();

    private final Consumer<TraceEvent> listener;
    private final Map<Long, Object> definitions = new HashMap<>();
    private final List<StackTraceElement> partialStack = new ArrayList<>();
    private final List<Part> partialGroup = new ArrayList<>();
    private long partialGroupEnd;

    /** The rest of the record being read. */
    private ByteBuffer in;

    /** The fields of the event being read. Those that its record lacks are zero. */
    private final long[] fields = new long[Schema.MOST_FIELDS];

    EventDecoder(Consumer<TraceEvent> listener) {
        this.listener = listener;
    }

    /** Reads the next record. If that completes an event, the listener gets it. */
    void decodeRecord(ByteBuffer records) {
        in = records;
        int tag = (int) number();
        int length = (int) number();
        in = records.slice(records.position(), length);
        records.position(records.position() + length);
        if (tag < Schema.FIRST_EVENT) {
            define(tag, number());
            return;
        }
        long time = number();
        for (int i = 0; i < fields.length; i++) {
            fields[i] = number();
        }
        TraceEvent event = event(tag, time);
        if (event != null) {
            listener.accept(event);
        }
    }

    private void define(int tag, long id) {
        // Numbering starts afresh when the JVM has forgotten what it defined.
        if (id == 1) {
            definitions.clear();
            partialStack.clear();
        }
        switch (tag) {
            case Schema.METHOD -> definitions.put(id, new Method(string(), string(), string()));
            case Schema.THREAD -> definitions.put(id, new ThreadInfo(number(), string(), number() != 0));
            case Schema.LOCK -> defineLock(id, number(), lockKinds.get((int) number()), string());
            case Schema.STACK -> defineStack(id, number());
            default -> {}
        }
    }

    private void defineLock(long id, long serial, String kind, String className) {
        definitions.put(id, new LockInfo(serial, serial >= Schema.VM_SERIAL ? "vm" : kind, className));
    }

    private void defineStack(long id, long flags) {
        for (long left = number(); left > 0; left--) {
            Method method = definitions.get(number()) instanceof Method known ? known : unknownMethod;
            int line = (int) number();
            String file = method.file().isEmpty() ? null : method.file();
            partialStack.add(new StackTraceElement(method.className(), method.name(), file, line == 0 ? -1 : line));
        }
        if ((flags & Schema.STACK_CONTINUES) == 0) {
            definitions.put(id, new Stack(partialStack, (flags & Schema.STACK_TRUNCATED) != 0));
            partialStack.clear();
        }
    }

    private TraceEvent event(int tag, long time) {
        return switch (tag) {
            case Hold.TAG -> new LockHold(time, duration(Hold.DURATION), lock(Hold.LOCK), thread(Hold.THREAD),
                    stack(Hold.STACK), flag(Hold.SHARED), fields[Hold.SAMPLING] == sample);
            case Wait.TAG -> wait(time, duration(Wait.DURATION), outcomes.get(small(Wait.OUTCOME)));
            case GroupPart.TAG -> groupPart(time, lock(GroupPart.LOCK));
            case ShortHolds.TAG -> new TraceEvent.ShortHolds(time - fields[ShortHolds.AGE] + fields[ShortHolds.SPAN],
                    duration(ShortHolds.SPAN), lock(ShortHolds.LOCK), duration(ShortHolds.HELD), fields[ShortHolds.COUNT]);
            case Loss.TAG -> new TraceEvent.Loss(time + fields[Loss.SPAN], duration(Loss.SPAN), fields[Loss.COUNT]);
            case Activity.TAG -> new TraceEvent.OwnerActivity(
                    time, duration(Activity.DURATION), thread(Activity.THREAD), stack(Activity.STACK));
            case Pause.TAG -> new TraceEvent.Pause(time, duration(Pause.DURATION), text(Pause.OPERATION), flag(Pause.GC));
            case Allocation.TAG -> new TraceEvent.Allocation(time, thread(Allocation.THREAD), stack(Allocation.STACK),
                    text(Allocation.CLASS), fields[Allocation.SIZE], fields[Allocation.INTERVAL],
                    flag(Allocation.IN_TLAB), fields[Allocation.OBJECT]);
            case Collected.TAG -> new TraceEvent.Collected(time, fields[Collected.OBJECT]);
            case MethodSample.TAG -> new TraceEvent.MethodSample(time,
                    Duration.ofNanos(fields[MethodSample.INTERVAL] * fields[MethodSample.COUNT]),
                    thread(MethodSample.THREAD), stack(MethodSample.STACK), fields[MethodSample.COUNT]);
            case Compilation.TAG -> new TraceEvent.Compilation(time, duration(Compilation.DURATION),
                    small(Compilation.COMPILATION), text(Compilation.COMPILER), small(Compilation.TIER),
                    method(Compilation.METHOD), flag(Compilation.OSR), flag(Compilation.SUCCEEDED),
                    flag(Compilation.SUCCEEDED) ? "" : text(Compilation.FAILURE));
            case CompilerPhase.TAG -> new TraceEvent.CompilerPhase(time, duration(CompilerPhase.DURATION),
                    small(CompilerPhase.COMPILATION), text(CompilerPhase.PHASE), small(CompilerPhase.LEVEL));
            case Inlining.TAG -> new TraceEvent.Inlining(time, small(Inlining.COMPILATION), method(Inlining.CALLER),
                    small(Inlining.BCI), method(Inlining.CALLEE), flag(Inlining.INLINED), text(Inlining.REASON));
            default -> null;
        };
    }

    private TraceEvent wait(long time, Duration duration, Outcome outcome) {
        return fields[Wait.CAUSE] == causeLock
                ? new LockWait(time, duration, lock(Wait.LOCK), thread(Wait.THREAD), stack(Wait.STACK), outcome)
                : new TraceEvent.WorkWait(time, duration, lock(Wait.LOCK), thread(Wait.THREAD), stack(Wait.STACK),
                        outcome, thread(Wait.WAKER), stack(Wait.WAKER_STACK));
    }

    /** A group becomes a hold for each unparker, and then one wait. Its parts all have the time of its end. */
    private TraceEvent groupPart(long time, LockInfo lock) {
        if (time != partialGroupEnd) {
            partialGroup.clear();
            partialGroupEnd = time;
        }
        if (!flag(GroupPart.LAST)) {
            partialGroup.add(new Part(duration(GroupPart.DURATION), thread(GroupPart.OWNER), stack(GroupPart.OWNER_STACK)));
            return null;
        }
        Duration held = noTime;
        for (Part part : partialGroup) {
            held = held.plus(part.duration());
        }
        Duration total = held.plus(duration(GroupPart.DURATION));
        long end = time - total.toNanos();
        for (Part part : partialGroup) {
            end += part.duration().toNanos();
            listener.accept(new LockHold(end, part.duration(), lock, part.owner(), part.stack(), false, false));
        }
        partialGroup.clear();
        return new LockWait(time, total, lock, thread(GroupPart.THREAD), stack(GroupPart.STACK), Outcome.ACQUIRED);
    }

    private LockInfo lock(int field) {
        return definitions.get(fields[field]) instanceof LockInfo lock ? lock : unknownLock;
    }

    private ThreadInfo thread(int field) {
        return definitions.get(fields[field]) instanceof ThreadInfo thread ? thread : unknownThread;
    }

    private Stack stack(int field) {
        return definitions.get(fields[field]) instanceof Stack stack ? stack : unknownStack;
    }

    private String text(int field) {
        return (definitions.get(fields[field]) instanceof Method text ? text : unknownMethod).name();
    }

    private String method(int field) {
        return definitions.get(fields[field]) instanceof Method method && !method.className().isEmpty()
                ? String.join(".", method.className(), method.name())
                : text(field);
    }

    private int small(int field) {
        return (int) fields[field];
    }

    private Duration duration(int field) {
        return Duration.ofNanos(fields[field]);
    }

    private boolean flag(int field) {
        return fields[field] != 0;
    }

    private String string() {
        byte[] bytes = new byte[(int) number()];
        in.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    /** Past the record's end, it is zero. */
    private long number() {
        long value = 0;
        byte next = -1;
        for (int shift = 0; next < 0 && in.hasRemaining(); shift += 7) {
            next = in.get();
            value |= (long) (next & 0x7f) << shift;
        }
        return value;
    }
}
