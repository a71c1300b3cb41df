//! What matters in the waits of some traces. It is decided here, once: text, JSON and the page only show it.
//!
//! Hangs come first, and then contention, the worst first.

mod callers;
mod doubts;
mod group;
mod grouping;
mod hangs;
mod idle;
mod places;
mod summary;
mod survey;
mod times;
mod why;
mod words;

use evtrace_analysis::{Aspect, Detail, Error, Label, Row, Source, Spread, Traces, Waited};
use evtrace_format::{Catalog, LockId, Nanos};
use evtrace_text::Name;
use foldhash::HashMap;
pub use hangs::{Hang, Stuck};
pub use summary::{Grade, Summary};
pub(crate) use survey::Survey;
pub use why::Why;
pub(crate) use words::spread;
pub use words::{Sentence, Word};

/// All that is found in one source of waits.
#[derive(Clone, Debug)]
pub struct Findings {
    /// The totals and the hangs.
    pub summary: Summary,
    /// The worst groups of locks.
    pub contention: Vec<Contention>,
    /// How many of the worst are worth showing unasked.
    pub notable: usize,
    /// The locks that are not in `contention`.
    pub rest: Rest,
    /// The time on each lock, if there are hangs.
    hung: HashMap<Label, Nanos>,
}

impl Findings {
    /// All blocked time on a lock of a hang.
    pub fn time_on(&self, lock: &Label) -> Nanos {
        self.hung.get(lock).copied().unwrap_or_default()
    }

    /// Explains the `top` worst groups, or else the notable ones.
    pub fn read(traces: &Traces, source: Source, top: Option<usize>) -> Result<Self, Error> {
        let (mut survey, catalog) = (Survey::new(source, Detail::Stacks), &mut Catalog::default());
        let coverage = traces.waits(source, Detail::Stacks, catalog, &mut survey)?;
        Ok(survey.finish(coverage, top, catalog))
    }
}

/// The waits for one group of locks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Contention {
    /// What the locks are called.
    pub name: Name,
    /// Their sort, or that of the waits.
    pub kind: Name,
    /// Where they are used most, if their name says nothing of the program.
    pub site: Option<Name>,
    /// The locks.
    pub members: Members,
    /// The time of all waits for them.
    pub time: Nanos,
    /// The part of that which threads took to wake after `notify` or `signal`, if it is notable. It does not rank.
    pub waking: Option<Nanos>,
    /// The lengths of the waits.
    pub waits: Spread,
    /// The holds that had waiters.
    pub holds: Option<HoldCounts>,
    /// Who is to blame for the most time.
    pub culprit: Option<Culprit>,
    /// What shorter holds of the culprit would bring, if the group is notable and the trace allows a prediction.
    pub gain: Option<crate::predict::Gain>,
    /// Otherwise why it does not, in one line.
    pub no_gain: Option<String>,
    /// Whether the locks are fair ones.
    pub is_fair: bool,
    /// Whether they only limit how many threads do something at once.
    pub is_limit: bool,
    /// The reasons for the time.
    pub why: Why,
    /// For how much of the holds' time their owners were blocked, and all of that time, if it is notable.
    pub owners_blocked: Option<(Nanos, Nanos)>,
    /// What stands in place of an owner, with its time, if that is more than the culprit's.
    pub unowned: Option<(Name, Nanos)>,
    /// Whom the largest cause kept waiting. Only the page pays for telling threads apart.
    pub waiters: Option<Waiters>,
    /// The time in which the owner was blocked itself, if chains were followed and that is notable.
    pub chained: Option<Nanos>,
    /// The owners and the waiters.
    pub sides: [Side; 2],
}

/// The holds of a group.
#[derive(Clone, Copy, Debug)]
pub struct HoldCounts {
    /// Their number and lengths.
    pub lengths: Spread,
    /// How many were timed only from the first waiter on.
    pub begun_unseen: u64,
    /// How many are estimated from samples.
    pub estimated: u64,
}

/// The locks of a group.
#[derive(Clone, Debug)]
pub struct Members {
    /// How many had waits.
    pub count: u64,
    /// Whether there are more, which the tracer could not tell apart.
    pub has_untracked: bool,
    /// The one with the most time.
    pub hottest: (Name, Nanos),
    /// If a few have far more time than the others: how many, and their time.
    pub hot: Option<(u64, Nanos)>,
    /// Each with its time, the largest first.
    pub all: Vec<(LockId, Nanos)>,
}

/// The method whose critical sections have the most time; for a mutex of the JVM, the thread.
#[derive(Clone, Debug)]
pub struct Culprit {
    /// It.
    pub name: Name,
    /// Its time.
    pub time: Nanos,
    /// If it is in a library, the main caller of that, with its time.
    pub client: Option<(Name, Nanos)>,
    /// Whether most of its time is in holds that have not ended.
    pub holds_on: bool,
    /// Whether the trace does not show which frame of those took the lock, so that it is only the likeliest.
    pub is_guess: bool,
}

/// Some threads that waited.
#[derive(Clone, Debug)]
pub struct Waiters {
    /// What they waited behind: the culprit, or what stands in place of an owner. Without it, they are all.
    pub behind: Option<Label>,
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
    /// What their lengths are of: holds or waits.
    pub things: &'static str,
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
    /// It.
    pub name: Name,
    /// The time of the waits that is charged to it, or spent in it.
    pub time: Nanos,
    /// Those of its holds, or of its waits.
    pub lengths: Spread,
    /// Whether some of those are estimated from samples.
    pub is_estimate: bool,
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
