package bench;

import bench.workloads.Workload;
import java.nio.file.Path;

/**
 * One fresh JVM with one storm, and one profiler or none. A storm is compiled so soon that whole JVMs can take turns.
 * The arguments are the storm, the profiler, the milliseconds to measure, and a file.
 */
public final class Burst {
    /** For the JIT, and for evtrace to let the lock rest. */
    private static final long SETTLE_MILLIS = 600;

    private Burst() {}

    public static void main(String[] args) {
        Results.report(() -> {
            Profiler.Stop stop = Profiler.valueOf(args[1]).start(Path.of(args[3]).toAbsolutePath());
            Load load = new Load(Workload.named(args[0]));
            load.speed(SETTLE_MILLIS, 0);
            Load.Speed speed = load.speed(Long.parseLong(args[2]), 0);
            stop.run();
            Results.print("throughput", speed.throughput());
            Results.print("thrift", speed.thrift());
        });
    }
}
