import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Pools that only the key {@code pools} can name. Each waits, and tells its items apart, in another way. */
final class Own {
    private Own() {}

    /** It is filled through the method that gives back, and has a second one. */
    static final class Queued {
        private final BlockingQueue<Object> free = new ArrayBlockingQueue<>(16);

        Object take(long millis) throws InterruptedException {
            return take(millis, TimeUnit.MILLISECONDS);
        }

        Object take(long time, TimeUnit unit) throws InterruptedException {
            return free.poll(time, unit);
        }

        void give(Object item) {
            give("unused", item);
        }

        void give(String reason, Object item) {
            free.add(item);
        }

        void drop(Object item) {
            free.add(new Object());
        }
    }

    /** What it lends is a number. */
    static final class Monitored {
        private final Deque<Integer> free = new ArrayDeque<>();

        synchronized int take(long millis) throws InterruptedException {
            for (long end = System.nanoTime() + millis * 1_000_000; free.isEmpty(); ) {
                if (end - System.nanoTime() <= 0) {
                    return -1;
                }
                TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
            }
            return free.pop();
        }

        synchronized void give(int slot) {
            free.push(slot);
            notifyAll();
        }
    }

    /** It lends nothing that could be told apart. */
    static final class Counted {
        private final Semaphore permits;

        Counted(int size) {
            permits = new Semaphore(size);
        }

        boolean take(long millis) throws InterruptedException {
            return permits.tryAcquire(millis, TimeUnit.MILLISECONDS);
        }

        void give() {
            permits.release();
        }
    }

    /** It only sleeps. */
    static final class Polled {
        private final Queue<Object> free = new ConcurrentLinkedQueue<>();

        Optional<Object> take(long millis) throws InterruptedException {
            for (long end = System.nanoTime() + millis * 1_000_000; ; Thread.sleep(1)) {
                Object item = free.poll();
                if (item != null || end - System.nanoTime() <= 0) {
                    return Optional.ofNullable(item);
                }
            }
        }

        void give(Object item) {
            free.add(item);
        }
    }

    static Lender queued(Lender.Terms terms) {
        Queued pool = new Queued();
        for (int i = 0; i < terms.size(); i++) {
            pool.give(new Object());
        }
        return () -> {
            Object item = pool.take(terms.timeoutMillis());
            return item == null ? null : new Lender.Loan() {
                @Override
                public void giveBack() {
                    pool.give(item);
                }

                @Override
                public void discard() {
                    pool.drop(item);
                }
            };
        };
    }

    static Lender monitored(Lender.Terms terms) {
        Monitored pool = new Monitored();
        for (int i = 0; i < terms.size(); i++) {
            pool.give(i);
        }
        return () -> {
            int slot = pool.take(terms.timeoutMillis());
            return slot < 0 ? null : () -> pool.give(slot);
        };
    }

    static Lender counted(Lender.Terms terms) {
        Counted pool = new Counted(terms.size());
        return () -> pool.take(terms.timeoutMillis()) ? pool::give : null;
    }

    static Lender polled(Lender.Terms terms) {
        Polled pool = new Polled();
        for (int i = 0; i < terms.size(); i++) {
            pool.give(new Object());
        }
        return () -> pool.take(terms.timeoutMillis()).<Lender.Loan>map(item -> () -> pool.give(item)).orElse(null);
    }
}
