package bench;

import bench.workloads.Crowd;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Measures the {@code evtrace} command. A fair lock makes the most work, since every wait spans many holds. */
record Analyser(Results results) {
    static final List<String> FORMATS = List.of("table", "json", "csv");

    /** Those that must be quick in a crowd. */
    static final List<String> VIEWS = List.of("report", "report --chains", "html -o crowd.out");

    /** JSON Lines is left out, since its time is that of writing gigabytes. */
    static final List<String> COMMANDS = Stream.concat(
                    VIEWS.stream(),
                    Stream.of("folded", "pprof", "perfetto", "jfr", "otlp")
                            .map(format -> "export --format " + format + " -o crowd.out"))
            .toList();

    /** Each crowd takes its lock this often, which is about ten seconds. */
    private static final int HOLDS = 900_000;

    private static final String EVTRACE = System.getProperty("agent.home") + "/bin/evtrace";

    void measureSpeed() throws Exception {
        for (int seconds : List.of(2, 20)) {
            String trace = "fair-" + seconds + "s.evt";
            Jvm.PATCHED.runArmed(Burst.class, "storm-lock-fair", Profiler.PATCHED, 1000 * seconds - 600, trace);
            double records = count(trace, "Events");
            for (int i = 0; i < 5; i++) {
                for (String format : FORMATS) {
                    String subject = format + " " + seconds + "s";
                    double time = time(subject, List.of("taskset", "-c", "0"), "report --format " + format, trace);
                    results.add(subject, "millions", records / time / 1e6);
                }
            }
        }
    }

    void measureCrowds() throws Exception {
        for (int size : List.of(1000, 10_000)) {
            String trace = record(size, HOLDS / size);
            for (String command : COMMANDS) {
                for (int i = 0; i < (VIEWS.contains(command) ? 3 : 1); i++) {
                    time(command + " " + size, List.of(), command, trace);
                }
            }
        }
        results.add("million", "dropped", count(record(1_000_000, 1), "Dropped events"));
    }

    private static String record(int size, int holds) throws Exception {
        String trace = "crowd-" + size + ".evt";
        Jvm.PATCHED.run(Jvm.PATCHED.flags("file=" + trace), Crowd.class, size, holds);
        return trace;
    }

    /** Returns the seconds too. */
    private double time(String subject, List<String> prefix, String arguments, String trace) throws Exception {
        List<String> command = new ArrayList<>(prefix);
        command.addAll(List.of("time", "-f", "peak %M", EVTRACE));
        command.addAll(List.of((arguments + " " + trace).split(" ")));
        long start = System.nanoTime();
        String output = Jvm.output(command);
        double seconds = (System.nanoTime() - start) / 1e9;
        results.add(subject, "seconds", seconds);
        results.add(subject, "megabytes", figure(output, "peak (\\d+)") * 1024 / 1e6);
        return seconds;
    }

    private static double count(String trace, String what) throws Exception {
        return figure(Jvm.output(List.of(EVTRACE, "info", trace)), "\n" + what + " +([\\d,]+)");
    }

    private static double figure(String text, String pattern) {
        String figure = Pattern.compile(pattern).matcher(text).results().toList().getLast().group(1);
        return Double.parseDouble(figure.replace(",", ""));
    }
}
