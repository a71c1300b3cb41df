//! Narrows an analysis to a time range, and to some threads, locks and code.

mod matcher;
mod pattern;
mod selection;

use std::ops::Range;

use evtrace_format::{ChunkInfo, Nanos};
pub(crate) use matcher::Matcher;
pub use pattern::Pattern;
pub use selection::Selection;

/// A point in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// This long after the start of each recording.
    Offset(Nanos),
    /// This many nanoseconds after the start of 1970.
    Wall(i128),
}

impl Moment {
    fn on_clock_of(self, recording: &ChunkInfo) -> Nanos {
        match self {
            Self::Offset(offset) => recording.start + offset,
            Self::Wall(time) => {
                Nanos(time.saturating_sub(recording.wall_offset.into()).clamp(0, u64::MAX.into()) as u64)
            }
        }
    }
}

/// What to look at. Each list that is not empty must have a pattern that matches. The default lets all pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// The first instant that counts.
    pub from: Option<Moment>,
    /// The first instant that no longer does.
    pub to: Option<Moment>,
    /// The name of the waiting, allocating or running thread.
    pub threads: Vec<Pattern>,
    /// The name of the owner.
    pub owners: Vec<Pattern>,
    /// The class of the lock.
    pub lock_classes: Vec<Pattern>,
    /// Any frame, in the waiter's stack or in the owner's.
    pub frames: Vec<Pattern>,
}

/// The time range of a filter that has none.
pub(crate) const ALL_TIME: Range<Nanos> = Nanos::ZERO..Nanos(u64::MAX);

impl Filter {
    /// The time range, on the clock of the recording that begins with this chunk.
    pub fn window(&self, recording: &ChunkInfo) -> Range<Nanos> {
        let time = |moment: Moment| moment.on_clock_of(recording);
        self.from.map_or(ALL_TIME.start, time)..self.to.map_or(ALL_TIME.end, time)
    }

    /// Whether it has any pattern.
    pub(crate) fn has_patterns(&self) -> bool {
        [&self.threads, &self.owners, &self.lock_classes, &self.frames].iter().any(|patterns| !patterns.is_empty())
    }
}
