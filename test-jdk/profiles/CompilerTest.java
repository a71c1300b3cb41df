/*
 * @test
 * @summary Compilations have their nested phases, and their inlining decisions agree with JFR's
 * @library /lib
 * @build Check Duel Json Ledger Live Profile Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xbatch -XX:CompileCommand=quiet
 *      -XX:CompileCommand=dontinline,CompilerTest::refused -XX:CompileCommand=MemLimit,CompilerTest::starved,1~stop CompilerTest
 */

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordingFile;
import sun.evtracing.TraceEvent;
import sun.evtracing.TraceEvent.Compilation;
import sun.evtracing.TraceEvent.CompilerPhase;
import sun.evtracing.TraceEvent.Inlining;

public class CompilerTest {
    private static volatile Object sink;

    public static void main(String[] args) throws Exception {
        report();
        Live live;
        try (Recording jfr = new Recording()) {
            jfr.enable("jdk.CompilerInlining");
            jfr.start();
            live = Live.of("events=compiler", CompilerTest::work);
            jfr.dump(Path.of("inlining.jfr"));
        }
        agreeWithJfr(live, RecordingFile.readAllEvents(Path.of("inlining.jfr")));
        List<Compilation> compilations = live.all(Compilation.class);
        Check.that(
                compilations.stream().anyMatch(one -> one.method().equals("CompilerTest.work") && one.osr()), "no OSR");
        Check.that(
                compilations.stream()
                        .anyMatch(one -> one.method().equals("CompilerTest.starved")
                                && !one.succeeded()
                                && one.failure().contains("memory limit")),
                "no failure");
        Map<Integer, List<CompilerPhase>> phases =
                live.all(CompilerPhase.class).stream().collect(groupingBy(CompilerPhase::compileId));
        compilations.stream()
                .filter(Compilation::succeeded)
                .forEach(one -> checkPhases(one, phases.get(one.compileId())));
    }

    private static void work() {
        Map<String, Integer> counts = new TreeMap<>();
        for (int i = 0; i < 100_000; i++) {
            counts.merge(starved(i), 1, Integer::sum);
        }
        sink = counts;
    }

    private static String starved(int i) {
        return new StringBuilder("key ").append(i % 100).reverse().toString();
    }

    private static int refused(int i) {
        return i + 1;
    }

    private static int accepted(int i) {
        return i + 2;
    }

    private static int calling(int i) {
        return accepted(refused(i));
    }

    private static void report() throws Exception {
        Trace trace = Trace.of("events=compiler", () -> {
            for (int i = 0; i < 50_000; i++) {
                sink = calling(i);
            }
        });
        Profile calls = new Profile(
                Json.parse(trace.text("--event", "compiler", "--inlining", "Test.calling", "--format", "json")));
        for (String compiler : List.of("C1", "C2")) {
            Check.that(
                    calls.sum("count", compiler, ".calling", "1", ".refused", "not inlined", "CompileCommand") > 0,
                    calls);
            Check.that(calls.sum("count", compiler, ".calling", "4", ".accepted", "inlined") > 0, calls);
            Check.equal(0L, calls.sum("count", compiler, ".calling", "", ".accepted", "not inlined"));
        }
        Profile byMethod = Profile.of(trace, "compiler", "method,compiler,tier");
        Profile byPhase = Profile.of(trace, "compiler", "compiler,phase");
        Check.equal(1L, byMethod.sum("count", "CompilerTest.calling", "C2", "4"));
        Check.equal(byMethod.sum("time_ns"), byPhase.sum("time_ns"));
        Check.that(
                byPhase.sum("time_ns", "C1", "linearScan") > 0 && byPhase.sum("time_ns", "C2", "matcher") > 0, byPhase);
    }

    /** For C2, JFR has only the decisions that are made while parsing. */
    private static void agreeWithJfr(Live live, List<RecordedEvent> jfr) {
        Map<Integer, List<String>> ours = live.all(Inlining.class).stream()
                .collect(groupingBy(
                        Inlining::compileId,
                        mapping(
                                call -> List.of(
                                                simple(call.caller()),
                                                call.bci(),
                                                simple(call.callee()),
                                                call.inlined(),
                                                call.reason())
                                        .toString(),
                                toList())));
        Map<Integer, List<String>> theirs = jfr.stream()
                .collect(groupingBy(
                        event -> event.getInt("compileId"),
                        mapping(
                                call -> List.of(
                                                call.<RecordedMethod>getValue("caller")
                                                        .getName(),
                                                call.getInt("bci"),
                                                call.getString("callee.name"),
                                                call.getBoolean("succeeded"),
                                                call.getString("message"))
                                        .toString(),
                                toList())));
        Map<String, Integer> compared = new TreeMap<>();
        for (Compilation compilation : live.all(Compilation.class)) {
            List<String> expected = theirs.getOrDefault(compilation.compileId(), List.of());
            List<String> left = new ArrayList<>(ours.getOrDefault(compilation.compileId(), List.of()));
            expected.forEach(call -> Check.that(left.remove(call), call + " is missing from " + compilation));
            Check.that(left.isEmpty() || compilation.compiler().equals("C2"), "JFR lacks " + left);
            compared.merge(compilation.compiler(), expected.size(), Integer::sum);
        }
        Check.that(compared.get("C1") > 50 && compared.get("C2") > 50, compared);
    }

    private static String simple(String method) {
        return method.substring(method.lastIndexOf('.') + 1);
    }

    private static void checkPhases(Compilation compilation, List<CompilerPhase> phases) {
        Check.that(phases.stream().anyMatch(phase -> phase.level() > 0), phases);
        for (CompilerPhase phase : phases) {
            Check.that(contains(compilation, phase), phase + " is outside " + compilation);
            Check.equal(
                    (long) phase.level(),
                    phases.stream()
                            .filter(outer -> outer != phase && contains(outer, phase))
                            .count());
        }
    }

    private static boolean contains(TraceEvent outer, TraceEvent inner) {
        return outer.endNanos() >= inner.endNanos()
                && outer.endNanos() - outer.duration().toNanos()
                        <= inner.endNanos() - inner.duration().toNanos();
    }
}
