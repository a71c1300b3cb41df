//! Sums waits by a list of aspects.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use evtrace_format::{Catalog, Cause, Nanos, StackId, ThreadId};

use crate::aspect::{AspectSet, Subject};
use crate::keys::{Facts, Keys, keep_if};
use crate::{Aspect, Blocked, Distribution, Observer, Owner, Spread, names};

/// The waits that have one key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// A label for each of the table's aspects.
    pub key: Vec<Rc<str>>,
    /// The time in this row.
    pub time: Nanos,
    /// Over the waits that have time in this row: the time that each has in it.
    pub waits: Spread,
}

/// A part of a wait.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Charge {
    waiter: Subject,
    cause: Cause,
    owner: Owner,
    activity: StackId,
}

/// In two words, not field by field: this is the analyser's most frequent hash.
impl Hash for Charge {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (Subject { lock, thread, stack }, (owner, owner_stack)) = (self.waiter, self.owner_ids());
        let word = |parts: [u32; 3]| u64::from(parts[0]) ^ u64::from(parts[1]) << 21 ^ u64::from(parts[2]) << 42;
        state.write_u64(word([stack.0, lock.0, thread.0]));
        state.write_u64(word([owner_stack.0, self.activity.0, owner.0]));
    }
}

impl Charge {
    #[inline]
    fn owner_ids(&self) -> (ThreadId, StackId) {
        if let Owner::Thread(thread, stack) = self.owner { (thread, stack) } else { Default::default() }
    }
}

impl Facts for Charge {
    #[inline]
    fn narrow(self, aspects: AspectSet) -> Self {
        let waiter = self.waiter.narrow(aspects);
        let owner = match self.owner {
            _ if !aspects.has(AspectSet::OWNER) => Owner::UNKNOWN,
            Owner::Thread(thread, stack) => Owner::Thread(
                keep_if(aspects.has(AspectSet::BY_OWNER_THREAD), thread),
                keep_if(aspects.has(AspectSet::BY_OWNER_STACK), stack),
            ),
            other => other,
        };
        Self { waiter, owner, activity: keep_if(aspects.has(AspectSet::ACTIVITY), self.activity), ..self }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<String> {
        let (thread, stack) = self.owner_ids();
        match (aspect, self.owner) {
            (Aspect::Kind, _) if self.cause != Cause::Lock => Some(self.cause.name().into()),
            _ if !aspect.is_about_owner() => aspect.label(self.waiter, catalog),
            (_, Owner::Handoff) => Some(names::HANDOFF.into()),
            (_, Owner::Nobody) => Some(names::NOBODY.into()),
            (Aspect::OwnerActivity, _) => names::folded(catalog, self.activity),
            (Aspect::OwnerActivityLine, _) => names::activity(catalog, self.activity),
            _ => aspect.label(Subject { thread, stack, ..self.waiter }, catalog),
        }
    }
}

#[derive(Default)]
struct Sums {
    time: Nanos,
    waits: Distribution,
    /// What the wait being added has in this row so far.
    current: Nanos,
}

/// Sums waits by a list of aspects. Its rows always add up to [`Table::total`].
pub struct Table {
    keys: Keys<Charge>,
    sums: Vec<Sums>,
    total: Nanos,
    sampled: Nanos,
    /// Scratch space: the rows that one wait touches.
    touched: Vec<usize>,
}

impl Table {
    /// An empty table.
    pub fn new(aspects: &[Aspect]) -> Self {
        let (sums, total, sampled, touched) = Default::default();
        Self { keys: Keys::new(aspects), sums, total, sampled, touched }
    }

    /// The argument for [`Blame::new`](crate::Blame::new).
    pub fn needs_owner_threads(&self) -> bool {
        self.keys.aspects().has(AspectSet::BY_OWNER_THREAD)
    }

    /// The time of all waits.
    pub fn total(&self) -> Nanos {
        self.total
    }

    /// The part of the total whose owner is estimated from samples.
    pub fn sampled(&self) -> Nanos {
        self.sampled
    }

    /// The rows, largest first.
    pub fn rows(&self) -> Vec<Row> {
        let rows = self.keys.ranked(&self.sums, |sums| sums.time);
        rows.into_iter().map(|(key, sums)| Row { key, time: sums.time, waits: sums.waits.spread() }).collect()
    }
}

impl Observer for Table {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        let waiter = Subject { lock: wait.lock, thread: wait.thread, stack: wait.stack };
        let by_owner = self.keys.aspects().has(AspectSet::OWNER);
        for (index, share) in wait.shares.iter().enumerate().filter(|(_, share)| share.time > Nanos::ZERO) {
            let sums = match self.touched.first() {
                Some(&row) if !by_owner => &mut self.sums[row],
                _ => {
                    let charge =
                        Charge { waiter, cause: wait.cause, owner: share.owner, activity: wait.activity(index) };
                    let (row, sums) = self.keys.row(charge, &mut self.sums, catalog);
                    if sums.current == Nanos::ZERO {
                        self.touched.push(row);
                    }
                    sums
                }
            };
            sums.current += share.time;
            self.total += share.time;
            self.sampled += if share.sampled { share.time } else { Nanos::ZERO };
        }
        for row in self.touched.drain(..) {
            let sums = &mut self.sums[row];
            sums.time += sums.current;
            sums.waits.add(std::mem::take(&mut sums.current), 1);
        }
    }
}
