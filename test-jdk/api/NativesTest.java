/*
 * @test
 * @summary Each native has its effect, and answers misuse with an exception
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @modules jdk.evtracing/sun.evtracing:open
 * @run main/othervm -Xcheck:jni -XX:+EnableEventTracing
 *      -XX:EventTracingConfiguration=Consumer=java,x-Mine=é,start=manual NativesTest
 */
// @runs-on agent -Xcheck:jni -XX:EventTracingConfiguration=Consumer=java,x-Mine=é,start=manual
// @runs-on openj9 -Xcheck:jni -XX:EventTracingConfiguration=Consumer=java,x-Mine=é,start=manual --add-opens=jdk.evtracing/sun.evtracing=ALL-UNNAMED

import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import sun.evtracing.EventTracing;
import sun.evtracing.TraceBuffer;
import sun.evtracing.TraceBufferQueue;

public class NativesTest {
    private static final Map<String, String> SIGNATURES = Map.ofEntries(
            Map.entry("dequeueBuffer", "(JZ)Lsun/evtracing/TraceBuffer;"),
            Map.entry("enqueueBuffer", "(JJ)V"),
            Map.entry("resetAndEnqueueBuffer", "(JJ)V"),
            Map.entry("freeBuffer", "(J)V"),
            Map.entry("queueCount", "(J)J"),
            Map.entry("writeGroupEvent", "(JLjava/lang/Object;)V"),
            Map.entry("getConfiguration", "()Ljava/lang/String;"),
            Map.entry("putNativeStatistics", "(Ljava/util/Map;)V"),
            Map.entry("resetNativeStatistics", "()V"),
            Map.entry("resetNativeMetadata", "()V"),
            Map.entry("reclaimBuffers", "(Z)V"));

    private static final TraceBufferQueue FLUSH = EventTracing.flushQueue();
    private static final TraceBufferQueue FREE = EventTracing.freeQueue();

    public static void main(String[] args) throws Exception {
        SIGNATURES.forEach((name, signature) -> {
            Method method = method(name);
            Check.that(Modifier.isNative(method.getModifiers()) && Modifier.isStatic(method.getModifiers()), method);
            Check.equal(signature, MethodType.methodType(method.getReturnType(), method.getParameterTypes()).descriptorString());
        });
        Check.equal("Consumer=java,x-Mine=é,start=manual", EventTracing.getConfiguration());
        Check.equal("null", new Tool(Tool.traced("", NoConfiguration.class)).finish().out());
        control();
        EventTracing.start();
        queues();
        badHandles();
        metadata();
        groups();
        statistics();
        waiting();
        afterStop();
    }

    public static final class NoConfiguration {
        private NoConfiguration() {}

        public static void main(String[] args) {
            System.out.print(EventTracing.getConfiguration());
        }
    }

    private static void control() {
        Check.contains(Check.fails(IllegalArgumentException.class, () -> EventTracing.start("memroy=1m")), "memory");
        Check.contains(Check.fails(UncheckedIOException.class, () -> EventTracing.start("consumer=file,file=a/b")), "a/b");
        Check.fails(NullPointerException.class, () -> EventTracing.start(null));
        Check.equal(false, EventTracing.isRecording());
    }

    private static void queues() throws Exception {
        Contender.duel();
        EventTracing.reclaimBuffers(false);
        long filled = FLUSH.count();
        TraceBuffer buffer = FLUSH.dequeue(false);
        Check.that(buffer.bytes().isDirect() && buffer.bytes().isReadOnly() && buffer.ownerThreadId() > 0, "the buffer");
        String contents = text(buffer);
        Check.that(filled > 0 && !contents.isEmpty(), "reclaiming queued nothing");
        FLUSH.enqueue(buffer);
        Check.that(drain().contains(contents), "enqueueing lost the contents");

        long free = FREE.count();
        FREE.dequeue(false).free();
        FLUSH.resetAndEnqueue(FREE.dequeue(true));
        Check.equal(List.of(free - 2, 1L, ""), List.of(FREE.count(), FLUSH.count(), drain()));
        Check.equal(null, FLUSH.dequeue(false));
    }

    private static void badHandles() throws Exception {
        TraceBuffer buffer = FREE.dequeue(false);
        long handle = handle(buffer);
        long queue = handle(FREE);
        for (long forged : new long[] {0, 1, -1, handle + 1, Long.MIN_VALUE, 0x7f00dead0000L}) {
            refused("dequeueBuffer", forged, true);
            refused("queueCount", forged);
            refused("freeBuffer", forged);
            for (String enqueue : List.of("enqueueBuffer", "resetAndEnqueueBuffer")) {
                refused(enqueue, forged, handle);
                refused(enqueue, queue, forged);
            }
        }
        refused("freeBuffer", queue);
        refused("queueCount", handle);

        ByteBuffer kept = buffer.bytes();
        buffer.free();
        for (Check.Action again : List.<Check.Action>of(buffer::free, () -> FREE.enqueue(buffer), () -> FLUSH.resetAndEnqueue(buffer))) {
            Check.fails(IllegalArgumentException.class, again);
        }
        Check.equal(kept.remaining(), StandardCharsets.ISO_8859_1.decode(kept.duplicate()).length());
    }

    private static void metadata() throws Exception {
        Check.that(!eventsOfDuel().contains("Contender.java"), "a method is defined twice");
        call("resetNativeMetadata");
        Check.contains(eventsOfDuel(), "Contender.java");
    }

    private static void groups() throws Exception {
        Check.fails(NullPointerException.class, () -> EventTracing.writeGroupEvent(0, null));
        long sequence = EventTracing.parkSequence();
        LockSupport.parkNanos(1);
        Check.equal(sequence + 1, EventTracing.parkSequence());
        EventTracing.writeGroupEvent(Long.MAX_VALUE, new StringBuilder());
        EventTracing.writeGroupEvent(Long.MIN_VALUE, new StringBuffer());
        EventTracing.flush();
        String events = drain();
        Check.that(events.contains("java.lang.StringBuffer") && !events.contains("java.lang.StringBuilder"), events);
    }

    private static void statistics() throws Exception {
        Map<String, Double> statistics = new HashMap<>(Map.of("mine", 1.0));
        call("putNativeStatistics", statistics);
        Check.that(statistics.get("events_written") > 0 && statistics.get("mine") == 1, statistics);
        Check.fails(NullPointerException.class, () -> call("putNativeStatistics", (Object) null));
        Check.fails(UnsupportedOperationException.class, () -> call("putNativeStatistics", Map.of()));
        call("resetNativeStatistics");
        Check.equal(0.0, EventTracing.statistics().get("events_written"));
    }

    private static void waiting() throws Exception {
        Contender.duel();
        TraceBuffer unconsumed = FLUSH.dequeue(true);
        Check.contains(Check.fails(IllegalStateException.class, () -> EventTracing.reclaimBuffers(true)), "itself");
        Thread reclaimer = Threads.start("reclaimer", () -> EventTracing.reclaimBuffers(true));
        reclaimer.join(300);
        Check.that(reclaimer.isAlive(), "it did not wait for the consumer");
        FREE.resetAndEnqueue(unconsumed);
        while (!reclaimer.join(java.time.Duration.ofMillis(10))) {
            drain();
        }
    }

    private static void afterStop() throws Exception {
        Thread consumer = Threads.start("consumer", () -> {
            for (TraceBuffer buffer; (buffer = FLUSH.dequeue(true)) != null; ) {
                FREE.resetAndEnqueue(buffer);
            }
        });
        TraceBuffer kept = FREE.dequeue(false);
        consumer.join(200);
        Check.that(consumer.isAlive(), "it did not wait for a buffer");
        EventTracing.stop();
        consumer.join();
        Check.equal(null, FLUSH.dequeue(true));
        FREE.resetAndEnqueue(kept);
        Check.fails(IllegalArgumentException.class, kept::free);
        for (Check.Action late : List.<Check.Action>of(EventTracing::stop, EventTracing::flush,
                () -> EventTracing.reclaimBuffers(true), () -> EventTracing.dump(Path.of("late.evt")))) {
            Check.contains(Check.fails(IllegalStateException.class, late), "no recording");
        }
    }

    private static String eventsOfDuel() throws Exception {
        Contender.duel();
        EventTracing.flush();
        return drain();
    }

    /** Empties the flush queue, and returns its bytes. */
    private static String drain() {
        StringBuilder all = new StringBuilder();
        for (TraceBuffer buffer; (buffer = FLUSH.dequeue(false)) != null; FREE.resetAndEnqueue(buffer)) {
            all.append(text(buffer));
        }
        return all.toString();
    }

    private static String text(TraceBuffer buffer) {
        return StandardCharsets.ISO_8859_1.decode(buffer.bytes()).toString();
    }

    private static long handle(Object holder) throws ReflectiveOperationException {
        Field field = holder.getClass().getDeclaredField("handle");
        field.setAccessible(true);
        return field.getLong(holder);
    }

    private static Method method(String name) {
        return Arrays.stream(EventTracing.class.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findAny().orElseThrow();
    }

    private static void call(String name, Object... arguments) throws Exception {
        Method method = method(name);
        method.setAccessible(true);
        try {
            method.invoke(null, arguments);
        } catch (InvocationTargetException e) {
            throw (Exception) e.getCause();
        }
    }

    private static void refused(String name, Object... arguments) {
        Check.contains(Check.fails(IllegalArgumentException.class, () -> call(name, arguments)), "handle");
    }
}
