/*
 * @test
 * @summary No call waits for a reader that cannot answer, and a stream has its own recording's events and names
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual ReadersTest
 */
// @runs-on agent,openj9

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import sun.evtracing.EventStream;
import sun.evtracing.EventTracing;
import sun.evtracing.TraceEvent;
import sun.evtracing.TraceReaderThread;

public class ReadersTest {
    public static void main(String[] args) throws Exception {
        EventTracing.start("consumer=java");
        listenerThrowsErrors();
        besideAnotherReader();
        afterAnotherReader();
        listenerIsStuck();
        restarts();
        Tool.Result exited = new Tool(Tool.traced("consumer=java", Exits.class)).finish();
        Check.equal(List.of(5, "closed"), List.of(exited.status(), exited.out()));
    }

    /** The waiting code of the duels among the events. */
    private static List<String> duels(List<TraceEvent> events) {
        return events.stream()
                .filter(event -> event instanceof TraceEvent.LockWait wait && wait.thread().name().equals("waiter")
                        && !wait.lock().className().startsWith("java."))
                .map(event -> (TraceEvent.LockWait) event)
                .map(wait -> wait.thread().name() + " " + wait.lock().className() + " " + wait.stack().frames().getFirst().getMethodName())
                .toList();
    }

    private static void listenerThrowsErrors() throws Exception {
        AtomicInteger thrown = new AtomicInteger();
        AtomicInteger reported = new AtomicInteger();
        try (EventStream stream = EventStream.open(event -> {
            Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> reported.incrementAndGet());
            Check.that(false, thrown.incrementAndGet());
        })) {
            Contender.duel();
            stream.flush();
            int before = thrown.get();
            Contender.duel();
            stream.flush();
            Check.that(0 < before && before < thrown.get(), thrown);
        }
        Check.equal(thrown.get(), reported.get());
    }

    private static void besideAnotherReader() throws Exception {
        TraceReaderThread other = new TraceReaderThread(EventTracing.flushQueue(), buffer -> {});
        other.start();
        for (int i = 0; i < 20; i++) {
            EventStream.open(event -> {}).close();
        }
        other.finish();
        other.join();
    }

    /** The other reader takes the buffer that defines the lock and the stack. */
    private static void afterAnotherReader() throws Exception {
        EventTracing.stop();
        EventTracing.start("consumer=java");
        TraceReaderThread other = new TraceReaderThread(EventTracing.flushQueue(), buffer -> {});
        other.start();
        Contender.duel();
        EventTracing.reclaimBuffers(true);
        other.finish();
        other.join();
        Contender.duel();
        List<TraceEvent> events = new CopyOnWriteArrayList<>();
        EventStream.open(events::add).close();
        Check.equal(List.of("waiter Contender own"), duels(events));
    }

    /** The listener wants a lock that the closing thread has. */
    private static void listenerIsStuck() throws Exception {
        Object lock = new Object();
        AtomicInteger calls = new AtomicInteger();
        Thread[] reader = new Thread[1];
        double dropped = EventTracing.statistics().get("events_dropped");
        synchronized (lock) {
            EventStream stream = EventStream.open(event -> {
                reader[0] = Thread.currentThread();
                calls.incrementAndGet();
                synchronized (lock) {
                    Thread.onSpinWait();
                }
            });
            Contender.duel();
            stream.close();
        }
        reader[0].join();
        Check.equal(1, calls.get());
        Check.that(EventTracing.statistics().get("events_dropped") > dropped, "the rest was not counted");
    }

    /** Of three recordings, the first has no stream, and the second's is still at work when the third begins. */
    private static void restarts() throws Exception {
        List<TraceEvent> second = new CopyOnWriteArrayList<>();
        List<TraceEvent> third = new CopyOnWriteArrayList<>();
        CountDownLatch resume = new CountDownLatch(1);
        Contender.duel();
        EventTracing.stop();

        EventTracing.start("consumer=java");
        EventStream slow = EventStream.open(event -> {
            Check.eventually(() -> resume.getCount() == 0);
            second.add(event);
        });
        Contender.duel();
        Contender.duel();
        EventTracing.stop();

        EventTracing.start("consumer=java");
        EventStream latest = EventStream.open(third::add);
        Contender.duel();
        resume.countDown();
        slow.close();
        latest.close();
        EventTracing.stop();
        Check.equal(List.of(2, 1), List.of(duels(second).size(), duels(third).size()));
    }

    /** Its listener ends the JVM, and a shutdown hook closes the stream. */
    public static final class Exits {
        private Exits() {}

        public static void main(String[] args) throws Exception {
            CountDownLatch hooked = new CountDownLatch(1);
            EventStream stream = EventStream.open(event -> {
                Check.eventually(() -> hooked.getCount() == 0);
                System.exit(5);
            });
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                Check.contains(Check.fails(IllegalStateException.class, stream::flush), "does not return");
                stream.close();
                System.out.print("closed");
            }));
            hooked.countDown();
            Contender.duel();
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}
