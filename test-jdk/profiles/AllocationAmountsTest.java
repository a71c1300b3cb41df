/*
 * @test
 * @summary Estimates of allocated bytes and objects are unbiased, in each tier, on each collector, and beside an agent
 * @library /lib
 * @build Check Duel Json Ledger Live Profile Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -XX:+UseSerialGC -Xint AllocationAmountsTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -XX:+UseParallelGC -XX:TieredStopAtLevel=1 AllocationAmountsTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -XX:+UseG1GC -XX:-TieredCompilation AllocationAmountsTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -XX:+UseZGC AllocationAmountsTest
 * @run main/othervm/native -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -Xmx256m -agentlib:HeapSampler AllocationAmountsTest agent
 */
// @runs-on openj9 -Xmx256m -Darray.header=8
// @runs-on openj9 -Xmx256m -Darray.header=8 -Xint
// @runs-on openj9 -Xmx256m -Xgcpolicy:balanced
// @runs-on openj9 -Xmx256m -Darray.header=8 -Xgcpolicy:optthruput

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

public class AllocationAmountsTest {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Their number is Poisson's, so its standard error is 1%, and the tolerance is five of those. */
    private static final int SAMPLES = 10_000;

    private static final double TOLERANCE = 0.05;

    private static final int AGENT_INTERVAL = 64 << 10;

    private static final int HEADER = Integer.getInteger("array.header", 16);

    private static volatile Object sink;
    private static long allocated;

    private static native long agentSamples();

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            besideAnAgent();
            return;
        }
        smallAndHuge(16 << 10);
        smallAndHuge(256 << 10);
        tinyObjects();
    }

    private static void small(long count) {
        for (long i = 0; i < count; i++) {
            sink = new byte[1024 - HEADER];
        }
    }

    private static void huge(long count) {
        for (long i = 0; i < count; i++) {
            sink = new byte[256 * 1024 - HEADER];
        }
    }

    private static void tiny(long count) {
        for (long i = 0; i < count; i++) {
            sink = new Object();
        }
    }

    private static Profile record(int interval, Check.Action action) throws Exception {
        return Profile.of(
                Trace.of("events=alloc,alloc-interval=" + interval, () -> {
                    long before = THREADS.getCurrentThreadAllocatedBytes();
                    action.run();
                    allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
                }),
                "alloc",
                "method,class");
    }

    /** They alternate, so that a sampler that favours either shows it. */
    private static void smallAndHuge(int interval) throws Exception {
        // A huge array is one sample at most, so it takes more of them to reach the count.
        long rounds = (long) (SAMPLES * (double) interval / (256 << 10) * (interval < 64 << 10 ? 1 : 1.6));
        Profile profile = record(interval, () -> {
            for (long i = 0; i < rounds; i++) {
                small(256);
                huge(1);
            }
        });
        long made = 2 * rounds * (256 << 10);
        // OpenJ9's count has the unused ends of the thread's buffers in it too.
        Check.near(made, Tool.OPENJ9 ? Math.min(made, allocated) : allocated, made / 1000.0, "the test's own arithmetic");
        for (String site : new String[] {".small", ".huge"}) {
            Check.near(0.5, profile.sum("bytes", site, "byte[]") / (double) made, 0.5 * TOLERANCE, profile);
        }
        Check.near(rounds, profile.sum("objects", ".huge"), rounds * TOLERANCE, profile);
        Check.equal(profile.number("total_bytes"), profile.sum("bytes"));
    }

    private static void tinyObjects() throws Exception {
        int interval = 16 << 10;
        long count = (long) SAMPLES * interval / 16;
        Profile profile = record(interval, () -> tiny(count));
        Check.near(allocated, profile.sum("bytes", ".tiny", "java.lang.Object"), allocated * TOLERANCE, profile);
        Check.near(count, profile.sum("objects", ".tiny"), count * TOLERANCE, profile);
        Check.near(allocated / (double) interval, profile.sum("samples", ".tiny"), SAMPLES * TOLERANCE, profile);
    }

    /** Each sampler keeps its own rate, whichever has the shorter interval. */
    private static void besideAnAgent() throws Exception {
        for (int interval : new int[] {AGENT_INTERVAL / 4, AGENT_INTERVAL * 4}) {
            long[] agents = new long[1];
            Profile profile = record(interval, () -> {
                long before = agentSamples();
                small((long) SAMPLES * Math.max(interval, AGENT_INTERVAL) / 1024);
                agents[0] = agentSamples() - before;
            });
            Check.near(allocated, profile.sum("bytes", ".small"), allocated * TOLERANCE, profile);
            Check.near(allocated, (double) agents[0] * AGENT_INTERVAL, allocated * TOLERANCE, "the agent's estimate");
        }
    }
}
