package bench;

import bench.workloads.Workload;
import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A running workload, and the count of its operations. */
final class Load {
    /** Each thread's count has a cache line to itself. */
    private static final int STRIDE = 16;

    private static final OperatingSystemMXBean SYSTEM = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

    /** Operations per second, and per second of the process's CPU time. */
    record Speed(double throughput, double thrift) {}

    /** A time in which the workers do no work. */
    private record Stall(long end, boolean spins) {}

    private final AtomicLongArray counts;
    private volatile Stall stall;

    Load(Workload workload) {
        counts = new AtomicLongArray((workload.threads() + 1) * STRIDE);
        for (int thread = 1; thread <= workload.threads(); thread++) {
            int slot = thread * STRIDE;
            workload.builder().name("worker-" + thread).start(() -> {
                try {
                    workload.work(() -> count(slot));
                } catch (Throwable thrown) {
                    thrown.printStackTrace();
                }
                Runtime.getRuntime().halt(1);
            });
        }
    }

    private void count(int slot) {
        counts.setOpaque(slot, counts.getPlain(slot) + 1);
        Stall current = stall;
        if (current != null) {
            while (System.nanoTime() < current.end) {
                LockSupport.parkNanos(current.spins ? 0 : current.end - System.nanoTime());
            }
            stall = null;
        }
    }

    /** Leaves the cores to the JIT. */
    void pause(long millis) throws InterruptedException {
        stall = new Stall(System.nanoTime() + millis * 1_000_000, false);
        Thread.sleep(millis);
    }

    /** Over the coming time, of which the workers spin away this share. */
    Speed speed(long millis, double wasted) throws InterruptedException {
        long start = System.nanoTime();
        long cpu = SYSTEM.getProcessCpuTime();
        long before = operations();
        stall = new Stall(System.nanoTime() + (long) (wasted * millis * 1e6), true);
        Thread.sleep(millis);
        double operations = (operations() - before) * 1e9;
        return new Speed(operations / (System.nanoTime() - start), operations / (SYSTEM.getProcessCpuTime() - cpu));
    }

    private long operations() {
        return IntStream.range(0, counts.length()).mapToLong(counts::getOpaque).sum();
    }
}
