//! Cuts events into chunks, each of which can be read alone. One chunk is in memory, so the output need not seek.

use std::io::{self, Write};

use foldhash::HashSet;

use super::constants::Constants;
use super::metadata;
use super::types::Type;
use super::wire::Bytes;

/// A chunk ends when it has this many bytes of events.
const EVENT_BYTES: usize = 4 << 20;

const MAGIC_AND_VERSION: &[u8] = b"FLR\0\0\x02\0\x01";
const HEADER_BYTES: usize = 68;
/// The chunk is finished, and its numbers are compressed.
const STATE_AND_FLAGS: [u8; 4] = [0, 0, 0, 1];

/// Times are in nanoseconds since 1970.
pub struct Chunks<'a> {
    out: &'a mut dyn Write,
    constants: Constants,
    events: Bytes,
    /// The first and last instant of those.
    span: Option<(i64, i64)>,
    /// Tick zero. The JDK's reader times all chunks by the first one's clock.
    origin: Option<i64>,
    /// Those of the chunks so far. Mission Control takes a second chunk with the same start for a copy, and skips it.
    starts: HashSet<i64>,
    /// Scratch space for one event.
    event: Bytes,
}

impl<'a> Chunks<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        let (constants, events, span, origin, starts, event) = Default::default();
        Self { out, constants, events, span, origin, starts, event }
    }

    /// Adds an event. `fields` writes those after its start and its duration.
    pub fn event(
        &mut self,
        id: Type,
        (start, duration): (i64, Option<u64>),
        fields: impl FnOnce(&mut Bytes, &mut Constants),
    ) -> io::Result<()> {
        let end = start.saturating_add_unsigned(duration.unwrap_or(0));
        self.span = Some(self.span.map_or((start, end), |(first, last)| (first.min(start), last.max(end))));
        self.event.0.clear();
        self.event.number(id).signed(start.wrapping_sub(*self.origin.get_or_insert(start)));
        duration.into_iter().fold(&mut self.event, Bytes::number);
        fields(&mut self.event, &mut self.constants);
        self.events.record(&self.event);
        if self.events.0.len() < EVENT_BYTES { Ok(()) } else { self.write() }
    }

    /// A file has at least one chunk.
    pub fn finish(mut self) -> io::Result<()> {
        if self.span.is_some() || self.starts.is_empty() { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> io::Result<()> {
        let (mut start, end) = self.span.take().unwrap_or_default();
        while !self.starts.insert(start) {
            start = start.wrapping_sub(1);
        }
        let offset = |body: &Bytes| (HEADER_BYTES + body.0.len()) as i64;
        let constants_at = offset(&self.events);
        let metadata_at = offset(self.events.record(&self.constants.take()));
        let size = offset(self.events.record(&metadata::body()));
        let (ticks, ticks_per_second) = (start.wrapping_sub(self.origin.unwrap_or(start)), 1_000_000_000);
        let header = [size, constants_at, metadata_at, start, end.saturating_sub(start), ticks, ticks_per_second];
        for part in [MAGIC_AND_VERSION, header.map(i64::to_be_bytes).as_flattened(), &STATE_AND_FLAGS, &self.events.0] {
            self.out.write_all(part)?;
        }
        self.events.0.clear();
        Ok(())
    }
}
