//! Explains the time in which a lock was free although it had waiters.

use evtrace_format::{Catalog, Nanos, ThreadId};

use super::culprits::CulpritId;
use super::history::History;
use super::machine::{Machine, WAKING};
use crate::State;

/// What settling a lock's past needs to know of its free time.
pub(super) struct Gaps<'a> {
    pub machine: &'a Machine,
    pub catalog: &'a Catalog,
    /// A hold that was lost may have covered any time before this.
    pub lossy_until: Nanos,
    /// The time may be that of an owner who never released.
    pub may_be_held: bool,
}

/// Who is to have a lock next.
#[derive(Default)]
pub(super) struct Successor {
    /// One of the waiters, which stands for all.
    pub thread: ThreadId,
    /// For how long the lock has been free since a waiter last got it.
    pub missed: Nanos,
}

impl Gaps<'_> {
    /// Divides the time `free` that lies between `start` and `end`. A waiter that has a core takes the lock soon, even
    /// between the holds of a running thread. So only the first of the free time is the cost of waking it.
    #[inline]
    pub fn divide(
        &self,
        (start, end): (Nanos, Nanos),
        free: Nanos,
        next: &mut Successor,
        releaser: CulpritId,
    ) -> [(CulpritId, u64); 3] {
        let none = (CulpritId::UNKNOWN, 0);
        if start < self.lossy_until || self.may_be_held {
            return [
                (if start < self.lossy_until { CulpritId::UNKNOWN } else { CulpritId::NOBODY }, free.0),
                none,
                none,
            ];
        }
        let paused = self.machine.pauses(start, end).fold(Nanos::ZERO, |sum, it| sum + (it.end - it.start)).min(free);
        let prompt = (free - paused).min(WAKING - next.missed);
        let late = free - paused - prompt;
        next.missed += free - paused;
        let is_virtual = || self.catalog.thread(next.thread).is_some_and(|thread| thread.is_virtual);
        let delay = if late == Nanos::ZERO { State::Waking } else { self.machine.delay(end, is_virtual()) };
        [(State::Waking, prompt), (State::Paused, paused), (delay, late)]
            .map(|(why, time)| (releaser.then(why), time.0))
    }

    /// Records a stretch in which the lock was free throughout.
    #[inline]
    pub fn record(&self, mut start: Nanos, end: Nanos, next: &mut Successor, history: &mut History) {
        for (culprit, time) in self.divide((start, end), end - start, next, history.releaser()) {
            if time > 0 {
                history.push(start, start + Nanos(time), culprit);
                start += Nanos(time);
            }
        }
    }
}
