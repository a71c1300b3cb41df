package sun.evtracing;

import java.util.Objects;
import java.util.function.Consumer;

/**
 * Delivers the events of a recording with {@code consumer=java} or {@code consumer=java+file} to a listener.
 *
 * <pre>{@code
 * try (EventStream stream = EventStream.open(event -> {
 *     if (event instanceof TraceEvent.LockWait wait) {
 *         System.out.println(wait.thread().name() + " waited " + wait.duration() + " for " + wait.lock());
 *     }
 * })) {
 *     runTheProgram();
 * }
 * }</pre>
 *
 * <p>The listener runs on a {@link TraceReaderThread}, whose own activity is not recorded. Events
 * arrive within a second. Those of one platform thread are in order; others can be ordered by
 * {@link TraceEvent#endNanos()}. If the listener cannot keep up, events are dropped and a
 * {@link TraceEvent.Loss} says so. The stream ends by itself when the recording stops.
 */
public final class EventStream implements AutoCloseable {
    private static EventStream latest;

    private final TraceReaderThread reader;
    private final EventDecoder decoder;

    private EventStream(Consumer<? super TraceEvent> listener) {
        TraceReaderThread thread = new TraceReaderThread(EventTracing.flushQueue(), this::read);
        reader = thread;
        decoder = new EventDecoder(event -> thread.call(listener, event));
    }

    private void read(TraceBuffer buffer) {
        try {
            decoder.decode(buffer);
        } catch (OutOfMemoryError passing) {
            // The rest of the buffer is counted below.
        }
        if (decoder.position() < buffer.size()) {
            EventTracing.loseEvents(buffer.handle(), decoder.position());
        }
    }

    /**
     * Starts to deliver events, beginning with those of this recording that are waiting already.
     *
     * @param listener gets each event; if it throws, that is reported and the stream goes on
     * @return the stream
     * @throws IllegalStateException if no recording with {@code consumer=java} is under way, or
     *     another stream is open
     */
    @SuppressWarnings("deprecation") // getId() is threadId() under the name that Java 17 has too.
    public static synchronized EventStream open(Consumer<? super TraceEvent> listener) {
        Objects.requireNonNull(listener);
        if (!EventTracing.isRecordingTo(true)) {
            throw new IllegalStateException("no recording with consumer=java is under way");
        }
        if (latest != null && latest.reader.isAlive() && !EventTracing.isFinishing(latest.reader.getId())) {
            throw new IllegalStateException("another EventStream is open");
        }
        latest = new EventStream(listener);
        latest.reader.start();
        return latest;
    }

    /**
     * Returns once the listener has seen all that a dump would have. That includes the sampled objects that have been
     * collected, and the waits and holds that are going on, as far as they have got. What comes of those later begins
     * there, so durations still add up.
     *
     * @throws IllegalStateException if the listener itself calls this, if the stream has ended, or if the
     *     listener is stuck: it has called {@code System.exit}, or takes ten seconds over one event
     */
    public void flush() {
        if (!reader.isAlive()) {
            throw new IllegalStateException("the stream has ended");
        }
        if (Thread.currentThread() == reader) {
            throw new IllegalStateException("the listener cannot flush: it would wait for itself");
        }
        flushRecording();
        if (!reader.awaitBuffers()) {
            throw new IllegalStateException("the listener does not return");
        }
    }

    /**
     * Delivers the events so far, and ends the stream. The recording goes on. Unless the listener
     * itself calls this, or the caller is interrupted, the listener is not called after it returns.
     * It does not wait for a listener that is {@linkplain #flush stuck}, whose events then count as dropped.
     */
    @Override
    public void close() {
        if (reader.isAlive()) {
            flushRecording();
            reader.finish();
            if (Thread.currentThread() != reader && !reader.awaitEnd()) {
                decoder.abandon();
            }
        }
    }

    private static void flushRecording() {
        try {
            EventTracing.flush();
        } catch (IllegalStateException stopped) {
            // Stopping has flushed everything.
        }
    }
}
