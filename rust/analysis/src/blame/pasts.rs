//! For each thread: when it was blocked, and by whom.

use std::ops::Range;

use evtrace_format::{Catalog, Nanos, ThreadId};
use foldhash::HashMap;

use super::division::Division;
use super::portion::Portion;
use super::{Link, Owner};

/// Fewer steps than this are not worth pruning.
const FEW: usize = 1 << 17;

/// One endless wait makes all later steps needed. Beyond this many, the older ones go all the same.
const MOST: usize = 1 << 22;

/// A thread under any of its names: a renamed one has several ids in the trace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Identity(u64);

impl Identity {
    pub fn of(thread: ThreadId, catalog: &Catalog) -> Option<Self> {
        catalog.thread(thread).map(|thread| Self(thread.java_id))
    }
}

/// One share of one of a thread's waits.
pub(super) struct Step {
    pub portion: Portion,
    pub waiter: Link,
    pub owner: Owner,
    pub sampled: bool,
}

#[derive(Default)]
pub(super) struct Past {
    /// In time order.
    steps: Vec<Step>,
    /// Steps before this time have been dropped.
    pub forgotten_until: Nanos,
}

impl Past {
    pub fn steps_in(&self, span: Range<Nanos>) -> impl Iterator<Item = &Step> {
        let first = self.steps.partition_point(|step| step.portion.end <= span.start);
        self.steps[first..].iter().take_while(move |step| step.portion.start < span.end)
    }

    fn forget_until(&mut self, time: Nanos) {
        let count = self.steps.partition_point(|step| step.portion.end <= time);
        if let Some(last) = self.steps.drain(..count).next_back() {
            self.forgotten_until = self.forgotten_until.max(last.portion.end);
        }
        self.steps.shrink_to(2 * self.steps.len());
    }
}

#[derive(Default)]
pub(super) struct Pasts {
    threads: HashMap<Identity, Past>,
    steps: usize,
    /// The number of steps that the last pruning left.
    pruned_to: usize,
}

impl Pasts {
    pub fn of(&self, thread: Identity) -> Option<&Past> {
        self.threads.get(&thread)
    }

    pub fn add(&mut self, waiter: Link, start: Nanos, division: &Division, catalog: &Catalog) {
        let Some(thread) = Identity::of(waiter.thread, catalog) else { return };
        let steps = &mut self.threads.entry(thread).or_default().steps;
        let shares = division.shares.iter().zip(&division.portions);
        let new = shares.map(|(share, &portion)| Step { portion, waiter, owner: share.owner, sampled: share.sampled });
        // A wait that timed out may be explained after the thread's later ones.
        let place = steps.partition_point(|step| step.portion.start <= start);
        steps.splice(place..place, new);
        self.steps += division.shares.len();
    }

    /// Steps that end by `time` are no longer needed.
    pub fn prune(&mut self, time: Nanos) {
        if self.steps < (2 * self.pruned_to).clamp(FEW, MOST) {
            return;
        }
        self.forget_until(time);
        if self.steps > MOST / 2 {
            let steps = self.threads.values().flat_map(|past| &past.steps);
            let mut ends: Vec<_> = steps.map(|step| step.portion.end).collect();
            self.forget_until(*ends.select_nth_unstable(self.steps - MOST / 2).1);
        }
        self.pruned_to = self.steps;
    }

    fn forget_until(&mut self, time: Nanos) {
        self.threads.values_mut().for_each(|past| past.forget_until(time));
        self.steps = self.threads.values().map(|past| past.steps.len()).sum();
    }
}
