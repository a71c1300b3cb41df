package bench;

import static bench.workloads.Workload.PROGRAMS;
import static bench.workloads.Workload.STORMS;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** Prints the results as Markdown. */
record Tables(Results results) {
    private static final List<Profiler> LOCKS =
            Stream.of(Profiler.values()).filter(Profiler::isAboutLocks).toList();

    void print() {
        if (Jvm.OPENJ9) {
            openJ9();
            return;
        }
        locks();
        costs();
        sources();
        states();
        analyser();
    }

    private void openJ9() {
        System.out.println("\nThroughput while recording locks, over that of the same JVM before and after:\n");
        List<Profiler> ours = LOCKS.stream().filter(profiler -> profiler.family.isOurs()).toList();
        heading("Workload", "Armed, per second", ours.stream().map(profiler -> profiler.title), "Waits/s", "`[unknown]`");
        for (String name : Stream.concat(PROGRAMS.stream(), STORMS.stream()).toList()) {
            row(
                    name,
                    whole(results.estimate(name, "idle EVTRACE").value()),
                    ours.stream().map(profiler -> ratio(name, profiler)),
                    whole(results.mean(name, "waits") / results.mean(name, "seconds")),
                    format("%.2f%%", 100 * results.mean(name, "unknown")));
        }
    }

    private void locks() {
        System.out.println("\nThroughput while recording locks, over that of the same JVM before and after:\n");
        heading("Workload", "Flag off, per second", LOCKS.stream().map(profiler -> profiler.title));
        for (List<String> group : List.of(PROGRAMS, STORMS)) {
            for (String name : group) {
                row(name, whole(flagOff(name).value()), LOCKS.stream().map(profiler -> ratio(name, profiler)));
            }
            row("**Mean**", "", LOCKS.stream().map(profiler -> mean(group, name -> ratio(name, profiler))));
        }
    }

    private void costs() {
        System.out.println("\nWhat evtrace's defaults take, and then KiB of file per second:\n");
        List<Profiler> files = List.of(Profiler.DEFAULT, Profiler.EXACT, Profiler.JFR_ALL, Profiler.ASYNC_ALL);
        Stream<String> titles = files.stream().map(profiler -> profiler.title);
        heading("Workload", "CPU samples", "The agent's", "Waits/s", "Bytes/wait", "Memory, KiB", titles);
        for (String name : Stream.concat(PROGRAMS.stream(), STORMS.stream()).toList()) {
            double waits = results.mean(name, "waits");
            row(
                    name,
                    cpu(List.of(name), Profiler.DEFAULT),
                    cpu(List.of(name), Profiler.AGENT),
                    whole(waits / results.mean(name, "seconds")),
                    whole(results.mean(name, "size") / waits),
                    whole(results.mean(name, "memory") / 1024),
                    files.stream().map(profiler -> whole(results.mean(name, "bytes " + profiler) / 1024)));
        }
    }

    private void sources() {
        System.out.println("\nThroughput with each other source alone:\n");
        heading("Source", PROGRAMS.stream(), "Mean", "CPU samples");
        for (Profiler profiler : Profiler.values()) {
            if (!profiler.isAboutLocks()) {
                Function<String, Estimate> ratio = name -> ratio(name, profiler);
                row(profiler.title, PROGRAMS.stream().map(ratio), mean(PROGRAMS, ratio), cpu(PROGRAMS, profiler));
            }
        }
    }

    private void states() {
        System.out.println("\nSpeed from one JVM to another:\n");
        Stream<String> overOff = Stream.of("Armed, over flag off", "Recording, over flag off");
        heading("Workload", "Flag off, over a stock JDK", overOff, "Armed agent, over a stock JDK");
        Function<String, Estimate> stock = name -> results.estimate(name, "idle STOCK");
        Function<String, Estimate> off = name -> flagOff(name).over(stock.apply(name));
        Function<String, Estimate> armed =
                name -> results.estimate(name, "idle EVTRACE").over(flagOff(name));
        Function<String, Estimate> agent =
                name -> results.estimate(name, "idle AGENT").over(stock.apply(name));
        row("real programs, mean", mean(PROGRAMS, off), mean(PROGRAMS, armed), "", mean(PROGRAMS, agent));
        row("storms, mean", mean(STORMS, off), mean(STORMS, armed), "", mean(STORMS, agent));
        for (String name : List.of("uncontended monitor", "uncontended lock", "uncontended readLock", "start-up")) {
            Function<Jvm, Estimate> speed = jvm -> results.estimate(name, jvm.name());
            Estimate flagOff = speed.apply(Jvm.OFF);
            Estimate unpatched = speed.apply(Jvm.STOCK);
            Stream<Estimate> flagOn = Stream.of(Jvm.ARMED, Jvm.RECORDING).map(speed);
            row(name, flagOff.over(unpatched), flagOn.map(on -> on.over(flagOff)), speed.apply(Jvm.AGENT).over(unpatched));
        }
    }

    private void analyser() {
        System.out.println("\n`evtrace report` on storm-lock-fair, and its growth from a trace a tenth as long:\n");
        Stream<String> speeds = Stream.of("Million/s, one core", "Million/s, all cores");
        heading("Report", "Million records", speeds, "MiB", "Records grow", "Time grows", "Memory grows");
        for (String format : Analyser.FORMATS) {
            Function<String, Double> mean = measure -> results.mean("report " + format, measure);
            double records = mean.apply("long records") / 1e6;
            Stream<Double> figures = Stream.of(
                    records,
                    records / mean.apply("long seconds"),
                    records / mean.apply("parallel seconds"),
                    mean.apply("long kibibytes") / 1024);
            Stream<Double> growth = Stream.of("records", "seconds", "kibibytes")
                    .map(what -> mean.apply("long " + what) / mean.apply("short " + what));
            row(format, figures.map(figure -> format("%.1f", figure)), growth.map(factor -> format("%.1f×", factor)));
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
        double sum = names.stream()
                .mapToDouble(name -> results.mean(name, "cpu " + profiler))
                .sum();
        return format("%.1f%%", 100 * sum / names.size());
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

    private static void heading(Object... titles) {
        int columns = row(titles);
        System.out.println("|---" + "|--:".repeat(columns - 1) + "|");
    }

    /** Each argument is a cell, or a stream of them. Returns how many there were. */
    private static int row(Object... parts) {
        List<String> cells = Stream.of(parts)
                .flatMap(part -> part instanceof Stream<?> stream ? stream : Stream.of(part))
                .map(Object::toString)
                .toList();
        System.out.println("| " + String.join(" | ", cells) + " |");
        return cells.size();
    }
}
