import java.io.PrintStream;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import sun.evtracing.EventStream;
import sun.evtracing.TraceEvent;

/**
 * Prints the most contended locks of the JVM that it runs in, again and again. Call {@link #start}
 * early in a program that runs with
 * {@code -XX:+EnableEventTracing -XX:EventTracingConfiguration=consumer=java}.
 */
public final class TopLocks {
    private static final int SHOWN = 3;

    private final Map<TraceEvent.LockInfo, Duration> blocked = new HashMap<>();
    private final Map<TraceEvent.LockInfo, TraceEvent.LockHold> longestHold = new HashMap<>();
    private final PrintStream out;
    private final Duration period;
    private long lastPrinted = System.nanoTime();

    private TopLocks(PrintStream out, Duration period) {
        this.out = out;
        this.period = period;
    }

    /** Prints at most once in each period, while there is contention, until the stream is closed. */
    public static EventStream start(PrintStream out, Duration period) {
        return EventStream.open(new TopLocks(out, period)::accept);
    }

    // Only the stream's thread gets here, and whatever it waits for stays out of the trace.
    private void accept(TraceEvent event) {
        if (event instanceof TraceEvent.LockWait wait) {
            blocked.merge(wait.lock(), wait.duration(), Duration::plus);
        } else if (event instanceof TraceEvent.LockHold hold) {
            longestHold.merge(hold.lock(), hold, (a, b) -> a.duration().compareTo(b.duration()) >= 0 ? a : b);
        }
        if (System.nanoTime() - lastPrinted >= period.toNanos() && !blocked.isEmpty()) {
            print();
        }
    }

    private void print() {
        out.println("Most contended locks:");
        blocked.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .limit(SHOWN)
                .forEach(lock -> out.printf("%8d ms  %s%s%n", lock.getValue().toMillis(), lock.getKey(), holder(lock.getKey())));
        blocked.clear();
        longestHold.clear();
        lastPrinted = System.nanoTime();
    }

    private String holder(TraceEvent.LockInfo lock) {
        TraceEvent.LockHold hold = longestHold.get(lock);
        return hold == null ? "" : hold.stack().frames().stream()
                .filter(frame -> !frame.getClassName().matches("(java|jdk)\\..*"))
                .findFirst()
                .map(frame -> ", held longest by " + frame)
                .orElse("");
    }
}
