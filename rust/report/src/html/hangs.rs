//! The hangs of each recording, with their process and their time.

use std::ops::Range;

use evtrace_analysis::{Aspect, Blocked, Label, Link, Observation, Observer, Owner, Source};
use evtrace_format::{Catalog, LockId, Nanos, Outcome, ThreadId};
use evtrace_text::Name;
use foldhash::{HashMap, HashSet};

use super::clock::Clock;
use crate::findings::{Hang, Summary};

/// A hang, and what only the page says of it.
pub struct Placed {
    pub hang: Hang,
    pub process: Name,
    /// The names of its locks, as the aspect `lock` has them.
    pub locks: Vec<Name>,
    /// On the page: from when its threads were stuck, or the recording began, to the recording's end.
    pub time: Range<Nanos>,
    /// Whether they were stuck before that.
    pub is_older: bool,
    /// Whether any of the waits for its locks that did not end passes the command's filters.
    pub passes: bool,
}

pub struct Hangs {
    pub placed: Vec<Placed>,
    /// Puts those of the current recording into words. All further fields are of that recording too.
    summary: Summary,
    /// The threads that are still blocked at the end, and since when.
    stuck: HashMap<Link, Nanos>,
    /// For each lock of a deadlock: its holder, and when the cycle closed.
    deadlocked: HashMap<LockId, (ThreadId, Nanos)>,
    /// The locks with a wait that did not end, and that passes the filters.
    passing: HashSet<LockId>,
}

impl Default for Hangs {
    fn default() -> Self {
        let (placed, stuck, deadlocked, passing) = Default::default();
        Self { placed, summary: Summary::new(Source::Locks), stuck, deadlocked, passing }
    }
}

impl Observer for Hangs {
    #[inline]
    fn blocked(&mut self, wait: &Blocked, _: &Catalog) {
        if wait.outcome == Outcome::Unfinished {
            self.passing.insert(wait.lock);
        }
    }

    fn observed(&mut self, observation: Observation, catalog: &Catalog) {
        match observation {
            Observation::Stuck(link, since) => _ = self.stuck.insert(link, since),
            Observation::Deadlock(cycle) => {
                let closed = cycle.iter().filter_map(|link| self.stuck.get(link)).max().copied().unwrap_or_default();
                let holders = cycle.iter().cycle().skip(1).map(|next| (next.thread, closed));
                self.deadlocked.extend(cycle.iter().map(|link| link.lock).zip(holders));
            }
            _ => {}
        }
        self.summary.observed(observation, catalog);
    }
}

impl Hangs {
    /// Whether the chain of a share ends at a thread that is in a deadlock by then.
    pub fn ends_in_deadlock(&self, wait: &Blocked, share: usize) -> bool {
        self.deadlocked.get(&wait.root_lock(share)).is_some_and(|&(holder, closed)| {
            matches!(wait.root(share), Owner::Thread(root, _) if root == holder) && wait.interval(share).end > closed
        })
    }

    pub fn end_recording(&mut self, end: Nanos, clock: &Clock, catalog: &Catalog) {
        let Self { mut placed, summary, stuck, deadlocked, passing } = std::mem::take(self);
        let mut since = HashMap::<Label, Nanos>::default();
        for (link, time) in stuck.into_iter().filter(|_| !summary.hangs.is_empty()) {
            let time = deadlocked.get(&link.lock).map_or(time, |&(_, closed)| closed);
            since.entry(Label::lock(link.lock, catalog)).and_modify(|it| *it = time.min(*it)).or_insert(time);
        }
        let passing = HashSet::from_iter(passing.into_iter().map(|lock| Label::lock(lock, catalog)));
        for hang in summary.hangs {
            // A leaked lock may have no waiter.
            let first = hang.locks.iter().filter_map(|lock| since.get(lock)).min().copied().unwrap_or(end);
            placed.push(Placed {
                process: Name::new(Aspect::Process, Label::Process(catalog.current_process()), catalog),
                locks: hang.locks.iter().map(|lock| Name::new(Aspect::Lock, lock.clone(), catalog)).collect(),
                time: clock.place(first.max(clock.start), catalog)..clock.place(end, catalog),
                is_older: first < clock.start,
                passes: clock.filter.is_empty() || hang.locks.iter().any(|lock| passing.contains(lock)),
                hang,
            });
        }
        self.placed = placed;
    }
}
