import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;
import org.openjdk.jmc.common.IMCStackTrace;
import org.openjdk.jmc.common.IMCThread;
import org.openjdk.jmc.common.IMCType;
import org.openjdk.jmc.common.item.IItem;
import org.openjdk.jmc.common.item.IItemIterable;
import org.openjdk.jmc.common.unit.IQuantity;
import org.openjdk.jmc.common.unit.UnitLookup;
import org.openjdk.jmc.flightrecorder.JfrAttributes;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;

/**
 * Reads JFR files with the JDK's reader and with Mission Control's. For each file that standard input names, it prints a
 * line for each reader and each group of like events, and then an empty one. A line has the reader, the number of events,
 * their nanoseconds, their weight, their earliest start in microseconds, and their other fields in hexadecimal.
 */
public class Totals {
    private final Map<Map<String, String>, long[]> groups = new HashMap<>();

    public static void main(String[] arguments) throws Exception {
        var names = new java.io.BufferedReader(new java.io.InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String name; (name = names.readLine()) != null; System.out.println()) {
            new Totals().readWithJdk(name).print("jdk");
            new Totals().readWithMissionControl(name).print("jmc");
        }
    }

    private void add(Map<String, String> fields, long nanos, long weight, long micros) {
        long[] sums = groups.computeIfAbsent(fields, key -> new long[] {0, 0, 0, Long.MAX_VALUE});
        sums[0]++;
        sums[1] += nanos;
        sums[2] += weight;
        sums[3] = Math.min(sums[3], micros);
    }

    private void print(String reader) {
        groups.forEach((fields, sums) -> {
            var line = new StringBuilder(reader);
            Arrays.stream(sums).forEach(sum -> line.append(' ').append(sum));
            fields.forEach((name, text) -> line.append(' ').append(name).append('=')
                    .append(HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8))));
            System.out.println(line);
        });
    }

    private static String frame(String type, String method, Integer line) {
        return type.equals("evtrace") ? method : type + "." + method + ":" + (line == null ? 0 : Math.max(line, 0));
    }

    /** As reports spell it. */
    private static String stack(List<String> frames, boolean truncated) {
        var all = new ArrayList<>(frames);
        if (truncated) {
            all.add("[truncated]");
        }
        java.util.Collections.reverse(all);
        return String.join(";", all);
    }

    private static String text(Object value) {
        if (value instanceof RecordedStackTrace stack) {
            return stack(stack.getFrames().stream()
                    .map(it -> frame(it.getMethod().getType().getName(), it.getMethod().getName(), it.getLineNumber()))
                    .toList(), stack.isTruncated());
        } else if (value instanceof IMCStackTrace stack) {
            return stack(stack.getFrames().stream()
                    .map(it -> frame(text(it.getMethod().getType()), it.getMethod().getMethodName(), it.getFrameLineNumber()))
                    .toList(), stack.getTruncationState().isTruncated());
        } else if (value instanceof RecordedThread thread) {
            return thread.getJavaName();
        } else if (value instanceof IMCThread thread) {
            return thread.getThreadName();
        } else if (value instanceof RecordedClass type) {
            return type.getName();
        } else if (value instanceof IMCType type) {
            return type.getFullName();
        }
        return value instanceof IQuantity number ? Long.toString(number.longValue()) : String.valueOf(value);
    }

    private static boolean isSummed(String field) {
        return List.of("startTime", "duration", "weight", "(endTime)", "(eventType)").contains(field);
    }

    private Totals readWithJdk(String name) throws Exception {
        try (var file = new RecordingFile(Path.of(name))) {
            while (file.hasMoreEvents()) {
                RecordedEvent event = file.readEvent();
                var fields = new TreeMap<>(Map.of("type", event.getEventType().getName()));
                for (ValueDescriptor field : event.getFields()) {
                    if (!isSummed(field.getName())) {
                        fields.put(field.getName(), text(event.getValue(field.getName())));
                    }
                }
                Instant start = event.getStartTime();
                add(fields, event.getDuration().toNanos(), event.hasField("weight") ? event.getLong("weight") : 0,
                        start.getEpochSecond() * 1_000_000 + start.getNano() / 1000);
            }
        }
        return this;
    }

    private Totals readWithMissionControl(String name) throws Exception {
        for (IItemIterable items : JfrLoaderToolkit.loadEvents(new File(name))) {
            var type = items.getType();
            var start = JfrAttributes.START_TIME.getAccessor(type);
            var duration = JfrAttributes.DURATION.getAccessor(type);
            for (IItem item : items) {
                var fields = new TreeMap<>(Map.of("type", type.getIdentifier()));
                long weight = 0;
                for (var key : type.getAccessorKeys().keySet()) {
                    Object value = type.getAccessor(key).getMember(item);
                    if (key.getIdentifier().equals("weight")) {
                        weight = ((IQuantity) value).longValueIn(UnitLookup.BYTE);
                    } else if (!isSummed(key.getIdentifier())) {
                        fields.put(key.getIdentifier(), text(value));
                    }
                }
                long nanos = duration == null ? 0 : duration.getMember(item).longValueIn(UnitLookup.NANOSECOND);
                add(fields, nanos, weight, start.getMember(item).longValueIn(UnitLookup.EPOCH_NS) / 1000);
            }
        }
        return this;
    }
}
