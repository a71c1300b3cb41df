package bench.workloads;

import java.util.List;

/** A program under load: some threads, each of which repeats an operation for ever. */
public interface Workload {
    /** The names of the real programs. */
    List<String> PROGRAMS = List.of("h2", "lucene", "logback", "hikari", "tomcat");

    /** The names of the worst cases. */
    List<String> STORMS = List.of("storm-monitor", "storm-lock", "storm-lock-fair");

    /** Does one thread's work, and calls {@code done} after each operation. */
    void work(Runnable done) throws Exception;

    default int threads() {
        return 8;
    }

    default Thread.Builder builder() {
        return Thread.ofPlatform().daemon();
    }

    static Workload named(String name) throws Exception {
        return switch (name) {
            case "h2" -> new Transfers();
            case "lucene" -> new Search();
            case "logback" -> new Logging();
            case "hikari" -> new PooledQueries();
            case "tomcat" -> new WebServer();
            default -> new Storm(name.substring("storm-".length()));
        };
    }
}
