/*
 * @test
 * @summary Churn of threads, locks, classes and recordings leaves the tracer within its memory, with every event accounted for
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual,memory=16m Soak
 */
// @runs-on openj9 -Xmx256m -XX:EventTracingConfiguration=start=manual,memory=16m

import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sun.evtracing.EventTracing;

/** Its argument is the length in seconds. The work is in proportion, and in full at 600. */
public class Soak {
    private static final long MEMORY = 16 << 20;
    private static final int PLATFORM_THREADS = 100_000;
    private static final int VIRTUAL_THREADS = 1_000_000;
    private static final int CLASSES = 10_000;
    private static final int BATCH = 10;

    private static final LongAdder LOCKS = new LongAdder();

    /** Defined again and again as a hidden class, each of which is then unloaded. */
    public static final class Throwaway implements Check.Action {
        public Throwaway() {}

        @Override
        public synchronized void run() {
            Threads.sleep(1);
        }
    }

    public static void main(String[] args) throws Exception {
        int seconds = args.length == 0 ? 10 : Integer.parseInt(args[0]);
        double scale = seconds / 600.0;
        byte[] throwaway = Soak.class.getResourceAsStream("Soak$Throwaway.class").readAllBytes();
        List<Thread> churn = List.of(
                paced(seconds, scale * PLATFORM_THREADS / BATCH, () -> shortLives(Thread.ofPlatform())),
                paced(seconds, scale * VIRTUAL_THREADS / BATCH, () -> shortLives(Thread.ofVirtual())),
                paced(seconds, scale * CLASSES, () -> contendIn(throwaway)));

        long read = 0;
        long reportedDropped = 0;
        long mostMemory = 0;
        int cycles = 0;
        Path file = Path.of("soak.evt");
        for (; churn.stream().anyMatch(Thread::isAlive); cycles++) {
            EventTracing.start("file=" + file + (cycles % 2 == 0 ? ",events=all" : ""));
            for (int i = 0; i < 10; i++) {
                Threads.sleep(50 + 50 * (cycles % 4));
                EventTracing.reclaimBuffers(i % 2 == 0);
                mostMemory = Math.max(mostMemory, EventTracing.statistics().get("memory_bytes").longValue());
            }
            EventTracing.dump(Path.of("soak-dump.evt"));
            System.gc();
            EventTracing.stop();
            String info = Tool.run("evtrace", "info", file).succeeded().out();
            Check.contains(info, "complete");
            read += figure(info, "Events") - figure(info, "  loss");
            reportedDropped += figure(info, "Dropped events");
            Check.that(!new Trace("soak-dump.evt").by("kind").truncated(), "the dump is cut off");
        }

        // A start counts the few events that came just too late for the stop before it.
        EventTracing.start("file=" + file);
        EventTracing.stop();
        read += figure(Tool.run("evtrace", "info", file).succeeded().out(), "Events");
        Map<String, Double> statistics = EventTracing.statistics();
        long produced = statistics.get("events_produced").longValue();
        long dropped = statistics.get("events_dropped").longValue();
        System.out.printf("%d recordings, %d locks: %d events produced, %d read, %d dropped; at most %d of %d bytes; %s%n",
                cycles, LOCKS.sum(), produced, read, dropped, mostMemory, MEMORY, residentSize());
        Check.equal(produced, read + dropped);
        Check.between(reportedDropped, dropped, reportedDropped + 10L * cycles, statistics);
        Check.between(1, mostMemory, MEMORY, statistics);
        Check.that(statistics.get("threads") < 100 && read > LOCKS.sum() / 10, statistics);
    }

    private static Thread paced(int seconds, double times, Check.Action action) {
        return Threads.start("churn", () -> {
            long start = System.nanoTime();
            for (int done = 0; done < times; done++) {
                Threads.sleep(Math.max(0, (long) (1000 * seconds * done / times) - (System.nanoTime() - start) / Threads.MILLIS));
                action.run();
            }
        });
    }

    /** Each new thread blocks on a new lock. */
    private static void shortLives(Thread.Builder builder) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        blockMore(builder, threads);
        Threads.join(threads);
    }

    private static void blockMore(Thread.Builder builder, List<Thread> threads) {
        if (threads.size() == BATCH) {
            while (threads.stream().anyMatch(thread -> thread.getState() == Thread.State.RUNNABLE)) {
                Threads.sleep(1);
            }
            return;
        }
        LOCKS.increment();
        String name = "brief-" + LOCKS.sum();
        if (threads.size() % 3 == 0) {
            Object monitor = new Object();
            synchronized (monitor) {
                threads.add(Threads.start(builder, name, () -> {
                    synchronized (monitor) {
                        monitor.notify();
                    }
                }));
                blockMore(builder, threads);
            }
            return;
        }
        ReentrantReadWriteLock readWrite = new ReentrantReadWriteLock();
        Lock held = threads.size() % 3 == 1 ? new ReentrantLock() : readWrite.readLock();
        Lock wanted = threads.size() % 3 == 1 ? held : readWrite.writeLock();
        held.lock();
        threads.add(Threads.start(builder, name, () -> {
            wanted.lock();
            wanted.unlock();
        }));
        blockMore(builder, threads);
        held.unlock();
    }

    private static void contendIn(byte[] bytes) throws Exception {
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        Check.Action action = (Check.Action) hidden.getConstructor().newInstance();
        Threads.join(List.of(Threads.start(Thread.ofVirtual(), "a", action), Threads.start(Thread.ofVirtual(), "b", action)));
    }

    private static long figure(String info, String name) {
        Matcher matcher = Pattern.compile("(?m)^" + name + " +([\\d,]+)$").matcher(info);
        return matcher.find() ? Long.parseLong(matcher.group(1).replace(",", "")) : 0;
    }

    private static String residentSize() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmRSS")).findAny().orElseThrow().replaceAll("\\s+", " ");
    }
}
