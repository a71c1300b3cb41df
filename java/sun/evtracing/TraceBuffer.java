package sun.evtracing;

import java.nio.ByteBuffer;

/**
 * A buffer of records that the program has taken from a {@link TraceBufferQueue}.
 *
 * <p>It is the program's until it is enqueued or freed. After that, doing either again throws an
 * {@link IllegalArgumentException}, and its bytes may be overwritten.
 */
public final class TraceBuffer {
    private final long handle;
    private final ByteBuffer buffer;
    private final long ownerThreadId;
    private final long delivery;

    /** Called by the JVM. */
    TraceBuffer(long handle, ByteBuffer buffer, long ownerThreadId, long delivery) {
        this.handle = handle;
        this.buffer = buffer;
        this.ownerThreadId = ownerThreadId;
        this.delivery = delivery;
    }

    /** {@return a new read-only view of the records, which are those of the trace format} */
    public ByteBuffer bytes() {
        return buffer.asReadOnlyBuffer();
    }

    /** {@return the id of the platform thread that recorded the events, or zero if the tracer itself did} */
    public long ownerThreadId() {
        return ownerThreadId;
    }

    /** Gives the buffer up without putting it on a queue. */
    public void free() {
        EventTracing.freeBuffer(handle);
    }

    long handle() {
        return handle;
    }

    /** Counts up through the flush queue. */
    long delivery() {
        return delivery;
    }

    int size() {
        return buffer.capacity();
    }
}
