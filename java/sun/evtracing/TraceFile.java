package sun.evtracing;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;

/**
 * Reads a trace into the events that an {@link EventStream} gives. It works on any JDK from 17 on, with or without
 * a tracer.
 */
public final class TraceFile {
    /**
     * What a file says of one of its recordings.
     *
     * @param startNanos when the file's part of it begins, on the clock of its events
     * @param endNanos when that ends
     * @param program the main class or jar
     * @param pid the id of the process
     * @param settings those that shaped it, as {@code key=value,...}
     * @param labels its {@code x-} keys, in lower case, with their values
     * @param operations the sum of what was given to {@link EventTracing#addOperations}
     * @param complete false if it is cut off, still being written, or damaged
     */
    public record Recording(
            long startNanos,
            long endNanos,
            String program,
            long pid,
            String settings,
            Map<String, String> labels,
            long operations,
            boolean complete) {}

    private TraceFile() {}

    /**
     * Gives a listener the events of a trace, in the order in which they were recorded. Memory does not grow with its
     * length. Of a damaged trace, it gives every whole chunk, and a {@link TraceEvent.Loss} for each gap between those.
     *
     * @param file the trace, which may be gzipped
     * @param listener gets each event, on the calling thread; whatever it throws ends the call
     * @return the file's recordings, of which most files have one
     * @throws IOException if the file cannot be read, is no trace, or has no whole chunk
     */
    public static List<Recording> read(Path file, Consumer<? super TraceEvent> listener) throws IOException {
        Objects.requireNonNull(listener);
        if (Files.isDirectory(file)) {
            throw new IOException(file + ": a folder; read each of its traces");
        }
        try (InputStream bytes = new BufferedInputStream(Files.newInputStream(file));
                InputStream unzipped = isGzipped(bytes) ? new GZIPInputStream(bytes) : bytes) {
            ChunkScanner scanner = new ChunkScanner(unzipped, file);
            List<Recording> recordings = new ArrayList<>();
            Chunk chunk = scanner.next();
            if (chunk == null) {
                throw new IOException(file + ": cut off or damaged before its first whole chunk");
            }
            while (chunk != null) {
                Playback playback = new Playback(chunk, listener);
                boolean isDamaged = false;
                do {
                    isDamaged |= scanner.hasSkipped;
                    scanner.hasSkipped = false;
                    playback.add(chunk);
                    chunk = scanner.next();
                } while (chunk != null && playback.goesOnWith(chunk.info));
                recordings.add(playback.finish(isDamaged || (chunk == null && scanner.hasSkipped)));
            }
            return List.copyOf(recordings);
        }
    }

    private static boolean isGzipped(InputStream bytes) throws IOException {
        bytes.mark(2);
        int magic = bytes.read() | bytes.read() << 8;
        bytes.reset();
        return magic == GZIPInputStream.GZIP_MAGIC;
    }
}
