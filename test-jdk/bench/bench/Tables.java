package bench;

import static bench.workloads.Workload.PROGRAMS;
import static bench.workloads.Workload.STORMS;

import bench.Trial.Turn;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** Prints the results as Markdown. A target is met only if the whole interval meets it. */
record Tables(Results results) {
    private static final List<String> SPEEDS = List.of("throughput", "thrift");

    void print() {
        heading("Measure", "Target", "Patched JDK", "Agent");
        for (String name : PROGRAMS) {
            speeds(name, List.of(0.98, 0.96), (profiler, speed) -> program(name, profiler, speed));
        }
        speeds("**Mean of the programs**", List.of(0.99, 0.985), (profiler, speed) -> mean(name -> program(name, profiler, speed)));
        for (String name : STORMS) {
            speeds(name, List.of(0.97, 0.97), (profiler, speed) -> storm(name, profiler, speed));
        }
        if (!Jvm.OPENJ9) {
            controls();
            shares();
            uncontended();
            startUp();
            analyser();
            peers();
        }
    }

    /** A ratio of one of {@link #SPEEDS}. */
    private interface Ratio {
        Estimate of(Profiler profiler, String speed);
    }

    /** The targets are those of {@link Main#OURS}. */
    private static void speeds(String title, List<Double> targets, Ratio ratio) {
        Function<Profiler, String> cell = profiler -> {
            List<Estimate> both = SPEEDS.stream().map(speed -> ratio.of(profiler, speed).atMostOne()).toList();
            return atLeast(both.getFirst(), targets.get(Main.OURS.indexOf(profiler))) + number(" (%.2f)", both.getLast().value());
        };
        List<String> spelled = targets.stream().distinct().map(Object::toString).toList();
        row(title, "≥ " + String.join("; ", spelled), Main.OURS.stream().map(cell));
    }

    /** Recording over armed, times what is left of the CPU while armed. A gain in the first hides no loss in the second. */
    private Estimate program(String name, Profiler profiler, String speed) {
        Estimate recording = results.estimate(name + " " + profiler, speed + " " + Turn.RECORDING).atMostOne();
        return Jvm.OPENJ9 ? recording : recording.times(rest(name, profiler, "armed"));
    }

    private Estimate rest(String name, Profiler profiler, String state) {
        String subject = name + " " + profiler;
        return Estimate.rest(results.sum(subject, "tracer " + state), results.sum(subject, "samples " + state));
    }

    private Estimate storm(String subject, Profiler profiler, String speed) {
        return results.ratio(subject + " " + profiler, subject + " " + profiler.none(), speed);
    }

    private void controls() {
        for (Turn turn : List.of(Turn.NO_COST, Turn.ONE_PERCENT)) {
            List<Estimate> means = SPEEDS.stream()
                    .map(speed -> mean(name -> results.estimate(name + " " + Profiler.OFF, speed + " " + turn)))
                    .toList();
            String cell = means.getFirst() + number(" (%.2f)", means.getLast().value());
            row(turn == Turn.NO_COST ? "Control, no cost" : "Control, 1% wasted", turn == Turn.NO_COST ? "1" : "0.99", cell, "");
        }
    }

    private void shares() {
        for (String state : Stream.concat(Stream.of("armed", "locks"), Trial.SOURCES.stream()).toList()) {
            Function<Profiler, String> share =
                    profiler -> number("%.1f%%", 100 * (1 - mean(name -> rest(name, profiler, state)).value()));
            row("CPU samples, " + (state.equals("armed") ? state : "`" + state + "`"), "", Main.OURS.stream().map(share));
        }
    }

    private void uncontended() {
        Function<Jvm, Estimate> lock = jvm -> over("uncontended lock", jvm, "throughput").atMostOne();
        row("Uncontended `ReentrantLock`", "≥ 0.97; 0.93", atLeast(lock.apply(Jvm.PATCHED), 0.97), atLeast(lock.apply(Jvm.AGENT), 0.93));
        row("Uncontended monitor", "", Main.OURS.stream().map(it -> over("uncontended monitor", it.jvm, "throughput").atMostOne()));
    }

    private void startUp() {
        for (String subject : List.of("empty", "service")) {
            double most = subject.equals("empty") ? 1.3 : 1.03;
            Function<Profiler, String> cell = profiler -> {
                Estimate ratio = over(subject, profiler.jvm, "seconds");
                double more = value(subject + " " + profiler.jvm, "seconds") - value(subject + " " + profiler.jvm.plain(), "seconds");
                return judged(number("%.2f×", ratio.value()) + number(" ±%.2f", ratio.margin()), ratio.value() + ratio.margin() <= most)
                        + number(" (%+.0f ms)", 1000 * more);
            };
            row(subject.equals("empty") ? "An empty program's run" : "A Spring Boot service's run", "≤ " + most + "×", Main.OURS.stream().map(cell));
        }
    }

    private void analyser() {
        double speed = Analyser.FORMATS.stream()
                .map(format -> results.estimate(format + " 20s", "millions"))
                .mapToDouble(estimate -> estimate.value() - estimate.margin())
                .min()
                .orElseThrow();
        row("`report`, million records a second", "≥ 15", judged(number("%.1f", speed), speed >= 15), "");
        growth("`report` of ten times the trace", List.of("table"), " 2s", " 20s", 11, 1.5);
        for (String view : Analyser.VIEWS) {
            double seconds = value(view + " 10000", "seconds");
            double megabytes = value(view + " 10000", "megabytes");
            String cell = judged(number("%.1f s", seconds) + number(", %.0f MB", megabytes), seconds <= 5 && megabytes <= 500);
            row("`" + view.split(" -o")[0] + "` of 10,000 waiters", "≤ 5 s, 500 MB", cell, "");
        }
        growth("Ten times the waiters, worst command", Analyser.COMMANDS, " 1000", " 10000", 2, 2);
        double dropped = results.values("million", "dropped").stream().mapToDouble(it -> it).max().orElse(Double.NaN);
        row("Events dropped, a million waiters", "0", judged(number("%.0f", dropped), dropped == 0), "");
    }

    private void growth(String title, List<String> commands, String small, String large, double mostTime, double mostMemory) {
        Function<String, Double> worst = measure -> commands.stream()
                .mapToDouble(command -> value(command + large, measure) / value(command + small, measure))
                .max()
                .orElseThrow();
        double time = worst.apply("seconds");
        double memory = worst.apply("megabytes");
        String cell = judged(number("%.1f× time", time) + number(", %.1f× memory", memory), time <= mostTime && memory <= mostMemory);
        row(title, number("≤ %.0f×", mostTime) + number(", %.1f×", mostMemory), cell, "");
    }

    private void peers() {
        heading("Tool", STORMS.stream());
        for (Profiler profiler : Stream.concat(Main.OURS.stream(), Main.PEERS.stream()).toList()) {
            String prefix = Main.PEERS.contains(profiler) ? "peers " : "";
            row(profiler.title, STORMS.stream().map(name -> storm(prefix + name, profiler, "throughput").atMostOne()));
        }
    }

    private Estimate over(String subject, Jvm jvm, String measure) {
        return results.ratio(subject + " " + jvm, subject + " " + jvm.plain(), measure);
    }

    private double value(String subject, String measure) {
        return results.estimate(subject, measure).value();
    }

    private static Estimate mean(Function<String, Estimate> ofProgram) {
        return Estimate.mean(PROGRAMS.stream().map(ofProgram).toList());
    }

    private static String atLeast(Estimate estimate, double least) {
        return judged(estimate.toString(), estimate.value() - estimate.margin() >= least);
    }

    /** A miss is bold. */
    private static String judged(String figure, boolean isMet) {
        return isMet || figure.isEmpty() ? figure : "**" + figure + "**";
    }

    private static String number(String pattern, double value) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, pattern, value) : "";
    }

    private static void heading(Object... titles) {
        System.out.println();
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
