/*
 * @test
 * @summary However the JVM ends and whatever runs out, the trace opens and the program is unhurt
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main EndingsTest
 */
// @runs-on openj9 -XX:-EnableEventTracing

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import sun.evtracing.EventTracing;

public class EndingsTest {
    /** More than a chunk needs for its description and a count of lost events. */
    private static final int LAST_CHUNK_BYTES = 1024;

    public static void main(String[] args) throws Exception {
        for (Map.Entry<String, Integer> ending : Map.of("return", 0, "exit", 3, "halt", 4).entrySet()) {
            Tool.Result result = new Tool(Tool.traced("file=end.evt", Contender.class, ending.getKey())).finish();
            Check.equal(List.of(ending.getValue(), ""), List.of(result.status(), result.err()));
            checkTrace("end.evt", false);
        }
        new Tool(Tool.traced("file=brief.evt", "-version")).finish().succeeded();
        Check.that(!new Trace("brief.evt").by("lock").truncated(), "a brief run is cut off");
        signalled("TERM", false);
        signalled("KILL", true);
        signalled("SEGV", true);
        fullDisk();
        tinyMemory();
    }

    private static void checkTrace(String file, boolean truncated) throws Exception {
        Contender.check(new Trace(file));
        Check.equal(truncated, new Trace(file).by("lock").truncated());
    }

    private static void signalled(String signal, boolean truncated) throws Exception {
        String file = signal + ".evt";
        String quiet = Tool.OPENJ9 ? "-Xdump:none" : "-XX:+SuppressFatalErrorMessage";
        Tool jvm = new Tool(Tool.traced("file=" + file, "-XX:-CreateCoredumpOnCrash", quiet, Contender.class, "linger")).awaitOutput();
        // The trace can be read while it is being written.
        while (truncated && new Trace(file).by("owner-method").nanos("Contender.own") == 0) {
            Threads.sleep(100);
        }
        new Tool(List.of("sh", "-c", "kill -" + signal + " " + jvm.process.pid())).finish().succeeded();
        Check.that(jvm.finish().status() != 0, "it survived");
        checkTrace(file, truncated);
    }

    /** Makes waits as fast as it can, stops the recording, and prints the statistics. */
    public static final class Storm {
        private Storm() {}

        public static void main(String[] args) throws Exception {
            Contender.duel();
            EventTracing.flush();
            Lock lock = new ReentrantLock();
            lock.lock();
            List<Thread> threads = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                threads.add(Threads.start("storm", () -> {
                    for (int attempt = 0; attempt < 10_000; attempt++) {
                        lock.tryLock(1, TimeUnit.NANOSECONDS);
                    }
                }));
            }
            Threads.join(threads);
            EventTracing.stop();
            Map<String, Double> statistics = EventTracing.statistics();
            Check.equal(statistics.get("events_produced"), statistics.get("events_written") + statistics.get("events_dropped"));
            System.out.print(statistics.get("events_dropped").longValue());
            System.exit(7);
        }
    }

    /** Returns how many events were dropped. */
    private static long storm(List<String> command, String warning) throws Exception {
        Tool.Result result = new Tool(command).finish();
        Check.equal(List.of(7, 1L), List.of(result.status(), result.err().lines().count()));
        Check.contains(result.err(), warning);
        return Long.parseLong(result.out());
    }

    /** A limit on the size of files fails a write just as a full disk does. */
    private static void fullDisk() throws Exception {
        List<String> command = new ArrayList<>(List.of("bash", "-c", "ulimit -f 16 && exec \"$@\"", "-"));
        command.addAll(Tool.traced("file=full.evt", "-XX:-UsePerfData", Storm.class));
        long dropped = storm(command, "full.evt");
        Contender.check(new Trace("full.evt"));
        Trace.Report report = new Trace("full.evt").by("lock");
        Check.that(dropped > 0, "nothing was dropped");
        // The last chunk tells the loss. It may be missing only where not even it had room.
        long room = 16 * 1024 - Files.size(Path.of("full.evt"));
        if (room >= LAST_CHUNK_BYTES || !report.truncated()) {
            Check.equal(List.of(false, dropped), List.of(report.truncated(), report.number("dropped_events")));
        }
    }

    private static void tinyMemory() throws Exception {
        long dropped = storm(Tool.traced("file=tiny.evt,memory=32k", Storm.class), "memory");
        Check.that(dropped > 0, "nothing was dropped");
        Check.equal(dropped, new Trace("tiny.evt").by("lock").number("dropped_events"));
        Check.contains(new Trace("tiny.evt").text(), "The tracer dropped");
    }
}
