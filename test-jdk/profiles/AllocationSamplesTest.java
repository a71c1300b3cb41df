/*
 * @test
 * @summary Each sample of an allocation has its exact facts, and live objects are told from collected ones
 * @library /lib
 * @build Check Duel Json Ledger Live Profile Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -XX:+UseG1GC AllocationSamplesTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -XX:+UseZGC AllocationSamplesTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -XX:+UseParallelGC AllocationSamplesTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -XX:+UseSerialGC -XX:-UseTLAB AllocationSamplesTest no-tlab
 */
// @runs-on openj9 -Xmx256m -Darray.header=8
// @runs-on openj9 -Xmx256m -Xgcpolicy:balanced -Xgc:alwaysCallReadBarrier
// @runs-on openj9 -Xmx256m -Darray.header=8 -Xgc:concurrentScavenge

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import sun.evtracing.AllocationSampling;
import sun.evtracing.TraceEvent.Allocation;
import sun.evtracing.TraceEvent.Collected;

public class AllocationSamplesTest {
    private static final int COUNT = 20_000;
    private static final int HEADER = Integer.getInteger("array.header", 16);
    private static final int BYTES = HEADER + 8 * 10;
    private static final List<Object> KEPT = new ArrayList<>(COUNT);

    private static volatile Object sink;

    public static void main(String[] args) throws Exception {
        liveAndCollected();
        moreThanCanBeTracked();
        facts(args.length == 0);
        chosenThreads();
        changingTheInterval();
    }

    private static void keep() {
        for (int i = 0; i < COUNT; i++) {
            KEPT.add(new long[10]); // keep
        }
    }

    private static void drop(int count) {
        for (int i = 0; i < count; i++) {
            sink = new long[10]; // drop
        }
        sink = null;
    }

    private static void liveAndCollected() throws Exception {
        Trace trace = Trace.of("events=alloc,alloc-interval=0", () -> {
            drop(COUNT);
            keep();
            System.gc();
            drop(COUNT);
            System.gc();
        });
        Profile profile = Profile.of(trace, "alloc", "line,class");
        for (String marker : List.of("keep", "drop")) {
            long count = marker.equals("keep") ? COUNT : 2L * COUNT;
            List<Long> found = List.of("samples", "objects", "bytes", "live_bytes").stream()
                    .map(figure -> profile.sum(figure, Check.lineOf(marker) + ")", "long[]"))
                    .toList();
            Check.equal(List.of(count, count, count * BYTES, marker.equals("keep") ? count * BYTES : 0), found);
        }
        String live = trace.text("--event", "alloc").split("Most live")[1];
        Check.that(live.contains("AllocationSamplesTest.keep") && !live.contains("AllocationSamplesTest.drop"), live);
        KEPT.clear();
    }

    private static void moreThanCanBeTracked() throws Exception {
        Trace trace = Trace.of("events=alloc,alloc-interval=0,memory=4m", () -> {
            keep();
            System.gc();
        });
        Profile profile = Profile.of(trace, "alloc", "method");
        long untracked = profile.sum("untracked_bytes", ".keep");
        Check.that(untracked > 0, profile);
        Check.equal(profile.sum("bytes", ".keep"), profile.sum("live_bytes", ".keep") + untracked);
        Check.contains(trace.text("--event", "alloc"), "no room to tell live from collected");
        KEPT.clear();
    }

    private static List<Allocation> from(Live live, String method) {
        return live.all(Allocation.class).stream()
                .filter(sample -> sample.className().equals("long[]"))
                .filter(sample ->
                        sample.stack().frames().getFirst().getMethodName().startsWith(method))
                .toList();
    }

    private static void facts(boolean tlabs) throws Exception {
        Live live = Live.of("events=alloc,alloc-interval=0", () -> {
            sink = new long[4 << 20];
            drop(100);
            System.gc();
        });
        Allocation huge = from(live, "lambda").getFirst();
        Check.equal(List.of(HEADER + (32L << 20), false, 1.0), List.of(huge.size(), huge.inTlab(), huge.weight()));
        Check.equal(Thread.currentThread().getName(), huge.thread().name());
        Check.equal(tlabs, from(live, "drop").stream().anyMatch(Allocation::inTlab));
        Check.that(
                live.all(Collected.class).stream().anyMatch(gone -> gone.object() == huge.object()),
                "it is not collected");
    }

    /** The threads have their buffers before the recording starts, and allocate too little to need new ones. */
    private static void chosenThreads() throws Exception {
        for (Thread.Builder builder : Threads.builders()) {
            CountDownLatch go = new CountDownLatch(1);
            List<Thread> threads = List.of("chosen", "left out").stream()
                    .map(name -> Threads.awaitBlocked(Threads.start(builder, name, () -> {
                        go.await();
                        drop(10);
                    })))
                    .toList();
            AllocationSampling.sampleOnly(threads.subList(0, 1));
            Live live = Live.of("events=alloc,alloc-interval=0", () -> {
                go.countDown();
                Threads.join(threads);
            });
            AllocationSampling.sampleAllThreads();
            Check.equal(10, from(live, "drop").size());
            Check.that(
                    live.all(Allocation.class).stream()
                            .allMatch(sample -> sample.thread().name().equals("chosen")),
                    live);
        }
    }

    private static void changingTheInterval() throws Exception {
        Live live = Live.of("events=alloc,alloc-interval=1024g", () -> {
            drop(100);
            AllocationSampling.setInterval(0);
            drop(7);
            AllocationSampling.setInterval(1L << 40);
            drop(100);
            Check.contains(Check.fails(IllegalArgumentException.class, () -> AllocationSampling.setInterval(-1)), "-1");
        });
        Check.equal(7, from(live, "drop").size());
        Check.contains(
                Check.fails(IllegalStateException.class, () -> AllocationSampling.setInterval(1)), "events=alloc");
    }
}
