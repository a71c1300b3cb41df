package sun.evtracing;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import sun.evtracing.TraceEvent.Allocation;
import sun.evtracing.TraceEvent.Collected;
import sun.evtracing.TraceEvent.Compilation;
import sun.evtracing.TraceEvent.CompilerPhase;
import sun.evtracing.TraceEvent.Inlining;
import sun.evtracing.TraceEvent.LockHold;
import sun.evtracing.TraceEvent.LockInfo;
import sun.evtracing.TraceEvent.LockWait;
import sun.evtracing.TraceEvent.Loss;
import sun.evtracing.TraceEvent.MethodSample;
import sun.evtracing.TraceEvent.Outcome;
import sun.evtracing.TraceEvent.OwnerActivity;
import sun.evtracing.TraceEvent.Pause;
import sun.evtracing.TraceEvent.ShortHolds;
import sun.evtracing.TraceEvent.Stack;
import sun.evtracing.TraceEvent.ThreadInfo;
import sun.evtracing.TraceEvent.WorkWait;

/** Turns buffers into events. It must see them in the order of the flush queue. */
final class EventDecoder {
    // The numbers of the trace format.
    private static final int METHOD = 2;
    private static final int STACK = 3;
    private static final int THREAD = 4;
    private static final int LOCK = 5;
    private static final int FIRST_EVENT = 16;
    private static final int HOLD = 19;
    private static final int SHORT_HOLDS = 20;
    private static final int WAIT = 21;
    private static final int GROUP_PART = 22;
    private static final int LOSS = 23;
    private static final int ACTIVITY = 24;
    private static final int PAUSE = 25;
    private static final int ALLOCATION = 26;
    private static final int COLLECTED = 27;
    private static final int METHOD_SAMPLE = 28;
    private static final int COMPILATION = 29;
    private static final int COMPILER_PHASE = 30;
    private static final int INLINING = 31;
    static final long VM_SERIAL = 1L << 48;
    private static final int STACK_TRUNCATED = 1;
    private static final int STACK_CONTINUES = 2;
    private static final int SAMPLE = 1;
    private static final int CAUSE_LOCK = 3;
    private static final List<String> LOCK_KINDS = List.of("blocker", "monitor", "lock");
    private static final List<Outcome> OUTCOMES = List.of(Outcome.values());

    private record Method(String className, String name, String file) {
        static final Method UNKNOWN = new Method("[unknown]", "[unknown]", "");
    }

    private record Part(Duration duration, ThreadInfo owner, Stack stack) {}

    private final Map<Long, Object> definitions = new HashMap<>();
    private final List<StackTraceElement> partialStack = new ArrayList<>();
    private final List<Part> partialGroup = new ArrayList<>();
    private long partialGroupEnd;

    /** The rest of the record being read. */
    private ByteBuffer in;

    void decode(ByteBuffer records, Consumer<TraceEvent> listener) {
        while (records.hasRemaining()) {
            in = records;
            int tag = (int) number();
            int length = (int) number();
            in = records.slice(records.position(), length);
            records.position(records.position() + length);
            if (tag < FIRST_EVENT) {
                define(tag, number());
            } else {
                event(tag, number(), listener);
            }
        }
    }

    private void define(int tag, long id) {
        // Numbering starts afresh when the JVM has forgotten what it defined.
        if (id == 1) {
            definitions.clear();
            partialStack.clear();
        }
        switch (tag) {
            case METHOD -> definitions.put(id, new Method(string(), string(), string()));
            case THREAD -> definitions.put(id, new ThreadInfo(number(), string(), flag()));
            case LOCK -> defineLock(id, number(), LOCK_KINDS.get((int) number()), string());
            case STACK -> defineStack(id, number());
            default -> {}
        }
    }

    private void defineLock(long id, long serial, String kind, String className) {
        definitions.put(id, new LockInfo(serial, serial >= VM_SERIAL ? "vm" : kind, className));
    }

    private void defineStack(long id, long flags) {
        for (long left = number(); left > 0; left--) {
            Method method = reference(Method.class, Method.UNKNOWN);
            int line = (int) number();
            String file = method.file().isEmpty() ? null : method.file();
            partialStack.add(new StackTraceElement(method.className(), method.name(), file, line == 0 ? -1 : line));
        }
        if ((flags & STACK_CONTINUES) == 0) {
            definitions.put(id, new Stack(partialStack, (flags & STACK_TRUNCATED) != 0));
            partialStack.clear();
        }
    }

    private void event(int tag, long time, Consumer<TraceEvent> listener) {
        switch (tag) {
            case HOLD -> listener.accept(hold(time, lock(), thread(), stack(), duration()));
            case WAIT -> listener.accept(wait(time, lock(), thread(), stack(), duration()));
            case GROUP_PART -> groupPart(time, lock(), thread(), stack(), listener);
            case SHORT_HOLDS -> {
                LockInfo lock = lock();
                long start = time - number();
                Duration span = duration();
                listener.accept(new ShortHolds(start + span.toNanos(), span, lock, duration(), number()));
            }
            case LOSS -> {
                Duration span = duration();
                listener.accept(new Loss(time + span.toNanos(), span, number()));
            }
            case ACTIVITY -> listener.accept(activity(time, thread(), stack()));
            case PAUSE -> listener.accept(pause(time, text()));
            case ALLOCATION ->
                listener.accept(new Allocation(time, thread(), stack(), text(), number(), number(), flag(), number()));
            case COLLECTED -> listener.accept(new Collected(time, number()));
            case METHOD_SAMPLE -> listener.accept(methodSample(time, thread(), stack(), number()));
            case COMPILATION -> listener.accept(compilation(time, small(), text(), small(), method(), flag()));
            case COMPILER_PHASE -> listener.accept(phase(time, small(), text(), small()));
            case INLINING -> listener.accept(new Inlining(time, small(), method(), small(), method(), flag(), text()));
            default -> {}
        }
    }

    private TraceEvent hold(long time, LockInfo lock, ThreadInfo thread, Stack stack, Duration duration) {
        flag(); // at_least
        boolean shared = flag();
        flag(); // unfinished
        return new LockHold(time, duration, lock, thread, stack, shared, number() == SAMPLE);
    }

    private TraceEvent wait(long time, LockInfo lock, ThreadInfo thread, Stack stack, Duration duration) {
        long cause = number();
        Outcome outcome = OUTCOMES.get((int) number());
        return cause == CAUSE_LOCK
                ? new LockWait(time, duration, lock, thread, stack, outcome)
                : new WorkWait(time, duration, lock, thread, stack, outcome, thread(), stack());
    }

    private TraceEvent activity(long time, ThreadInfo thread, Stack stack) {
        return new OwnerActivity(time, duration(), thread, stack);
    }

    private TraceEvent pause(long time, String operation) {
        return new Pause(time, duration(), operation, flag());
    }

    private TraceEvent methodSample(long time, ThreadInfo thread, Stack stack, long count) {
        return new MethodSample(time, duration().multipliedBy(count), thread, stack, count);
    }

    private TraceEvent compilation(long time, int id, String compiler, int tier, String method, boolean osr) {
        Duration duration = duration();
        boolean succeeded = flag();
        return new Compilation(time, duration, id, compiler, tier, method, osr, succeeded, succeeded ? "" : text());
    }

    private TraceEvent phase(long time, int id, String name, int level) {
        return new CompilerPhase(time, duration(), id, name, level);
    }

    /** A group becomes one wait, and a hold for each unparker. Its parts all have the time of its end. */
    private void groupPart(long time, LockInfo lock, ThreadInfo thread, Stack stack, Consumer<TraceEvent> listener) {
        if (time != partialGroupEnd) {
            partialGroup.clear();
            partialGroupEnd = time;
        }
        partialGroup.add(new Part(duration(), thread(), stack()));
        flag(); // handoff, which only the last part can be
        if (!flag()) {
            return;
        }
        Duration total = partialGroup.stream().map(Part::duration).reduce(Duration.ZERO, Duration::plus);
        long end = time - total.toNanos();
        for (Part part : partialGroup.subList(0, partialGroup.size() - 1)) {
            end += part.duration().toNanos();
            listener.accept(new LockHold(end, part.duration(), lock, part.owner(), part.stack(), false, false));
        }
        partialGroup.clear();
        listener.accept(new LockWait(time, total, lock, thread, stack, Outcome.ACQUIRED));
    }

    private LockInfo lock() {
        return reference(LockInfo.class, LockInfo.UNKNOWN);
    }

    private ThreadInfo thread() {
        return reference(ThreadInfo.class, ThreadInfo.UNKNOWN);
    }

    private Stack stack() {
        return reference(Stack.class, Stack.UNKNOWN);
    }

    private String text() {
        return reference(Method.class, Method.UNKNOWN).name();
    }

    private String method() {
        Method method = reference(Method.class, Method.UNKNOWN);
        boolean hasClass = method != Method.UNKNOWN && !method.className().isEmpty();
        return hasClass ? method.className() + "." + method.name() : method.name();
    }

    private int small() {
        return (int) number();
    }

    private <T> T reference(Class<T> type, T unknown) {
        Object defined = definitions.get(number());
        return type.isInstance(defined) ? type.cast(defined) : unknown;
    }

    private Duration duration() {
        return Duration.ofNanos(number());
    }

    private boolean flag() {
        return number() != 0;
    }

    private String string() {
        byte[] bytes = new byte[(int) number()];
        in.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    private long number() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = in.get();
            value |= (long) (next & 0x7f) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }
}
