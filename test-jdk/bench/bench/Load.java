package bench;

import bench.workloads.Workload;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** A running workload, and the count of its operations. */
final class Load {
    /** Each thread's count has a cache line to itself. */
    private static final int STRIDE = 16;

    private final AtomicLongArray counts;

    Load(Workload workload) {
        counts = new AtomicLongArray((workload.threads() + 1) * STRIDE);
        for (int thread = 1; thread <= workload.threads(); thread++) {
            int slot = thread * STRIDE;
            workload.builder().name("worker-" + thread).start(() -> {
                try {
                    workload.work(() -> counts.setOpaque(slot, counts.getPlain(slot) + 1));
                } catch (Throwable thrown) {
                    thrown.printStackTrace();
                }
                Runtime.getRuntime().halt(1);
            });
        }
    }

    /** Operations per second over the coming time. */
    double rate(long millis) throws InterruptedException {
        long start = System.nanoTime();
        long before = operations();
        Thread.sleep(millis);
        return (operations() - before) * 1e9 / (System.nanoTime() - start);
    }

    private long operations() {
        return IntStream.range(0, counts.length()).mapToLong(counts::getOpaque).sum();
    }
}
