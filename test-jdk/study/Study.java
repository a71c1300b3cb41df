import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.log4j.Logger;
import org.apache.log4j.PatternLayout;
import org.apache.log4j.WriterAppender;
import sun.evtracing.EventTracing;

/** One run: {@code Study LIBRARY THREADS TRACE}. The threads use the library for a second, after one to warm up. */
public final class Study {
    static final String PATTERN = "%d %-5p [%t] %c - %m%n";
    private static final long SECOND = 1_000_000_000;
    private static final int BATCH = 100;

    private Study() {}

    public static void main(String[] args) throws InterruptedException {
        Runnable operation = args[0].equals("reload4j") ? logging() : caching();
        int threads = Integer.parseInt(args[1]);
        run(threads, operation);
        EventTracing.start("file='" + args[2] + "',x-library=" + args[0] + ",x-threads=" + threads);
        run(threads, operation);
        EventTracing.stop();
    }

    /** Each line is formatted, and goes nowhere. */
    private static Runnable logging() {
        Logger.getRootLogger().addAppender(new WriterAppender(new PatternLayout(PATTERN), Writer.nullWriter()));
        Logger log = Logger.getLogger(Study.class);
        return () -> log.info("order " + ThreadLocalRandom.current().nextInt() + " has been paid");
    }

    /** Half of the lookups miss, and evict an entry. */
    private static Runnable caching() {
        LoadingCache<Integer, String> cache =
                CacheBuilder.newBuilder().maximumSize(1000).build(CacheLoader.from(key -> "price " + key));
        return () -> cache.getUnchecked(ThreadLocalRandom.current().nextInt(2000));
    }

    static void run(int threads, Runnable operation) throws InterruptedException {
        long end = System.nanoTime() + SECOND;
        List<Thread> workers = new ArrayList<>();
        while (workers.size() < threads) {
            workers.add(new Thread(() -> {
                while (System.nanoTime() - end < 0) {
                    for (int i = 0; i < BATCH; i++) {
                        operation.run();
                    }
                    EventTracing.addOperations(BATCH);
                }
            }));
        }
        workers.forEach(Thread::start);
        for (Thread worker : workers) {
            worker.join();
        }
    }
}
