package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Every measurement so far. They are kept in a file, so that a later run can add to them. */
final class Results {
    /** Starts the lines of a JVM's output that are measurements. */
    private static final String MARK = "= ";

    private static final Path FILE = Path.of("results.tsv");

    private final List<String> lines =
            Files.exists(FILE) ? new ArrayList<>(Files.readAllLines(FILE)) : new ArrayList<>();

    Results() throws IOException {}

    /** For a measured JVM: does its work, and ends it with its workers. */
    static void report(Profiler.Stop work) {
        int status = 1;
        try {
            work.run();
            status = 0;
        } catch (Exception e) {
            e.printStackTrace();
        } finally {
            Runtime.getRuntime().halt(status);
        }
    }

    /** For a measured JVM. */
    static void print(String measure, double value) {
        System.out.println(MARK + measure + "\t" + value);
    }

    /** Takes what a JVM has {@linkplain #print printed}. */
    void addAll(String subject, String output) throws IOException {
        for (String line : output.lines().filter(line -> line.startsWith(MARK)).toList()) {
            String[] fields = line.substring(MARK.length()).split("\t");
            add(subject, fields[0], Double.parseDouble(fields[1]));
        }
    }

    void add(String subject, String measure, double value) throws IOException {
        lines.add(subject + "\t" + measure + "\t" + value);
        Files.write(FILE, List.of(lines.getLast()), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    List<Double> values(String subject, String measure) {
        String key = subject + "\t" + measure + "\t";
        return lines.stream()
                .filter(line -> line.startsWith(key))
                .map(line -> Double.valueOf(line.substring(key.length())))
                .toList();
    }

    Estimate estimate(String subject, String measure) {
        return Estimate.of(values(subject, measure));
    }

    /** Each value of one subject over the value of the other that was taken beside it. */
    Estimate ratio(String subject, String base, String measure) {
        List<Double> own = values(subject, measure);
        List<Double> bases = values(base, measure);
        return Estimate.of(IntStream.range(0, Math.min(own.size(), bases.size()))
                .mapToObj(i -> own.get(i) / bases.get(i))
                .toList());
    }

    double sum(String subject, String measure) {
        return values(subject, measure).stream().mapToDouble(Double::doubleValue).sum();
    }
}
