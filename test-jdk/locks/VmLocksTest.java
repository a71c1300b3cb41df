/*
 * @test
 * @summary Contention on the JVM's own mutexes shows by name, with its waiters and owners
 * @library /lib
 * @build Check Duel Json Ledger Live Profile Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UseSerialGC VmLocksTest
 */

import java.util.List;
import java.util.stream.IntStream;

public class VmLocksTest {
    private static final int TRIES = 50;

    public static void main(String[] args) throws Exception {
        // A thread holds the heap's lock for all of the collection that it asks for. Whether another
        // comes for it before the safepoint is up to the scheduler, so this is tried several times.
        Trace trace;
        Trace.Report report;
        int tries = 0;
        do {
            trace = Trace.of("events=vm-locks", VmLocksTest::collectTogether);
            report = trace.by("lock-class,kind,thread,owner");
        } while (!isContended(report) && ++tries < TRIES);
        Check.that(isContended(report), report);
        Check.that(report.nanos("Heap_lock", "vm", "collector-", "collector-") > report.nanos("Heap_lock") / 2, report);
        Check.equal(report.nanos(), report.nanos("", "vm"));
        for (int i = 0; i < 4; i++) {
            Check.equal(List.of(), report.rows("Heap_lock", "vm", "collector-" + i, "collector-" + i));
        }
        Check.contains(trace.text("--top", "20"), "Holding thread");
        Check.equal(List.of(), Trace.of(VmLocksTest::collectTogether).by("kind").rows("vm"));
    }

    private static boolean isContended(Trace.Report report) {
        return report.nanos("Heap_lock") >= 10 * Threads.MILLIS && report.nanos("", "vm", "", "VM Thread") > 0;
    }

    private static void collectTogether() throws Exception {
        Threads.join(IntStream.range(0, 4)
                .mapToObj(number -> Threads.start("collector-" + number, () -> {
                    for (int i = 0; i < 10; i++) {
                        System.gc();
                        Threads.start("short", () -> {}).join();
                    }
                }))
                .toList());
    }
}
