package bench;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Measures {@code evtrace report}. A fair lock makes the most work, since every wait spans seven holds. */
final class Analyser {
    static final List<String> FORMATS = List.of("json", "table");

    private static final String EVTRACE = System.getProperty("agent.home") + "/bin/evtrace";
    private static final String WORKLOAD = "storm-lock-fair";
    private static final int SHORT_SECONDS = 6;
    private static final int REPEATS = 3;

    private Analyser() {}

    static void measure(Results results) throws Exception {
        String shorter = record(SHORT_SECONDS);
        String longer = record(10 * SHORT_SECONDS);
        for (String format : FORMATS) {
            String subject = "report " + format;
            results.add(subject, "short records", records(shorter));
            results.add(subject, "long records", records(longer));
            for (int i = 0; i < REPEATS; i++) {
                time(results, subject, "short", List.of("taskset", "-c", "0"), shorter, format);
                time(results, subject, "long", List.of("taskset", "-c", "0"), longer, format);
                time(results, subject, "parallel", List.of(), longer, format);
            }
        }
    }

    private static String record(int seconds) throws Exception {
        Jvm.ARMED.run(Trial.class, WORKLOAD, Integer.toString(seconds));
        return WORKLOAD + "-" + seconds + "s.evt";
    }

    private static double records(String trace) throws Exception {
        return figure(evtrace("info", trace), "\nEvents +([\\d,]+)");
    }

    private static void time(
            Results results, String subject, String run, List<String> prefix, String trace, String format)
            throws Exception {
        List<String> command = new ArrayList<>(prefix);
        command.addAll(List.of("time", "-f", "peak %M", EVTRACE, "report", trace, "--format", format));
        long start = System.nanoTime();
        String output = Jvm.output(command);
        results.add(subject, run + " seconds", (System.nanoTime() - start) / 1e9);
        results.add(subject, run + " kibibytes", figure(output, "peak (\\d+)"));
    }

    static String evtrace(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(EVTRACE));
        command.addAll(List.of(arguments));
        return Jvm.output(command);
    }

    /** The sum of the numbers that the pattern's group finds. */
    static double figure(String text, String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        return matcher.results()
                .mapToDouble(match -> Double.parseDouble(match.group(1).replace(",", "")))
                .sum();
    }
}
