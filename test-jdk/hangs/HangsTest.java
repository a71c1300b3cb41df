/*
 * @test
 * @summary Leaks, deadlocks and starvation are explained, in a dump and after a kill, and nothing else is called one
 * @library /lib
 * @build Check Json Threads Tool Trace Hung
 * @run main HangsTest
 */
// @runs-on agent,openj9

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

public class HangsTest {
    private static final int PATIENCE_SECONDS = 40;

    /** By then, a program has been looked at several times. */
    private static final long SETTLED = 3_500 * Threads.MILLIS;

    /** Each hang that a program must have is its type, and words of its text. It must have no other. */
    private static final Map<String, List<String>> PROGRAMS = Map.of(
            "leaks",
            List.of(
                    "leak|pooled took|gone back to its pool| writer threads wait|at Hung.write",
                    "leak|forked took|gone back to its pool",
                    "leak|ended took|has ended",
                    "leak|first-reader took the read lock|has ended",
                    "leak|middle-reader took the read lock|gone back to its pool",
                    "leak|borrower took a permit|gone back to its pool"),
            "gone-on",
            List.of(
                    "leak|looper took|gone on to other code",
                    "leak|busy took|gone on to other code",
                    "leak|Some thread took a permit|no thread is now in code"),
            "stamped",
            List.of("deadlock|stamped waits|holds itself"),
            "cycles",
            List.of(
                    "deadlock|upgrader waits|holds itself",
                    "deadlock|late-upgrader waits|holds itself",
                    "deadlock|Deadlock of 2|scanner waits|rewriter waits",
                    "deadlock|Deadlock of 2|inside waits|queued waits"),
            "initialisers",
            List.of(
                    "deadlock|Deadlock of 3|Hung$Rock|Hung$Paper|Hung$Scissors",
                    "deadlock|Deadlock of 2|Hung$Registered|registrar waits",
                    "deadlock|Deadlock of 2|Hung$Base|Hung$Derived"),
            "virtual",
            List.of("leak|fleeting took|has ended", "deadlock|virtual-upgrader waits|holds itself"),
            "no-carrier",
            List.of("starvation|is free, but its waiter gets no carrier: starved|hog occupies|at Hung.spinForEver"),
            "pinned",
            List.of("starvation|its owner gets no carrier: napper|pinned occupies a carrier, pinned and waiting for"),
            "monitor",
            List.of("starvation|is free, but its waiter gets no carrier: starved|at Hung$Pinning.<clinit>"),
            "healthy",
            List.of());

    public static void main(String[] args) throws Exception {
        for (String program : args.length > 0 ? List.of(args) : PROGRAMS.keySet()) {
            // Before Java 24, a virtual thread keeps its carrier while it wants a monitor.
            boolean applies = !program.equals("monitor") || Runtime.version().feature() >= 24;
            // These have a permit or a stamp from before anyone waited, whose holder is not found on OpenJ9.
            if (applies && !(Tool.OPENJ9 && List.of("gone-on", "stamped").contains(program))) {
                check(program, PROGRAMS.get(program));
            }
        }
    }

    private static void check(String program, List<String> expected) throws Exception {
        Trace killed = new Trace(program + ".evt");
        Trace dump = new Trace(program + "-dump.evt");
        Tool jvm = new Tool(Tool.traced("file=" + killed.file(), Hung.class, program, dump.file())).awaitOutput();
        try {
            long start = System.nanoTime();
            long least = expected.isEmpty() ? SETTLED : 0;
            while (System.nanoTime() - start < least
                    || !faults(killed, expected).isEmpty()
                            && System.nanoTime() - start < PATIENCE_SECONDS * 1_000 * Threads.MILLIS) {
                Threads.sleep(700);
            }
            jvm.process.getOutputStream().close();
            Check.eventually(() -> dump.file().resolveSibling(dump.file() + ".done").toFile().exists()
                    || !jvm.process.isAlive());
            Check.that(jvm.process.isAlive(), program + " has ended");
        } finally {
            jvm.process.destroyForcibly();
            Check.equal("", jvm.finish().err());
        }
        for (Trace trace : List.of(killed, dump)) {
            List<String> faults = faults(trace, expected);
            Check.that(faults.isEmpty(), trace + ": " + faults + "\n" + trace.text());
        }
        if (program.equals("no-carrier") || program.equals("monitor")) {
            Check.equal(0L, dump.by("owner").nanos("[unknown]"));
        }
        if (program.equals("leaks")) {
            // The pools' own queues do have holds that end there.
            Check.that(dump.by("thread").nanos("writer") > 0, "no writer has waited");
            Check.equal(List.of(), dump.by("thread,owner-stack").rows("writer", "getTask"));
            Check.equal(List.of(), dump.by("thread,owner,owner-activity").rows("writer", "pooled", "getTask"));
        }
        if (program.equals("healthy")) {
            // Their holders have been found, so it is not for want of them that nothing hangs.
            for (String holder : List.of("sleeper", "task", "reader", "patient", "wrapped", "striped", "around", "draining", "slow-initialiser")) {
                Check.that(dump.by("owner").nanos(holder) > 0, holder + " is not in " + dump.by("owner"));
            }
        }
    }

    private static List<String> faults(Trace trace, List<String> expected) throws Exception {
        List<String> hangs = new ArrayList<>();
        for (Object each : (List<?>) Json.parse(trace.text("--findings", "--format", "json")).get("findings")) {
            Map<?, ?> finding = (Map<?, ?>) each;
            if (!finding.get("type").equals("contention")) {
                hangs.add(finding.get("type") + " " + finding.get("text"));
            }
        }
        List<String> faults = new ArrayList<>();
        List<String> others = new ArrayList<>(hangs);
        for (String words : expected) {
            List<String> fitting = hangs.stream().filter(hang -> Arrays.stream(words.split("\\|")).allMatch(hang::contains)).toList();
            others.removeAll(fitting);
            if (fitting.isEmpty()) {
                faults.add("missing " + words);
            }
        }
        others.forEach(hang -> faults.add("unexpected " + hang));
        // One finding has all leaked locks of a name, so its threads are counted too.
        long leakers = String.join("\n", hangs).lines().filter(line -> line.contains(" and never ")).count();
        if (leakers != expected.stream().filter(words -> words.startsWith("leak")).count()) {
            faults.add(leakers + " leaks");
        }
        return faults;
    }
}
