//! Sums the time in which a waiter's owner was itself blocked, by the threads and code involved.

use evtrace_format::{Catalog, LockId, Nanos};
use foldhash::HashMap;

use crate::charge::owner_label;
use crate::tally::Tally;
use crate::{Aspect, Blocked, Link, Observer, Owner, Spread, names};

/// One thread of a chain.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct ChainStep {
    /// Its name, without numbers.
    pub thread_group: String,
    /// Where it waits or, for the root, where it lets go.
    pub line: String,
    /// The class of the lock that it waits for, and that the next thread holds. The root has none.
    pub waits_for: Option<String>,
}

/// The waits that have one chain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChainRow {
    /// Three or more: the waiter first, and the root last.
    pub steps: Vec<ChainStep>,
    /// The time for which the first thread waited on this chain.
    pub time: Nanos,
    /// Over the waits that have time in this row: the time that each has in it.
    pub waits: Spread,
}

/// A thread and a lock, and whether the thread waits for the lock or holds it.
type StepIds = (Owner, LockId, bool);

impl ChainStep {
    fn new((thread, lock, waits): StepIds, catalog: &Catalog) -> Self {
        let label = |aspect: Aspect| owner_label(thread, lock, aspect, catalog).unwrap_or(names::UNKNOWN.into());
        let waits_for = waits.then(|| label(Aspect::LockClass));
        Self { thread_group: label(Aspect::ThreadGroup), line: label(Aspect::Line), waits_for }
    }
}

impl Blocked<'_> {
    /// The chain of the share with this index, as in a [`ChainRow`], or nothing if its owner was not blocked.
    pub fn steps(&self, share: usize, catalog: &Catalog) -> Vec<ChainStep> {
        self.step_ids(share).into_iter().flatten().map(|ids| ChainStep::new(ids, catalog)).collect()
    }

    fn step_ids(&self, share: usize) -> Option<impl Iterator<Item = StepIds>> {
        let chain = Some(self.chain(share)).filter(|chain| !chain.is_empty())?;
        let links =
            [Link { thread: self.thread, stack: self.stack, lock: self.lock }].into_iter().chain(chain.iter().copied());
        let waiting = links.map(|link| (Owner::Thread(link.thread, link.stack), link.lock, true));
        Some(waiting.chain([(self.root(share), self.root_lock(share), false)]))
    }
}

/// Sums chains of blocked threads. It needs [`Detail::Chains`](crate::Detail::Chains).
#[derive(Default)]
pub struct Chains {
    steps: Vec<ChainStep>,
    number_of_ids: HashMap<StepIds, usize>,
    number_of_step: HashMap<ChainStep, usize>,
    /// By the numbers of the steps.
    rows: HashMap<Vec<usize>, usize>,
    tally: Tally,
}

impl Chains {
    /// The time in all chains.
    pub fn total(&self) -> Nanos {
        self.tally.total()
    }

    /// The chains, the worst first.
    pub fn rows(&self) -> Vec<ChainRow> {
        let row = |(steps, &row): (&Vec<usize>, &usize)| {
            let (steps, sums) = (steps.iter().map(|&step| self.steps[step].clone()).collect(), &self.tally.rows[row]);
            ChainRow { steps, time: sums.time, waits: sums.waits.spread() }
        };
        let mut rows: Vec<_> = self.rows.iter().map(row).collect();
        rows.sort_unstable_by(|a, b| b.time.cmp(&a.time).then_with(|| a.steps.cmp(&b.steps)));
        rows
    }

    fn step(&mut self, ids: StepIds, catalog: &Catalog) -> usize {
        *self.number_of_ids.entry(ids).or_insert_with(|| {
            let step = ChainStep::new(ids, catalog);
            *self.number_of_step.entry(step.clone()).or_insert_with(|| {
                self.steps.push(step);
                self.steps.len() - 1
            })
        })
    }
}

impl Observer for Chains {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        for (index, share) in wait.shares_with_time() {
            let Some(steps) = wait.step_ids(index) else { continue };
            let (steps, next) = (steps.map(|ids| self.step(ids, catalog)).collect(), self.rows.len());
            self.tally.add(*self.rows.entry(steps).or_insert(next), share);
        }
        self.tally.end_wait();
    }
}
