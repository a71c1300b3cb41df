//! Reads a trace as one stream of events in time order.

use std::io::Read;

use crate::decoder::{Chunk, LocalIds};
use crate::merge::Merge;
use crate::prefetch::Prefetch;
use crate::scanner::Scanner;
use crate::{Catalog, ChunkInfo, Event, Loss, Nanos, OpenError, Shortfall, Warning};

/// A thread can be descheduled between reading the clock and writing its event, so events are
/// held back for this long past the time that a chunk calls settled.
pub(crate) const SLACK: Nanos = Nanos::millis(1000);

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
    /// Threads, stacks and other names that the tracer had no room for.
    pub dropped_names: u64,
    /// Events of types that this version does not know.
    pub unknown_events: u64,
    /// Why parts are missing: the first few reasons.
    pub warnings: Vec<Warning>,
    /// Whether it is a series that is still being written. The bytes do not tell, so whoever opens them does.
    pub is_ongoing: bool,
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
    /// What to end it with, if no further chunk comes. The ids are the catalog's.
    pending: Vec<Event>,
    /// Its latest chunk completes a file of a series, so it may end there.
    is_whole: bool,
}

/// Reads a trace from start to end, in bounded memory. Damage becomes warnings, never an error.
///
/// Large chunks are decoded ahead of time, on other threads.
pub struct TraceReader<R> {
    chunks: Prefetch<R>,
    recording: Option<Recording>,
    /// The first chunk of a recording, while the one before it is being ended.
    postponed: Option<Chunk>,
    events: Merge,
    /// The next events, of which the first `given` have been given out.
    batch: Vec<Event>,
    given: usize,
    /// No further event is expected before this time.
    settled: Nanos,
    start: Option<Box<ChunkInfo>>,
    /// The last events of a recording that is cut off.
    ending: Vec<Event>,
    /// The recording ends at this time, once its events have been given out.
    end: Option<Nanos>,
    summary: Summary,
    done: bool,
    /// A recording that is open at the end of the input goes on in the next.
    expects_more: bool,
    /// The size of the inputs before this one.
    earlier_bytes: u64,
}

impl<R: Read> TraceReader<R> {
    /// Checks that `input` is a trace. Pass the same `catalog` to [`Self::next`].
    pub fn open(input: R, catalog: &mut Catalog) -> Result<Self, OpenError> {
        let (scanner, version) = Scanner::open(input)?;
        catalog.begin_trace();
        let (recording, postponed, events, batch, given, settled, start, ending, end, done) = Default::default();
        let (chunks, summary) = (Prefetch::new(scanner), Summary { version, ..Summary::default() });
        Ok(Self {
            chunks,
            recording,
            postponed,
            events,
            batch,
            given,
            settled,
            start,
            ending,
            end,
            summary,
            done,
            expects_more: false,
            earlier_bytes: 0,
        })
    }

    /// Says whether another file of a [series](crate::series) follows this input. If so, [`Self::next`] returns `None`
    /// at its end without ending the recording.
    pub fn expect_more(&mut self, more: bool) {
        (self.expects_more, self.done) = (more, false);
    }

    /// Takes the next file of a series, once [`Self::next`] has returned `None`.
    pub fn go_on_with(&mut self, input: R) -> Result<(), OpenError> {
        self.chunks = Prefetch::new(Scanner::open(input)?.0);
        (self.earlier_bytes, self.done) = (self.summary.bytes, false);
        Ok(())
    }

    /// Takes the warnings so far out of the summary.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.summary.warnings)
    }

    /// The next item. What its ids stand for is in `catalog`.
    #[inline]
    pub fn next(&mut self, catalog: &mut Catalog) -> Option<Item> {
        if self.given == self.batch.len() {
            return self.next_after_batch(catalog);
        }
        self.given += 1;
        Some(Item::Event(self.batch[self.given - 1]))
    }

    /// Some or none of the events that [`Self::next`] would give now, for less than it would cost.
    pub fn next_events(&mut self) -> &[Event] {
        &self.batch[std::mem::replace(&mut self.given, self.batch.len())..]
    }

    #[cold]
    fn next_after_batch(&mut self, catalog: &mut Catalog) -> Option<Item> {
        self.batch.clear();
        self.given = 0;
        loop {
            if self.start.is_some() {
                return self.start.take().map(Item::Start);
            }
            let overfull = self.end.is_none() && self.events.len() > MOST_HELD_BACK;
            self.events.take_before(if overfull { Nanos(u64::MAX) } else { self.settled }, &mut self.batch);
            if self.batch.is_empty() {
                self.batch.append(&mut self.ending);
            }
            if !self.batch.is_empty() {
                return self.next(catalog);
            }
            if let Some(end) = self.end.take() {
                // A dump ends at its snapshot, though its recording went on.
                self.events = Merge::default();
                return Some(Item::End(end));
            }
            if self.done {
                return None;
            }
            self.read_more(catalog);
        }
    }

    /// Complete once [`Self::next`] has returned `None`.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    fn read_more(&mut self, catalog: &mut Catalog) {
        match self.postponed.take().map(Ok).or_else(|| self.chunks.next()) {
            Some(Ok(chunk)) => self.add(chunk, catalog),
            Some(Err(warning)) => self.warn(warning),
            None if self.expects_more => self.done = true,
            None => {
                self.done = true;
                if self.recording.as_ref().is_some_and(|it| !it.is_whole) || self.summary.chunks == 0 {
                    self.warn(Warning::CutOff);
                }
                self.end_recording();
            }
        }
        self.summary.bytes = self.earlier_bytes + self.chunks.offset();
    }

    fn add(&mut self, chunk: Chunk, catalog: &mut Catalog) {
        // Where a series lacks a whole file, nothing is damaged: what follows is a recording of its own.
        if let Some(&Recording { sequence, is_whole, .. }) = self.recording.as_ref()
            && (chunk.info.sequence <= sequence || is_whole && chunk.info.sequence - sequence > 1)
        {
            if !is_whole {
                self.warn(Warning::CutOff);
            }
            self.end_recording();
            self.postponed = Some(chunk);
            return;
        }
        let Chunk { mut info, definitions, events, mut pending, skipped, dropped } = chunk;
        self.summary.chunks += 1;
        self.summary.unknown_events += skipped;
        self.summary.dropped_events += dropped;
        self.summary.dropped_names = self.summary.dropped_names.saturating_add(info.dropped_names);
        if info.shortfall != Shortfall::None {
            self.warn(Warning::StartMissing(info.shortfall));
        }
        // What is written at once can take several chunks, of which the first has all the time. That may be gone.
        if self.recording.is_none() && info.sequence > 0 && info.start == info.end {
            info.start = events.iter().flatten().next().map_or(info.start, |first| first.time.min(info.start));
        }
        let recording = self.recording.get_or_insert_with(|| {
            self.start = Some(Box::new(info.clone()));
            catalog.begin_recording(&info);
            Recording {
                sequence: info.sequence,
                start: info.start,
                end: info.end,
                pending: Vec::new(),
                is_whole: false,
            }
        });
        let follows = info.sequence - recording.sequence <= 1;
        if !follows {
            let loss = Loss { span: info.start - recording.end, count: 0 };
            self.events.add(vec![vec![loss.at(recording.end)]], LocalIds::default());
        }
        (recording.sequence, recording.end, recording.is_whole) = (info.sequence, info.end, info.last);
        catalog.set_clock(info.start, info.wall_offset);

        let mut ids = LocalIds::new(definitions, catalog);
        if !(follows && info.keeps_pending) {
            pending.iter_mut().for_each(|event| event.body.remap(&mut ids));
            recording.pending = pending;
        }
        self.events.add(events, ids);
        self.settled = info.settled - SLACK;
        if info.last && !info.continued {
            self.end_recording();
        }
    }

    fn end_recording(&mut self) {
        let Some(Recording { start, end, pending, .. }) = self.recording.take() else { return };
        self.summary.duration += end - start;
        self.ending = pending.into_iter().map(|event| event.prolonged(end)).collect();
        (self.settled, self.end) = (end + Nanos(1), Some(end));
    }

    fn warn(&mut self, warning: Warning) {
        let warnings = &mut self.summary.warnings;
        if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}
