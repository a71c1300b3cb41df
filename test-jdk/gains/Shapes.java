import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import java.util.stream.Stream;

/**
 * Programs with different locks and limits. In each, {@code slow} is the section that could be shorter.
 *
 * <p>Usage: {@code java Shapes} lists them, and {@code java Shapes NAME [halve]} runs one.
 */
public final class Shapes {
    private static final Map<String, Bench.Task> ALL = new LinkedHashMap<>();
    private static final Object MONITOR = new Object();
    private static final Lock SECOND = new ReentrantLock();

    private Shapes() {}

    public static void main(String[] args) throws Exception {
        locks();
        sharedLocks();
        queues();
        pools();
        virtualThreads();
        cores();
        if (args.length == 0) {
            ALL.keySet().forEach(System.out::println);
            return;
        }
        ALL.get(args[0]).run();
        Bench.finish(args.length > 1);
    }

    private static void locks() {
        ALL.put("half-busy", () -> Bench.workers(5, () -> {
            slow(MONITOR, 3000);
            Bench.sleep(14_000);
        }));
        ALL.put("second-lock", () -> Bench.workers(10, () -> {
            slow(MONITOR, 4000);
            hold(SECOND, 2800);
        }));
        ALL.put("nested", () -> Bench.workers(8, () -> {
            SECOND.lock();
            try {
                slow(MONITOR, 2000);
                Bench.sleep(1000);
            } finally {
                SECOND.unlock();
            }
            slow(MONITOR, 1000);
        }));
        ALL.put("fair", () -> {
            Lock lock = new ReentrantLock(true);
            Bench.others("reporter", 3, () -> slow(lock, 6000));
            Bench.workers(3, () -> hold(lock, 1500));
        });
        ALL.put("stripes", () -> {
            List<Object> stripes = Stream.generate(Object::new).limit(48).toList();
            Bench.workers(64, () -> {
                slow(stripes.get(ThreadLocalRandom.current().nextInt(stripes.size())), 6000);
                Bench.sleep(6000);
            });
        });
        ALL.put("barrier", () -> {
            CyclicBarrier barrier = new CyclicBarrier(6);
            Bench.workers(6, () -> {
                Bench.sleep(10_000);
                slow(MONITOR, 3000);
                barrier.await();
            });
        });
        ALL.put("fixed-rate", () -> {
            ThreadLocal<long[]> due = ThreadLocal.withInitial(() -> new long[] {System.nanoTime()});
            Bench.workers(6, () -> {
                slow(MONITOR, 4000);
                due.get()[0] += 30_000_000;
                while (due.get()[0] - System.nanoTime() > 0) {
                    LockSupport.parkNanos(due.get()[0] - System.nanoTime());
                }
            });
        });
    }

    private static void sharedLocks() {
        ALL.put("slow-writer", () -> {
            ReadWriteLock lock = new ReentrantReadWriteLock();
            Bench.others("writer", 1, () -> {
                slow(lock.writeLock(), 20_000);
                Bench.sleep(10_000);
            });
            Bench.workers(6, () -> hold(lock.readLock(), 2000));
        });
        ALL.put("slow-readers", () -> {
            ReadWriteLock lock = new ReentrantReadWriteLock();
            Bench.workers(8, () -> {
                if (ThreadLocalRandom.current().nextInt(5) == 0) {
                    hold(lock.writeLock(), 1500);
                } else {
                    slow(lock.readLock(), 5000);
                }
                Bench.sleep(2000);
            });
        });
        ALL.put("stamped", () -> {
            ReadWriteLock lock = new StampedLock().asReadWriteLock();
            Bench.workers(8, () -> {
                if (ThreadLocalRandom.current().nextInt(5) == 0) {
                    slow(lock.writeLock(), 6000);
                } else {
                    hold(lock.readLock(), 1500);
                }
                Bench.sleep(3000);
            });
        });
        ALL.put("permits", () -> {
            Semaphore permits = new Semaphore(3);
            Bench.workers(12, () -> {
                slow(permits, 6000);
                Bench.sleep(12_000);
            });
        });
        ALL.put("permits-are-next", () -> {
            Semaphore permits = new Semaphore(2);
            Bench.workers(12, () -> {
                slow(MONITOR, 4000);
                permits.acquire();
                Bench.sleep(6000);
                permits.release();
            });
        });
    }

    /** The recording names this as a pool. */
    private record Connections(BlockingQueue<Integer> free) {
        Connections() {
            this(new ArrayBlockingQueue<>(3, true, List.of(1, 2, 3)));
        }

        Integer take() throws InterruptedException {
            return free.take();
        }

        void give(Integer connection) {
            free.add(connection);
        }
    }

    private static void queues() {
        ALL.put("connections", () -> {
            Connections pool = new Connections();
            Bench.workers(12, () -> {
                slow(pool, 6000);
                Bench.sleep(12_000);
            });
        });
        ALL.put("slow-consumers", () -> {
            BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(8);
            Bench.others("consumer", 3, () -> {
                queue.take();
                slow(MONITOR, 3000);
                Bench.sleep(3000);
            });
            Bench.workers(4, () -> {
                Bench.sleep(2000);
                queue.put(1);
            });
        });
        ALL.put("slow-producers", () -> {
            BlockingQueue<Integer> queue = new LinkedBlockingQueue<>(16);
            Bench.others("producer", 4, () -> {
                slow(MONITOR, 4000);
                Bench.sleep(1000);
                queue.put(1);
            });
            Bench.workers(2, () -> {
                queue.take();
                Bench.sleep(5500);
            });
        });
        ALL.put("consumer-is-next", () -> {
            BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(16);
            Bench.others("consumer", 1, () -> {
                queue.take();
                Bench.sleep(3000);
            });
            Bench.workers(6, () -> {
                slow(MONITOR, 4000);
                Bench.sleep(1000);
                queue.put(1);
            });
        });
        ALL.put("producer-is-next", () -> {
            BlockingQueue<Integer> queue = new SynchronousQueue<>();
            Bench.others("producer", 1, () -> {
                Bench.sleep(2800);
                queue.put(1);
            });
            Bench.workers(6, () -> {
                queue.take();
                slow(MONITOR, 4000);
            });
        });
        ALL.put("outside-load", () -> {
            BlockingQueue<Integer> queue = new LinkedBlockingQueue<>();
            Bench.others("arrivals", 1, () -> {
                Bench.sleep(20_000);
                queue.addAll(List.of(1, 2, 3, 4));
            });
            Bench.workers(6, () -> {
                queue.take();
                slow(MONITOR, 4000);
            });
        });
        ALL.put("wait-and-notify", () -> {
            int[] items = {0};
            Bench.others("producer", 3, () -> {
                call(3000, 3000).call();
                change(items, 1);
            });
            Bench.workers(3, () -> {
                change(items, -1);
                Bench.sleep(6500);
            });
        });
        ALL.put("queue-as-pool", () -> {
            BlockingQueue<Integer> connections = new ArrayBlockingQueue<>(3, false, List.of(1, 2, 3));
            Bench.workers(10, () -> {
                Integer connection = connections.take();
                slow(MONITOR, 3000);
                Bench.sleep(5000);
                connections.put(connection);
                Bench.sleep(2000);
            });
        });
    }

    private static void pools() {
        ALL.put("pool-is-next", () -> {
            ExecutorService pool = Executors.newFixedThreadPool(3);
            Bench.workers(10, () -> pool.submit(call(4000, 6000)).get());
        });
        ALL.put("clients-are-next", () -> {
            ExecutorService pool = Executors.newFixedThreadPool(2);
            Bench.workers(8, () -> {
                pool.submit(call(4000, 0)).get();
                Bench.sleep(20_000);
            });
        });
        ALL.put("fan-out", () -> {
            ExecutorService pool = Executors.newFixedThreadPool(8);
            Bench.workers(2, () -> {
                pool.invokeAll(Collections.nCopies(4, call(2500, 4000)));
                Bench.sleep(5000);
            });
        });
        ALL.put("two-stages", () -> {
            ExecutorService first = Executors.newFixedThreadPool(4);
            ExecutorService second = Executors.newFixedThreadPool(2);
            Bench.workers(8, () -> CompletableFuture.runAsync(() -> Bench.orDie(() -> slow(MONITOR, 4000)), first)
                    .thenRunAsync(() -> Bench.orDie(() -> Bench.sleep(5500)), second)
                    .join());
        });
        ALL.put("fork-and-join", () -> Bench.workers(2, () -> {
            List<Thread> parts = Stream.generate(() -> new Thread(() -> Bench.orDie(call(2500, 0)::call), "part"))
                    .limit(3)
                    .toList();
            parts.forEach(Thread::start);
            for (Thread part : parts) {
                part.join();
            }
            Bench.sleep(8000);
        }));
        ALL.put("scheduled", () -> {
            ScheduledExecutorService timer =
                    Executors.newScheduledThreadPool(4, Thread.ofPlatform().name("worker-", 1).factory());
            for (int job = 0; job < 5; job++) {
                timer.scheduleAtFixedRate(() -> Bench.orDie(() -> {
                    slow(MONITOR, 4000);
                    Bench.done();
                }), job, 25, TimeUnit.MILLISECONDS);
            }
        });
        ALL.put("owner-awaits", () -> {
            ExecutorService pool = Executors.newFixedThreadPool(2);
            Bench.others("sweeper", 1, () -> call(3000, 10_000).call());
            Bench.workers(5, () -> {
                SECOND.lock();
                try {
                    pool.submit(call(4000, 1000)).get();
                } finally {
                    SECOND.unlock();
                }
                Bench.sleep(2000);
            });
        });
    }

    private static void virtualThreads() {
        ALL.put("virtual", () -> Bench.workers(Thread.ofVirtual(), 200, () -> {
            slow(SECOND, 3000);
            Bench.sleep(400_000);
        }));
        ALL.put("virtual-permits", () -> {
            Semaphore permits = new Semaphore(4);
            Bench.workers(Thread.ofVirtual(), 40, () -> {
                slow(permits, 8000);
                hold(SECOND, 1300);
            });
        });
        ALL.put("thread-per-task", () -> {
            ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
            Bench.workers(6, () -> {
                threads.submit(call(4000, 2000)).get();
                Bench.sleep(10_000);
            });
        });
        ALL.put("spawner", () -> {
            Semaphore permits = new Semaphore(6);
            Thread.Builder tasks = Thread.ofVirtual().name("worker");
            Bench.others("spawner", 1, () -> {
                permits.acquire();
                tasks.start(() -> Bench.orDie(() -> {
                    call(4000, 14_000).call();
                    Bench.done();
                    permits.release();
                }));
            });
        });
    }

    private static void cores() {
        int cores = Runtime.getRuntime().availableProcessors();
        ALL.put("cpu-full", () -> Bench.workers(6 * cores, () -> {
            slow(80);
            Bench.compute(300 * cores);
        }));
        ALL.put("cpu-is-next", () -> Bench.workers(4 * cores, () -> {
            slow(MONITOR, 2000);
            Bench.compute(1500 * cores);
        }));
        ALL.put("cpu-section", () -> Bench.workers(3 * cores, () -> {
            slow(600);
            Bench.compute(300);
        }));
        ALL.put("cpu-hogs", () -> {
            Bench.others("hog", 2 * cores, () -> Bench.compute(1000));
            Bench.workers(4, () -> {
                slow(MONITOR, 4000);
                Bench.compute(1500);
            });
        });
        ALL.put("cpu-virtual", () -> Bench.workers(Thread.ofVirtual(), 8 * cores, () -> {
            slow(SECOND, 2000);
            Bench.compute(1500 * cores);
        }));
        ALL.put("cpu-short-holds", () -> Bench.workers(2 * cores, () -> {
            slow(30);
            Bench.compute(10);
        }));
    }

    /** Waits until the number of items can change so, and stay between 0 and 8. */
    private static void change(int[] items, int by) throws InterruptedException {
        synchronized (items) {
            while (items[0] + by < 0 || items[0] + by > 8) {
                items.wait();
            }
            items[0] += by;
            items.notifyAll();
        }
    }

    private static Callable<Void> call(int inside, int outside) {
        return () -> {
            slow(MONITOR, inside);
            if (outside > 0) {
                Bench.sleep(outside);
            }
            return null;
        };
    }

    private static void slow(int micros) {
        synchronized (MONITOR) {
            Bench.compute(Bench.section(micros));
        }
    }

    private static void slow(Object monitor, int micros) throws InterruptedException {
        synchronized (monitor) {
            Bench.sleep(Bench.section(micros));
        }
    }

    private static void slow(Lock lock, int micros) throws InterruptedException {
        hold(lock, Bench.section(micros));
    }

    private static void slow(Connections pool, int micros) throws InterruptedException {
        Integer connection = pool.take();
        Bench.sleep(Bench.section(micros));
        pool.give(connection);
    }

    private static void slow(Semaphore permits, int micros) throws InterruptedException {
        permits.acquire();
        try {
            Bench.sleep(Bench.section(micros));
        } finally {
            permits.release();
        }
    }

    private static void hold(Lock lock, int micros) throws InterruptedException {
        lock.lock();
        try {
            Bench.sleep(micros);
        } finally {
            lock.unlock();
        }
    }
}
