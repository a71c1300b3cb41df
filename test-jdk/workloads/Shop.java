import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A small web shop with a contention bug. A profiler that sees only who waits points at
 * {@code PriceCache.price}, which is innocent: it does one map lookup.
 */
public final class Shop {
    private static final int PRODUCTS = 200;
    private static final int WORKERS = 8;
    private static final long RUN_NANOS = 3_000_000_000L;

    private final PriceCache prices = new PriceCache();
    private final OrderBook orders = new OrderBook();
    private final LongAdder served = new LongAdder();

    private Shop() {}

    /** The prices that every request needs. */
    private static final class PriceCache {
        private final Map<Integer, Integer> cents = new HashMap<>();

        synchronized int price(int product) {
            return cents.getOrDefault(product, 999);
        }

        // The bug: the supplier is asked with the lock held.
        synchronized void refresh(int product) {
            cents.put(product, askSupplier(product));
        }

        private static int askSupplier(int product) {
            network(20);
            return 500 + product + ThreadLocalRandom.current().nextInt(100);
        }
    }

    private static final class OrderBook {
        private final Lock lock = new ReentrantLock();
        private final List<Integer> totals = new ArrayList<>();

        void add(int total) {
            lock.lock();
            try {
                totals.add(total);
            } finally {
                lock.unlock();
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Shop shop = new Shop();
        List<Thread> threads = new ArrayList<>(List.of(repeat("price-updater", shop::updatePrices)));
        for (int i = 1; i <= WORKERS; i++) {
            threads.add(repeat("http-worker-" + i, shop::checkOut));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("The shop served " + shop.served + " requests.");
    }

    private void checkOut() {
        int total = 0;
        for (int item = 0; item < 3; item++) {
            total += prices.price(ThreadLocalRandom.current().nextInt(PRODUCTS));
        }
        orders.add(total);
        network(1);
        served.increment();
    }

    private void updatePrices() {
        prices.refresh(ThreadLocalRandom.current().nextInt(PRODUCTS));
        network(10);
    }

    private static Thread repeat(String name, Runnable task) {
        long end = System.nanoTime() + RUN_NANOS;
        Thread thread = new Thread(() -> {
            while (System.nanoTime() - end < 0) {
                task.run();
            }
        }, name);
        thread.start();
        return thread;
    }

    /** Stands for a round trip. */
    private static void network(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
