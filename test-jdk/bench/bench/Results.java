package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Every measurement so far. They are kept in a file, so that a later run can add to them. */
final class Results {
    /** Starts the lines of a trial's output that are measurements. */
    static final String MARK = "= ";

    private static final Path FILE = Path.of("results.tsv");

    private final List<String> lines =
            Files.exists(FILE) ? new ArrayList<>(Files.readAllLines(FILE)) : new ArrayList<>();

    Results() throws IOException {}

    void add(String subject, String measure, double value) throws IOException {
        lines.add(subject + "\t" + measure + "\t" + value);
        Files.write(FILE, List.of(lines.getLast()), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    List<Double> values(String subject, String... measures) {
        return Stream.of(measures)
                .map(measure -> subject + "\t" + measure + "\t")
                .flatMap(key ->
                        lines.stream().filter(line -> line.startsWith(key)).map(line -> line.substring(key.length())))
                .map(Double::valueOf)
                .toList();
    }

    Estimate estimate(String subject, String... measures) {
        return Estimate.of(values(subject, measures));
    }

    /** The arithmetic mean, which is not a number if there are no values. */
    double mean(String subject, String measure) {
        return values(subject, measure).stream()
                .mapToDouble(Double::doubleValue)
                .average()
                .orElse(Double.NaN);
    }
}
