//! Samples what the owner of a lock is doing while others wait for it.
//!
//! The ticker asks, and the owner walks its own stack when it next can. One that sleeps or reads does
//! so as it returns, with the same stack that it has had all the while.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use evtrace_format::{Activity, Nanos};
use parking_lot::Mutex;

use super::LockState;
use crate::vm::{JavaThread, WantedOwner};
use crate::{LockHandle, Recorder, TraceManager, clock};

/// A younger hold would be over before its owner could answer.
const YOUNGEST_HOLD: Nanos = Nanos::micros(10);

/// The search for an owner without a name disturbs other threads too, so it is kept for long holds.
const YOUNGEST_UNNAMED_HOLD: Nanos = Nanos::millis(1);

const MOST_SHARED_HOLDERS: usize = 16;

/// The owners that one tick asks for.
#[derive(Default)]
pub(crate) struct Wanted {
    owners: Vec<WantedOwner>,
    /// Some lock was taken before anyone waited, and does not say by whom.
    pub unnamed_owner: bool,
    /// Some lock is stuck, and its owner has to be looked up.
    pub census: bool,
}

impl Wanted {
    pub fn add_owners_of(&mut self, state: &LockState, now: Nanos) {
        let wanted = |id: u32| WantedOwner { id, found: false };
        if state.is_held_exclusively() {
            match (state.owner(), now - state.hold_start().0) {
                (0, age) => self.unnamed_owner |= age >= YOUNGEST_UNNAMED_HOLD,
                (owner, age) => self.owners.extend((age >= YOUNGEST_HOLD).then(|| wanted(owner))),
            }
        } else if let Some(details) = state.details.lock().as_ref() {
            let holders = details.shares.holders(state.armed_at.get()).take(MOST_SHARED_HOLDERS);
            self.owners.extend(holders.map(|holder| wanted(holder.thread as u32)));
        }
    }

    pub fn add_owner(&mut self, java_id: u64) {
        self.owners.push(WantedOwner { id: java_id as u32, found: false });
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty() && !self.unnamed_owner
    }

    pub fn sorted_owners(&mut self) -> &mut [WantedOwner] {
        self.owners.sort_unstable_by_key(|owner| owner.id);
        self.owners.dedup();
        &mut self.owners
    }
}

#[derive(Default)]
struct Absentees {
    /// Each owner, and when it was first missed.
    named: Vec<(u32, Nanos)>,
    unnamed_since: Option<Nanos>,
}

/// The wanted owners that no platform thread was running: unmounted virtual threads.
#[derive(Default)]
pub(crate) struct AbsentOwners {
    /// Bit `id % 64` is set for each. Java code reads it directly.
    mask: AtomicU64,
    absentees: Mutex<Absentees>,
}

impl AbsentOwners {
    pub fn replace(&self, wanted: &Wanted) {
        let (now, mut absentees) = (clock::now(), self.absentees.lock());
        let since = |id: u32| absentees.named.iter().find(|&&(absent, _)| absent == id).map_or(now, |&(_, time)| time);
        let missed = wanted.owners.iter().filter(|owner| !owner.found).map(|owner| (owner.id, since(owner.id)));
        absentees.named = missed.collect();
        absentees.unnamed_since = wanted.unnamed_owner.then(|| absentees.unnamed_since.unwrap_or(now));
        let all = if wanted.unnamed_owner { u64::MAX } else { 0 };
        self.mask.store(absentees.named.iter().fold(all, |mask, (id, _)| mask | 1 << (id % 64)), Relaxed);
    }

    /// Since when the thread has been wanted, if it is.
    fn take(&self, id: u32, may_be_unnamed: bool, now: Nanos) -> Option<Nanos> {
        if self.mask.load(Relaxed) >> (id % 64) & 1 == 0 {
            return None;
        }
        let mut absentees = self.absentees.lock();
        match absentees.named.iter().position(|&(absent, _)| absent == id) {
            Some(index) => Some(absentees.named.swap_remove(index).1),
            None => {
                absentees.unnamed_since.as_mut().filter(|_| may_be_unnamed).map(|time| std::mem::replace(time, now))
            }
        }
    }
}

impl TraceManager {
    /// A blocked thread is about to sleep, at first or again. It has seen `owner` hold the lock, or
    /// gives zero if it cannot tell who does.
    #[inline]
    pub fn still_blocked(&self, lock: LockHandle, owner: u64) {
        if let Some(state) = self.sources.locks.get(lock) {
            state.probe(true, clock::now);
            state.suggest_owner(owner as u32);
        }
    }

    /// The address of a `u64`. A virtual thread need not call [`Recorder::remounted`] unless bit
    /// `id % 64` of it is set.
    pub fn absent_owners_address(&self) -> usize {
        self.sources.absent_owners.mask.as_ptr().expose_provenance()
    }
}

impl Recorder {
    /// The calling thread answers a request for an owner's stack that was made at `asked_at`.
    pub fn sample_owner(&mut self, thread: &dyn JavaThread, asked_at: Nanos) {
        let (now, mode) = (clock::now(), self.mode());
        if mode.locks() && !self.manager.mutes(mode, thread.id()) {
            let (site, duration) = (self.site(thread, mode), now - asked_at.max(self.manager.started()));
            self.emit([Activity { thread: site.thread, stack: site.stack, duration }.at(now)]);
            self.read_during_hold(thread, now);
        }
    }

    /// The calling virtual thread runs again. `may_be_unnamed` is whether it holds a lock that has
    /// waiters and does not name it as its owner.
    pub fn remounted(&mut self, thread: &dyn JavaThread, may_be_unnamed: bool) {
        if let Some(asked_at) =
            self.manager.sources.absent_owners.take(thread.id() as u32, may_be_unnamed, clock::now())
        {
            self.sample_owner(thread, asked_at);
        }
    }
}
