package store;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The program whose recordings the page's tests open. It serves requests for the milliseconds in its first argument.
 * With the second argument {@code hang}, it ends with a deadlock and a leaked lock; with {@code pool}, with an exhausted pool.
 */
public final class Store {
    private static final Object PRICES = new Object();
    private static final Object STOCK = new Object();
    private static final Object LEFT = new Object();
    private static final Object RIGHT = new Object();
    private static final ReentrantLock LEDGER = new ReentrantLock();
    private static final BlockingQueue<byte[]> MAIL = new ArrayBlockingQueue<>(1000);

    private Store() {}

    private interface Job {
        void run() throws InterruptedException;
    }

    public static void main(String[] args) throws InterruptedException {
        for (int number = 1; number <= 4; number++) {
            repeat("http-nio-127.0.0.1-8080-request-executor-" + number, Store::checkout);
        }
        repeat("updater", Store::update);
        repeat("mailer", MAIL::take);
        Thread.sleep(Long.parseLong(args[0]));
        if (List.of(args).contains("hang")) {
            hang();
        } else if (List.of(args).contains("pool")) {
            exhaust(new Tills());
        }
    }

    private static final class Tills {
        private final BlockingQueue<Object> free = new ArrayBlockingQueue<>(1, false, List.of(new Object()));

        Object take() throws InterruptedException {
            return free.take();
        }

        void give(Object till) {
            free.add(till);
        }
    }

    private static void exhaust(Tills tills) throws InterruptedException {
        Object till = tills.take();
        Thread customer = start("customer", tills::take);
        while (customer.getState() != Thread.State.WAITING) {
            Thread.sleep(10);
        }
        Thread.sleep(300);
        tills.give(till);
        customer.join();
    }

    private static void checkout() throws InterruptedException {
        price();
        reserve();
        MAIL.put(new byte[50_000]);
        Thread.sleep(2);
    }

    private static void price() {
        synchronized (PRICES) {
            compute(Duration.ofNanos(20_000));
        }
    }

    private static void reserve() {
        synchronized (STOCK) {
            compute(Duration.ofNanos(300_000));
        }
    }

    private static void update() throws InterruptedException {
        refresh();
        Thread.sleep(10);
    }

    private static void refresh() throws InterruptedException {
        synchronized (PRICES) {
            Thread.sleep(30);
        }
    }

    private static void compute(Duration time) {
        for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; ) {
            Thread.onSpinWait();
        }
    }

    private static void hang() throws InterruptedException {
        var bothHold = new CountDownLatch(2);
        Thread one = start("one", () -> cross(LEFT, RIGHT, bothHold));
        Thread two = start("two", () -> cross(RIGHT, LEFT, bothHold));
        start("careless", LEDGER::lock).join();
        start("auditor", LEDGER::lock);
        while (one.getState() != Thread.State.BLOCKED || two.getState() != Thread.State.BLOCKED || !LEDGER.hasQueuedThreads()) {
            Thread.sleep(10);
        }
        Thread.sleep(500);
    }

    private static void cross(Object first, Object second, CountDownLatch bothHold) throws InterruptedException {
        synchronized (first) {
            bothHold.countDown();
            bothHold.await();
            synchronized (second) {
                throw new AssertionError("no deadlock");
            }
        }
    }

    private static void repeat(String name, Job job) {
        start(name, () -> {
            while (true) {
                job.run();
            }
        });
    }

    private static Thread start(String name, Job job) {
        var thread = new Thread(() -> {
            try {
                job.run();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
