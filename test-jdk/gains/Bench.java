import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;

/** Runs threads whose tasks are counted. Half way through, it can halve the sections that ask for {@link #section}. */
final class Bench {
    private static final Duration WARM_UP = Duration.ofMillis(400);
    private static final Duration LENGTH = Duration.ofMillis(Long.getLong("millis", 2000));
    private static final LongAdder DONE = new LongAdder();
    private static volatile boolean isHalved;
    private static volatile long sink;

    interface Task {
        void run() throws Exception;
    }

    private Bench() {}

    static int section(int micros) {
        return isHalved ? micros / 2 : micros;
    }

    /** Stands for a remote call. */
    static void sleep(int micros) throws InterruptedException {
        Thread.sleep(Duration.ofNanos(1000 * about(micros)));
    }

    /** A fixed amount of work, which takes roughly that long on a free core. */
    static void compute(int micros) {
        long value = micros;
        for (long round = 500 * about(micros); round > 0; round--) {
            value = (value ^ value >>> 29) * 0x9e3779b97f4a7c15L + 1;
        }
        sink = value;
    }

    static void done() {
        DONE.increment();
    }

    static void workers(int count, Task task) {
        workers(Thread.ofPlatform().daemon(), count, task);
    }

    static void workers(Thread.Builder builder, int count, Task task) {
        repeat(builder.name("worker-", 1), count, () -> {
            task.run();
            done();
        });
    }

    static void others(String name, int count, Task task) {
        repeat(Thread.ofPlatform().daemon().name(name + "-", 1), count, task);
    }

    /** Prints the factor by which halving raises the workers' rate; or without {@code halve}, only lets them run. */
    static void finish(boolean halve) throws InterruptedException {
        double before = rate();
        if (halve) {
            isHalved = true;
            System.out.println(rate() / before);
        }
        System.exit(0);
    }

    static void orDie(Task task) {
        try {
            task.run();
        } catch (Exception e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    private static void repeat(Thread.Builder builder, int count, Task task) {
        for (int i = 0; i < count; i++) {
            builder.start(() -> {
                while (true) {
                    orDie(task);
                }
            });
        }
    }

    private static double rate() throws InterruptedException {
        Thread.sleep(WARM_UP);
        long before = DONE.sum();
        long start = System.nanoTime();
        Thread.sleep(LENGTH);
        return (DONE.sum() - before) / (double) (System.nanoTime() - start);
    }

    private static long about(int micros) {
        return Math.round(micros * ThreadLocalRandom.current().nextDouble(0.7, 1.3));
    }
}
