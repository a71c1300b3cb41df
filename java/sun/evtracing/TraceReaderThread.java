package sun.evtracing;

import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A daemon thread that drains a queue: it shows each buffer to a handler, and returns it to the
 * free queue. It ends when the recording in which it began has stopped, and has no buffer left.
 *
 * <p>The thread's own waits and holds are not recorded, so the handler may do as it likes. If the
 * handler throws, the exception goes to the uncaught exception handler, and the thread goes on.
 */
@SuppressWarnings("deprecation") // getId() is threadId() under the name that Java 17 has too.
public final class TraceReaderThread extends Thread {
    /** How long a caller waits for a handler that gets nowhere. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final long LOOK_MILLIS = 100;

    /** Each try on a full heap costs the program a collection. */
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final TraceBufferQueue queue;
    private final TraceBufferQueue free = EventTracing.freeQueue();
    private final Consumer<? super TraceBuffer> handler;
    private volatile boolean finishing;

    /** Goes up for as long as the thread gets on. */
    private volatile long steps;

    /**
     * Creates the thread, without starting it.
     *
     * @param queue the queue to drain, usually {@link EventTracing#flushQueue()}
     * @param handler reads a buffer; it must not keep, enqueue or free it
     */
    public TraceReaderThread(TraceBufferQueue queue, Consumer<? super TraceBuffer> handler) {
        super("evtrace reader");
        this.queue = Objects.requireNonNull(queue);
        this.handler = Objects.requireNonNull(handler);
        setDaemon(true);
    }

    @Override
    public synchronized void start() {
        if (getState() != State.NEW) {
            throw new IllegalThreadStateException();
        }
        EventTracing.setReader(getId(), true);
        try {
            if (finishing) {
                finish();
            }
            super.start();
        } catch (RuntimeException | Error e) {
            EventTracing.setReader(getId(), false);
            throw e;
        }
    }

    @Override
    public void run() {
        try {
            for (TraceBuffer buffer; (buffer = next()) != null; free.resetAndEnqueue(buffer)) {
                if (buffer.size() > 0) {
                    call(handler, buffer);
                }
            }
        } finally {
            EventTracing.setReader(getId(), false);
        }
    }

    /** Makes the thread end once it has handled what is in the queue now, even if the recording goes on. */
    public void finish() {
        finishing = true;
        EventTracing.finishReader(getId());
    }

    private TraceBuffer next() {
        for (long pause = 0; ; pause = RETRY_NANOS) {
            try {
                LockSupport.parkNanos(pause);
                return queue.dequeue(true);
            } catch (OutOfMemoryError passing) {
                // The buffer is back at the head of the queue.
            }
        }
    }

    /** Runs the program's code on this thread. Whatever it throws is reported, and ends nothing. */
    <T> void call(Consumer<? super T> code, T argument) {
        try {
            code.accept(argument);
        } catch (Throwable thrown) {
            try {
                getUncaughtExceptionHandler().uncaughtException(this, thrown);
            } catch (Throwable ignored) {
                // The JVM does the same when a handler throws.
            }
        }
        steps++;
    }

    /** Waits until the buffers so far are consumed. Says whether they are. */
    boolean awaitBuffers() {
        long newest = EventTracing.lastDelivery();
        return await(() -> EventTracing.awaitBuffers(getId(), newest, LOOK_MILLIS));
    }

    /** Waits for the thread's end, unless the caller is interrupted. False if the thread gets nowhere. */
    boolean awaitEnd() {
        return await(() -> {
            try {
                join(LOOK_MILLIS);
                return false;
            } catch (InterruptedException e) {
                currentThread().interrupt();
                return true;
            }
        });
    }

    /** Repeats {@code look}, which takes a while, until it is true or the thread has ended. False if it gets nowhere. */
    private boolean await(BooleanSupplier look) {
        long seen = steps;
        long since = System.nanoTime();
        while (!look.getAsBoolean() && isAlive()) {
            if (steps != seen) {
                seen = steps;
                since = System.nanoTime();
            } else if (System.nanoTime() - since > PATIENCE_NANOS || isExiting()) {
                return false;
            }
        }
        return true;
    }

    /** Whether the handler has called {@code System.exit}, which waits for the shutdown hooks and never returns. */
    private boolean isExiting() {
        for (StackTraceElement frame : getStackTrace()) {
            if (frame.getClassName().equals("java.lang.Shutdown")) {
                return true;
            }
        }
        return false;
    }
}
