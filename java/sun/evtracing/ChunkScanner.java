package sun.evtracing;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import java.util.zip.ZipException;
import sun.evtracing.Schema.Envelope;

/** Finds the sound chunks of a file, and passes over the rest. */
final class ChunkScanner {
    private final InputStream in;
    private final byte[] envelope = new byte[Envelope.BYTES];
    private final ByteBuffer words = ByteBuffer.wrap(envelope).order(ByteOrder.LITTLE_ENDIAN);

    /** Whether any bytes have been passed over. */
    boolean hasSkipped;

    ChunkScanner(InputStream input, Object name) throws IOException {
        in = new BufferedInputStream(input);
        byte[] header = in.readNBytes(Schema.File.HEADER_BYTES);
        if (header.length < Schema.File.HEADER_BYTES || !startsWith(header, Schema.File.MAGIC)) {
            throw new IOException(name + ": not an evtrace trace");
        }
        int major = ByteBuffer.wrap(header).order(ByteOrder.LITTLE_ENDIAN).getChar(Schema.File.MAGIC.length);
        if (major > Schema.File.MAJOR_VERSION) {
            throw new IOException(name + ": its format version " + major + " needs a newer evtrace");
        }
    }

    /** Null at the end. */
    Chunk next() throws IOException {
        try {
            while (findEnvelope()) {
                in.mark(words.getInt(Envelope.STORED_BYTES));
                byte[] stored = in.readNBytes(words.getInt(Envelope.STORED_BYTES));
                if (checksum(stored, stored.length) != words.getInt(Envelope.CHECKSUM)) {
                    // If it was cut short, the next chunk begins within it.
                    in.reset();
                } else {
                    Chunk chunk = open(stored);
                    if (chunk != null) {
                        return chunk;
                    }
                }
                hasSkipped = true;
            }
        } catch (EOFException | ZipException gzipIsDamaged) {
            hasSkipped = true;
        }
        return null;
    }

    private boolean findEnvelope() throws IOException {
        int length = in.readNBytes(envelope, 0, envelope.length);
        while (length == envelope.length && !isEnvelope()) {
            hasSkipped = true;
            System.arraycopy(envelope, 1, envelope, 0, --length);
            length += in.readNBytes(envelope, length, 1);
        }
        hasSkipped |= length > 0 && length < envelope.length;
        return length == envelope.length;
    }

    private boolean isEnvelope() {
        return startsWith(envelope, Schema.File.CHUNK_MAGIC)
                && checksum(envelope, Envelope.OWN_CHECKSUM) == words.getInt(Envelope.OWN_CHECKSUM)
                && Integer.compareUnsigned(words.getInt(Envelope.STORED_BYTES), Schema.File.MOST_STORED_BYTES) <= 0
                && Integer.compareUnsigned(words.getInt(Envelope.RECORD_BYTES), Schema.File.MOST_RECORD_BYTES) <= 0;
    }

    /** Null if it is malformed. */
    private Chunk open(byte[] stored) {
        Inflater inflater = new Inflater(true);
        try {
            byte[] records = new byte[words.getInt(Envelope.RECORD_BYTES)];
            inflater.setInput(stored);
            return inflater.inflate(records) == records.length ? new Chunk(ByteBuffer.wrap(records)) : null;
        } catch (DataFormatException | IllegalArgumentException | IndexOutOfBoundsException | BufferUnderflowException e) {
            return null;
        } finally {
            inflater.end();
        }
    }

    private static boolean startsWith(byte[] bytes, byte[] start) {
        return Arrays.equals(bytes, 0, start.length, start, 0, start.length);
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32 checksum = new CRC32();
        checksum.update(bytes, 0, length);
        return (int) checksum.getValue();
    }
}
