//! The holders of a read lock or of permits, since the lock was armed.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use evtrace_format::Nanos;

use super::sampler::Sampler;

/// Bounds the search at each release. A further holder counts as older than the contention.
const MOST_HOLDERS: usize = 1024;

/// A thread gives back a read lock or permits.
#[derive(Clone, Copy, Debug)]
pub struct SharedRelease {
    /// A time at which it still had them.
    pub time: Nanos,
    /// How many it gives back.
    pub permits: u32,
    /// How many were out, these included. Zero for a semaphore that only signals.
    pub taken: u32,
    /// Whether only the thread that took them can give them back.
    pub owned: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Holder {
    pub thread: u64,
    pub since: Nanos,
    permits: u32,
}

/// When a hold began, and whether it may truly have begun earlier.
pub(super) type Start = (Nanos, bool);

/// Who has been seen to give the permits back.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Habit {
    #[default]
    Unseen,
    /// Always the thread that took them.
    Kept,
    /// Some other thread, once at least.
    PassedOn,
}

#[derive(Default)]
pub(crate) struct Shares {
    pub(super) habit: Habit,
    /// Oldest first.
    holders: VecDeque<Holder>,
    pub(super) sampler: Sampler,
}

impl Shares {
    /// The holders that have acquired since `armed_at`.
    pub fn holders(&self, armed_at: Nanos) -> impl Iterator<Item = Holder> {
        self.holders.iter().copied().filter(move |holder| holder.since >= armed_at)
    }

    /// Notes an acquisition. `room` is how many more holders all locks together may have room for.
    pub(super) fn acquire(&mut self, thread: u64, permits: u32, now: Nanos, armed_at: Nanos, room: &AtomicIsize) {
        self.forget_before(armed_at);
        let capacity = self.holders.capacity();
        if self.holders.len() == capacity {
            if capacity >= MOST_HOLDERS || room.load(Relaxed) <= 0 {
                return;
            }
            self.holders.reserve(1);
            room.fetch_sub((self.holders.capacity() - capacity) as isize, Relaxed);
        }
        self.holders.push_back(Holder { thread, since: now, permits });
    }

    /// Finds the hold that a release ends, or `None` if the thread keeps some of its permits.
    /// `previous` is the time of the lock's last release.
    pub(super) fn release(
        &mut self,
        thread: u64,
        release: SharedRelease,
        armed_at: Nanos,
        previous: Nanos,
    ) -> Option<Start> {
        self.forget_before(armed_at);
        if let Some(own) = self.holders.iter().rposition(|holder| holder.thread == thread) {
            self.habit = self.habit.max(Habit::Kept);
            let holder = &mut self.holders[own];
            if holder.permits > release.permits {
                holder.permits -= release.permits;
                return None;
            }
            let since = self.holders.remove(own)?.since;
            return Some((since, false));
        }
        if release.owned || release.taken > self.permits() {
            return Some((armed_at, true));
        }
        self.habit = Habit::PassedOn;
        Some(if let Some(oldest) = self.holders.pop_front() {
            // The thread that took the permit has passed it on.
            (oldest.since, false)
        } else {
            // Nobody took a permit: the waiters have been waiting for this very release.
            (previous.max(armed_at), true)
        })
    }

    /// When the oldest of the holds that go on after `release` began, if any do.
    pub(super) fn oldest_after(&mut self, release: SharedRelease, armed_at: Nanos) -> Option<Nanos> {
        let left = release.taken.saturating_sub(release.permits);
        if left == 0 && !release.owned {
            // Permits that were taken one by one may come back together.
            self.holders.retain(|holder| holder.since > release.time);
        }
        if left > self.permits() { Some(armed_at) } else { self.holders.front().map(|holder| holder.since) }
    }

    /// How much of the shared room this takes.
    pub(super) fn capacity(&self) -> usize {
        self.holders.capacity()
    }

    fn permits(&self) -> u32 {
        self.holders.iter().fold(0, |sum, holder| sum.saturating_add(holder.permits))
    }

    /// Holders from before the lock was last armed may have released unseen.
    fn forget_before(&mut self, armed_at: Nanos) {
        while self.holders.front().is_some_and(|holder| holder.since < armed_at) {
            self.holders.pop_front();
        }
    }
}
