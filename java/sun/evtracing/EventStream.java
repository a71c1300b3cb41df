package sun.evtracing;

import java.util.Objects;
import java.util.function.Consumer;

/**
 * Delivers the events of a recording with {@code consumer=java} to a listener.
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
    /** Shared, since a buffer may refer to what one before it defined, for an earlier stream. */
    private static final EventDecoder DECODER = new EventDecoder();

    private static EventStream latest;

    private final TraceReaderThread reader;

    private EventStream(Consumer<? super TraceEvent> listener) {
        reader = new TraceReaderThread(EventTracing.flushQueue(), buffer -> DECODER.decode(buffer.bytes(), event -> {
            try {
                listener.accept(event);
            } catch (RuntimeException e) {
                Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
            }
        }));
    }

    /**
     * Starts to deliver events, beginning with those that are waiting already.
     *
     * @param listener gets each event; if it throws, that is reported and the stream goes on
     * @return the stream
     * @throws IllegalStateException if no recording with {@code consumer=java} is under way, or
     *     another stream is open
     */
    public static synchronized EventStream open(Consumer<? super TraceEvent> listener) {
        Objects.requireNonNull(listener);
        if (!EventTracing.isRecordingTo(true)) {
            throw new IllegalStateException("no recording with consumer=java is under way");
        }
        if (latest != null && latest.reader.isAlive()) {
            throw new IllegalStateException("another EventStream is open");
        }
        latest = new EventStream(listener);
        latest.reader.start();
        return latest;
    }

    /**
     * Returns once the listener has seen every event so far.
     *
     * @throws IllegalStateException if the listener itself calls this, or the stream has ended
     */
    public void flush() {
        if (!reader.isAlive()) {
            throw new IllegalStateException("the stream has ended");
        }
        EventTracing.reclaimBuffers(true);
    }

    /**
     * Delivers the events so far, and ends the stream. The recording goes on. Unless the listener
     * itself calls this, or the caller is interrupted, the listener is not called after it returns.
     */
    @Override
    public void close() {
        if (!reader.isAlive()) {
            return;
        }
        try {
            EventTracing.flush();
        } catch (IllegalStateException stopped) {
            // Stopping has flushed everything.
        }
        reader.finish();
        try {
            if (Thread.currentThread() != reader) {
                reader.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
