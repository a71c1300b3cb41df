//! The part of lock contention in the life of a recording.

use evtrace_format::{Body, Event, Nanos};
use parking_lot::Mutex;

use super::LockState;
use super::census::Census;
use crate::config::Config;
use crate::mode::Mode;
use crate::sources::{Engine, LASTING};
use crate::vm::World;
use crate::{TraceManager, clock};

/// Each nanosecond of a census of stuck locks is earned by this many, and at most [`CREDIT`] of those are owed.
const CENSUS_REST: u64 = 200;
const CREDIT: Nanos = Nanos::millis(100_000);

/// The least time between two of them.
const SHORTEST_GAP: Nanos = Nanos::millis(100);

/// An owner may leave the code that took a lock at any time, so it is looked at again after this long at the latest.
const LONGEST_GAP: Nanos = Nanos::millis(5000);

/// A hang usually ends with a kill, and no owner then tells of its hold. So the owners of the locks that are
/// *stuck* are looked up beforehand: once a lock with waiters has been neither taken nor released for
/// [`LASTING`], and whenever that time has doubled.
#[derive(Default)]
pub(crate) struct Contention {
    /// The latest census of the stuck locks, and when those so far will have been earned.
    stuck: Mutex<(Census, Nanos)>,
}

impl LockState {
    fn is_stuck(&self, now: Nanos) -> bool {
        self.has_waiters() && now - self.hold_start().0 >= LASTING
    }
}

impl TraceManager {
    /// Whether the ticker should take a [census](Self::count_stuck_locks) for the sake of this lock.
    pub(crate) fn is_newly_stuck(&self, state: &LockState, now: Nanos) -> bool {
        state.is_stuck(now) && self.mode().to_file() && {
            let ((census, earned_at), start) = (&*self.sources.contention.stuck.lock(), state.hold_start().0);
            let age_then = census.time - start;
            let gap = if state.is_held_exclusively() { age_then.min(LONGEST_GAP) } else { age_then };
            now + CREDIT >= *earned_at
                && now - census.time >= SHORTEST_GAP
                && (age_then < LASTING || now - census.time >= gap)
        }
    }

    /// Stops the JVM for a moment, to see who holds the stuck locks.
    pub(crate) fn count_stuck_locks(&self) {
        // Whoever has the control waits for the ticker, and takes a census anyway.
        let Some(_control) = self.control.try_lock().filter(|_| self.mode().locks()) else { return };
        let (began, mut census) = (clock::now(), self.sources.contention.stuck.lock().0.clone());
        self.vm.at_safepoint(&mut |world| {
            census = census.take_next(self, world, (self.mode(), began), |state| state.is_stuck(began));
        });
        let (cost, mut stuck) = (Nanos((clock::now() - began).0 * CENSUS_REST), self.sources.contention.stuck.lock());
        *stuck = (census, stuck.1.max(began) + cost);
    }
}

impl Engine for Contention {
    fn reset(&self, manager: &TraceManager, _: &Config) {
        manager.sources.waits.forget_sites();
        *self.stuck.lock() = Default::default();
    }

    fn start(&self, manager: &TraceManager, _: &Config) -> Result<(), &'static str> {
        let mode = manager.mode();
        // Locks can do without the ticker: they then never rest, and their owners are not sampled.
        if mode.locks() {
            manager.start_ticker();
        }
        manager.sources.waits.traced(mode).for_each(|(_, open)| open.arm(manager));
        Ok(())
    }

    fn stop(&self, manager: &TraceManager, _: Option<&dyn World>) {
        manager.sources.locks.disarm_all();
    }

    fn unfinished(&self, manager: &TraceManager, world: &dyn World, mode: Mode, time: Nanos) -> Vec<Event> {
        let (mut runs, before) = (Vec::new(), self.stuck.lock().0.clone());
        let census = before.take_next(manager, world, (mode, time), |state| {
            runs.extend(state.peek_run(state.id(manager), time));
            true
        });
        runs.into_iter().chain(census.waits(manager, mode, time, time)).chain(census.events(manager, time)).collect()
    }

    fn pending(&self, manager: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
        let census = &mut self.stuck.lock().0;
        census.forget_ended(manager);
        let waits =
            census.waits(manager, mode, time - LASTING, time).filter(|it| !matches!(it.body, Body::WaitPart(_)));
        waits.chain(census.events(manager, time)).collect()
    }

    fn restate(&self, manager: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
        let open = manager.sources.waits.traced(mode);
        let open = open.filter(|(_, open)| open.is_split(mode) && open.since <= time);
        open.map(|(wait, open)| open.begin_event(manager, wait, time)).collect()
    }

    fn add_ids(&self, manager: &TraceManager, ids: &mut Vec<u32>) {
        ids.extend(manager.sources.waits.open().flat_map(|(_, open)| open.ids()));
        ids.extend(self.stuck.lock().0.ids());
    }

    fn bytes(&self, manager: &TraceManager) -> usize {
        manager.sources.locks.bytes() + manager.sources.waits.bytes()
    }
}
