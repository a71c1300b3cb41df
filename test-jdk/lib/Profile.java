import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A report in JSON whose rows have any figures. */
public record Profile(Map<?, ?> json) {
    public static Profile of(Trace trace, String event, String aspects) throws Exception {
        return new Profile(Json.parse(trace.text("--event", event, "--by", aspects, "--format", "json")));
    }

    /** A figure, summed over the rows whose first labels contain the corresponding parts. */
    public long sum(String figure, String... parts) {
        return ((List<?>) json.get("rows"))
                .stream()
                        .map(row -> (Map<?, ?>) row)
                        .filter(row -> IntStream.range(0, parts.length)
                                .allMatch(i -> ((List<?>) row.get("key"))
                                        .get(i)
                                        .toString()
                                        .contains(parts[i])))
                        .mapToLong(row -> (Long) row.get(figure))
                        .sum();
    }

    public long number(String name) {
        return (Long) json.get(name);
    }
}
