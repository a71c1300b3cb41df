/*
 * @test
 * @summary Every way out of a monitor names its exact line, in interpreted, C1 and C2 code, inlined or not
 * @library /lib
 * @build Check Contender Duel Json Live Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xbatch
 *      -XX:CompileCommandFile=${test.src}/MonitorSitesTest.compile -Xint -Dtier=0 MonitorSitesTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xbatch
 *      -XX:CompileCommandFile=${test.src}/MonitorSitesTest.compile -XX:TieredStopAtLevel=1 -Dtier=1 MonitorSitesTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xbatch
 *      -XX:CompileCommandFile=${test.src}/MonitorSitesTest.compile -XX:-TieredCompilation -Dtier=4 MonitorSitesTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xbatch
 *      -XX:CompileCommandFile=${test.src}/MonitorSitesTest.compile -XX:-TieredCompilation -Dtier=4 -XX:+UseCompactObjectHeaders -XX:+UseZGC MonitorSitesTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xbatch
 *      -XX:CompileCommandFile=${test.src}/MonitorSitesTest.compile -XX:-TieredCompilation -Dtier=4 -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints MonitorSitesTest
 */
// @runs-on agent,openj9 -Dtier=0 -Xint
// @runs-on openj9 -Dtier=1 -Xjit:disableAsyncCompilation,optLevel=cold
// @runs-on openj9 -Dtier=3 -Xjit:disableAsyncCompilation,optLevel=hot

import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.ObjectName;
import sun.evtracing.TraceEvent.Compilation;

public class MonitorSitesTest {
    private static final int TIER = Integer.getInteger("tier");
    private static final Object LOCK = MonitorSitesTest.class;
    private static final IllegalStateException THROWN = new IllegalStateException();

    private static int counter;

    /** OpenJ9 does not list its code, so there the warm-up is recorded. */
    private static List<Compilation> compilations;

    private static final int BLOCK = 0;
    private static final int METHOD = 1;
    private static final int RECURSION = 2;
    private static final int BLOCK_THROWS = 3;
    private static final int METHOD_THROWS = 4;

    public static void main(String[] args) throws Exception {
        if (Tool.OPENJ9 && TIER != 0) {
            compilations = Live.of("events=compiler", MonitorSitesTest::warmUp).all(Compilation.class);
        } else {
            warmUp();
        }
        for (Thread.Builder builder : Threads.builders()) {
            check(builder, BLOCK, "blockSection(" + Check.lineOf("block exit"), "block call");
            check(builder, METHOD, "methodSection(" + Check.lineOf("method exit"), "method call");
            check(builder, RECURSION, "recursiveSection(" + Check.lineOf("outer exit"), "recursive call");
            check(builder, BLOCK_THROWS, "throwingBlockSection(" + Check.lineOf("throwing exit"), "throwing block call");
            // Compiled code leaves a method through one exit for all its exceptions, so there is no line.
            check(builder, METHOD_THROWS, "throwingMethodSection(", "throwing method call");
            blockedBeforeTheRecording(builder);
        }
        Check.that(TIER == 0 || isCompiled(), "outer() has lost its code, so the duels ran in the interpreter");
    }

    private static void warmUp() throws Exception {
        for (int i = 0; i < (TIER == 0 ? 10 : 50_000); i++) {
            outer(i % 5);
        }
    }

    private static void check(Thread.Builder builder, int kind, String exit, String call) throws Exception {
        Check.that(TIER == 0 || isCompiled(), "outer() is not compiled");
        Trace trace = Trace.of(() -> Duel.run(builder, () -> outer(kind), () -> outer(BLOCK)));
        Trace.Report report = trace.by("thread,owner,line,owner-line,owner-caller");
        report.checkDuel("waiter", "owner", Check.lineOf("block entry"), exit, "outer(" + Check.lineOf(call));
        Check.equal(List.of(), report.rows("waiter", "owner", "", "nestedSection"));
    }

    /** Such a waiter's stack is taken late: for a virtual thread, from frames that are in the heap. */
    private static void blockedBeforeTheRecording(Thread.Builder builder) throws Exception {
        Thread waiter;
        synchronized (LOCK) {
            waiter = Threads.awaitBlocked(Threads.start(builder, "waiter", () -> outer(BLOCK)));
            Trace.of(() -> Threads.sleep(50)).by("thread,line").checkDuel("waiter", Check.lineOf("block entry"));
        }
        waiter.join();
    }

    private static boolean isCompiled() throws Exception {
        if (Tool.OPENJ9) {
            return compilations.stream().anyMatch(done -> done.method().equals("MonitorSitesTest.outer") && done.tier() == TIER);
        }
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String code = (String) ManagementFactory.getPlatformMBeanServer().invoke(commands, "compilerCodelist", null, null);
        return code.contains(" " + TIER + " 0 MonitorSitesTest.outer(");
    }

    private static void outer(int kind) throws Exception {
        try {
            switch (kind) {
                case BLOCK -> blockSection(); // block call
                case METHOD -> methodSection(); // method call
                case RECURSION -> recursiveSection(); // recursive call
                case BLOCK_THROWS -> throwingBlockSection(); // throwing block call
                default -> throwingMethodSection(); // throwing method call
            }
        } catch (IllegalStateException expected) {
            counter++;
        }
    }

    private static void blockSection() throws Exception {
        synchronized (LOCK) { // block entry
            Duel.hold();
        } // block exit
    }

    private static synchronized int methodSection() throws Exception {
        Duel.hold();
        return counter++; // method exit
    }

    private static void recursiveSection() throws Exception {
        synchronized (LOCK) {
            nestedSection();
            counter++;
        } // outer exit
    }

    private static void nestedSection() throws Exception {
        synchronized (LOCK) {
            Duel.hold();
        }
    }

    private static void throwingBlockSection() throws Exception {
        synchronized (LOCK) {
            Duel.hold();
            throw THROWN;
        } // throwing exit
    }

    private static synchronized void throwingMethodSection() throws Exception {
        Duel.hold();
        throw THROWN;
    }
}
