/*
 * @test
 * @summary An owner's state is what its thread was at, also in a monitor that was taken before anyone waited
 * @library /lib
 * @build Check Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual StatesTest
 */
// @runs-on agent,openj9

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

public class StatesTest {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final int ROUNDS = 20;

    public static void main(String[] args) throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(listener.getInetAddress(), listener.getLocalPort())) {
            Socket served = listener.accept();
            Threads.start("server", () -> {
                while (served.getInputStream().read() >= 0) {
                    Threads.sleep(20);
                    served.getOutputStream().write(1);
                }
            });
            for (Thread.Builder builder : Threads.builders()) {
                mostly("sleeping", builder, () -> Threads.sleep(20));
                mostly("io", builder, () -> {
                    client.getOutputStream().write(1);
                    client.getInputStream().read();
                });
            }
        }
        mostly("waiting", Thread.ofPlatform(),
                () -> new CompletableFuture<>().completeOnTimeout(1, 20, TimeUnit.MILLISECONDS).get());
        crowded();
        paused();
        unseenEntries();
    }

    /** Has three workers take turns at a fair lock, and gives the time in which it was held. */
    private static Trace.Report turns(Thread.Builder builder, Check.Action section) throws Exception {
        Lock lock = new ReentrantLock(true);
        Trace trace = Trace.of(() -> repeat(builder, 3, ROUNDS, () -> {
            lock.lock();
            try {
                section.run();
            } finally {
                lock.unlock();
            }
        }));
        return trace.by("owner,owner-state");
    }

    private static void repeat(Thread.Builder builder, int threads, int rounds, Check.Action round) throws Exception {
        Threads.join(IntStream.range(0, threads)
                .mapToObj(number -> Threads.start(builder, "worker", () -> {
                    for (int i = 0; i < rounds; i++) {
                        round.run();
                    }
                }))
                .toList());
    }

    private static double share(String state, Trace.Report report) {
        return report.nanos("worker", state) / (double) report.nanos("worker");
    }

    /** On a busy machine, any owner may have to wait for a core too. */
    private static void mostly(String state, Thread.Builder builder, Check.Action section) throws Exception {
        Trace.Report report = turns(builder, section);
        Check.near(1, share(state, report) / (1 - share("no-core", report)), 0.25, report);
    }

    private static void crowded() throws Exception {
        AtomicBoolean isOver = new AtomicBoolean();
        List<Thread> hogs = IntStream.range(0, 2 * Runtime.getRuntime().availableProcessors())
                .mapToObj(number -> Threads.start("hog", () -> {
                    while (!isOver.get()) {
                        Threads.burn(Threads.MILLIS);
                    }
                }))
                .toList();
        AtomicLong running = new AtomicLong();
        AtomicLong held = new AtomicLong();
        Trace.Report report = turns(Thread.ofPlatform(), () -> {
            long before = THREADS.getCurrentThreadCpuTime();
            held.addAndGet(Threads.burn(20 * Threads.MILLIS));
            running.addAndGet(THREADS.getCurrentThreadCpuTime() - before);
        });
        isOver.set(true);
        Threads.join(hogs);
        double truth = running.get() / (double) held.get();
        Check.near(truth, share("running", report), 0.1, report);
        Check.near(1 - truth, share("no-core", report), 0.15, report);
    }

    private static void paused() throws Exception {
        Trace.Report report = turns(Thread.ofPlatform(), System::gc);
        Check.that(share("paused", report) > Math.max(share("sleeping", report), share("waiting", report)), report);
    }

    /** Each hold begins while nobody waits. They are more than the agent may pause the JVM for. */
    private static void unseenEntries() throws Exception {
        Object monitor = new Object();
        Trace trace = Trace.of(() -> repeat(Thread.ofPlatform(), 2, 150, () -> {
            synchronized (monitor) {
                Threads.sleep(18);
            }
            Threads.sleep(2);
        }));
        Trace.Report report = trace.by("owner,owner-activity");
        Check.near(1, share("Threads.sleep", report), 0.1, report);
    }
}
