/*
 * @test
 * @summary The blame is split by what the owner was doing, and the part in the collector's pauses is told
 * @library /lib
 * @build Check Duel Json Ledger Live Profile Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual ActivityTest
 */
// @runs-on openj9

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

public class ActivityTest {
    private static final int CALLS_PER_READ = 40;
    private static final int READS = 80;

    private final Socket server;
    private final Lock lock = new ReentrantLock();
    private final Ledger waits = new Ledger();
    private final Ledger reads = new Ledger();
    private final Ledger.Page readsPage = reads.page();
    private volatile int calls;

    private ActivityTest(Socket server) {
        this.server = server;
    }

    public static void main(String[] args) throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(listener.getInetAddress(), listener.getLocalPort())) {
            Socket served = listener.accept();
            Threads.start("server", () -> {
                while (served.getInputStream().read() >= 0) {
                    Threads.sleep(10);
                    served.getOutputStream().write(1);
                }
            });
            for (Thread.Builder builder : Threads.builders()) {
                new ActivityTest(client).rareRead(builder, true);
                new ActivityTest(client).rareRead(builder, false);
                firstContention(builder);
            }
        }
        running();
        stuckAtTheEnd();
        pauses();
    }

    private synchronized void priceUnderMonitor(Ledger.Page page, long asked) throws IOException {
        price(page, asked);
    }

    private void priceUnderLock(Ledger.Page page, long asked) throws IOException {
        lock.lock();
        try {
            price(page, asked);
        } finally {
            lock.unlock();
        }
    }

    private void price(Ledger.Page page, long asked) throws IOException {
        page.note(asked, System.nanoTime());
        if (++calls % CALLS_PER_READ == 0) {
            long start = System.nanoTime();
            fetch();
            readsPage.note(start, System.nanoTime());
        } else {
            Threads.burn(250_000);
        }
    }

    private void fetch() throws IOException {
        server.getOutputStream().write(1);
        server.getInputStream().read(); // read
    }

    /** A read as long as two mean ticks is hardly ever missed, so chance leaves well under a point. */
    private void rareRead(Thread.Builder builder, boolean monitor) throws Exception {
        Trace trace = Trace.of(() -> Threads.join(IntStream.range(0, 4)
                .mapToObj(number -> Threads.start(builder, "buyer", () -> {
                    for (Ledger.Page page = waits.page(); calls < READS * CALLS_PER_READ; Thread.yield()) {
                        if (monitor) {
                            priceUnderMonitor(page, System.nanoTime());
                        } else {
                            priceUnderLock(page, System.nanoTime());
                        }
                    }
                }))
                .toList()));
        Trace.Report report = trace.by("method,owner-activity");
        double share = report.nanos(".priceUnder", "ActivityTest.fetch") / (double) report.nanos(".priceUnder");
        Check.near(waits.timeWithin(reads) / (double) waits.total(), share, 0.05, trace.text());
        Check.contains(trace.text(), "doing ActivityTest.fetch(" + Check.lineOf("read") + ") in java.net.Socket");
    }

    /** The owner took the lock before anyone waited, and the monitor does not know who it is. */
    private static void firstContention(Thread.Builder builder) throws Exception {
        Object monitor = new Object();
        Check.Action use = () -> {
            synchronized (monitor) {
                Duel.hold();
            }
        };
        Trace.Report report = Trace.of(() -> Duel.run(builder, use, use)).by("thread,owner-activity");
        Check.that(report.nanos("waiter", "Threads.sleep") >= Duel.HOLD_NANOS / 2, report);
    }

    private static void running() throws Exception {
        Object monitor = new Object();
        long nanos = 300 * Threads.MILLIS;
        Check.Action use = () -> {
            synchronized (monitor) {
                Duel.hold();
                Threads.burn(nanos);
            }
        };
        Trace.Report report =
                Trace.of(() -> Duel.run(Thread.ofPlatform(), use, use)).by("thread,owner-activity");
        Check.between(nanos / 2, report.nanos("waiter", "Threads.burn"), 3 * nanos / 2, report);
    }

    private static void stuckAtTheEnd() throws Exception {
        Object monitor = new Object();
        CountDownLatch never = new CountDownLatch(1);
        Check.Action use = () -> {
            synchronized (monitor) {
                never.await();
            }
        };
        Trace.of(() -> {
                    Threads.awaitBlocked(Threads.start("owner", use));
                    Threads.awaitBlocked(Threads.start("waiter", use));
                    Threads.sleep(Duel.HOLD_NANOS / Threads.MILLIS);
                })
                .by("thread,owner-activity-line")
                .checkDuel("waiter", "in java.util.concurrent.CountDownLatch.await");
        never.countDown();
    }

    private static void pauses() throws Exception {
        Object monitor = new Object();
        long[] collecting = new long[1];
        Trace trace = Trace.of(() -> {
            List<Thread> waiters;
            synchronized (monitor) {
                waiters = IntStream.range(0, 2)
                        .mapToObj(number -> Threads.awaitBlocked(Threads.start("waiter", () -> {
                            synchronized (monitor) {
                                Thread.onSpinWait();
                            }
                        })))
                        .toList();
                long start = System.nanoTime();
                IntStream.range(0, 10).forEach(i -> System.gc());
                collecting[0] = System.nanoTime() - start;
                Thread.getAllStackTraces();
                Threads.sleep(100);
            }
            Threads.join(waiters);
        });
        Trace.Report report = trace.by("thread");
        Check.between(collecting[0], report.number("gc_pause_ns"), 2 * collecting[0], report);
        Check.between(1, report.number("other_pause_ns"), report.nanos() - report.number("gc_pause_ns"), report);
        Check.contains(trace.text(), "of all blocked time fell in garbage collection pauses");
    }
}
