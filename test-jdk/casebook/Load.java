import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Threads that serve one request after another. */
final class Load {
    static final int THREADS = 8;
    private static final Duration LENGTH = Duration.ofSeconds(3);

    interface Request {
        void serve() throws Exception;
    }

    private Load() {
    }

    /** Fails if a request does. The first runs alone, as on a server that has loaded its classes. */
    static void run(Request request) throws Exception {
        request.serve();
        long end = System.nanoTime() + LENGTH.toNanos();
        Callable<Long> worker = () -> {
            long served = 0;
            for (; System.nanoTime() - end < 0; served++) {
                request.serve();
            }
            return served;
        };
        ExecutorService workers = Executors.newFixedThreadPool(THREADS);
        try {
            long served = 0;
            for (Future<Long> each : workers.invokeAll(Collections.nCopies(THREADS, worker))) {
                served += each.get();
            }
            System.out.println(served + " requests");
        } finally {
            workers.shutdown();
        }
    }

    static void expect(Object expected, Object found) {
        if (!expected.equals(found)) {
            throw new AssertionError("expected " + expected + ", found " + found);
        }
    }
}
