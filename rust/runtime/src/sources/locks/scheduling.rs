//! Asks the kernel whether owners and waiters had a core.
//!
//! A thread reads its own times, and writes how they have grown since its last reading. A reading as a hold begins
//! and one as it ends tell of just that hold. They cost too much for every hold, so the holds of a lock take turns.
//! Only a file gets them, since the Java API has no such event.

use std::sync::OnceLock;

use evtrace_format::{Event, Nanos, Scheduled, Throttled};

use super::sampler::LONG_HOLD;
use super::{LockHandle, LockState, Time};
use crate::kernel::{Quota, ThreadTimes, Tid};
use crate::vm::JavaThread;
use crate::{Recorder, TraceManager, clock};

/// A lock has a turn this often. A hold this long needs none.
const TURN: Nanos = Nanos::millis(4);

/// A very hot lock has a turn only this often for the end of a wait. That reading lengthens a hold which is sure to be short.
const HOT_TURN: Nanos = Nanos::millis(40);

/// Locks share this many turns, which bounds the readings of a program that has thousands.
const TURNS: usize = 16;

/// An owner that is asked for its stack reads its times too, if they are this old.
const STALE: Nanos = Nanos::millis(20);

/// The least time between two looks at the quota. Its period is 100 ms by default.
const QUOTA_TICK: Nanos = Nanos::millis(50);

/// A thread's latest reading.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    time: Nanos,
    times: ThreadTimes,
}

#[derive(Default)]
pub(crate) struct Scheduling {
    /// When each turn was last taken.
    turns: [Time; TURNS],
    quota: OnceLock<Option<Quota>>,
}

impl Scheduling {
    fn take_turn(&self, lock: LockHandle, now: Nanos, spacing: Nanos) -> bool {
        let turn = &self.turns[lock.0 as usize % TURNS];
        (now - turn.get() >= spacing).then(|| turn.set(now)).is_some()
    }
}

impl Recorder {
    /// The calling thread has taken a lock `now`, after a wait that began at `since`.
    pub(super) fn read_after_wait(&mut self, thread: &dyn JavaThread, lock: &LockState, since: Nanos, now: Nanos) {
        let spacing = if lock.is_resting() { HOT_TURN } else { TURN };
        if now - since >= LONG_HOLD && self.manager.sources.scheduling.take_turn(lock.handle(), now, spacing) {
            self.read_times(thread, now);
        }
    }

    /// The calling thread let go of a lock at `end`, a moment ago.
    pub(super) fn read_after_hold(&mut self, thread: &dyn JavaThread, lock: LockHandle, held: Nanos, end: Nanos) {
        let was_read_within = self.reading.time + held + LONG_HOLD >= end;
        if held >= TURN
            || held >= LONG_HOLD && (was_read_within || self.manager.sources.scheduling.take_turn(lock, end, TURN))
        {
            self.read_times(thread, end);
        }
    }

    /// An owner is being sampled. With the agent, it is not the calling thread.
    pub(super) fn read_during_hold(&mut self, thread: &dyn JavaThread, now: Nanos) {
        if thread.id() == self.owner && now - self.reading.time >= STALE {
            self.read_times(thread, now);
        }
    }

    /// Writes the calling thread's times as they were at `time`.
    fn read_times(&mut self, thread: &dyn JavaThread, time: Nanos) {
        let (manager, mode, before) = (self.manager, self.mode(), self.reading);
        if self.for_vm_locks || !mode.to_file() || time <= before.time || manager.mutes(mode, thread.id()) {
            return;
        }
        let Some(mut times) = Tid::current().times() else { return };
        // The waiter that a release wakes often takes its owner's core. That is no part of the hold.
        times.queued = (times.queued - (clock::now() - time)).max(before.times.queued);
        self.reading = Reading { time, times };
        let scheduled = Scheduled {
            thread: manager.or_unknown(self.capture.thread(&manager.tables, thread)),
            duration: if before.time == Nanos::ZERO || thread.is_virtual() { Nanos::ZERO } else { time - before.time },
            running: times.running - before.times.running,
            queued: times.queued - before.times.queued,
        };
        self.emit([scheduled.at(time)]);
    }
}

/// The ticker's latest look at the quota: when, and how long that had stopped the process by then.
#[derive(Default)]
pub(crate) struct QuotaWatch(Option<(Nanos, Nanos)>);

impl QuotaWatch {
    /// Gives an event if the quota has stopped the process since the last look.
    pub fn look(&mut self, manager: &TraceManager, now: Nanos) -> Option<Event> {
        let quota = manager.sources.scheduling.quota.get_or_init(Quota::find).as_ref()?;
        if !manager.mode().to_file() || self.0.is_some_and(|(time, _)| now - time < QUOTA_TICK) {
            return None;
        }
        let total = quota.throttled()?;
        let (time, before) = self.0.replace((now, total))?;
        let millicores = (quota.cores * 1000.0).round() as u32;
        (total > before).then(|| Throttled { span: now - time, stopped: total - before, millicores }.at(now))
    }
}
