package sun.evtracing;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import sun.evtracing.TraceEvent.MethodSample;

/**
 * Delivers the samples of a recording with {@code consumer=java,events=methods} in batches, as an
 * adaptive optimiser wants them. It is an {@link EventStream} that drops all other events, so no
 * other can be open beside it.
 */
public final class MethodSampleStream implements AutoCloseable {
    private final int batchSize;
    private final Consumer<? super List<MethodSample>> listener;
    private final EventStream stream;

    /** Guarded by itself, since a closing thread that is interrupted does not wait for the reader. */
    private final List<MethodSample> batch = new ArrayList<>();

    private MethodSampleStream(int batchSize, Consumer<? super List<MethodSample>> listener) {
        this.batchSize = batchSize;
        this.listener = listener;
        stream = EventStream.open(this::accept);
    }

    /**
     * Starts to deliver samples.
     *
     * @param batchSize how many samples each batch has, but for the last
     * @param listener gets each batch, on the stream's own thread; it may keep the list
     * @return the stream
     * @throws IllegalArgumentException if the size is not positive
     * @throws IllegalStateException as for {@link EventStream#open}
     */
    public static MethodSampleStream open(int batchSize, Consumer<? super List<MethodSample>> listener) {
        if (batchSize < 1) {
            throw new IllegalArgumentException("the batch size must be positive, but is " + batchSize);
        }
        return new MethodSampleStream(batchSize, Objects.requireNonNull(listener));
    }

    private void accept(TraceEvent event) {
        if (event instanceof MethodSample sample) {
            synchronized (batch) {
                batch.add(sample);
            }
            deliver(batchSize);
        }
    }

    private void deliver(int least) {
        List<MethodSample> samples;
        synchronized (batch) {
            if (batch.size() < least) {
                return;
            }
            samples = List.copyOf(batch);
            batch.clear();
        }
        listener.accept(samples);
    }

    /** Ends the stream. The samples that fill no batch are delivered as a last one, on the caller's thread. */
    @Override
    public void close() {
        stream.close();
        deliver(1);
    }
}
