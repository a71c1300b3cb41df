package sun.evtracing;

import java.util.Collection;

/**
 * Steers the sampling of allocations, which {@code events=alloc} switches on. The samples are
 * {@link TraceEvent.Allocation}s.
 */
public final class AllocationSampling {
    private AllocationSampling() {}

    /**
     * Changes the mean number of bytes between samples, for the rest of this recording. It pauses
     * the JVM briefly.
     *
     * @param bytes the mean; zero samples every allocation
     * @throws IllegalArgumentException if it is negative or over a tebibyte
     * @throws IllegalStateException if no recording with {@code events=alloc} is under way
     */
    public static void setInterval(long bytes) {
        EventTracing.setAllocationInterval(bytes);
    }

    /**
     * Samples only some threads from now on, in this recording and in later ones.
     *
     * @param threads the platform or virtual threads, which need not have started
     */
    @SuppressWarnings("deprecation") // getId() is threadId() under the name that Java 17 has too.
    public static void sampleOnly(Collection<? extends Thread> threads) {
        EventTracing.chooseAllocatingThreads(threads.stream().mapToLong(Thread::getId).toArray());
    }

    /** Samples all threads from now on, as at first. */
    public static void sampleAllThreads() {
        EventTracing.chooseAllocatingThreads(null);
    }
}
