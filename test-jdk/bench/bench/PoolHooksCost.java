package bench;

import bench.workloads.Workload;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * What the hooks of pools cost the workload hikari. Two JVMs differ by more than that, so one JVM has HikariCP twice:
 * once as it is, and once under a name that evtrace does not know. The threads use the two in turns.
 * The argument is the number of seconds.
 */
public final class PoolHooksCost {
    private static final long TURN_MILLIS = 100;
    private static final int WARM_UP_PAIRS = 45;

    /** Each thread's count has a cache line to itself. */
    private static final int STRIDE = 16;

    private static volatile int turn;

    private PoolHooksCost() {}

    /** Ends a thread's work with one copy. */
    @SuppressWarnings("serial")
    private static final class TurnIsOver extends RuntimeException {
        static final TurnIsOver INSTANCE = new TurnIsOver();
    }

    /** Has HikariCP and its workload to itself. It calls their package and database by a name of the same length. */
    private static final class Copy extends ClassLoader {
        private final String name;

        Copy(String name) {
            this.name = name;
        }

        @Override
        protected synchronized Class<?> loadClass(String wanted, boolean resolve) throws ClassNotFoundException {
            if (!wanted.startsWith("com.zaxxer.") && !wanted.endsWith(".PooledQueries") && !wanted.endsWith(".Bank")) {
                return super.loadClass(wanted, resolve);
            }
            Class<?> loaded = findLoadedClass(wanted);
            if (loaded != null) {
                return loaded;
            }
            try (InputStream file = getParent().getResourceAsStream(wanted.replace(name, "hikari").replace('.', '/') + ".class")) {
                byte[] bytes = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1)
                        .replace("zaxxer/hikari", "zaxxer/" + name)
                        .replace("mem:bank", "mem:" + name.substring(2))
                        .getBytes(StandardCharsets.ISO_8859_1);
                return defineClass(wanted, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(wanted, e);
            }
        }

        Workload workload() throws ReflectiveOperationException {
            var constructor = loadClass("bench.workloads.PooledQueries").getDeclaredConstructor();
            constructor.setAccessible(true);
            return (Workload) constructor.newInstance();
        }
    }

    public static void main(String[] args) throws Exception {
        Workload[] copies = {new Copy("hikari").workload(), new Copy("unseen").workload()};
        AtomicLongArray counts = new AtomicLongArray((copies[0].threads() + 1) * STRIDE);
        for (int thread = 1; thread <= copies[0].threads(); thread++) {
            int slot = thread * STRIDE;
            copies[0].builder().start(() -> work(copies, () -> counts.setOpaque(slot, counts.getPlain(slot) + 1)));
        }
        int pairs = (int) (Long.parseLong(args[0]) * 1000 / (2 * TURN_MILLIS));
        double[][] rates = new double[2][pairs];
        for (int pair = -WARM_UP_PAIRS; pair < pairs; pair++) {
            for (int copy = 0; copy < 2; copy++) {
                turn = copy;
                long start = System.nanoTime();
                long before = sum(counts);
                Thread.sleep(TURN_MILLIS);
                rates[copy][Math.max(pair, 0)] = (sum(counts) - before) * 1e9 / (System.nanoTime() - start);
            }
        }
        double without = Arrays.stream(rates[1]).average().orElseThrow();
        double[] gains = new double[pairs];
        Arrays.setAll(gains, pair -> (rates[0][pair] - rates[1][pair]) / without);
        double mean = Arrays.stream(gains).average().orElseThrow();
        double error = Math.sqrt(Arrays.stream(gains).map(gain -> (gain - mean) * (gain - mean)).sum() / (pairs - 1) / pairs);
        System.out.printf("%.0f a second without the hooks, and %.3f ±%.3f of that with them%n", without, 1 + mean, 2 * error);
        System.exit(0);
    }

    private static void work(Workload[] copies, Runnable done) {
        while (true) {
            int own = turn;
            try {
                copies[own].work(() -> {
                    done.run();
                    if (turn != own) {
                        throw TurnIsOver.INSTANCE;
                    }
                });
            } catch (TurnIsOver next) {
                continue;
            } catch (Exception e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }
    }

    private static long sum(AtomicLongArray counts) {
        long sum = 0;
        for (int slot = 0; slot < counts.length(); slot += STRIDE) {
            sum += counts.getOpaque(slot);
        }
        return sum;
    }
}
