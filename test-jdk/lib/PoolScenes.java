import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs {@code pools/programs/Borrowers.java}, and holds its trace against what it has printed. */
public final class PoolScenes {
    public static final List<String> LIBRARIES = List.of("hikari", "commons", "keyed", "dbcp", "jedis", "http4", "http5");
    public static final List<String> OWN = List.of("queued", "monitored", "counted", "polled");

    /** The setting that names the latter. */
    public static final String POOLS = "pools=Own$Queued.take:give+Own$Queued.take:drop+Own.Monitored.take:give"
            + "+Own$Counted.take:give+Own$Polled.take:give";

    /** The folder of the libraries, from build-scripts/test. */
    public static final String JARS = System.getProperty("pool.libraries");

    private final Trace trace;
    private final String printed;
    private final Trace.Report blame;

    public PoolScenes(String file, Tool.Result result) throws Exception {
        trace = new Trace(file);
        printed = result.succeeded().out();
        blame = trace.by("thread,kind,owner-stack");
        Check.that(!printed.contains("asked for") && !result.err().contains("evtrace"), result);
    }

    /** Compiles the program, and returns the arguments for a JVM that runs it with these options. */
    public static Object[] arguments(List<String> pools, String... options) throws Exception {
        if (!Files.exists(Path.of("programs"))) {
            try (Stream<Path> sources = Files.list(Path.of(System.getProperty("test.file")).resolveSibling("../pools/programs"))) {
                Stream<String> javac = Stream.of("--release", "17", "-Xlint:all,-try,-path", "-Werror", "-cp", JARS + "/*", "-d", "programs");
                String[] all = Stream.concat(javac, sources.map(Path::toString)).toArray(String[]::new);
                Tool.run("javac", (Object[]) all).succeeded();
            }
        }
        // The JVM is short-lived, and its compilers would only hold up the scenes.
        List<String> arguments = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1", "-cp", "programs:" + JARS + "/*"));
        Stream.of(List.of(options), List.of("Borrowers"), pools).forEach(arguments::addAll);
        return arguments.toArray();
    }

    public void check(List<String> pools) throws Exception {
        List<?> findings = (List<?>) Json.parse(trace.text("--findings", "--format", "json")).get("findings");
        List<String> leaks = findings.stream().map(it -> (Map<?, ?>) it).filter(it -> it.get("type").equals("leak"))
                .map(it -> it.get("text").toString()).toList();
        Trace.Report owners = trace.by("thread,owner,owner-stack");
        for (String pool : pools) {
            Check.equal(List.of(), blame.rows(pool + " idle", "pool"));
            checkShare(pool + " shared", "Borrowers.export", 2.0 / 3);
            checkShare(pool + " shared", "Borrowers.browse", 1.0 / 3);
            checkShare(pool + " timed-out", "Borrowers.timedOut", 1);
            checkShare(pool + " passed-on", "Borrowers.inherit", 1);
            checkShare(pool + " discarded", "Borrowers.spoil", 1);
            if (printed.contains(pool + " created")) {
                checkShare(pool + " created", "[creating]", 1);
            }
            long leaked = blame.nanos(pool + " leaked", "pool");
            Check.that(leaked > 0 && leaked == blame.nanos(pool + " leaked", "pool", "[leaked]"), blame.rows(pool + " leaked"));
            Check.near(leaked / 2.0, owners.nanos(pool + " leaked", pool + "-pooled"), leaked / 100.0, owners.rows(pool + " leaked"));
            long kept = blame.nanos(pool + " kept", "pool");
            Check.that(kept > 0 && kept == blame.nanos(pool + " kept", "pool", "Borrowers.export"), blame.rows(pool + " kept"));
        }
        Check.contains(String.join("\n", leaks), "and never gave it back. That thread has ended");
        Check.that(leaks.stream().noneMatch(text -> text.contains("keeper")), leaks);
    }

    /** All of a thread's waiting is within what it has measured, and this share of the least of that is the owner's. */
    public void checkShare(String waiter, String owner, double share) {
        String[] words = printed.lines().filter(line -> line.startsWith(waiter + " ")).findFirst().orElseThrow().split(" ");
        long least = Long.parseLong(words[2]);
        long most = Long.parseLong(words[3]);
        long inside = blame.rows(waiter).stream().filter(row -> row.matches("", "pool")).mapToLong(Trace.Row::nanos).sum();
        Check.between(least, inside, most, blame.rows(waiter));
        long rounding = 1000;
        long owners = blame.nanos(waiter, "pool", owner);
        Check.between((long) (least * share) - rounding, owners, inside - (long) (least * (1 - share)) + rounding, blame.rows(waiter));
    }

    /** No wait for a lock within a pool is counted beside that for the pool. */
    public void checkNotTwice() throws Exception {
        Trace.Report stacks = trace.by("thread,kind,stack");
        Check.equal(List.of(), stacks.rows("counted ", "lock", "Own$Counted.take"));
        Check.equal(List.of(), stacks.rows("monitored ", "monitor", "java.lang.Object.wait"));
        Check.equal(List.of(), stacks.rows(" shared", "lock", "ConditionObject.await"));
    }

    public Trace trace() {
        return trace;
    }
}
