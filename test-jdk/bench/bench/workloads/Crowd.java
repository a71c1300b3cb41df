package bench.workloads;

import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** Virtual threads that all queue for one fair lock. The arguments are their number, and how often each takes it. */
public final class Crowd {
    private static final ReentrantLock LOCK = new ReentrantLock(true);
    private static final long HOLD_NANOS = 5000;

    private Crowd() {}

    public static void main(String[] args) throws InterruptedException {
        int size = Integer.parseInt(args[0]);
        int holds = Integer.parseInt(args[1]);
        LOCK.lock();
        List<Thread> threads = Stream.generate(() -> Thread.startVirtualThread(() -> take(holds)))
                .limit(size)
                .toList();
        while (LOCK.getQueueLength() < size) {
            Thread.sleep(10);
        }
        LOCK.unlock();
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static void take(int holds) {
        for (int hold = 0; hold < holds; hold++) {
            LOCK.lock();
            for (long end = System.nanoTime() + HOLD_NANOS; System.nanoTime() < end; ) {
                Thread.onSpinWait();
            }
            LOCK.unlock();
        }
    }
}
