package bench.workloads;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** The worst case for a tracer: threads that are forty frames deep, and do little but fight over one lock. */
final class Storm implements Workload {
    private static final int DEPTH = 40;
    private static final int BATCH = 2000;
    private static final int ROUNDS = 200;

    private final Object monitor = new Object();
    private final Lock lock;
    private final Runnable section;
    private static long shared = 1;

    Storm(String mode) {
        lock = new ReentrantLock(mode.equals("lock-fair"));
        section = mode.equals("monitor") ? this::withMonitor : this::withLock;
    }

    @Override
    public void work(Runnable done) {
        while (descend(DEPTH, done) != 0) {
            Thread.onSpinWait();
        }
    }

    private long descend(int depth, Runnable done) {
        if (depth > 0) {
            return descend(depth - 1, done);
        }
        long local = 1;
        for (int i = 0; i < BATCH; i++) {
            section.run();
            local = scramble(local);
            done.run();
        }
        return local;
    }

    private void withMonitor() {
        synchronized (monitor) {
            shared = scramble(shared);
        }
    }

    private void withLock() {
        lock.lock();
        try {
            shared = scramble(shared);
        } finally {
            lock.unlock();
        }
    }

    /** A few hundred nanoseconds of work that the compiler cannot remove. It never gives zero. */
    private static long scramble(long value) {
        for (int i = 0; i < ROUNDS; i++) {
            value ^= value << 13;
            value ^= value >>> 7;
            value ^= value << 17;
        }
        return value;
    }
}
