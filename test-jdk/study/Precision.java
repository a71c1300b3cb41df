import java.io.Writer;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.log4j.Logger;
import org.apache.log4j.PatternLayout;
import org.apache.log4j.WriterAppender;
import org.apache.log4j.spi.LoggingEvent;

/** Holds the report on reload4j with 32 threads against the program's own ledger, at each precision. */
public final class Precision extends WriterAppender {
    private static final int THREADS = 32;
    private static final int ROUNDS = 3;

    /** A quicker acquisition has not blocked. */
    private static final long SHORTEST_WAIT_NANOS = 10_000;

    private static final class Caller {
        final Ledger.Page page;
        long askedAt;

        Caller(Ledger waits) {
            page = waits.page();
        }
    }

    private final Ledger waits = new Ledger();
    private final Ledger holds = new Ledger();
    private final Ledger.Page holdPage = holds.page();
    private final ThreadLocal<Caller> callers = ThreadLocal.withInitial(() -> new Caller(waits));
    private long count;

    private Precision() {
        super(new PatternLayout(Study.PATTERN), Writer.nullWriter());
    }

    public static void main(String[] args) throws Exception {
        new Precision().log();
        new Precision().log();
        System.out.println("| Recording | Holds, by the ledger | By the report | Lock free, by the ledger | `[handoff]` |");
        System.out.println("|---|--:|--:|--:|--:|");
        for (String precision : List.of("", "adaptive", "exact")) {
            double[] means = new double[4];
            for (int round = 0; round < ROUNDS; round++) {
                double[] figures = new Precision().measure(precision);
                for (int i = 0; i < means.length; i++) {
                    means[i] += figures[i] / ROUNDS;
                }
            }
            String row = precision.isEmpty()
                    ? "| None | %2$,.0f | | %4$.1f%% | |%n"
                    : "| `precision=%s` | %,.0f | %,.0f | %.1f%% | %.1f%% |%n";
            System.out.printf(Locale.ROOT, row, precision, means[0], means[1], 100 * means[2], 100 * means[3]);
        }
    }

    /** The logger calls this with its monitor held, and does next to nothing else under that. */
    @Override
    public void doAppend(LoggingEvent event) {
        long got = System.nanoTime();
        Caller caller = callers.get();
        if (got - caller.askedAt > SHORTEST_WAIT_NANOS) {
            caller.page.note(caller.askedAt, got);
        }
        super.doAppend(event);
        count++;
        holdPage.noteSince(got);
    }

    private void log() throws InterruptedException {
        Logger.getRootLogger().removeAllAppenders();
        Logger.getRootLogger().addAppender(this);
        Logger log = Logger.getLogger(Precision.class);
        Study.run(THREADS, () -> {
            String line = "order " + ThreadLocalRandom.current().nextInt() + " has been paid";
            callers.get().askedAt = System.nanoTime();
            log.info(line);
        });
    }

    /** The holds by the ledger and by the report, and then likewise the share of the waits in which the lock was free. */
    private double[] measure(String precision) throws Exception {
        double[] figures = new double[4];
        if (precision.isEmpty()) {
            log();
        } else {
            Trace trace = Trace.of("precision=" + precision, this::log);
            Trace.Report report = trace.by("lock-class,owner-method");
            figures[1] = (Long) Json.parse(trace.text("--holds", "--lock-class", "RootLogger", "--format", "json")).get("count");
            figures[3] = report.nanos("RootLogger", "[handoff]") / (double) report.nanos("RootLogger");
        }
        figures[0] = count;
        figures[2] = 1 - waits.timeWithin(holds) / (double) waits.total();
        return figures;
    }
}
