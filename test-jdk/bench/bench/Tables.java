package bench;

import bench.workloads.Workload;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** Prints the results as Markdown. */
record Tables(Results results) {
    private static final List<Profiler> LOCKS = Stream.of(Profiler.values()).filter(Profiler::isAboutLocks).toList();
    private static final List<String> WORKLOADS = Stream.concat(Workload.PROGRAMS.stream(), Workload.STORMS.stream()).toList();

    void print() {
        locks();
        costs();
        sources();
        states();
        analyser();
    }

    private void locks() {
        heading("Throughput while recording locks, over that of the same JVM before and after",
                "Workload", Stream.concat(Stream.of("Flag off, per second"), LOCKS.stream().map(profiler -> profiler.title)));
        for (List<String> group : List.of(Workload.PROGRAMS, Workload.STORMS)) {
            for (String name : group) {
                row(name, Stream.concat(Stream.of(whole(flagOff(name).value())), LOCKS.stream().map(profiler -> ratio(name, profiler))));
            }
            row("**Mean**", Stream.concat(Stream.of(""), LOCKS.stream().map(profiler -> mean(group, name -> ratio(name, profiler)))));
        }
    }

    private void costs() {
        heading("What evtrace's defaults take, and the peers' files", "Workload", Stream.of("CPU samples", "Waits/s",
                "Bytes/wait", "Memory, KiB", "File, KiB/s", "Exact, KiB/s", "JFR 0 ms, KiB/s", "lock=0, KiB/s"));
        for (String name : WORKLOADS) {
            double waits = results.mean(name, "waits");
            Stream<String> files = Stream.of(Profiler.DEFAULT, Profiler.EXACT, Profiler.JFR_ALL, Profiler.ASYNC_ALL)
                    .map(profiler -> whole(results.mean(name, "bytes " + profiler) / 1024));
            row(name, Stream.concat(Stream.of(cpu(List.of(name), Profiler.DEFAULT),
                    whole(waits / results.mean(name, "seconds")), format("%.1f", results.mean(name, "size") / waits),
                    whole(results.mean(name, "memory") / 1024)), files));
        }
    }

    private void sources() {
        heading("Throughput with each other source alone", "Source", Stream.concat(Workload.PROGRAMS.stream(), Stream.of("Mean", "CPU samples")));
        Stream.of(Profiler.values()).filter(profiler -> !profiler.isAboutLocks()).forEach(profiler -> row(profiler.title,
                Stream.concat(Workload.PROGRAMS.stream().map(name -> ratio(name, profiler)),
                        Stream.of(mean(Workload.PROGRAMS, name -> ratio(name, profiler)), cpu(Workload.PROGRAMS, profiler)))));
    }

    private void states() {
        heading("Speed from one JVM to another", "Workload",
                Stream.of("Flag off, over a stock JDK", "Armed, over flag off", "Recording, over flag off"));
        Function<String, Estimate> off = name -> flagOff(name).over(results.estimate(name, "idle STOCK"));
        Function<String, Estimate> armed = name -> results.estimate(name, "idle EVTRACE").over(flagOff(name));
        row("Real programs, mean", Stream.of(mean(Workload.PROGRAMS, off), mean(Workload.PROGRAMS, armed), ""));
        row("Storms, mean", Stream.of(mean(Workload.STORMS, off), mean(Workload.STORMS, armed), ""));
        for (String name : List.of("uncontended monitor", "uncontended lock", "uncontended readLock", "start-up")) {
            Estimate flagOff = results.estimate(name, "OFF");
            row(name, Stream.of(flagOff.over(results.estimate(name, "STOCK")), results.estimate(name, "ARMED").over(flagOff),
                    results.estimate(name, "RECORDING").over(flagOff)));
        }
    }

    private void analyser() {
        heading("`evtrace report` on a trace of storm-lock-fair", "Report", Stream.of("Million records", "Million/s, one core",
                "Million/s, all cores", "Time, over a tenth's", "Memory, MiB", "Memory, over a tenth's"));
        for (String format : Analyser.FORMATS) {
            String name = "report " + format;
            double records = results.mean(name, "long records") / 1e6;
            Function<String, Double> growth = what -> results.mean(name, "long " + what) / results.mean(name, "short " + what);
            row(format, Stream.of(records, records / results.mean(name, "long seconds"), records / results.mean(name, "parallel seconds"),
                    growth.apply("seconds"), results.mean(name, "long kibibytes") / 1024, growth.apply("kibibytes"))
                    .map(figure -> format("%.1f", figure)));
        }
    }

    /** The peers' JVMs have the flag off, and are first measured before a peer is loaded. */
    private Estimate flagOff(String name) {
        return results.estimate(name, "idle JFR", "idle ASYNC");
    }

    private Estimate ratio(String name, Profiler profiler) {
        return results.estimate(name, "ratio " + profiler);
    }

    private String cpu(List<String> names, Profiler profiler) {
        return format("%.2f%%", 100 * names.stream().mapToDouble(name -> results.mean(name, "cpu " + profiler)).average().orElseThrow());
    }

    private static Estimate mean(List<String> names, Function<String, Estimate> estimate) {
        return Estimate.mean(names.stream().map(estimate).toList());
    }

    private static String whole(double value) {
        return format("%,.0f", value);
    }

    private static String format(String pattern, double value) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, pattern, value) : "";
    }

    private static void heading(String title, String first, Stream<String> others) {
        List<String> columns = others.toList();
        System.out.println("\n" + title + ":\n");
        row(first, columns.stream());
        System.out.println("|---" + String.join("", Collections.nCopies(columns.size(), "|--:")) + "|");
    }

    private static void row(String first, Stream<?> others) {
        System.out.println("| " + first + " | " + String.join(" | ", others.map(Object::toString).toList()) + " |");
    }
}
