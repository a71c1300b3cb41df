//! What matters in the waits of some traces. It is decided here, once: text, JSON and the page only show it.
//!
//! Hangs come first, and then contention, the worst first.

mod hangs;
mod summary;
mod survey;
mod words;

use evtrace_analysis::{Aspect, Detail, Error, Row, Source, Spread, Traces, Waited};
use evtrace_format::{Catalog, Nanos};
use evtrace_text::Name;
pub use hangs::{Hang, Stuck};
pub use summary::{Grade, Summary};
pub(crate) use survey::Survey;
pub(crate) use words::spread;
pub use words::{Sentence, Word};

/// All that is found in one source of waits.
#[derive(Clone, Debug)]
pub struct Findings {
    /// The totals and the hangs.
    pub summary: Summary,
    /// The worst locks.
    pub contention: Vec<Contention>,
    /// How many of the worst are worth showing unasked.
    pub notable: usize,
    /// The locks that are not in `contention`.
    pub rest: Rest,
}

impl Findings {
    /// Explains the `top` worst locks, or else the notable ones.
    pub fn read(traces: &Traces, source: Source, top: Option<usize>) -> Result<Self, Error> {
        let (mut survey, catalog) = (Survey::new(source, Detail::Stacks), &mut Catalog::default());
        let coverage = traces.waits(source, Detail::Stacks, catalog, &mut survey)?;
        Ok(survey.finish(coverage, top, catalog))
    }
}

/// The waits for one lock.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contention {
    /// The lock.
    pub name: Name,
    /// Its sort, or that of the waits.
    pub kind: Name,
    /// All waits for it.
    pub waited: Waited,
    /// The lengths of the holds that had waiters, and how many of those began unseen.
    pub holds: Option<(Spread, u64)>,
    /// The method that is to blame for the most time; for a mutex of the JVM, the thread.
    pub culprit: Option<Name>,
    /// What stands in place of an owner, with its time, if that is more than the culprit's.
    pub unowned: Option<(Name, Nanos)>,
    /// Whom the culprit kept waiting. Only the page pays for telling threads apart.
    pub waiters: Option<Waiters>,
    /// The time in which the owner was blocked itself, if chains were followed and that is notable.
    pub chained: Option<Nanos>,
    /// The owners and the waiters.
    pub sides: [Side; 2],
}

/// Some threads that waited.
#[derive(Clone, Debug)]
pub struct Waiters {
    /// For how long.
    pub time: Nanos,
    /// How many they are.
    pub count: u64,
    /// The only thread, or else their only group.
    pub name: Option<Name>,
    /// The method in which they waited most, and whether there are others.
    pub place: Option<(Name, bool)>,
}

/// The owners or the waiters of a lock.
#[derive(Clone, Debug)]
pub struct Side {
    /// What the lines are.
    pub title: &'static str,
    /// That of their names.
    pub aspect: Aspect,
    /// The largest.
    pub lines: Vec<Line>,
    /// The others.
    pub rest: Rest,
}

/// A place in the code, or a thread.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its one name, and its waits.
    pub row: Row<Waited, Name>,
    /// Its main callers, and what it was doing.
    pub notes: Vec<Note>,
}

/// A part of a [`Line`].
#[derive(Clone, Debug)]
pub struct Note {
    /// What goes before the name.
    pub word: &'static str,
    /// The caller, or the activity.
    pub name: Name,
    /// Its time.
    pub time: Nanos,
}

/// What a list leaves out.
#[derive(Clone, Copy, Debug)]
pub struct Rest {
    /// How many rows.
    pub count: u64,
    /// Their time.
    pub time: Nanos,
}

impl Rest {
    pub(crate) fn after(top: usize, rows: &[Row<Waited, Name>]) -> Self {
        let rest = rows.get(top..).unwrap_or_default();
        Self { count: rest.len() as u64, time: rest.iter().fold(Nanos::ZERO, |time, row| time + row.sums.time) }
    }
}
