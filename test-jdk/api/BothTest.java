/*
 * @test
 * @summary One run feeds a stream and a file, which have the same waits as the report; a flush gives what is going on
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual,x-run=1 BothTest
 */
// @runs-on agent,openj9 -XX:EventTracingConfiguration=start=manual,x-run=1

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sun.evtracing.EventDecoder;
import sun.evtracing.EventStream;
import sun.evtracing.EventTracing;
import sun.evtracing.TraceBuffer;
import sun.evtracing.TraceEvent;
import sun.evtracing.TraceEvent.LockWait;
import sun.evtracing.TraceEvent.Outcome;
import sun.evtracing.TraceFile;

public class BothTest {
    private static final class Garbage {}

    private static final Queue<TraceEvent> LIVE = new ConcurrentLinkedQueue<>();
    private static final ReentrantLock TAKEN = new ReentrantLock();
    private static final Object BUSY = new Object();
    private static volatile Object kept;

    public static void main(String[] args) throws Exception {
        sameWaits();
        collected();
        decoder();
    }

    private static <T> Stream<T> seen(Class<T> type) {
        return LIVE.stream().filter(type::isInstance).map(type::cast);
    }

    private static List<LockWait> waits(Stream<TraceEvent> events) {
        return events.filter(LockWait.class::isInstance).map(LockWait.class::cast)
                .sorted(Comparator.comparing(LockWait::endNanos).thenComparing(wait -> wait.thread().id()))
                .toList();
    }

    private static void sameWaits() throws Exception {
        EventTracing.start("consumer=java+file,file=both.evt,x-threads=8");
        Check.equal("start=manual,x-run=1,x-threads=8", EventTracing.getConfiguration());
        try (EventStream stream = EventStream.open(LIVE::add)) {
            TAKEN.lock();
            Thread stuck = Threads.start("stuck", () -> {
                TAKEN.lock();
                TAKEN.unlock();
            });
            Check.eventually(() -> stuck.getState() == Thread.State.WAITING);
            Threads.sleep(100);
            stream.flush();
            LockWait open = seen(LockWait.class).filter(wait -> wait.thread().name().equals("stuck")).findAny().orElseThrow();
            Check.that(open.outcome() == Outcome.UNFINISHED && open.duration().toMillis() >= 100, open);

            List<Thread> workers = IntStream.range(0, 8).mapToObj(number -> Threads.start("worker", BothTest::work)).toList();
            for (int i = 0; i < 5; i++) {
                Threads.sleep(20);
                stream.flush();
            }
            Threads.join(workers);
            EventTracing.dump(Path.of("dump.evt"));
            EventTracing.stop();
            TAKEN.unlock();
        }

        List<TraceEvent> read = new ArrayList<>();
        TraceFile.Recording recording = TraceFile.read(Path.of("both.evt"), read::add).getFirst();
        Check.equal(List.of(Map.of("x-run", "1", "x-threads", "8"), 800L, true),
                List.of(recording.labels(), recording.operations(), recording.complete()));
        List<LockWait> waits = waits(LIVE.stream());
        Check.that(waits.size() > 10, waits);
        Check.equal(waits, waits(read.stream()));
        Trace.Report report = new Trace("both.evt").by("thread,lock-name");
        Check.equal(report.number("total_ns"), waits.stream().mapToLong(wait -> wait.duration().toNanos()).sum());
        Check.equal(List.of(1L, 800L), List.of(report.row("stuck", "BothTest.TAKEN").count(), report.number("operations")));
        Check.equal(800L, new Trace("dump.evt").by("x-threads").number("operations"));
    }

    private static void work() {
        for (int i = 0; i < 100; i++) {
            synchronized (BUSY) {
                Threads.burn(200_000);
            }
            EventTracing.addOperations(1);
        }
    }

    /** This thread allocates nothing between the collection and the flush, so no sample of its own finds the dead. */
    private static void collected() throws Exception {
        LIVE.clear();
        EventTracing.start("consumer=java,events=alloc,alloc-interval=4k");
        try (EventStream stream = EventStream.open(LIVE::add)) {
            for (int i = 0; i < 500_000; i++) {
                kept = new Garbage();
            }
            kept = null;
            System.gc();
            stream.flush();
            List<Long> dead = seen(TraceEvent.Collected.class).map(TraceEvent.Collected::object).toList();
            List<Long> garbage = seen(TraceEvent.Allocation.class)
                    .filter(sample -> sample.className().endsWith("Garbage")).map(TraceEvent.Allocation::object).toList();
            Check.that(!garbage.isEmpty() && dead.containsAll(garbage), dead.size() + " of " + garbage.size());
            EventTracing.stop();
        }
        Check.equal(seen(TraceEvent.Collected.class).count(),
                seen(TraceEvent.Collected.class).map(TraceEvent.Collected::object).distinct().count());
    }

    /** It finds the definitions that it has missed. */
    private static void decoder() throws Exception {
        LIVE.clear();
        EventTracing.start("consumer=java");
        Contender.duel();
        Contender.duel();
        EventTracing.stop();
        for (TraceBuffer buffer; (buffer = EventTracing.flushQueue().dequeue(false)) != null; ) {
            new EventDecoder(LIVE::add).decode(buffer);
            EventTracing.freeQueue().resetAndEnqueue(buffer);
        }
        Check.that(seen(LockWait.class).count() >= 2, LIVE);
        Check.that(seen(LockWait.class).noneMatch(wait -> wait.lock().equals(TraceEvent.LockInfo.UNKNOWN)), LIVE);
    }
}
