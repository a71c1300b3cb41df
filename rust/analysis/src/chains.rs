//! Sums the time in which a waiter's owner was itself blocked, by the threads and code involved.

use evtrace_format::{Catalog, LockId, Nanos};
use foldhash::HashMap;

use crate::tally::Tally;
use crate::{Aspect, Blocked, Label, Link, Numbering, Observer, Owner, Row, Waited};

/// A thread and a lock, and whether the thread waits for the lock or holds it.
type StepIds = (Owner, LockId, bool);

fn step((thread, lock, waits): StepIds, catalog: &Catalog) -> Vec<Label> {
    let aspects = &Chains::STEP[..2 + usize::from(waits)];
    aspects.iter().map(|&aspect| thread.label(lock, aspect, catalog)).collect()
}

impl Blocked<'_> {
    /// The chain of the share with this index, as a key of [`Chains`], or nothing if its owner was not blocked.
    pub fn steps(&self, share: usize, catalog: &Catalog) -> Vec<Label> {
        self.step_ids(share).into_iter().flatten().flat_map(|ids| step(ids, catalog)).collect()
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
    steps: Numbering<Vec<Label>>,
    number_of_ids: HashMap<StepIds, usize>,
    /// Each has the numbers of its steps.
    keys: Numbering<Vec<usize>>,
    tally: Tally,
}

impl Chains {
    /// What a key has for each of three or more threads, from the waiter to the root: where it waits, and the lock that
    /// the next one holds. The root has where it lets go, and no lock.
    pub const STEP: [Aspect; 3] = [Aspect::ThreadGroup, Aspect::Line, Aspect::LockClass];

    /// The time in all chains.
    pub fn total(&self) -> Nanos {
        self.tally.total()
    }

    /// Each chain, with the time for which its first thread waited on it.
    pub fn rows(&self) -> Vec<Row<Waited>> {
        let key = |steps: &[usize]| steps.iter().flat_map(|&step| &self.steps[step]).cloned().collect();
        self.keys
            .iter()
            .zip(&self.tally.rows)
            .map(|(steps, sums)| Row { key: key(steps), sums: sums.waited() })
            .collect()
    }
}

impl Observer for Chains {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        for (index, share) in wait.shares_with_time() {
            let Some(steps) = wait.step_ids(index) else { continue };
            let number =
                |ids| *self.number_of_ids.entry(ids).or_insert_with(|| self.steps.insert_full(step(ids, catalog)).0);
            self.tally.add(self.keys.insert_full(steps.map(number).collect()).0, share.time);
        }
        self.tally.end_wait(wait.count);
    }
}
