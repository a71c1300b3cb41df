import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import sun.evtracing.EventTracing;

/** A trace file, as {@code evtrace report} sees it. */
public record Trace(Path file) {
    /** A row of a report. */
    public record Row(List<?> key, long nanos, long count, long p50, long max) {
        /** Whether each of the first labels contains the corresponding part. */
        public boolean matches(String... parts) {
            return IntStream.range(0, parts.length).allMatch(i -> key.get(i).toString().contains(parts[i]));
        }
    }

    /** A report in JSON. */
    public record Report(Map<?, ?> json) {
        public List<Row> rows(String... parts) {
            return ((List<?>) json.get("rows")).stream()
                    .map(row -> (Map<?, ?>) row)
                    .map(row -> new Row((List<?>) row.get("key"), (Long) row.get("blocked_ns"),
                            (Long) row.get("count"), (Long) row.get("p50_ns"), (Long) row.get("max_ns")))
                    .filter(row -> row.matches(parts))
                    .toList();
        }

        /** The one row that matches. */
        public Row row(String... parts) {
            Check.that(rows(parts).size() == 1, "not one row for " + List.of(parts) + " in " + json);
            return rows(parts).getFirst();
        }

        public long nanos(String... parts) {
            return rows(parts).stream().mapToLong(Row::nanos).sum();
        }

        /** Checks that the matching rows have at least the time for which a duel's owner holds on. */
        public void checkDuel(String... parts) {
            Check.that(nanos(parts) >= Duel.HOLD_NANOS, "too little for " + List.of(parts) + " in " + json);
        }

        public long number(String name) {
            return (Long) json.get(name);
        }

        public boolean truncated() {
            return (Boolean) json.get("truncated");
        }
    }

    public Trace(String file) {
        this(Path.of(file));
    }

    /** Records an action in this JVM, which must be armed. */
    public static Trace of(String settings, Check.Action action) throws Exception {
        Path file = Files.createTempFile(Path.of(""), "trace", ".evt");
        EventTracing.start("file=" + file + "," + settings);
        try {
            action.run();
        } finally {
            EventTracing.stop();
        }
        return new Trace(file);
    }

    public static Trace of(Check.Action action) throws Exception {
        return of("", action);
    }

    public Report by(String aspects) throws Exception {
        return report("locks", aspects);
    }

    /** Only the blocked time with such a frame, on either side. */
    public Report within(String frame, String aspects) throws Exception {
        return json("--frame", frame, "--by", aspects, "--format", "json");
    }

    public Report report(String event, String aspects) throws Exception {
        return json("--event", event, "--by", aspects, "--format", "json");
    }

    private Report json(String... options) throws Exception {
        Report report = new Report(Json.parse(text(options)));
        Check.equal(report.number("total_ns"), report.nanos());
        return report;
    }

    public String text(String... options) throws Exception {
        List<String> command = Tool.command("evtrace", "report", file);
        command.addAll(List.of(options));
        return new Tool(command).finish().succeeded().out();
    }
}
