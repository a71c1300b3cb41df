package sun.evtracing;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import sun.evtracing.Schema.ChunkInfo;
import sun.evtracing.Schema.Hold;
import sun.evtracing.Schema.Operations;
import sun.evtracing.Schema.Wait;

/** Gives the events of one recording's chunks in time order. */
final class Playback {
    private final Consumer<? super TraceEvent> listener;
    private final Translator translator;
    private final OpenWaits waits;
    private final Chunk first;

    /** The chunks that have events left. They overlap in time. */
    private final PriorityQueue<Chunk> chunks = new PriorityQueue<>();

    /** The times of the chunks that are missing. */
    private final Queue<TraceEvent.Loss> gaps = new ArrayDeque<>();

    /** The chunk whose pending events stand. */
    private Chunk standing;

    private ChunkInfo latest;
    private long operations;
    private boolean hasGaps;

    Playback(Chunk first, Consumer<? super TraceEvent> listener) {
        this.listener = listener;
        this.first = first;
        translator = new Translator(listener);
        waits = new OpenWaits(listener);
        standing = first;
        latest = first.info;
    }

    /** Whether a chunk is of this recording, and not the start of another. */
    boolean goesOnWith(ChunkInfo next) {
        long step = next.sequence() - latest.sequence();
        return latest.last() ? latest.continued() && step == 1 : step > 0;
    }

    /** Takes the first chunk too. */
    void add(Chunk chunk) {
        boolean follows = chunk.info.sequence() - latest.sequence() <= 1;
        if (!follows) {
            hasGaps = true;
            gaps.add(new TraceEvent.Loss(chunk.info.start(), Duration.ofNanos(chunk.info.start() - latest.end()), 0));
        }
        standing = follows && chunk.info.keepsPending() ? standing : chunk;
        latest = chunk.info;
        if (chunk.next()) {
            chunks.add(chunk);
        }
        playBefore(latest.settled() - Schema.File.SLACK_NANOS);
    }

    TraceFile.Recording finish(boolean isDamaged) {
        long end = latest.end();
        playBefore(end + 1);
        while (standing.next()) {
            // The pending events' definitions may come after events that are too late to count.
        }
        for (ByteBuffer pending : standing.pending) {
            Records in = standing.records;
            in.open(pending);
            in.read();
            if (in.tag == Hold.TAG || in.tag == Wait.TAG) {
                in.fields[in.tag == Hold.TAG ? Hold.DURATION : Wait.DURATION] += Math.max(end - in.time, 0);
            }
            play(in, end);
        }
        waits.finish(end);
        ChunkInfo info = first.info;
        return new TraceFile.Recording(info.start(), end, info.program(), info.pid(), info.settings(),
                Collections.unmodifiableMap(first.labels), operations, latest.last() && !hasGaps && !isDamaged);
    }

    private void playBefore(long limit) {
        while (!chunks.isEmpty() && chunks.peek().time < limit) {
            Chunk chunk = chunks.poll();
            playGapsBefore(chunk.time);
            play(chunk.records, chunk.time);
            if (chunk.next()) {
                chunks.add(chunk);
            }
        }
        playGapsBefore(limit);
    }

    private void playGapsBefore(long limit) {
        while (!gaps.isEmpty() && gaps.peek().endNanos() - gaps.peek().duration().toNanos() < limit) {
            TraceEvent.Loss gap = gaps.poll();
            waits.lose(gap.endNanos() - gap.duration().toNanos(), gap.endNanos());
            listener.accept(gap);
        }
    }

    private void play(Records in, long time) {
        if (in.tag == Operations.TAG) {
            operations += in.fields[Operations.COUNT];
        } else if (in.tag == Wait.TAG) {
            // A flight recorder may have dropped its start.
            in.fields[Wait.DURATION] = Math.min(in.fields[Wait.DURATION], Math.max(time - first.info.start(), 0));
        }
        waits.take(in, time);
        translator.translate(in, time);
    }
}
