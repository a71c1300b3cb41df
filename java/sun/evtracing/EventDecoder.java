package sun.evtracing;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Turns {@link TraceBuffer}s into the events that an {@link EventStream} would give, for a program that takes buffers
 * from the flush queue itself. It may be given any of them, in any order, but by one thread at a time.
 */
public final class EventDecoder {
    private final Records records = new Records();
    private final Translator translator;

    /** The buffer for which it has all the definitions. */
    private long nextDelivery;

    private int position;
    private volatile boolean abandoned;

    /**
     * Creates a decoder.
     *
     * @param listener gets each event, on the thread that calls {@link #decode}
     */
    public EventDecoder(Consumer<? super TraceEvent> listener) {
        translator = new Translator(Objects.requireNonNull(listener));
    }

    /**
     * Gives the listener the events of a buffer. Whatever the listener throws ends the call.
     *
     * @param buffer one that the program has taken from the flush queue, and has not given back
     */
    public void decode(TraceBuffer buffer) {
        boolean follows = buffer.delivery() == nextDelivery;
        nextDelivery = 0;
        position = 0;
        if (!follows) {
            ByteBuffer missed = ByteBuffer.wrap(EventTracing.definitionsBefore(buffer.handle()));
            while (missed.hasRemaining()) {
                decodeRecord(missed);
            }
        }
        for (ByteBuffer bytes = buffer.bytes(); bytes.hasRemaining() && !abandoned; position = bytes.position()) {
            decodeRecord(bytes);
        }
        nextDelivery = buffer.delivery() + 1;
    }

    private void decodeRecord(ByteBuffer bytes) {
        records.open(bytes);
        if (records.read()) {
            translator.translate(records, records.time);
        }
    }

    /** How far it has got in the latest buffer. */
    int position() {
        return position;
    }

    /** Makes it give no further event. Any thread may call this. */
    void abandon() {
        abandoned = true;
    }
}
