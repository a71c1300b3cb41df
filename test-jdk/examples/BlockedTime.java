import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import sun.evtracing.TraceEvent;
import sun.evtracing.TraceFile;

/** Prints the nanoseconds for which threads were blocked on each lock of some traces. It needs no tracer. */
public final class BlockedTime {
    private BlockedTime() {}

    public static void main(String[] traces) throws IOException {
        for (String trace : traces) {
            Map<String, Long> blocked = new TreeMap<>();
            boolean complete = TraceFile.read(Path.of(trace), event -> {
                if (event instanceof TraceEvent.LockWait wait && !wait.duration().isZero()) {
                    blocked.merge(wait.lock().toString(), wait.duration().toNanos(), Long::sum);
                }
            }).stream().allMatch(TraceFile.Recording::complete);
            System.out.println(trace + (complete ? ": " : ", incomplete: ") + blocked);
        }
    }
}
