//! What a prediction needs beside the locks and the waits: each thread's steps, whether or not anyone waited.
//!
//! With this source, a lock stays armed once it has had a waiter. Its holds are [`sections`]. Between them,
//! [`readings`] of the kernel's clocks tell running from sleeping, and [`cores`] how much room there is to run.

mod cores;
mod readings;
mod sections;

use evtrace_format::{Event, Nanos};
pub(crate) use readings::Point;
pub(crate) use sections::Sections;

use super::Engine;
use super::locks::Time;
use crate::mode::Mode;
use crate::vm::World;
use crate::{LockHandle, TraceManager, clock};

/// A front end that pays for each lock that it follows may give one up after this long without a hold.
const LONGEST_PAUSE: Nanos = Nanos::millis(2000);

/// Lets something happen once in each `SPACING` nanoseconds on average, in all threads together.
#[derive(Default)]
struct Allowance<const SPACING: u64> {
    next: Time,
}

impl<const SPACING: u64> Allowance<SPACING> {
    /// This much of a quiet past can be made up for.
    const BURST: Nanos = Nanos::millis(100);

    /// Threads that race may get the same turn, which does no harm.
    fn take(&self, now: Nanos) -> bool {
        let next = self.next.get().max(now - Self::BURST);
        (next <= now).then(|| self.next.set(next + Nanos(SPACING))).is_some()
    }

    fn is_scarce(&self, now: Nanos) -> bool {
        self.next.get() + Nanos(Self::BURST.0 / 2) > now
    }
}

#[derive(Default)]
pub(super) struct Steps {
    /// For the short holds that get a stack of their own.
    stacks: Allowance<200_000>,
    /// For those of which only the place in their thread's life is kept.
    touches: Allowance<20_000>,
}

impl Engine for Steps {
    fn periodic(&self, _: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
        Vec::from_iter(mode.steps().then(|| cores::now().at(time)))
    }

    fn unfinished(&self, manager: &TraceManager, _: &dyn World, mode: Mode, time: Nanos) -> Vec<Event> {
        self.periodic(manager, mode, time)
    }
}

impl TraceManager {
    /// Whether the holds of a lock are wanted after its last wait too.
    pub fn wants_steps(&self) -> bool {
        self.mode().steps()
    }

    /// Whether they are, and this lock is still in use.
    pub fn follows(&self, lock: LockHandle) -> bool {
        let state = self.sources.locks.get(lock).filter(|state| self.wants_steps() && state.is_armed());
        state.is_some_and(|state| clock::now() - state.hold_start().0 < LONGEST_PAUSE)
    }
}
