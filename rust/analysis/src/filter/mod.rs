//! Narrows an analysis to a time range, and to some threads, locks and code.

mod matcher;
mod selection;
mod window;

use std::ops::Range;
use std::rc::Rc;

use evtrace_format::{Catalog, ChunkInfo, Nanos};
pub(crate) use matcher::Matcher;
pub use selection::Selection;
pub use window::Window;

use crate::{Aspect, Label, Source};

/// A point in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// This long after the start of each recording.
    Offset(Nanos),
    /// This many nanoseconds after the start of 1970.
    Wall(i128),
}

/// Whether a label passes. It is not asked about one that is unknown, which never does.
pub type Test = Rc<dyn Fn(&Label, &Catalog) -> bool>;

/// What to look at. The default lets all pass.
#[derive(Clone, Default)]
pub struct Filter {
    /// The first instant that counts.
    pub from: Option<Moment>,
    /// The first instant that no longer does.
    pub to: Option<Moment>,
    /// The name of the waiting, allocating or running thread.
    pub threads: Option<Test>,
    /// The name of the owner.
    pub owners: Option<Test>,
    /// The class of the lock.
    pub lock_classes: Option<Test>,
    /// The name of the lock.
    pub lock_names: Option<Test>,
    /// The lock itself, or its name.
    pub locks: Option<Test>,
    /// The sort of lock, or of wait for work.
    pub kinds: Option<Test>,
    /// Any line, in the waiter's stack or in the owner's.
    pub frames: Option<Test>,
    /// For each key here, a recording must have one of its values.
    pub labels: Vec<(String, String)>,
    /// The packages of the program's own code, if the user gave any. They leave nothing out.
    pub own_packages: Vec<String>,
    /// How the user put all this, for outputs to quote.
    pub description: Option<String>,
}

/// The time range of a filter that has none.
pub(crate) const ALL_TIME: Range<Nanos> = Nanos::ZERO..Nanos(u64::MAX);

impl Filter {
    /// The time range, on the clock of the recording that begins with this chunk.
    pub fn window(&self, recording: &ChunkInfo) -> Window {
        let ends = if self.admits(recording) { [self.from, self.to] } else { [Some(Moment::Offset(Nanos::ZERO)); 2] };
        Window::new(ends, recording)
    }

    /// Whether a recording has the labels.
    pub(crate) fn admits(&self, recording: &ChunkInfo) -> bool {
        let has = |key: &str| self.labels.iter().any(|label| label.0 == key && recording.labels.contains(label));
        self.labels.iter().all(|(key, _)| has(key))
    }

    /// An aspect that it tests, but that the source lacks. None of that source's events could pass.
    pub fn misfit(&self, source: Source) -> Option<Aspect> {
        self.tested().find(|aspect| !aspect.fits(source))
    }

    /// Whether it lets all pass.
    pub fn is_empty(&self) -> bool {
        self.from.or(self.to).is_none() && !self.has_tests() && self.labels.is_empty()
    }

    pub(crate) fn has_tests(&self) -> bool {
        self.tested().next().is_some()
    }

    fn tested(&self) -> impl Iterator<Item = Aspect> {
        let tests = [&self.threads, &self.owners, &self.lock_classes, &self.lock_names, &self.frames];
        let aspects = [Aspect::Thread, Aspect::Owner, Aspect::LockClass, Aspect::LockName, Aspect::Method];
        let further = [(&self.locks, Aspect::Lock), (&self.kinds, Aspect::Kind)];
        tests.into_iter().zip(aspects).chain(further).filter_map(|(test, aspect)| test.as_ref().map(|_| aspect))
    }
}
