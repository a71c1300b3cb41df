//! Sums to which threads add too often for an event each. The trace gets what has come since the last look.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use evtrace_format::{Nanos, Operations, Walked};
use parking_lot::Mutex;

use super::locks::Time;
use crate::{Recorder, TraceManager, clock};

const STRIPES: usize = 32;

/// Threads that add to different ones share no cache line.
#[derive(Default)]
#[repr(align(128))]
struct Stripe {
    sum: AtomicU64,
    added_at: Time,
}

#[derive(Default)]
pub(crate) struct Tally {
    stripes: [Stripe; STRIPES],
    /// The time of the last addition of which the trace has been told.
    told_until: Mutex<Nanos>,
}

impl Tally {
    pub fn add(&self, thread: u64, amount: u64, now: Nanos) {
        let stripe = &self.stripes[thread as usize % STRIPES];
        stripe.added_at.set(now);
        stripe.sum.fetch_add(amount, Relaxed);
    }

    /// If anything has been added: how much, when for the last time, and how long after what was taken before.
    fn take(&self, started: Nanos) -> Option<(u64, Nanos, Nanos)> {
        let mut told_until = self.told_until.lock();
        let sum = self.stripes.iter().fold(0, |sum: u64, stripe| sum.saturating_add(stripe.sum.swap(0, Relaxed)));
        let since = started.max(*told_until);
        (sum > 0).then(|| {
            *told_until = self.stripes.iter().fold(since, |time, stripe| time.max(stripe.added_at.get()));
            (sum, *told_until, *told_until - since)
        })
    }
}

#[derive(Default)]
pub(crate) struct Tallies {
    operations: Tally,
    /// The nanoseconds in which owners took their stacks, with `precision=exact`.
    pub walking: Tally,
}

impl Tallies {
    /// Drops what came too late for the last recording.
    pub fn reset(&self) {
        self.operations.take(Nanos::ZERO);
        self.walking.take(Nanos::ZERO);
    }
}

impl TraceManager {
    /// The thread with this Java id says that the program has done so many more operations.
    pub fn add_operations(&self, thread: u64, count: u64) {
        if self.mode().recording() {
            self.sources.tallies.operations.add(thread, count, clock::now());
        }
    }

    /// Queues the events for what has been added since the last call.
    pub(crate) fn tell_tallies(&'static self) {
        let (tallies, started) = (&self.sources.tallies, self.started());
        let operations =
            tallies.operations.take(started).map(|(count, time, span)| Operations { span, count }.at(time));
        let walks =
            tallies.walking.take(started).map(|(sum, time, span)| Walked { span, walking: Nanos(sum) }.at(time));
        // The Java API has no event for either.
        if operations.or(walks).is_some() && self.mode().to_file() {
            Recorder::new(self, 0).emit(operations.into_iter().chain(walks));
        }
    }
}
