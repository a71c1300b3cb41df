package sun.evtracing;

import java.util.Objects;
import java.util.function.Consumer;

/**
 * A daemon thread that drains a queue: it shows each buffer to a handler, and returns it to the
 * free queue. It ends when the recording has stopped and the queue is empty.
 *
 * <p>The thread's own waits and holds are not recorded, so the handler may do as it likes. If the
 * handler throws, the exception goes to the uncaught exception handler, and the thread goes on.
 */
public final class TraceReaderThread extends Thread {
    private final TraceBufferQueue queue;
    private final Consumer<? super TraceBuffer> handler;
    private volatile boolean finishing;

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

    // getId() is threadId() under the name that Java 17 has too.
    @Override
    @SuppressWarnings("deprecation")
    public void start() {
        EventTracing.setReader(getId(), true);
        try {
            super.start();
        } catch (RuntimeException | Error e) {
            EventTracing.setReader(getId(), false);
            throw e;
        }
    }

    @Override
    @SuppressWarnings("deprecation")
    public void run() {
        try {
            for (TraceBuffer buffer; !finishing && (buffer = queue.dequeue(true)) != null; ) {
                handle(buffer);
            }
            for (long left = queue.count(); left > 0; left--) {
                handle(queue.dequeue(false));
            }
        } finally {
            EventTracing.setReader(getId(), false);
        }
    }

    /** Makes the thread end once it has handled what is in the queue now, even if the recording goes on. */
    public void finish() {
        finishing = true;
        // An empty buffer wakes the thread. If none is free, a full one is on its way.
        TraceBuffer empty = EventTracing.freeQueue().dequeue(false);
        if (empty != null) {
            queue.resetAndEnqueue(empty);
        }
    }

    private void handle(TraceBuffer buffer) {
        if (buffer == null) {
            return;
        }
        try {
            if (buffer.bytes().hasRemaining()) {
                handler.accept(buffer);
            }
        } catch (RuntimeException e) {
            getUncaughtExceptionHandler().uncaughtException(this, e);
        } finally {
            EventTracing.freeQueue().resetAndEnqueue(buffer);
        }
    }
}
