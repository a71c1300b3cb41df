import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import sun.evtracing.EventTracing;

/** Programs that hang, or nearly do. Each says when it is stuck, and dumps its trace when its input ends. */
public final class Hung {
    private static final Lock POOLED = new ReentrantLock();
    private static final Lock FORKED = new ReentrantLock();
    private static final Lock ENDED = new ReentrantLock();
    private static final ReadWriteLock FIRST = new ReentrantReadWriteLock();
    private static final ReadWriteLock MIDDLE = new ReentrantReadWriteLock();
    private static final Object REGISTRY = new Object();

    private static final Phaser GAME = new Phaser(3);
    private static final Phaser REGISTERING = new Phaser(2);
    private static final Phaser DERIVING = new Phaser(2);
    private static volatile boolean isOccupied;

    private Hung() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "leaks" -> leaks();
            case "gone-on" -> goneOn();
            case "stamped" -> stamped();
            case "cycles" -> cycles();
            case "initialisers" -> initialisers();
            case "virtual" -> virtual();
            case "no-carrier" -> noCarrier();
            case "pinned" -> pinned();
            case "monitor" -> monitor();
            case "healthy" -> healthy();
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println("stuck");
        dumpAtLast(args[1]);
    }

    private static void dumpAtLast(String file) throws Exception {
        System.in.read();
        EventTracing.dump(Path.of(file));
        Files.createFile(Path.of(file + ".done"));
        rest();
    }

    private static void rest() {
        while (true) {
            LockSupport.park();
        }
    }

    private static void write(Lock lock, String amount) {
        lock.lock();
        Integer.parseInt(amount);
        lock.unlock();
    }

    private static Thread blocked(String name, Check.Action action) {
        return Threads.awaitBlocked(Threads.start(name, action));
    }

    private static void writers(Lock lock) {
        for (int i = 0; i < 3; i++) {
            blocked("writer-" + i, () -> write(lock, "1"));
        }
    }

    /** That of {@code newSingleThreadExecutor} would end its thread once it is garbage. */
    private static ExecutorService pool(String name) {
        return Executors.newFixedThreadPool(1, Thread.ofPlatform().name(name).factory());
    }

    private static void failIn(ExecutorService pool, Lock lock) {
        Check.fails(Exception.class, pool.submit(() -> write(lock, "no number"))::get);
    }

    private static void leaks() throws Exception {
        failIn(pool("pooled"), POOLED);
        ForkJoinPool forks = new ForkJoinPool(1, pool -> {
            ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
            thread.setName("forked");
            return thread;
        }, null, false);
        CountDownLatch taken = new CountDownLatch(1);
        forks.execute(() -> {
            FORKED.lock();
            taken.countDown();
        });
        taken.await();
        Threads.start("ended", ENDED::lock).join();
        Threads.start("first-reader", FIRST.readLock()::lock).join();

        // The lock itself names neither this reader, nor any other that is left.
        MIDDLE.readLock().lock();
        failIn(pool("middle-reader"), MIDDLE.readLock());
        Threads.start("last-reader", () -> write(MIDDLE.readLock(), "1")).join();
        MIDDLE.readLock().unlock();
        List.of(POOLED, FORKED, ENDED, FIRST.writeLock(), MIDDLE.writeLock()).forEach(Hung::writers);

        Semaphore permits = new Semaphore(1, true);
        permits.acquire();
        blocked("careful", () -> {
            permits.acquire();
            permits.release();
        });
        pool("borrower").submit(() -> permits.acquireUninterruptibly());
        Check.eventually(() -> permits.getQueueLength() == 2);
        blocked("too-late", permits::acquire);
        permits.release();
    }

    /** No owner here has ended, or is idle in a pool of the JDK's. */
    private static void goneOn() throws Exception {
        BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
        tasks.add(() -> write(POOLED, "no number"));
        Threads.start("looper", () -> {
            while (true) {
                try {
                    tasks.take().run();
                } catch (NumberFormatException e) {
                    isOccupied = true;
                }
            }
        });
        Check.eventually(() -> isOccupied);
        ExecutorService busy = pool("busy");
        failIn(busy, FORKED);
        busy.execute(Hung::rest);
        List.of(POOLED, FORKED).forEach(Hung::writers);

        Semaphore permits = new Semaphore(1);
        Threads.start("forgetful", permits::acquire).join();
        blocked("too-late", () -> {
            permits.acquire();
            permits.release();
        });
    }

    private static void stamped() {
        StampedLock stamps = new StampedLock();
        blocked("stamped", () -> {
            long read = stamps.readLock();
            stamps.unlockWrite(stamps.writeLock());
            stamps.unlockRead(read);
        });
    }

    private static void upgrade(ReadWriteLock lock) {
        lock.readLock().lock();
        lock.writeLock().lock();
    }

    private static void cycles() throws Exception {
        blocked("upgrader", () -> upgrade(new ReentrantReadWriteLock()));

        ReadWriteLock busy = new ReentrantReadWriteLock(true);
        busy.readLock().lock();
        blocked("late-upgrader", () -> upgrade(busy));
        busy.readLock().unlock();

        ReadWriteLock table = new ReentrantReadWriteLock();
        Lock index = new ReentrantLock();
        Phaser both = new Phaser(2);
        Threads.start("scanner", () -> nest(table.readLock(), both, index));
        Threads.start("rewriter", () -> nest(index, both, table.writeLock()));

        // A second reader could share the lock with the first, but for the writer between them.
        ReadWriteLock cache = new ReentrantReadWriteLock();
        Lock log = new ReentrantLock();
        Phaser all = new Phaser(3);
        blocked("inside", () -> nest(cache.readLock(), all, log));
        blocked("queued", () -> nest(log, all, cache.readLock()));
        blocked("between", () -> write(cache.writeLock(), "1"));
        all.arrive();
    }

    private static void nest(Lock outer, Phaser meeting, Lock inner) {
        outer.lock();
        meeting.arriveAndAwaitAdvance();
        write(inner, "1");
        outer.unlock();
    }

    static final class Rock {
        static final Object BEATS = GAME.arriveAndAwaitAdvance() < 0 ? null : Scissors.BEATS;
    }

    static final class Scissors {
        static final Object BEATS = GAME.arriveAndAwaitAdvance() < 0 ? null : new Paper();
    }

    static final class Paper {
        static final Object BEATS = GAME.arriveAndAwaitAdvance() < 0 ? null : Rock.BEATS;
    }

    static final class Registered {
        static {
            REGISTERING.arriveAndAwaitAdvance();
            synchronized (REGISTRY) {
                touch();
            }
        }

        static void touch() {}
    }

    static class Base {
        static final Object DEFAULT;

        static {
            DERIVING.arriveAndAwaitAdvance();
            Threads.sleep(1000);
            DEFAULT = new Derived();
        }
    }

    static final class Derived extends Base {}

    private static void initialisers() {
        Threads.start("rock", () -> Check.that(Rock.BEATS != null, "rock"));
        Threads.start("paper", () -> Check.that(Paper.BEATS != null, "paper"));
        Threads.start("scissors", () -> Check.that(Scissors.BEATS != null, "scissors"));
        Threads.start("plug-in", () -> Registered.touch());
        Threads.start("registrar", () -> {
            synchronized (REGISTRY) {
                REGISTERING.arriveAndAwaitAdvance();
                Registered.touch();
            }
        });
        Threads.start("base", () -> Check.that(Base.DEFAULT != null, "base"));
        Threads.start("derived", () -> {
            DERIVING.arriveAndAwaitAdvance();
            Check.that(new Derived() != null, "derived");
        });
    }

    private static Thread startVirtual(String name, Check.Action action) {
        return Threads.start(Thread.ofVirtual(), name, action);
    }

    private static void virtual() throws Exception {
        startVirtual("fleeting", ENDED::lock).join();
        writers(ENDED);
        startVirtual("virtual-upgrader", () -> upgrade(FIRST));

        // Nothing leads to these holders, which are alive all the same.
        MIDDLE.readLock().lock();
        Threads.awaitWaiting(startVirtual("hidden-reader", () -> holdForEver(MIDDLE.readLock())));
        MIDDLE.readLock().unlock();
        writers(MIDDLE.writeLock());
        Semaphore permits = new Semaphore(1);
        Threads.awaitWaiting(startVirtual("hidden-borrower", () -> {
            permits.acquire();
            rest();
            permits.release();
        }));
        blocked("too-late", permits::acquire);
    }

    private static void holdForEver(Lock lock) {
        lock.lock();
        try {
            rest();
        } finally {
            lock.unlock();
        }
    }

    private static void useOneCarrier() {
        // The class sets this too, as it is initialised.
        Threads.sleep(0);
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
    }

    private static void spinForEver() {
        isOccupied = true;
        while (isOccupied) {
            Thread.onSpinWait();
        }
    }

    private static void noCarrier() {
        useOneCarrier();
        POOLED.lock();
        Threads.awaitBlocked(startVirtual("starved", () -> write(POOLED, "1")));
        writers(POOLED);
        startVirtual("hog", Hung::spinForEver);
        Check.eventually(() -> isOccupied);
        POOLED.unlock();
    }

    /** A virtual thread is pinned while it initialises a class. */
    static final class Pinning {
        static {
            isOccupied = true;
            write(POOLED, "1");
            rest();
        }
    }

    private static void pinned() {
        useOneCarrier();
        Thread napper = Threads.awaitWaiting(startVirtual("napper", () -> holdForEver(POOLED)));
        Threads.awaitBlocked(startVirtual("pinned", Pinning::new));
        LockSupport.unpark(napper);
    }

    private static void monitor() {
        useOneCarrier();
        Check.Action enter = () -> {
            synchronized (REGISTRY) {
                isOccupied = false;
            }
        };
        synchronized (REGISTRY) {
            Threads.awaitBlocked(startVirtual("starved", enter));
            startVirtual("pinned", Pinning::new);
            Check.eventually(() -> isOccupied);
        }
    }

    /** A lock behind an interface, and names that say nothing. */
    interface Gate {
        void in();

        void out();
    }

    static final class Slow {
        static {
            rest();
        }
    }

    private static void held(String name, Lock wanted, Check.Action holder) {
        Threads.awaitWaiting(Threads.start(name, holder));
        blocked("writer", () -> write(wanted, "1"));
    }

    private static void healthy() throws Exception {
        held("sleeper", POOLED, () -> holdForEver(POOLED));
        held("reader", FIRST.writeLock(), () -> holdForEver(FIRST.readLock()));

        ReentrantLock inTask = new ReentrantLock();
        pool("task").execute(() -> holdForEver(inTask));
        Check.eventually(inTask::isLocked);
        writers(inTask);

        Gate gate = new Gate() {
            public void in() {
                ENDED.lock();
            }

            public void out() {
                ENDED.unlock();
            }
        };
        held("wrapped", ENDED, () -> {
            gate.in();
            rest();
            gate.out();
        });

        List<Lock> stripes = List.of(new ReentrantLock(), new ReentrantLock());
        held("striped", stripes.get(1), () -> {
            stripes.forEach(Lock::lock);
            rest();
            stripes.forEach(Lock::unlock);
        });

        // This worker is idle in its pool, but within code that will unlock.
        ReentrantLock around = new ReentrantLock();
        Executors.newSingleThreadExecutor(worker -> new Thread(() -> {
            around.lock();
            worker.run();
            around.unlock();
        }, "around")).submit(() -> {}).get();
        writers(around);

        // The JDK takes and gives back these locks in methods of their own.
        BlockingQueue<String> queue = new LinkedBlockingQueue<>(List.of("item"));
        Threads.awaitWaiting(Threads.start("draining", () -> queue.contains(new Object() {
            @Override
            public boolean equals(Object other) {
                rest();
                return false;
            }

            @Override
            public int hashCode() {
                return 0;
            }
        })));
        blocked("producer", () -> queue.put("next"));

        // This reader will give up asking for the write lock.
        blocked("patient", () -> {
            MIDDLE.readLock().lock();
            Check.that(!MIDDLE.writeLock().tryLock(1, TimeUnit.HOURS), "it has upgraded");
            MIDDLE.readLock().unlock();
        });

        // Another thread gives back what this one takes. It has ended, and the other is still at work.
        Semaphore limit = new Semaphore(1);
        Threads.start("dispatcher", limit::acquire).join();
        Threads.awaitWaiting(Threads.start("worker", () -> {
            rest();
            limit.release();
        }));
        blocked("next", limit::acquire);

        Threads.awaitWaiting(Threads.start("slow-initialiser", () -> new Slow()));
        Threads.start("second", () -> new Slow());
    }
}
