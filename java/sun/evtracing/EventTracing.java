package sun.evtracing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * Controls the JVM's event tracing.
 *
 * <p>Unless the JVM was started with {@code -XX:+EnableEventTracing} or has the agent,
 * {@link #isEnabled()} is false. Every other method then throws: on the patched JDK an
 * {@link IllegalStateException} that names that flag, and on any other an {@link UnsatisfiedLinkError}.
 */
public final class EventTracing {
    private static final boolean ENABLED = bind();

    private EventTracing() {}

    private static boolean bind() {
        try {
            return registerNatives();
        } catch (UnsatisfiedLinkError neitherPatchNorAgent) {
            return false;
        }
    }

    /** {@return whether the JVM was started with {@code -XX:+EnableEventTracing}, or has the agent} */
    public static boolean isEnabled() {
        return ENABLED;
    }

    /** {@return whether a recording is under way} */
    public static boolean isRecording() {
        return isRecordingTo(false) || isRecordingTo(true);
    }

    /**
     * Starts a recording with the settings of {@code -XX:EventTracingConfiguration}.
     *
     * @throws IllegalStateException if one is under way
     * @throws UncheckedIOException if its file cannot be written
     */
    public static void start() {
        start("");
    }

    /**
     * Starts a recording.
     *
     * @param settings a list such as {@code "file=app.evt,events=all"}, which overrides those of
     *     {@code -XX:EventTracingConfiguration} for this recording
     * @throws IllegalArgumentException if a key or value is wrong
     * @throws IllegalStateException if a recording is under way
     * @throws UncheckedIOException if its file cannot be written
     */
    public static void start(String settings) {
        try {
            startRecording(settings);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    /**
     * Stops the recording. On return its file is complete, or all its buffers are in the flush queue.
     *
     * @throws IllegalStateException if no recording is under way
     */
    public static void stop() {
        stopRecording();
    }

    /**
     * Writes the recording so far to a file of its own, and goes on recording.
     *
     * @param file the trace to write, which takes the name from an earlier trace, but from no other file
     * @throws IllegalStateException if no recording to a file is under way
     * @throws UncheckedIOException if the file cannot be written
     */
    public static void dump(Path file) {
        try {
            dumpRecording(file.toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    /**
     * Returns once the events so far are in the file or in the flush queue. The queue also gets the waits and holds
     * that are going on, as {@link EventStream#flush} describes.
     *
     * @throws IllegalStateException if no recording is under way
     */
    public static void flush() {
        reclaimBuffers(false);
    }

    /**
     * In a safepoint, takes every thread's part-filled buffer, and passes it on to the file or the
     * flush queue.
     *
     * @param untilConsumed whether to wait until a Java consumer has given all those buffers back,
     *     or the recording has stopped
     * @throws IllegalStateException if no recording is under way, if the consumer itself asks to wait, or if
     *     it gives no buffer back for ten seconds
     */
    public static native void reclaimBuffers(boolean untilConsumed);

    /** {@return the queue in which buffers of events await the program, with {@code consumer=java}} */
    public static TraceBufferQueue flushQueue() {
        return new TraceBufferQueue(queueHandle(true));
    }

    /** {@return the queue through which buffers go back to the JVM} */
    public static TraceBufferQueue freeQueue() {
        return new TraceBufferQueue(queueHandle(false));
    }

    /**
     * Returns the current thread's park sequence number, for {@link #writeGroupEvent}. From the
     * first call on, it goes up by one with each park of this thread during a recording.
     *
     * @return the number of the thread's next park
     */
    public static long parkSequence() {
        return currentParkSequence();
    }

    /**
     * Records the current thread's parks since {@code parkSequence} as one acquisition of a lock,
     * and blames it on the threads that unparked it. This is how a lock built on {@code LockSupport}
     * gets into the reports. It does nothing if there were no parks, or nothing is being recorded.
     *
     * @param parkSequence what {@link #parkSequence()} returned before the first park
     * @param lock the lock, which the thread has just acquired
     */
    public static native void writeGroupEvent(long parkSequence, Object lock);

    /**
     * Says that the program has done more operations, whatever it takes for one, so that blocking can be given per
     * operation. They are taken to be spread evenly over the time since the call before. Any thread may call this, as
     * often as it likes. It does nothing if nothing is being recorded.
     *
     * @param count how many
     * @throws IllegalArgumentException if that is negative
     */
    @SuppressWarnings("deprecation") // getId() is threadId() under the name that Java 17 has too.
    public static void addOperations(long count) {
        if (count < 0) {
            throw new IllegalArgumentException("the number of operations is negative: " + count);
        }
        countOperations(Thread.currentThread().getId(), count);
    }

    /**
     * Returns the value of {@code -XX:EventTracingConfiguration} as it was given. The {@code x-} keys that were given
     * to the latest {@link #start(String) start} follow, and take the place of those with the same names.
     *
     * @return that list, or null if it is empty
     */
    public static native String getConfiguration();

    /** {@return the tracer's counters and sizes by name, such as {@code events_dropped}} */
    public static Map<String, Double> statistics() {
        Map<String, Double> statistics = new TreeMap<>();
        putNativeStatistics(statistics);
        return Collections.unmodifiableMap(statistics);
    }

    /** Sets the counters among the {@link #statistics()} to zero. */
    public static void resetStatistics() {
        resetNativeStatistics();
    }

    /** Makes the buffers queued from now on define again the stacks, threads and locks that they refer to. */
    public static void resetMetadata() {
        resetNativeMetadata();
    }

    // The JVM checks every handle. With the flag off, it binds all of these to a function that throws.

    private static native boolean registerNatives();

    static native TraceBuffer dequeueBuffer(long queue, boolean wait);

    static native void enqueueBuffer(long queue, long buffer);

    static native void resetAndEnqueueBuffer(long queue, long buffer);

    static native void freeBuffer(long buffer);

    static native long queueCount(long queue);

    static native void putNativeStatistics(Map<String, Double> statistics);

    static native void resetNativeStatistics();

    static native void resetNativeMetadata();

    /** A reader's own activity stays out of the trace, and it gets the buffers of this recording alone. */
    static native void setReader(long threadId, boolean reading);

    /** Lets a reader take no buffer that comes after this call. */
    static native void finishReader(long threadId);

    /** Whether a reader was told to finish, or its recording has stopped. */
    static native boolean isFinishing(long threadId);

    /** The number of the newest buffer. */
    static native long lastDelivery();

    /** Waits a while for a reader's buffers up to a number to be consumed, and says whether they are. */
    static native boolean awaitBuffers(long threadId, long newest, long millis);

    /** The records of the definitions that earlier buffers had, and that this one may refer to. */
    static native byte[] definitionsBefore(long buffer);

    /** Counts a buffer's events from a position on as dropped. */
    static native void loseEvents(long buffer, int position);

    /** Whether a recording is under way that goes to Java, or one that goes to a file. */
    static native boolean isRecordingTo(boolean java);

    static native void setAllocationInterval(long bytes);

    /** Null is all threads. */
    static native void chooseAllocatingThreads(long[] threadIds);

    static native void writeCompilerPhase(int compileId, String name, int level, long startNanos);

    static native void writeInlining(
            int compileId, String caller, int bci, String callee, boolean inlined, String reason);

    private static native long queueHandle(boolean flush);

    private static native long currentParkSequence();

    private static native void countOperations(long threadId, long count);

    private static native void startRecording(String settings) throws IOException;

    private static native void dumpRecording(String file) throws IOException;

    private static native void stopRecording();
}
