/*
 * @test
 * @summary With the stack or the heap full, each call throws as any other would, and a stream goes on
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -Xmx32m -XX:+UseSerialGC -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual ExhaustionTest
 */
// @runs-on agent -Xmx32m -XX:+UseSerialGC
// @runs-on openj9 -Xmx32m -Xdump:none -Xdisableexcessivegc

import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import sun.evtracing.EventStream;
import sun.evtracing.EventTracing;
import sun.evtracing.TraceBuffer;
import sun.evtracing.TraceBufferQueue;
import sun.evtracing.TraceEvent;

public class ExhaustionTest {
    private static final TraceBufferQueue FREE = EventTracing.freeQueue();
    private static final Path DUMP = Path.of("dump.evt");

    /** Some succeed, and some are refused. */
    private static final Runnable[] CALLS = {
        () -> EventTracing.start("consumer=java"),
        () -> EventTracing.start("memroy=1m"),
        EventTracing::statistics,
        EventTracing::getConfiguration,
        EventTracing::flush,
        () -> EventTracing.dump(DUMP),
        () -> EventTracing.writeGroupEvent(0, null),
        () -> {
            TraceBuffer buffer = FREE.dequeue(false);
            if (buffer != null) {
                FREE.resetAndEnqueue(buffer);
            }
        },
        EventTracing::stop,
        EventTracing::stop,
    };

    private static Object[] ballast;
    private static volatile boolean resumed;
    private static int errors;
    private static int framesLeft;

    public static void main(String[] args) throws Exception {
        callAll();
        framesLeft = 400;
        overflow();
        // OpenJ9 lends a thread more stack after an overflow, which the calls fit into.
        Check.that(errors > 0 || Tool.OPENJ9, "the stack never overflowed in a call");

        errors = 0;
        fillHeap();
        callAll();
        ballast = null;
        Check.that(errors > 0, "the heap never ran out in a call");
        if (EventTracing.isRecording()) {
            EventTracing.stop();
        }
        streamGoesOn();
    }

    private static void callAll() {
        for (Runnable call : CALLS) {
            try {
                call.run();
            } catch (StackOverflowError | OutOfMemoryError e) {
                errors++;
            } catch (IllegalStateException | IllegalArgumentException | NullPointerException | UncheckedIOException e) {
                // It was refused.
            }
        }
    }

    /** Makes the calls in each of the last frames that fit. */
    private static void overflow() {
        try {
            overflow();
        } catch (StackOverflowError expected) {
            // This is among the deepest frames.
        }
        if (framesLeft-- > 0) {
            callAll();
        }
    }

    private static void fillHeap() {
        for (int size = 1 << 20; size > 0; size /= 4) {
            try {
                while (true) {
                    Object[] link = new Object[size];
                    link[0] = ballast;
                    ballast = link;
                }
            } catch (OutOfMemoryError full) {
                // Smaller ones may still fit.
            }
        }
    }

    private static void streamGoesOn() throws Exception {
        EventTracing.resetStatistics();
        EventTracing.start("consumer=java");
        AtomicLong delivered = new AtomicLong();
        AtomicLong lost = new AtomicLong();
        AtomicLong named = new AtomicLong();
        try (EventStream stream = EventStream.open(event -> {
            if (event instanceof TraceEvent.Loss loss) {
                lost.addAndGet(loss.count());
                return;
            }
            if (event instanceof TraceEvent.LockWait wait && wait.lock().className().equals("Contender")) {
                named.incrementAndGet();
            }
            delivered.incrementAndGet();
            // The rest of this buffer finds the heap full, and so does the taking of the next.
            while (!resumed) {
                Thread.yield();
            }
        })) {
            Contender.duel();
            Semaphore none = new Semaphore(1);
            none.acquire();
            for (int i = 0; i < 2_000; i++) {
                none.tryAcquire(1, TimeUnit.NANOSECONDS);
            }
            EventTracing.flush();
            Check.eventually(() -> delivered.get() > 0);
            // Nothing may be left to link once the heap is full.
            long end = System.nanoTime();
            Thread.yield();
            fillHeap();
            resumed = true;
            for (end = System.nanoTime() + 2_000_000_000; System.nanoTime() < end; ) {
                Thread.yield();
            }
            ballast = null;
            stream.flush();
            named.set(0);
            Contender.duel();
            stream.flush();
            EventTracing.stop();
        }
        Map<String, Double> statistics = EventTracing.statistics();
        // OpenJ9's reader may find enough room to lose nothing.
        Check.that(named.get() > 0 && (lost.get() > 0 || Tool.OPENJ9), List.of(named, lost));
        Check.equal(statistics.get("events_dropped"), (double) lost.get());
        Check.equal(statistics.get("events_produced"), (double) (delivered.get() + lost.get()));
    }
}
