//! Finds the whole chunks in a stream of bytes, whatever lies between them.

use std::io::Read;

use crate::chunk::{CHUNK_MAGIC, ENVELOPE_BYTES, Envelope, FILE_HEADER, MAGIC, MAJOR_VERSION, Payload};
use crate::{Malformed, OpenError, Warning};

const READ_BYTES: usize = 64 << 10;

const FOREIGN_FORMATS: [(&[u8], &str); 5] = [
    (b"FLR\0", "a JFR recording"),
    (b"JAVA PROFILE", "a heap dump"),
    (b"PERFILE2", "a perf recording"),
    (b"PK\x03\x04", "a zip or jar file"),
    (b"\x7fELF", "a program or a core dump"),
];

pub(crate) struct Scanner<R> {
    input: R,
    /// Bytes read; those from `position` on are not yet used.
    window: Vec<u8>,
    position: usize,
    /// Where in the stream `position` is.
    offset: u64,
    /// The input gave all that it will. A file that grows afterwards is not read further.
    ended: bool,
    error: Option<std::io::Error>,
}

impl<R: Read> Scanner<R> {
    /// Reads the file header, and returns the major and minor version with the scanner.
    pub fn open(input: R) -> Result<(Self, (u16, u16)), OpenError> {
        let mut scanner = Self { input, window: Vec::new(), position: 0, offset: 0, ended: false, error: None };
        let mut header = FILE_HEADER;
        let start = scanner.peek(header.len());
        let length = start.len();
        header[..length].copy_from_slice(start);
        if length == 0 {
            return Err(scanner.error.map_or(OpenError::Empty, OpenError::Io));
        }
        if !header.starts_with(&MAGIC) {
            let known = FOREIGN_FORMATS.iter().find(|(magic, _)| header.starts_with(magic));
            return Err(OpenError::Foreign(known.map(|&(_, name)| name)));
        }
        let version = (u16::from_le_bytes([header[8], header[9]]), u16::from_le_bytes([header[10], header[11]]));
        if version.0 != MAJOR_VERSION {
            return Err(OpenError::Version(version.0));
        }
        scanner.skip(length);
        Ok((scanner, version))
    }

    /// The number of bytes used so far.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The next chunk's payload, or a warning about what stands in its place.
    pub fn next(&mut self) -> Option<Result<Payload, Warning>> {
        if self.peek(1).is_empty() {
            return self.error.take().map(|error| Err(Warning::Unreadable(error.to_string())));
        }
        let offset = self.offset;
        let reason = match self.read_chunk() {
            Ok(Some(payload)) => return Some(Ok(payload)),
            Ok(None) => None,
            Err(reason) => Some(reason),
        };
        // A chunk that runs past the end is a cut, unless another starts inside it.
        let more = self.find_next_chunk();
        let reason = reason.or(more.then_some(Malformed("a chunk is incomplete")));
        Some(Err(reason.map_or(Warning::CutOff, |reason| Warning::Damaged { offset, reason })))
    }

    fn read_chunk(&mut self) -> Result<Option<Payload>, Malformed> {
        let Ok(envelope) = self.peek(ENVELOPE_BYTES).try_into() else { return Ok(None) };
        let envelope = Envelope::parse(envelope)?;
        let length = ENVELOPE_BYTES + envelope.stored_bytes;
        let chunk = self.peek(length);
        if chunk.len() < length {
            return Ok(None);
        }
        let payload = envelope.open(&chunk[ENVELOPE_BYTES..])?;
        self.skip(length);
        Ok(Some(payload))
    }

    fn find_next_chunk(&mut self) -> bool {
        loop {
            self.skip(1);
            match self.peek(CHUNK_MAGIC.len()) {
                [] => return false,
                bytes if bytes == CHUNK_MAGIC => return true,
                _ => {}
            }
        }
    }

    /// The next `count` bytes, or all that remain. Memory grows only as bytes arrive.
    fn peek(&mut self, count: usize) -> &[u8] {
        while self.window.len() - self.position < count && !self.ended {
            self.window.drain(..self.position);
            self.position = 0;
            match self.input.by_ref().take(READ_BYTES as u64).read_to_end(&mut self.window) {
                Ok(read) => self.ended = read < READ_BYTES,
                Err(error) => (self.ended, self.error) = (true, Some(error)),
            }
        }
        let rest = &self.window[self.position..];
        &rest[..count.min(rest.len())]
    }

    fn skip(&mut self, count: usize) {
        self.position += count;
        self.offset += count as u64;
    }
}
