package sun.evtracing;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import sun.evtracing.Schema.ChunkInfo;

/** A chunk of a file, and a place among its events. */
final class Chunk implements Comparable<Chunk> {
    final Records records = new Records();
    final ChunkInfo info;
    final Map<String, String> labels = new LinkedHashMap<>();

    /** The records of the events that count only if the recording is cut off here. */
    final List<ByteBuffer> pending = new ArrayList<>();

    private final ByteBuffer bytes;

    /** That of the event in {@link #records}. */
    long time;

    /** Goes through all records once, so that it throws now if any is malformed. */
    Chunk(ByteBuffer bytes) {
        Records in = new Records();
        in.open(bytes);
        if (in.tag != Schema.File.CHUNK) {
            throw new IllegalArgumentException("a chunk does not begin with its description");
        }
        info = new ChunkInfo(in);
        this.bytes = bytes.slice();
        while (bytes.hasRemaining()) {
            in.open(bytes);
            if (in.tag < Schema.FIRST_EVENT) {
                in.read();
            } else if (in.tag == Schema.File.LABEL) {
                in.number();
                labels.put(in.string(), in.string());
            } else if (in.tag == Schema.File.PENDING) {
                in.number();
                pending.add(in.rest().slice());
                in.open(in.rest());
                if (in.tag < Schema.FIRST_EVENT) {
                    throw new IllegalArgumentException("a pending record is no event");
                }
            }
        }
    }

    /** Moves to the next event, if there is one. */
    boolean next() {
        while (bytes.hasRemaining()) {
            records.open(bytes);
            if (records.read()) {
                time += records.time;
                return true;
            }
        }
        return false;
    }

    /** The one whose event is earlier comes first. */
    @Override
    public int compareTo(Chunk other) {
        return time != other.time ? Long.compare(time, other.time) : Long.compare(info.sequence(), other.info.sequence());
    }
}
