//! The part of lock contention in the life of a recording.

use evtrace_format::{Event, Nanos};
use parking_lot::Mutex;

use super::LockState;
use super::census::Census;
use crate::config::Config;
use crate::mode::Mode;
use crate::sources::{Engine, LASTING};
use crate::vm::World;
use crate::{TraceManager, clock};

/// The time between two censuses of stuck locks is at least this many times as long as the first took.
const CENSUS_REST: u64 = 200;

/// A hang usually ends with a kill, and no owner then tells of its hold. So the owners of the locks that are
/// *stuck* are looked up beforehand: once a hold with waiters is [`LASTING`], and whenever its age has doubled.
#[derive(Default)]
pub(crate) struct Contention {
    /// The latest census of the stuck locks, and the earliest time for the next.
    stuck: Mutex<(Census, Nanos)>,
}

impl LockState {
    fn is_stuck(&self, now: Nanos) -> bool {
        let is_shared = || self.details.lock().as_ref().is_some_and(|it| it.shares.is_held(self.armed_at.get()));
        self.has_waiters()
            && now - self.hold_start().0 >= LASTING
            && (self.is_held_exclusively() || self.is_resting() || is_shared())
    }
}

impl TraceManager {
    /// Whether the ticker should take a [census](Self::count_stuck_locks) for the sake of this lock.
    pub(crate) fn is_newly_stuck(&self, state: &LockState, now: Nanos) -> bool {
        state.is_stuck(now) && !self.mode().to_java() && {
            let ((census, next), start) = (&*self.sources.contention.stuck.lock(), state.hold_start().0);
            now >= *next
                && (census.time - start < LASTING || now - start >= (census.time - start) + (census.time - start))
        }
    }

    /// Stops the JVM for a moment, to see who holds the stuck locks.
    pub(crate) fn count_stuck_locks(&self) {
        // Whoever has the control waits for the ticker, and takes a census anyway.
        let Some(_control) = self.control.try_lock().filter(|_| self.mode().locks()) else { return };
        let (began, mut census) = (clock::now(), Census::default());
        self.vm.at_safepoint(&mut |world| {
            census = Census::take(self, world, self.mode(), began, |state| state.is_stuck(began));
        });
        let now = clock::now();
        *self.sources.contention.stuck.lock() =
            (census, now + Nanos((now - began).0 * CENSUS_REST).max(Nanos::millis(100)));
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
        let mut runs = Vec::new();
        let census = Census::take(manager, world, mode, time, |state| {
            runs.extend(state.peek_run(state.id(manager), time));
            true
        });
        runs.into_iter().chain(census.waits(manager, mode, time, time)).chain(census.holds(manager, time)).collect()
    }

    fn pending(&self, manager: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
        let census = &mut self.stuck.lock().0;
        census.forget_ended(manager);
        census.waits(manager, mode, time - LASTING, time).chain(census.holds(manager, time)).collect()
    }

    fn restate(&self, manager: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
        let open = manager.sources.waits.traced(mode);
        let open = open.filter(|(_, open)| open.is_split(mode.to_java()) && open.since <= time);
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
