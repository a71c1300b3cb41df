//! The thread that asks others for samples of their stacks, and ends the rests of very hot locks.
//!
//! It sleeps unless some lock has waiters or methods are sampled. Its ticks come at random
//! distances, so that it keeps step with nothing in the program.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use evtrace_format::Nanos;
use parking_lot::{Condvar, Mutex};

use crate::random::Random;
use crate::sources::locks::{LockState, QuotaWatch, Time, Wanted};
use crate::{LockHandle, Recorder, Source, TraceManager, clock};

/// The mean time between visits to the locks that have waiters, and the same while one of them rests.
const LOCK_TICK: Nanos = Nanos::millis(5);
const RESTING_TICK: Nanos = Nanos::millis(2);

/// Bounds the work of a tick. Beyond this, locks take turns.
const LOCKS_PER_TICK: usize = 256;

#[derive(Default)]
struct Watchlist {
    locks: VecDeque<LockHandle>,
    next_visit: Option<Nanos>,
    has_ended: bool,
}

#[derive(Default)]
pub(crate) struct Ticker {
    started: AtomicBool,
    watchlist: Mutex<Watchlist>,
    changed: Condvar,
    pub method_interval: Time,
    /// Held while the ticker is in the VM, so that a recording can end with it outside.
    in_vm: Mutex<()>,
}

impl Ticker {
    /// Has the ticker visit a lock for as long as it has waiters.
    #[inline]
    pub fn watch(&self, state: &LockState) {
        if !state.is_on_watchlist() && self.started.load(Relaxed) && state.set_on_watchlist(true) {
            let mut watchlist = self.watchlist.lock();
            watchlist.locks.push_back(state.handle());
            let asleep = watchlist.next_visit.is_none();
            drop(watchlist);
            if asleep {
                self.changed.notify_one();
            }
        }
    }

    /// Whether some lock has had waiters since the last tick.
    pub fn sees_contention(&self) -> bool {
        let watchlist = self.watchlist.lock();
        !watchlist.locks.is_empty() || watchlist.next_visit.is_some()
    }

    /// Returns once no tick that began during the recording is still in the VM.
    pub fn await_tick(&self) {
        drop(self.in_vm.lock());
    }
}

impl TraceManager {
    /// Readies the ticker for the recording whose mode has just been set. False if the VM cannot run one.
    pub(crate) fn start_ticker(&self) -> bool {
        let ticker = &self.ticker;
        if !ticker.started.load(Relaxed) {
            ticker.started.store(self.vm.start_ticker(), Relaxed);
        }
        let _watchlist = ticker.watchlist.lock();
        ticker.changed.notify_one();
        ticker.started.load(Relaxed)
    }

    /// The life of the thread that [`Vm::start_ticker`](crate::vm::Vm::start_ticker) starts.
    /// It returns only after [`Self::end_ticker`].
    pub fn run_ticker(&'static self) {
        let (mut quota, mut recorder) = (QuotaWatch::default(), None);
        let (mut random, mut next_methods, mut lock_tick) = (Random::fresh(0), None, LOCK_TICK);
        while let Some((methods_due, locks_due)) = self.await_due(&mut next_methods, lock_tick, &mut random) {
            let _in_vm = self.ticker.in_vm.lock();
            let mut wanted = Wanted::default();
            if locks_due {
                lock_tick = if self.visit_locks(&mut wanted) { RESTING_TICK } else { LOCK_TICK };
            }
            let methods = methods_due && self.mode().has(Source::Methods);
            if methods || !wanted.is_empty() {
                let unnamed_owner = wanted.unnamed_owner;
                self.vm.request_samples(methods, wanted.sorted_owners(), unnamed_owner);
            }
            if locks_due {
                self.sources.absent_owners.replace(&wanted);
                if let Some(event) = quota.look(self, clock::now()).filter(|_| self.mode().locks()) {
                    recorder.get_or_insert_with(|| Recorder::new(self, 0)).emit([event]);
                }
            }
            if wanted.census {
                self.count_stuck_locks();
            }
        }
    }

    /// Ends the ticker for good, for a VM that has [shut down](Self::shut_down) the tracer.
    pub fn end_ticker(&self) {
        self.ticker.watchlist.lock().has_ended = true;
        self.ticker.changed.notify_one();
    }

    /// Sleeps until it is time to sample methods, to visit locks, or both, and says which.
    fn await_due(
        &self,
        next_methods: &mut Option<Nanos>,
        lock_tick: Nanos,
        random: &mut Random,
    ) -> Option<(bool, bool)> {
        let mut watchlist = self.ticker.watchlist.lock();
        while !watchlist.has_ended {
            let now = clock::now();
            let Nanos(interval) = self.ticker.method_interval.get();
            let mut method_tick = || random.between(Nanos(interval / 2), Nanos(interval / 2 * 3));
            *next_methods =
                self.mode().has(Source::Methods).then(|| next_methods.unwrap_or_else(|| now + method_tick()));
            let methods_due = next_methods.is_some_and(|time| time <= now);
            if let Some(time) = next_methods.as_mut().filter(|_| methods_due) {
                *time = (*time).max(now - Nanos(interval)) + method_tick();
            }

            if watchlist.next_visit.is_none() && !watchlist.locks.is_empty() {
                watchlist.next_visit = Some(now + random.between(Nanos::ZERO, lock_tick + lock_tick));
            }
            let locks_due = watchlist.next_visit.take_if(|time| *time <= now).is_some();
            if methods_due || locks_due {
                return Some((methods_due, locks_due));
            }
            match watchlist.next_visit.into_iter().chain(*next_methods).min() {
                Some(time) => _ = self.ticker.changed.wait_for(&mut watchlist, Duration::from_nanos((time - now).0)),
                None => self.ticker.changed.wait(&mut watchlist),
            }
        }
        None
    }

    /// Collects the owners to sample, and drops the locks that have no waiters. Says whether any rested.
    fn visit_locks(&self, wanted: &mut Wanted) -> bool {
        let mut watchlist = self.ticker.watchlist.lock();
        let count = watchlist.locks.len().min(LOCKS_PER_TICK);
        let mut locks: Vec<_> =
            watchlist.locks.drain(..count).filter_map(|lock| self.sources.locks.get(lock)).collect();
        drop(watchlist);

        let (now, recording, mut rested) = (clock::now(), self.mode().locks(), false);
        locks.retain(|state| {
            rested |= state.is_resting();
            state.interrupt_rest(clock::now);
            if self.visit_pool(state, wanted) || recording && state.has_waiters() {
                wanted.add_owners_of(state, now);
                wanted.census |= self.is_newly_stuck(state, now);
                return true;
            }
            // A thread that blocks meanwhile either puts the lock back, or is seen here.
            state.set_on_watchlist(false);
            self.mode().locks() && state.has_waiters() && state.set_on_watchlist(true)
        });
        self.ticker.watchlist.lock().locks.extend(locks.into_iter().map(LockState::handle));
        rested
    }
}
