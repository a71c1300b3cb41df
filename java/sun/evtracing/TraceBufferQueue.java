package sun.evtracing;

/**
 * One of the JVM's queues of buffers. It is safe for use by several threads.
 *
 * @see EventTracing#flushQueue()
 * @see EventTracing#freeQueue()
 */
public final class TraceBufferQueue {
    private final long handle;

    TraceBufferQueue(long handle) {
        this.handle = handle;
    }

    /**
     * Takes the next buffer. While a thread has one from the flush queue, its own waits and holds
     * are not recorded.
     *
     * @param wait whether to wait until a buffer comes or the recording stops; an interrupt does not end that
     * @return the buffer, or null if there is none
     */
    public TraceBuffer dequeue(boolean wait) {
        return EventTracing.dequeueBuffer(handle, wait);
    }

    /**
     * Adds a buffer with its contents.
     *
     * @param buffer a buffer that the program has dequeued
     */
    public void enqueue(TraceBuffer buffer) {
        EventTracing.enqueueBuffer(handle, buffer.handle());
    }

    /**
     * Empties a buffer and adds it. This is the way back to the free queue.
     *
     * @param buffer a buffer that the program has dequeued
     */
    public void resetAndEnqueue(TraceBuffer buffer) {
        EventTracing.resetAndEnqueueBuffer(handle, buffer.handle());
    }

    /** {@return how many buffers the queue has} */
    public long count() {
        return EventTracing.queueCount(handle);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof TraceBufferQueue queue && queue.handle == handle;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(handle);
    }
}
