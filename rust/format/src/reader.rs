//! Reads a trace as one stream of events in time order.

use std::collections::VecDeque;
use std::io::Read;

use crate::decoder::{Chunk, decode};
use crate::scanner::Scanner;
use crate::{Body, Catalog, ChunkInfo, Event, Loss, Nanos, OpenError, Warning};

/// A thread can be descheduled between reading the clock and writing its event, so events are
/// held back for this long past the time that a chunk calls settled.
const SLACK: Nanos = Nanos::millis(1000);

/// Bounds the memory for held-back events.
const MOST_HELD_BACK: usize = 4 << 20;

const MOST_WARNINGS: usize = 8;

/// What a [`TraceReader`] yields. A file holds one recording, or several one after the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// A recording begins with the chunk described.
    Start(Box<ChunkInfo>),
    /// The next event.
    Event(Event),
    /// The recording ends at this time.
    End(Nanos),
}

/// Facts about what has been read so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The major and minor format version.
    pub version: (u16, u16),
    /// Bytes read.
    pub bytes: u64,
    /// Whole chunks.
    pub chunks: u64,
    /// The time that the recordings cover.
    pub duration: Nanos,
    /// Events that the tracer could not write.
    pub dropped_events: u64,
    /// Events of types that this version does not know.
    pub unknown_events: u64,
    /// Why parts are missing: the first few reasons.
    pub warnings: Vec<Warning>,
}

impl Summary {
    /// Whether any part of the file is missing or damaged.
    pub fn truncated(&self) -> bool {
        !self.warnings.is_empty()
    }
}

/// The recording being read.
struct Recording {
    sequence: u64,
    start: Nanos,
    end: Nanos,
}

/// Reads a trace from start to end, in bounded memory. Damage becomes warnings, never an error.
pub struct TraceReader<R> {
    scanner: Scanner<R>,
    recording: Option<Recording>,
    /// Sorted by time. A later chunk may still have earlier events.
    held_back: Vec<Event>,
    ready: VecDeque<Item>,
    summary: Summary,
    done: bool,
}

impl<R: Read> TraceReader<R> {
    /// Checks that `input` is a trace. Pass the same `catalog` to [`Self::next`].
    pub fn open(input: R, catalog: &mut Catalog) -> Result<Self, OpenError> {
        let (scanner, version) = Scanner::open(input)?;
        catalog.begin_trace();
        let summary = Summary { version, ..Summary::default() };
        Ok(Self { scanner, recording: None, held_back: Vec::new(), ready: VecDeque::new(), summary, done: false })
    }

    /// The next item. What its ids stand for is in `catalog`.
    pub fn next(&mut self, catalog: &mut Catalog) -> Option<Item> {
        while self.ready.is_empty() && !self.done {
            self.read_more(catalog);
        }
        self.ready.pop_front()
    }

    /// Complete once [`Self::next`] has returned `None`.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    fn read_more(&mut self, catalog: &mut Catalog) {
        let offset = self.scanner.offset();
        match self.scanner.next() {
            Some(Ok(records)) => match decode(&records, catalog) {
                Ok(chunk) => self.add(chunk),
                Err(reason) => self.warn(Warning::Damaged { offset, reason }),
            },
            Some(Err(warning)) => self.warn(warning),
            None => {
                self.done = true;
                if self.recording.is_some() || self.summary.chunks == 0 {
                    self.warn(Warning::CutOff);
                }
                self.end_recording();
            }
        }
        self.summary.bytes = self.scanner.offset();
    }

    fn add(&mut self, Chunk { info, events, skipped }: Chunk) {
        self.summary.chunks += 1;
        self.summary.unknown_events += skipped;
        for event in &events {
            if let Body::Loss(loss) = event.body {
                self.summary.dropped_events += u64::from(loss.count);
            }
        }
        if self.recording.as_ref().is_some_and(|recording| info.sequence <= recording.sequence) {
            self.warn(Warning::CutOff);
            self.end_recording();
        }
        match &mut self.recording {
            Some(recording) => {
                if info.sequence - recording.sequence > 1 {
                    self.held_back.push(Loss { span: info.start - recording.end, count: 0 }.at(recording.end));
                }
                (recording.sequence, recording.end) = (info.sequence, info.end);
            }
            None => {
                self.recording = Some(Recording { sequence: info.sequence, start: info.start, end: info.end });
                self.ready.push_back(Item::Start(Box::new(info.clone())));
            }
        }
        self.held_back.extend(events);
        self.held_back.sort_by_key(|event| event.time);
        if info.last {
            self.end_recording();
        } else {
            let settled = self.held_back.partition_point(|event| event.time < info.settled - SLACK);
            self.release(settled.max(self.held_back.len().saturating_sub(MOST_HELD_BACK)));
        }
    }

    fn release(&mut self, count: usize) {
        self.ready.extend(self.held_back.drain(..count).map(Item::Event));
    }

    fn end_recording(&mut self) {
        let Some(Recording { start, end, .. }) = self.recording.take() else { return };
        // A dump ends at its snapshot, though its recording went on.
        self.release(self.held_back.partition_point(|event| event.time <= end));
        self.held_back.clear();
        self.summary.duration += end - start;
        self.ready.push_back(Item::End(end));
    }

    fn warn(&mut self, warning: Warning) {
        let warnings = &mut self.summary.warnings;
        if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}
