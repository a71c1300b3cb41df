//! A filter's time range on the clock of one recording. A date's place there moves when the machine's clock is set.

use std::ops::Range;

use evtrace_format::{Catalog, ChunkInfo, Nanos};

use super::{ALL_TIME, Moment};

/// The instants of a recording that pass. It learns of the clock from the catalog, as the recording is read.
#[derive(Clone, Debug)]
pub struct Window {
    ends: [Option<Moment>; 2],
    recording_start: Nanos,
    /// In time order. There are several if the clock was set back into the range.
    stretches: Vec<Range<Nanos>>,
    /// How many of the catalog's offsets they allow for.
    offsets: usize,
}

/// All passes.
impl Default for Window {
    fn default() -> Self {
        Self::new([None; 2], &ChunkInfo::default())
    }
}

impl Window {
    pub(super) fn new(ends: [Option<Moment>; 2], recording: &ChunkInfo) -> Self {
        let mut window = Self { ends, recording_start: recording.start, stretches: Vec::new(), offsets: 0 };
        window.set_clock(Nanos::ZERO, recording.wall_offset);
        window
    }

    #[inline]
    pub(crate) fn has_dates(&self) -> bool {
        matches!(self.ends, [Some(Moment::Wall(_)), _] | [_, Some(Moment::Wall(_))])
    }

    /// The latest stretch that has begun by `time`, or else the first.
    pub fn at(&mut self, time: Nanos, catalog: &Catalog) -> Range<Nanos> {
        let stretches = self.stretches(catalog);
        let begun = stretches.partition_point(|stretch| stretch.start <= time);
        stretches.get(begun.saturating_sub(1)).cloned().unwrap_or_default()
    }

    /// From the first instant that passes to the last.
    pub fn hull(&mut self, catalog: &Catalog) -> Range<Nanos> {
        let stretches = self.stretches(catalog);
        stretches.first().zip(stretches.last()).map(|(first, last)| first.start..last.end).unwrap_or_default()
    }

    /// How much of some time passes.
    pub(crate) fn part_of(&mut self, time: Range<Nanos>, catalog: &Catalog) -> Nanos {
        let stretches = self.stretches(catalog);
        let later = stretches[stretches.partition_point(|stretch| stretch.end <= time.start)..].iter();
        let within = later.take_while(|stretch| stretch.start < time.end);
        within.fold(Nanos::ZERO, |sum, stretch| sum + (stretch.end.min(time.end) - stretch.start.max(time.start)))
    }

    fn stretches(&mut self, catalog: &Catalog) -> &[Range<Nanos>] {
        while let Some(&(since, offset)) = catalog.wall_offsets().get(self.offsets).filter(|_| self.has_dates()) {
            self.set_clock(since, offset);
        }
        &self.stretches
    }

    fn set_clock(&mut self, since: Nanos, offset: i64) {
        let place = |moment: Moment| match moment {
            Moment::Offset(time) => self.recording_start + time,
            Moment::Wall(time) => Nanos(time.saturating_sub(offset.into()).clamp(0, u64::MAX.into()) as u64),
        };
        let [from, to] = self.ends.map(|end| end.map(place));
        // A flight recorder may still have some of the events from before its start.
        let (from, to) = (from.unwrap_or_default().max(since).max(self.recording_start), to.unwrap_or(ALL_TIME.end));
        self.offsets += 1;
        self.stretches.truncate(self.stretches.partition_point(|stretch| stretch.start < since));
        match self.stretches.last_mut() {
            Some(last) if last.end >= since && from == since && from < to => last.end = to,
            last => {
                last.into_iter().for_each(|last| last.end = last.end.min(since));
                self.stretches.extend((from < to).then_some(from..to));
            }
        }
    }
}
