/*
 * @test
 * @summary Samples go to the method that was running, in each tier, inlined or not
 * @library /lib /workloads
 * @build Check Duel Json Ledger Live Profile Split Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xint MethodsTest split
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:TieredStopAtLevel=1 MethodsTest split returns
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UseG1GC -XX:CompileCommand=dontinline,Split::* -XX:CompileCommand=dontinline,MethodsTest::* MethodsTest split returns
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UseG1GC -XX:CompileCommand=inline,Split::* MethodsTest inlined split batches
 */
// @runs-on openj9 -Xint split batches
// @runs-on openj9 split

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import sun.evtracing.EventTracing;
import sun.evtracing.MethodSampleStream;
import sun.evtracing.TraceEvent.Inlining;
import sun.evtracing.TraceEvent.MethodSample;

public class MethodsTest {
    private static final String SETTINGS = "events=methods,method-interval=400us";
    private static final List<String> SPLIT = List.of("Split.seventy", "Split.twenty", "Split.ten");
    private static final int ROUNDS = 20_000;

    private static volatile long sink;

    public static void main(String[] args) throws Exception {
        for (String part : args) {
            switch (part) {
                case "inlined" -> warmUpUntilInlined();
                case "split" -> split();
                case "returns" -> returns();
                default -> batches();
            }
        }
    }

    private static void warmUpUntilInlined() throws Exception {
        long inlined = 0;
        while (inlined < SPLIT.size()) {
            inlined += Live.of("events=compiler", () -> Split.run(ROUNDS / 10, 500)).all(Inlining.class).stream()
                    .filter(call -> call.inlined()
                            && SPLIT.contains(call.callee())
                            && call.reason().startsWith("force"))
                    .count();
        }
    }

    /** With 5,000 samples, the standard error of the largest share is 0.65 points. The tolerance is 4.6 of those. */
    private static void split() throws Exception {
        Split.run(ROUNDS, 500);
        double[][] truth = new double[1][];
        Thread sleeper = Threads.start("sleeper", () -> Thread.sleep(Long.MAX_VALUE));
        Trace trace = Trace.of(SETTINGS, () -> truth[0] = Split.run(ROUNDS, 2500));
        Profile profile = Profile.of(trace, "methods", "method,thread");
        double samples = profile.sum("total_samples", "Split.all");
        for (int i = 0; i < SPLIT.size(); i++) {
            Check.near(truth[0][i], profile.sum("samples", SPLIT.get(i)) / samples, 0.03, profile);
        }
        Check.near(0, profile.sum("samples", "Split.all") / samples, 0.03, profile);
        Check.equal(0L, profile.sum("samples", "", sleeper.getName()));
        Check.equal(profile.number("total_samples"), profile.sum("samples"));
    }

    /** It has no loop, so its only poll is at its return. */
    private static long straight(long value) {
        long divisor = sink | 3;
        value = value / divisor * 31 + Long.MAX_VALUE / 3;
        value = value / divisor * 31 + Long.MAX_VALUE / 5;
        value = value / divisor * 31 + Long.MAX_VALUE / 7;
        value = value / divisor * 31 + Long.MAX_VALUE / 9;
        value = value / divisor * 31 + Long.MAX_VALUE / 11;
        value = value / divisor * 31 + Long.MAX_VALUE / 13;
        value = value / divisor * 31 + Long.MAX_VALUE / 15;
        return value / divisor * 31 + Long.MAX_VALUE / 17;
    }

    private static void callStraight(int calls) {
        long value = 1;
        for (int i = 0; i < calls; i++) {
            value = straight(value);
        }
        sink = value & 2;
    }

    /** The caller only loops, so by far the most of the time is the callee's. */
    private static void returns() throws Exception {
        callStraight(2_000_000);
        Profile profile = Profile.of(Trace.of(SETTINGS, () -> callStraight(10_000_000)), "methods", "stack");
        long all = profile.sum("samples", ".callStraight");
        Check.that(all > 0 && profile.sum("samples", ".straight") > all / 2, profile);
    }

    private static void batches() throws Exception {
        List<List<MethodSample>> batches = new CopyOnWriteArrayList<>();
        EventTracing.start("consumer=java," + SETTINGS);
        Check.fails(IllegalArgumentException.class, () -> MethodSampleStream.open(0, batches::add));
        MethodSampleStream stream = MethodSampleStream.open(64, batches::add);
        while (batches.size() < 3) {
            Split.run(ROUNDS, 50);
        }
        stream.close();
        EventTracing.stop();
        Check.that(
                batches.subList(0, batches.size() - 1).stream().allMatch(batch -> batch.size() == 64),
                "a batch is short");
        Check.between(1, batches.getLast().size(), 64, "the last batch");
        Check.that(
                batches.get(1).stream()
                        .map(sample -> sample.stack().frames().toString())
                        .anyMatch(stack -> stack.startsWith("[Split.seventy(Split.java:")
                                && stack.contains("MethodsTest.batches")),
                batches.get(1));
    }
}
