//! The file's framing: its header, and the envelope and first record of each chunk.

use zlib_rs::{DeflateConfig, InflateConfig, ReturnCode};

use crate::field::{Field, choice};
use crate::wire::{Cursor, put_record, put_string};
use crate::{Malformed, Nanos, Sink, limits};

/// What every trace starts with.
pub const MAGIC: [u8; 8] = *b"EVTRACE\0";

/// The format's major version. A reader refuses a higher one.
pub const MAJOR_VERSION: u16 = 1;

/// The magic number, then the major and minor version as little-endian `u16`.
pub const FILE_HEADER: [u8; 12] = *b"EVTRACE\0\x01\0\x02\0";

/// The size of what comes before a chunk's compressed records.
pub const ENVELOPE_BYTES: usize = 20;

pub(crate) const CHUNK_MAGIC: [u8; 4] = *b"EVch";
pub(crate) const INFO_TAG: u64 = 1;
/// Each label has a record of its own, straight after that one.
pub(crate) const LABEL_TAG: u64 = 55;

/// Deflate can make incompressible data a little longer.
pub(crate) const STORED_LIMIT: usize = limits::CHUNK_BYTES + limits::CHUNK_BYTES / 8;
/// The fastest level that fits its codes to the data.
const COMPRESSION_LEVEL: i32 = 2;
/// A window of 32 KiB, and no header or checksum of deflate's own.
const RAW_WINDOW: i32 = -15;

choice! {
    /// Why a file lacks older chunks of its recording, though nobody asked for that.
    Shortfall {
        /// It has them all, or all that `maxsize` allows.
        None = 0 "none",
        /// They made way for newer ones on a disk that was nearly full.
        DiskFull = 1 "disk-full",
        /// The file was deleted or emptied, and begun again.
        Removed = 2 "removed",
    }
}

/// What a chunk says about itself and its recording.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChunkInfo {
    /// Its place in the recording, from zero.
    pub sequence: u64,
    /// When the time that it covers begins.
    pub start: Nanos,
    /// When that time ends.
    pub end: Nanos,
    /// Later chunks are not expected to hold events from before this time.
    pub settled: Nanos,
    /// Whether it completes the recording.
    pub last: bool,
    /// Added to a time, gives nanoseconds since 1970.
    pub wall_offset: i64,
    /// The traced process.
    pub pid: u32,
    /// The name and version of the JVM.
    pub jvm: String,
    /// The program's main class or jar.
    pub program: String,
    /// The recording's settings, as `key=value,...`.
    pub settings: String,
    /// Whether the pending events of the chunk before it still stand.
    pub keeps_pending: bool,
    /// Why older chunks are missing.
    pub shortfall: Shortfall,
    /// How many threads, stacks and other names the tracer has had no room for, since the chunk before.
    pub dropped_names: u64,
    /// By how much `wall_offset` has changed since the recording began.
    pub clock_moved: i64,
    /// Whether compiled loops lack safepoint polls, so that samples of methods miss them.
    pub unpolled_loops: bool,
    /// Whether it is the last only of its file, and the recording goes on in the next of a [series](crate::series).
    pub continued: bool,
    /// The recording's `x-` keys, in lower case, with their values.
    pub labels: Vec<(String, String)>,
}

/// The fields of that record and the words of an envelope, in their order, for the reader in Java.
#[cfg(test)]
pub(crate) const INFO_FIELDS: [(&str, &str); 16] = [
    ("long", "sequence"),
    ("long", "start"),
    ("long", "end"),
    ("long", "settled"),
    ("boolean", "last"),
    ("long", "wallOffset"),
    ("long", "pid"),
    ("String", "jvm"),
    ("String", "program"),
    ("String", "settings"),
    ("boolean", "keepsPending"),
    ("long", "shortfall"),
    ("long", "droppedNames"),
    ("long", "clockMoved"),
    ("boolean", "unpolledLoops"),
    ("boolean", "continued"),
];
#[cfg(test)]
pub(crate) const ENVELOPE_WORDS: [&str; 5] = ["magic", "stored_bytes", "record_bytes", "checksum", "own_checksum"];

impl ChunkInfo {
    /// The value of a label.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.iter().find(|label| label.0 == key).map(|label| label.1.as_str())
    }

    /// Appends this as records, which must be the first of its chunk.
    pub fn write(&self, out: &mut Vec<u8>) {
        put_record(out, INFO_TAG, |body| {
            let numbers = [self.sequence, self.start.0, self.end.0, self.settled.0, self.last.into()];
            for number in numbers.into_iter().chain([self.wall_offset as u64, self.pid.into()]) {
                body.put_varint(number);
            }
            for text in [&self.jvm, &self.program, &self.settings] {
                put_string(body, text);
            }
            body.put_varint(self.keeps_pending.into());
            for number in [self.shortfall.to_wire(), self.dropped_names, self.clock_moved as u64] {
                body.put_varint(number);
            }
            body.put_varint(self.unpolled_loops.into());
            body.put_varint(self.continued.into());
        });
        for (key, value) in &self.labels {
            put_record(out, LABEL_TAG, |body| {
                // To an older reader, this is an event of an unknown type.
                body.put_varint(0);
                put_string(body, key);
                put_string(body, value);
            });
        }
    }

    pub(crate) fn read(body: &mut Cursor) -> Result<Self, Malformed> {
        Ok(Self {
            sequence: body.varint()?,
            start: Nanos::read(body)?,
            end: Nanos::read(body)?,
            settled: Nanos::read(body)?,
            last: bool::read(body)?,
            wall_offset: body.varint()? as i64,
            pid: body.u32()?,
            jvm: body.string()?,
            program: body.string()?,
            settings: body.string()?,
            keeps_pending: bool::read(body)?,
            shortfall: Shortfall::read(body)?,
            dropped_names: body.varint()?,
            clock_moved: body.varint()? as i64,
            unpolled_loops: bool::read(body)?,
            continued: bool::read(body)?,
            labels: Vec::new(),
        })
    }
}

/// Compresses a chunk's records and puts the envelope before them.
pub fn seal(records: &[u8]) -> Vec<u8> {
    let mut room = vec![0; zlib_rs::compress_bound(records.len())];
    let config = DeflateConfig { level: COMPRESSION_LEVEL, window_bits: RAW_WINDOW, ..DeflateConfig::default() };
    let (stored, status) = zlib_rs::compress_slice(&mut room, records, config);
    assert_eq!(status, ReturnCode::Ok, "the compressor has run out of memory");
    let mut chunk = Vec::with_capacity(ENVELOPE_BYTES + stored.len());
    chunk.extend_from_slice(&CHUNK_MAGIC);
    for word in [stored.len() as u32, records.len() as u32, crc32fast::hash(stored)] {
        chunk.extend_from_slice(&word.to_le_bytes());
    }
    chunk.extend_from_slice(&crc32fast::hash(&chunk).to_le_bytes());
    chunk.extend_from_slice(stored);
    chunk
}

/// The size of the whole chunk that starts with these bytes.
pub fn length(envelope: &[u8; ENVELOPE_BYTES]) -> Result<usize, Malformed> {
    Envelope::parse(envelope).map(|envelope| ENVELOPE_BYTES + envelope.stored_bytes)
}

/// The fixed-size start of a chunk.
pub(crate) struct Envelope {
    pub stored_bytes: usize,
    record_bytes: usize,
    checksum: u32,
}

impl Envelope {
    pub fn parse(bytes: &[u8; ENVELOPE_BYTES]) -> Result<Self, Malformed> {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let envelope = Self { stored_bytes: word(1) as usize, record_bytes: word(2) as usize, checksum: word(3) };
        if !bytes.starts_with(&CHUNK_MAGIC) {
            Err(Malformed("no chunk starts there"))
        } else if envelope.stored_bytes == 0 || envelope.record_bytes == 0 {
            Err(Malformed("a chunk claims size zero"))
        } else if envelope.stored_bytes > STORED_LIMIT || envelope.record_bytes > limits::CHUNK_BYTES {
            Err(Malformed("a chunk claims to be larger than the limit of 16 MiB"))
        } else if word(4) != crc32fast::hash(&bytes[..16]) {
            Err(Malformed("a chunk's header fails its checksum"))
        } else {
            Ok(envelope)
        }
    }

    /// Checks the bytes that follow this envelope.
    pub fn open(&self, stored: &[u8]) -> Result<Payload, Malformed> {
        if crc32fast::hash(stored) != self.checksum {
            return Err(Malformed("a chunk fails its checksum"));
        }
        Ok(Payload { stored: stored.into(), record_bytes: self.record_bytes })
    }
}

/// A chunk's records, still compressed.
pub(crate) struct Payload {
    stored: Vec<u8>,
    pub record_bytes: usize,
}

impl Payload {
    pub fn inflate(&self) -> Result<Vec<u8>, Malformed> {
        let (mut records, config) = (vec![0; self.record_bytes], InflateConfig { window_bits: RAW_WINDOW });
        let (inflated, status) = zlib_rs::decompress_slice(&mut records, &self.stored, config);
        let is_whole = status == ReturnCode::Ok && inflated.len() == self.record_bytes;
        is_whole.then_some(records).ok_or(Malformed("a chunk does not decompress to the size that it claims"))
    }
}
