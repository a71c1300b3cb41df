package bench;

import bench.workloads.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the benchmarks, and prints the tables. The arguments are the number of rounds and the parts to run. */
public final class Main {
    private static final List<String> PARTS = Stream.of(
                    Workload.PROGRAMS,
                    Workload.STORMS,
                    Jvm.OPENJ9 ? List.<String>of() : List.of("uncontended", "start-up", "report"))
            .flatMap(List::stream)
            .toList();
    private static final String FAMILIES = System.getProperty("families", "").toUpperCase(Locale.ROOT);
    private static final int STARTS_PER_ROUND = 40;
    private static final int FORKS_PER_ROUND = 4;

    private Main() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = args.length > 1 ? List.of(args).subList(1, args.length) : PARTS;
        if (!PARTS.containsAll(parts)) {
            System.err.println("bench: the parts are " + String.join(", ", PARTS));
            System.exit(2);
        }
        Results results = new Results();
        for (int round = 1, rounds = Integer.parseInt(args[0]); round <= rounds; round++) {
            for (String part : parts) {
                System.err.println("==> Round " + round + " of " + rounds + ": " + part);
                switch (part) {
                    case "uncontended" -> {
                        for (int fork = 0; fork < FORKS_PER_ROUND; fork++) {
                            uncontended(results);
                        }
                    }
                    case "start-up" -> startUp(results);
                    case "report" -> {
                        if (round == 1) {
                            Analyser.measure(results);
                        }
                    }
                    default -> workload(part, results);
                }
            }
        }
        new Tables(results).print();
    }

    private static void workload(String name, Results results) throws Exception {
        for (Profiler.Family family : shuffled(Profiler.Family.values())) {
            boolean isChosen = FAMILIES.isEmpty() || List.of(FAMILIES.split(",")).contains(family.name());
            if (!isChosen || Jvm.OPENJ9 && family.jvm == Jvm.OFF) {
                continue;
            }
            for (String line : family.jvm.run(Trial.class, name, family.name()).lines().toList()) {
                if (line.startsWith(Results.MARK)) {
                    String[] fields = line.substring(Results.MARK.length()).split("\t");
                    results.add(name, fields[0], Double.parseDouble(fields[1]));
                }
            }
            if (family == Profiler.Family.EVTRACE) {
                noteTrace(name, results);
            }
        }
    }

    private static void noteTrace(String name, Results results) throws Exception {
        String trace = name + ".evt";
        String report = Analyser.evtrace("report", trace, "--by", "kind", "--format", "json");
        results.add(name, "waits", Analyser.figure(report, "\"count\":(\\d+)"));
        results.add(name, "seconds", Analyser.figure(report, "\"duration_ns\":(\\d+)") / 1e9);
        results.add(name, "size", Files.size(Path.of(trace)));
        String owners = Analyser.evtrace("report", trace, "--by", "owner-stack", "--format", "json");
        double unknown = Analyser.figure(owners, "\\[\"\\[unknown]\"],\"blocked_ns\":(\\d+)");
        results.add(name, "unknown", unknown / Analyser.figure(owners, "\"total_ns\":(\\d+)"));
        Files.writeString(Path.of(name + "-report.txt"), Analyser.evtrace("report", trace));
    }

    /** The best of many short iterations. The machine only ever slows one down, and by more than a hook does. */
    private static void uncontended(Results results) throws Exception {
        for (Jvm jvm : shuffled(Jvm.values())) {
            Runner runner = new Runner(new OptionsBuilder()
                    .include(Uncontended.class.getName())
                    .jvm(jvm.java())
                    .jvmArgs(jvm.flags.toArray(String[]::new))
                    .forks(1)
                    .warmupIterations(2)
                    .warmupTime(TimeValue.milliseconds(250))
                    .measurementIterations(60)
                    .measurementTime(TimeValue.milliseconds(5))
                    .verbosity(VerboseMode.SILENT)
                    .shouldFailOnError(true)
                    .build());
            for (RunResult run : runner.run()) {
                results.add(
                        "uncontended " + run.getPrimaryResult().getLabel(),
                        jvm.name(),
                        run.getPrimaryResult().getStatistics().getMax());
            }
        }
    }

    /** In starts per second, so that more is better here too. */
    private static void startUp(Results results) throws Exception {
        for (int i = 0; i < STARTS_PER_ROUND; i++) {
            for (Jvm jvm : shuffled(Jvm.values())) {
                List<String> command = Stream.of(List.of(jvm.java()), jvm.flags, List.of("-version"))
                        .flatMap(List::stream)
                        .toList();
                long start = System.nanoTime();
                Jvm.output(command);
                results.add("start-up", jvm.name(), 1e9 / (System.nanoTime() - start));
            }
        }
    }

    private static <T> List<T> shuffled(T[] values) {
        List<T> list = new ArrayList<>(List.of(values));
        Collections.shuffle(list);
        return list;
    }
}
