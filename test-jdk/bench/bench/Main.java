package bench;

import bench.workloads.BootService;
import bench.workloads.Workload;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the benchmarks, and prints the tables. The arguments are the number of rounds and the parts to run. */
public final class Main {
    static final List<Profiler> OURS = List.of(Profiler.PATCHED, Profiler.AGENT);
    static final List<Profiler> PEERS = List.of(Profiler.EXACT, Profiler.JFR, Profiler.ASYNC);

    private static final List<String> PARTS = Stream.of(
                    Workload.PROGRAMS,
                    Workload.STORMS,
                    Jvm.OPENJ9
                            ? List.<String>of()
                            : List.of("controls", "peers", "uncontended", "start-up", "report", "crowds"))
            .flatMap(List::stream)
            .toList();
    private static final String RECORDING = "file=recording.evt";

    /** Runs one of several things that take turns. */
    private interface Contestant<T> {
        void run(T which) throws Exception;
    }

    /** What the start-up of an empty program runs. */
    public static final class Empty {
        private Empty() {}

        public static void main(String[] args) {}
    }

    private final Results results = new Results();

    private Main() throws Exception {}

    public static void main(String[] args) throws Exception {
        List<String> parts = args.length > 1 ? List.of(args).subList(1, args.length) : PARTS;
        if (!PARTS.containsAll(parts)) {
            System.err.println("bench: the parts are " + String.join(", ", PARTS));
            System.exit(2);
        }
        Main main = new Main();
        for (int round = 1, rounds = Integer.parseInt(args[0]); round <= rounds; round++) {
            for (String part : parts) {
                System.err.println("==> Round " + round + " of " + rounds + ": " + part);
                main.run(part);
            }
        }
        new Tables(main.results).print();
    }

    private void run(String part) throws Exception {
        switch (part) {
            case "controls" -> inTurns(1, Workload.PROGRAMS, name -> trial(name, Profiler.OFF));
            case "peers" -> inTurns(1, Workload.STORMS, name -> storm("peers " + name, name, PEERS, 5));
            case "uncontended" -> inTurns(12, List.of(Jvm.values()), this::uncontended);
            case "start-up" -> {
                inTurns(40, List.of(Jvm.values()), jvm -> startUp("empty", jvm, Empty.class));
                inTurns(7, List.of(Jvm.values()), jvm -> startUp("service", jvm, BootService.class));
            }
            case "report" -> new Analyser(results).measureSpeed();
            case "crowds" -> new Analyser(results).measureCrowds();
            case String name when Workload.STORMS.contains(name) -> storm(name, name, OURS, 15);
            default -> inTurns(1, OURS, profiler -> trial(part, profiler));
        }
    }

    private void trial(String name, Profiler profiler) throws Exception {
        results.addAll(name + " " + profiler, profiler.jvm.runArmed(Trial.class, name, profiler));
    }

    private void storm(String subject, String name, List<Profiler> profilers, int times) throws Exception {
        List<Profiler> all = Stream.concat(profilers.stream(), Stream.of(Profiler.OFF, Profiler.STOCK)).toList();
        inTurns(times, all, each ->
                results.addAll(subject + " " + each, each.jvm.runArmed(Burst.class, name, each, 800, each + ".out")));
    }

    /** The best of many short iterations. The machine only ever slows one down, and by more than a hook does. */
    private void uncontended(Jvm jvm) throws Exception {
        Runner runner = new Runner(new OptionsBuilder()
                .include(Uncontended.class.getName())
                .jvm(jvm.java())
                .jvmArgs(jvm.flags(RECORDING).toArray(String[]::new))
                .jvmArgsAppend("--sun-misc-unsafe-memory-access=allow")
                .forks(1)
                .warmupIterations(2)
                .warmupTime(TimeValue.milliseconds(200))
                .measurementIterations(60)
                .measurementTime(TimeValue.milliseconds(5))
                .verbosity(VerboseMode.SILENT)
                .shouldFailOnError(true)
                .build());
        for (RunResult run : runner.run()) {
            String subject = "uncontended " + run.getPrimaryResult().getLabel() + " " + jvm;
            results.add(subject, "throughput", run.getPrimaryResult().getStatistics().getMax());
        }
    }

    /** Until the JVM has ended. */
    private void startUp(String subject, Jvm jvm, Class<?> main) throws Exception {
        long start = System.nanoTime();
        jvm.run(jvm.flags(RECORDING), main);
        results.add(subject + " " + jvm, "seconds", (System.nanoTime() - start) / 1e9);
    }

    /** Runs each so many times, in a new random order each time. */
    private static <T> void inTurns(int times, List<T> all, Contestant<T> contestant) throws Exception {
        List<T> order = new ArrayList<>(all);
        for (int time = 0; time < times; time++) {
            Collections.shuffle(order);
            for (T each : order) {
                contestant.run(each);
            }
        }
    }
}
