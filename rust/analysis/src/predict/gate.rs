//! A lock in a replay. As in the JDK, a release wakes the first waiter, and others may get in before that runs.

use std::collections::VecDeque;

use super::program::{Lock, Overtakers};

/// A thread, and the permits that it wants. With none, it wants the lock for itself.
pub type Claim = (u32, u32);

#[derive(Default)]
pub struct Gate {
    /// More than one only where a deadlock was broken.
    owners: Vec<u32>,
    taken: u64,
    waiters: VecDeque<Claim>,
    is_waking: bool,
    /// Since when it has had an owner, and for how long it had one before.
    since: f64,
    pub held: f64,
}

impl Gate {
    pub fn owner(&self) -> Option<u32> {
        self.owners.first().copied()
    }

    fn has_room(&self, lock: &Lock, (_, permits): Claim) -> bool {
        self.owners.is_empty()
            && (self.taken == 0 || permits > 0 && self.taken + u64::from(permits) <= lock.permits.into())
    }

    /// Whether a thread that comes now gets the lock at once.
    pub fn admits(&self, lock: &Lock, claim: Claim, may_overtake: bool) -> bool {
        let overtakes = |&(_, first): &Claim| match lock.overtakers {
            Overtakers::Nobody => false,
            Overtakers::Most => may_overtake && (claim.1 == 0 || first > 0),
            Overtakers::All => may_overtake,
        };
        self.has_room(lock, claim) && self.waiters.front().is_none_or(overtakes)
    }

    pub fn enter(&mut self, (thread, permits): Claim, now: f64) {
        self.since = now;
        self.owners.extend((permits == 0).then_some(thread));
        self.taken += u64::from(permits);
    }

    pub fn leave(&mut self, (thread, permits): Claim, now: f64) {
        if let Some(place) = self.owners.iter().position(|&owner| permits == 0 && owner == thread) {
            self.owners.remove(place);
            self.held += now - std::mem::replace(&mut self.since, now);
        }
        self.taken -= u64::from(permits);
    }

    pub fn queue(&mut self, claim: Claim) {
        self.waiters.push_back(claim);
    }

    /// The first waiter, if it is woken now. Call [`Self::hand_over`] once it runs.
    pub fn wakes(&mut self, lock: &Lock) -> Option<u32> {
        let &(first, _) = self.waiters.front().filter(|&&first| !self.is_waking && self.has_room(lock, first))?;
        self.is_waking = true;
        Some(first)
    }

    /// The thread that gets the lock, unless it has been overtaken.
    pub fn hand_over(&mut self, lock: &Lock, now: f64) -> Option<u32> {
        self.is_waking = false;
        let first = self.waiters.front().copied().filter(|&first| self.has_room(lock, first))?;
        self.waiters.pop_front();
        self.enter(first, now);
        Some(first.0)
    }
}
