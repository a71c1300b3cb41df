package sun.evtracing;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import sun.evtracing.TraceEvent.LockInfo;
import sun.evtracing.TraceEvent.Outcome;
import sun.evtracing.TraceEvent.Stack;
import sun.evtracing.TraceEvent.ThreadInfo;

/** Reads records, of buffers or of one chunk of a file. It keeps their definitions, and the fields of the latest event. */
final class Records {
    private record Method(String className, String name, String file) {}

    private static final List<Outcome> OUTCOMES =
            Stream.of(Schema.Outcome.values()).map(outcome -> Outcome.valueOf(outcome.name())).toList();
    private static final List<String> LOCK_KINDS =
            Stream.of(Schema.LockKind.values()).map(kind -> kind.name().toLowerCase(Locale.ROOT)).toList();

    // These also initialise their classes now. Were that to fail on a full heap, it would fail for good.
    private final Method unknownMethod = new Method("[unknown]", "[unknown]", "");
    private final LockInfo unknownLock = LockInfo.UNKNOWN;
    private final ThreadInfo unknownThread = ThreadInfo.UNKNOWN;
    private final Stack unknownStack = Stack.UNKNOWN;

    private final Map<Long, Object> definitions = new HashMap<>();
    private final List<StackTraceElement> partialStack = new ArrayList<>();

    /** The rest of the record being read. */
    private ByteBuffer in;

    /** Those that the event's record lacks are zero. */
    final long[] fields = new long[Schema.MOST_FIELDS];

    int tag;

    /** As the event's record has it. */
    long time;

    /** Moves on to the next record, and reads only its tag. */
    void open(ByteBuffer records) {
        in = records;
        tag = (int) number();
        int length = (int) number();
        in = records.slice(records.position(), length);
        records.position(records.position() + length);
    }

    /** Reads the rest of that record, and says whether it is an event. */
    boolean read() {
        if (tag < Schema.FIRST_EVENT) {
            define(number());
            return false;
        }
        time = number();
        for (int i = 0; i < fields.length; i++) {
            fields[i] = number();
        }
        return true;
    }

    /** What is left of the record. */
    ByteBuffer rest() {
        return in;
    }

    private void define(long id) {
        // Numbering starts afresh when the JVM has forgotten what it defined.
        if (id == 1) {
            definitions.clear();
            partialStack.clear();
        }
        switch (tag) {
            case Schema.METHOD -> definitions.put(id, new Method(string(), string(), string()));
            case Schema.THREAD -> definitions.put(id, new ThreadInfo(number(), string(), number() != 0));
            case Schema.LOCK -> defineLock(id, number(), LOCK_KINDS.get((int) number()), string());
            case Schema.STACK -> defineStack(id, number());
            default -> {}
        }
    }

    private void defineLock(long id, long serial, String kind, String className) {
        definitions.put(id, new LockInfo(serial, serial >= Schema.VM_SERIAL ? "vm" : kind, className));
    }

    private void defineStack(long id, long flags) {
        for (long left = number(); left > 0 && in.hasRemaining(); left--) {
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

    LockInfo lock(int field) {
        return definitions.get(fields[field]) instanceof LockInfo lock ? lock : unknownLock;
    }

    ThreadInfo thread(int field) {
        return definitions.get(fields[field]) instanceof ThreadInfo thread ? thread : unknownThread;
    }

    Stack stack(int field) {
        return definitions.get(fields[field]) instanceof Stack stack ? stack : unknownStack;
    }

    String text(int field) {
        return (definitions.get(fields[field]) instanceof Method text ? text : unknownMethod).name();
    }

    String method(int field) {
        return definitions.get(fields[field]) instanceof Method method && !method.className().isEmpty()
                ? String.join(".", method.className(), method.name())
                : text(field);
    }

    Outcome outcome(int field) {
        return fields[field] >= 0 && fields[field] < OUTCOMES.size() ? OUTCOMES.get(small(field)) : Outcome.FAILED;
    }

    int small(int field) {
        return (int) fields[field];
    }

    Duration duration(int field) {
        return Duration.ofNanos(fields[field]);
    }

    boolean flag(int field) {
        return fields[field] != 0;
    }

    String string() {
        long length = number();
        if (length < 0 || length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = new byte[(int) length];
        in.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    /** Past the record's end, it is zero. */
    long number() {
        long value = 0;
        byte next = -1;
        for (int shift = 0; next < 0 && in.hasRemaining(); shift += 7) {
            next = in.get();
            value |= (long) (next & 0x7f) << shift;
        }
        return value;
    }
}
