import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;

/**
 * Plays scenes with the pools that its arguments name. Each waiter is called {@code POOL SCENE}, and prints that name
 * with the least and the most nanoseconds for which it can have waited.
 */
public final class Borrowers {
    private static final int LONG = 60_000;
    private static final int HOLD_MILLIS = 300;

    /** The least that HikariCP takes. */
    private static final int TIMEOUT_MILLIS = 250;

    interface Task {
        void run() throws Exception;
    }

    private final String name;

    private Borrowers(String name) {
        this.name = name;
    }

    /** With {@code -Dstrict}, it runs in a class loader that finds only its own classes and the JDK's public ones. */
    public static void main(String[] args) throws Exception {
        if (Boolean.getBoolean("strict") && Borrowers.class.getClassLoader() == ClassLoader.getSystemClassLoader()) {
            strictLoader().loadClass("Borrowers").getMethod("main", String[].class).invoke(null, (Object) args);
            return;
        }
        List<Thread> players = new ArrayList<>();
        for (String name : args) {
            Borrowers borrowers = new Borrowers(name);
            // One at a time, so that no scene waits for the loading of classes.
            borrowers.filled(1, LONG);
            players.add(unstarted(Thread::new, "player", borrowers::play));
        }
        if (Boolean.getBoolean("attach")) {
            new Borrowers(args[0]).attach();
        }
        players.forEach(Thread::start);
        for (Thread player : players) {
            player.join();
        }
        // Long enough for the leaks to be judged.
        Thread.sleep(600);
        System.exit(0);
    }

    private static ClassLoader strictLoader() throws Exception {
        List<URL> urls = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":")) {
            urls.add(Path.of(entry).toUri().toURL());
        }
        return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.contains("Evtrace") || name.startsWith("jdk.internal.vm.")) {
                    System.out.println("asked for " + name);
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
    }

    private Lender pool(int size, int timeoutMillis, int creationMillis) throws Exception {
        Lender.Terms terms = new Lender.Terms(size, timeoutMillis, creationMillis);
        return switch (name) {
            case "hikari" -> new Libraries.Hikari(terms);
            case "commons" -> new Libraries.Commons(terms);
            case "keyed" -> new Libraries.Keyed(terms);
            case "dbcp" -> new Libraries.Dbcp(terms);
            case "jedis" -> new Libraries.Redis(terms);
            case "http4" -> new Libraries.Http4(terms);
            case "http5" -> new Libraries.Http5(terms);
            case "queued" -> Own.queued(terms);
            case "monitored" -> Own.monitored(terms);
            case "counted" -> Own.counted(terms);
            case "polled" -> Own.polled(terms);
            default -> throw new IllegalArgumentException(name);
        };
    }

    /** A pool that has made all its items. */
    private Lender filled(int size, int timeoutMillis) throws Exception {
        Lender pool = pool(size, timeoutMillis, 0);
        List<Lender.Loan> loans = new ArrayList<>();
        while (loans.size() < size) {
            loans.add(pool.borrow());
        }
        for (Lender.Loan loan : loans) {
            loan.giveBack();
        }
        return pool;
    }

    private void play() throws Exception {
        idle(filled(2, LONG));
        shared(filled(3, LONG));
        timedOut(filled(1, TIMEOUT_MILLIS));
        passedOn(filled(2, LONG));
        discarded(filled(1, LONG));
        if (List.of("hikari", "commons", "keyed").contains(name)) {
            created(pool(2, LONG, HOLD_MILLIS));
        }
        leaked(filled(2, LONG));
        keptForLong(filled(1, LONG));
    }

    private void idle(Lender pool) throws Exception {
        start(name + " idle", () -> {
            for (int i = 0; i < 20; i++) {
                pool.borrow().giveBack();
            }
        }).join();
    }

    /** Two exports and one browser have all that there is. */
    private void shared(Lender pool) throws Exception {
        CountDownLatch taken = new CountDownLatch(3);
        CountDownLatch done = new CountDownLatch(1);
        start("exporter", () -> export(pool, taken, done));
        start("exporter", () -> export(pool, taken, done));
        start("browser", () -> browse(pool, taken, done));
        taken.await();
        contend(pool, "shared", done::countDown);
    }

    private static void export(Lender pool, CountDownLatch taken, CountDownLatch done) throws Exception {
        Lender.Loan loan = pool.borrow();
        taken.countDown();
        done.await();
        loan.giveBack();
    }

    private static void browse(Lender pool, CountDownLatch taken, CountDownLatch done) throws Exception {
        Lender.Loan loan = pool.borrow();
        taken.countDown();
        done.await();
        loan.giveBack();
    }

    /** The waiter gives up, and holds nothing afterwards. */
    private void timedOut(Lender pool) throws Exception {
        Lender.Loan loan = pool.borrow();
        start(name + " timed-out", () -> {
            long start = System.nanoTime();
            Lender.Loan none;
            try {
                none = pool.borrow();
            } catch (Exception timeout) {
                none = null;
            }
            if (none != null) {
                throw new AssertionError("the pool has lent too much");
            }
            System.out.println(name + " timed-out " + TIMEOUT_MILLIS * 1_000_000L / 2 + " " + (System.nanoTime() - start));
        }).join();
        loan.giveBack();
    }

    /** Other threads give back what this one has taken. */
    private void passedOn(Lender pool) throws Exception {
        Lender.Loan first = pool.borrow();
        Lender.Loan second = pool.borrow();
        contend(pool, "passed-on", () -> {
            start("heir", () -> inherit(first)).join();
            start("heir", () -> inherit(second)).join();
        });
    }

    private static void inherit(Lender.Loan loan) throws Exception {
        loan.giveBack();
    }

    private void discarded(Lender pool) throws Exception {
        Lender.Loan loan = pool.borrow();
        contend(pool, "discarded", () -> spoil(loan));
    }

    private static void spoil(Lender.Loan loan) throws Exception {
        loan.discard();
    }

    /** The pool is not exhausted, but slow to grow. */
    private void created(Lender pool) throws Exception {
        Lender.Loan loan = pool.borrow();
        start(name + " created", () -> {
            long start = System.nanoTime();
            Lender.Loan own = pool.borrow();
            System.out.println(name + " created " + HOLD_MILLIS * 1_000_000L / 2 + " " + (System.nanoTime() - start));
            own.giveBack();
        }).join();
        loan.giveBack();
    }

    /** Before anyone waits, one borrower ends and one goes back to its executor. */
    private void leaked(Lender pool) throws Exception {
        start(name + "-ended", pool::borrow).join();
        // That of newSingleThreadExecutor would end its thread once it is garbage.
        ExecutorService executor = Executors.newFixedThreadPool(1, task -> new Thread(task, name + "-pooled"));
        executor.submit(pool::borrow).get();
        awaitBlocked(start(name + " leaked", pool::borrow));
    }

    private void keptForLong(Lender pool) throws Exception {
        CountDownLatch taken = new CountDownLatch(1);
        start("keeper", () -> export(pool, taken, new CountDownLatch(1)));
        taken.await();
        awaitBlocked(start(name + " kept", pool::borrow));
    }

    /** The pool's only item is out since before the tracer came, which is when the input ends. */
    private void attach() throws Exception {
        Lender pool = filled(1, LONG);
        Lender.Loan loan = pool.borrow();
        System.out.println("ready");
        System.in.readAllBytes();
        contend(pool, "early", () -> inherit(loan));
    }

    /** Has a thread wait for the pool for a while, until {@code release} is run. */
    private void contend(Lender pool, String scene, Task release) throws Exception {
        CompletableFuture<Long> waited = new CompletableFuture<>();
        CountDownLatch released = new CountDownLatch(1);
        Thread waiter = start(name + " " + scene, () -> {
            long start = System.nanoTime();
            Lender.Loan loan = pool.borrow();
            waited.complete(System.nanoTime() - start);
            released.await();
            loan.giveBack();
        });
        awaitBlocked(waiter);
        Thread.sleep(HOLD_MILLIS);
        release.run();
        System.out.println(name + " " + scene + " " + HOLD_MILLIS * 1_000_000L + " " + waited.get());
        released.countDown();
        waiter.join();
    }

    private static void awaitBlocked(Thread thread) throws InterruptedException {
        while (thread.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(5);
        }
    }

    /** With {@code -Dvirtual}, the thread is virtual. */
    static Thread start(String name, Task task) {
        Thread thread = unstarted(Boolean.getBoolean("virtual") ? virtualThreads() : Thread::new, name, task);
        thread.start();
        return thread;
    }

    /** This program is compiled for Java 17. */
    private static ThreadFactory virtualThreads() {
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static Thread unstarted(ThreadFactory factory, String name, Task task) {
        Thread thread = factory.newThread(() -> {
            try {
                task.run();
            } catch (Throwable thrown) {
                thrown.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        thread.setName(name);
        return thread;
    }
}
