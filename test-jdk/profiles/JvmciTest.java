/*
 * @test
 * @summary Phases and decisions reach the trace through JVMCI's classes and through sun.evtracing, with JFR off and on
 * @modules jdk.internal.vm.ci/jdk.vm.ci.hotspot jdk.internal.vm.ci/jdk.vm.ci.meta jdk.internal.vm.ci/jdk.vm.ci.runtime
 * @library /lib
 * @build Check Duel Json Ledger Live Profile Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI JvmciTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI -XX:StartFlightRecording JvmciTest
 */

import java.util.List;
import jdk.vm.ci.hotspot.JFR;
import jdk.vm.ci.meta.MetaAccessProvider;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.runtime.JVMCI;
import sun.evtracing.CompilerEvents;
import sun.evtracing.TraceEvent.CompilerPhase;
import sun.evtracing.TraceEvent.Inlining;

public class JvmciTest {
    private static final int ID = 1_000_000;

    private static long worked;

    public static void main(String[] args) throws Exception {
        MetaAccessProvider access = JVMCI.getRuntime().getHostJVMCIBackend().getMetaAccess();
        ResolvedJavaMethod caller = access.lookupJavaMethod(JvmciTest.class.getMethod("main", String[].class));
        ResolvedJavaMethod callee = access.lookupJavaMethod(String.class.getMethod("length"));
        // JVMCI registers a name only once, so the trace must remember it from before the recording.
        JFR.CompilerPhaseEvent.write(JFR.Ticks.now(), "dream", ID, 0);
        check(() -> {
            long start = JFR.Ticks.now();
            work();
            JFR.CompilerPhaseEvent.write(start, "dream", ID, 2);
            JFR.CompilerInliningEvent.write(ID, caller, callee, false, "too cold", 7);
        });
        check(() -> {
            long start = CompilerEvents.now();
            work();
            CompilerEvents.phase(start, "dream", ID, 2);
            CompilerEvents.inlining(ID, "JvmciTest.main", "java.lang.String.length", false, "too cold", 7);
            Check.fails(NullPointerException.class, () -> CompilerEvents.phase(start, null, ID, 0));
        });
    }

    private static void work() {
        long start = System.nanoTime();
        Threads.sleep(30);
        worked = System.nanoTime() - start;
    }

    private static void check(Check.Action compile) throws Exception {
        long before = System.nanoTime();
        Live live = Live.of("events=compiler", compile);
        long elapsed = System.nanoTime() - before;
        List<CompilerPhase> phases = live.all(CompilerPhase.class).stream()
                .filter(phase -> phase.compileId() == ID)
                .toList();
        CompilerPhase phase = phases.getFirst();
        Check.equal(List.of(1, "dream", 2), List.of(phases.size(), phase.name(), phase.level()));
        // With JFR on, JVMCI's clock is the processor's counter, whose rate the VM only estimates.
        Check.between(worked * 99 / 100, phase.duration().toNanos(), elapsed, phase);
        Inlining call = live.all(Inlining.class).stream()
                .filter(one -> one.compileId() == ID)
                .findFirst()
                .orElseThrow();
        Check.equal(
                new Inlining(call.endNanos(), ID, "JvmciTest.main", 7, "java.lang.String.length", false, "too cold"),
                call);

        Profile profile = Profile.of(Trace.of("events=compiler", compile), "compiler", "phase");
        Check.equal(1L, profile.sum("count", "dream"));
    }
}
