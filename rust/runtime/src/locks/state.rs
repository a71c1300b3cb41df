//! What is known of one contended lock.

use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

use evtrace_format::{Event, Lock, LockId, Nanos, ShortHolds};
use parking_lot::Mutex;
use static_assertions::const_assert_eq;

use super::pacer::Pacer;
use super::sampler::Sampler;
use super::shares::Shares;
use crate::{LockHandle, TraceManager, clock};

/// The distance between the states of consecutive lock handles.
///
/// Front ends read the start of a state directly: a `u32` whose lowest bit says that the lock is
/// armed and whose next says that it rests, the handle as a `u32`, and a `u64` that is zero if the
/// next acquisition is to be reported.
pub const LOCK_STATE_BYTES: usize = 128;

const_assert_eq!(size_of::<LockState>(), LOCK_STATE_BYTES);
const_assert_eq!(offset_of!(LockState, word), 0);
const_assert_eq!(offset_of!(LockState, handle), 4);
const_assert_eq!(offset_of!(LockState, acquired_at), 8);

pub(super) const ARMED: u32 = 1;
/// While the lock is not armed, its holds go unseen although it has waiters.
pub(super) const RESTING: u32 = 2;
/// The next release ends the rest.
pub(super) const DUE: u32 = 4;
/// The lock has had shared holders, so it may not rest.
pub(super) const SHARED: u32 = 8;
/// The lock is on the ticker's list.
pub(super) const WATCHED: u32 = 16;
pub(super) const ONE_WAITER: u32 = 32;

/// A time that is shared without ordering anything.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Time(AtomicU64);

impl Time {
    pub fn get(&self) -> Nanos {
        Nanos(self.0.load(Relaxed))
    }

    pub fn set(&self, time: Nanos) {
        self.0.store(time.0, Relaxed);
    }

    pub(super) fn raise(&self, time: Nanos) {
        self.0.fetch_max(time.0, Relaxed);
    }
}

/// The skipped holds since the last record. The latest ended at the lock's last release.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub start: Nanos,
    pub held: Nanos,
    pub count: u32,
}

/// What only the exclusive owner changes. The traced lock itself keeps the owners apart.
#[derive(Clone, Copy)]
pub(super) struct Owned {
    pub acquired_at: Nanos,
    pub released_at: Nanos,
    pub sampler: Sampler,
    pub run: Run,
    pub owner: u32,
}

impl Owned {
    /// The same, once the lock has been let go at `time`.
    #[inline]
    pub fn released(self, time: Nanos) -> Self {
        Self { acquired_at: Nanos::ZERO, released_at: time, owner: 0, ..self }
    }

    /// Adds `count` holds from `start` to `end` to the run of skipped ones.
    #[inline]
    pub fn skip(&mut self, start: Nanos, end: Nanos, held: Nanos, count: u32) {
        self.run.start = if self.run.count == 0 { start } else { self.run.start };
        self.run.held += held;
        self.run.count = self.run.count.saturating_add(count);
        self.released_at = end;
    }

    /// Ends the run of skipped holds, if there is one, and gives its record.
    pub fn take_run(&mut self, now: Nanos) -> Option<ShortHolds> {
        let Run { start, held, count } = std::mem::take(&mut self.run);
        let lock = LockId::UNKNOWN;
        (count > 0).then_some(ShortHolds { lock, age: now - start, span: self.released_at - start, held, count })
    }
}

pub(crate) struct Details {
    pub lock: Lock,
    pub shares: Shares,
}

/// The first cache line has all that an exclusive hold touches.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct LockState {
    /// The flags, plus [`ONE_WAITER`] for each blocked thread. Waiters count even between recordings.
    pub(super) word: AtomicU32,
    pub(super) handle: u32,
    /// When the exclusive owner took the lock; `armed_at` if that was earlier; zero if there is none.
    pub(super) acquired_at: Time,
    pub(crate) armed_at: Time,
    pub(super) released_at: Time,
    sampler: AtomicU64,
    run_start: Time,
    run_held: Time,
    run_count: AtomicU32,
    /// The low half of the exclusive owner's id, or zero. It only tells the ticker whom to ask.
    owner: AtomicU32,

    pub(super) last_wait_end: Time,
    /// The lock's id in the low half, and in the high half the cycle for which that holds.
    interned: AtomicU64,
    pub(crate) details: Mutex<Option<Box<Details>>>,
    pub(super) pacer: Pacer,
}

impl LockState {
    pub(super) fn new(handle: u32) -> Self {
        Self { handle, ..Self::default() }
    }

    pub(crate) fn handle(&self) -> LockHandle {
        LockHandle(self.handle)
    }

    /// Whether the ticker visits the lock.
    #[inline]
    pub(crate) fn is_on_watchlist(&self) -> bool {
        self.word.load(SeqCst) & WATCHED != 0
    }

    /// Returns whether that changed anything.
    pub(crate) fn set_on_watchlist(&self, on: bool) -> bool {
        let before = if on { self.word.fetch_or(WATCHED, SeqCst) } else { self.word.fetch_and(!WATCHED, SeqCst) };
        (before & WATCHED != 0) != on
    }

    /// Makes this the state of another lock, or of none.
    pub(super) fn assign(&self, lock: Option<Lock>) {
        *self.details.lock() = lock.map(|lock| Box::new(Details { lock, shares: Shares::default() }));
        self.interned.store(0, Relaxed);
        self.word.fetch_and(!SHARED, SeqCst);
        self.force_disarm();
    }

    /// The lock's id in the trace.
    pub(crate) fn id(&self, manager: &TraceManager) -> LockId {
        let (cached, cycle) = (self.interned.load(Relaxed), manager.tables.cycle());
        if (cached >> 32) as u32 == cycle && cached as u32 != 0 {
            return LockId(cached as u32);
        }
        let lock = self.details.lock().as_ref().map(|details| details.lock.clone());
        let id = lock.map_or(0, |lock| manager.lock_id(lock).0);
        self.interned.store(u64::from(cycle) << 32 | u64::from(id), Relaxed);
        LockId(id)
    }

    pub(crate) fn is_armed(&self) -> bool {
        self.word.load(Relaxed) & ARMED != 0
    }

    pub(crate) fn has_waiters(&self) -> bool {
        self.word.load(SeqCst) >= ONE_WAITER
    }

    pub(super) fn add_waiter(&self) {
        self.word.fetch_add(ONE_WAITER, SeqCst);
    }

    pub(super) fn remove_waiter(&self, now: Nanos) {
        self.last_wait_end.raise(now);
        self.word.fetch_sub(ONE_WAITER, SeqCst);
    }

    /// Whether anyone has been blocked at some time since `start`.
    pub(crate) fn was_contended_since(&self, start: Nanos) -> bool {
        self.has_waiters() || self.last_wait_end.get() > start
    }

    /// Makes the VM report acquisitions and releases. Whoever holds the lock is taken to begin at `since`.
    pub(crate) fn arm(&self, since: Nanos, held_shared: bool) {
        if self.is_resting() {
            self.probe(!held_shared);
        } else if !self.is_armed() && self.word.fetch_or(ARMED, SeqCst) & ARMED == 0 {
            self.armed_at.set(since);
            self.acquired_at.set(if held_shared { Nanos::ZERO } else { since });
        }
    }

    /// Disarms the lock unless a thread is blocked on it, and says whether it did.
    pub(super) fn try_disarm(&self) -> bool {
        let disarmed = |word: u32| (word < ONE_WAITER && word & ARMED != 0).then_some(word & !ARMED);
        self.word.fetch_update(SeqCst, SeqCst, disarmed).is_ok()
    }

    /// Undoes what a release did to the flags, given whether the lock rested before it.
    pub(super) fn rearm(&self, rested: bool) {
        self.word.fetch_or(if rested { ARMED | RESTING } else { ARMED }, SeqCst);
        if !rested && self.is_resting() {
            self.end_rest();
        }
    }

    pub(super) fn force_disarm(&self) {
        self.word.fetch_and(!(ARMED | RESTING | DUE), SeqCst);
        let (acquired_at, sampler, run, owner) = Default::default();
        self.set_owned(Owned { acquired_at, released_at: self.released_at.get(), sampler, run, owner });
        self.pacer.reset();
    }

    /// Notes an exclusive acquisition. One that is nested in another changes nothing.
    #[inline]
    pub(super) fn stamp(&self, owner: u32) {
        if self.acquired_at.get() == Nanos::ZERO {
            self.acquired_at.set(clock::now());
            self.owner.store(owner, Relaxed);
        }
    }

    pub(crate) fn owner(&self) -> u32 {
        self.owner.load(Relaxed)
    }

    /// Names an owner that took the lock before it was armed.
    pub(crate) fn suggest_owner(&self, owner: u32) {
        if self.owner() != owner && owner != 0 && self.is_armed() {
            self.owner.store(owner, Relaxed);
        }
    }

    /// Forgets the exclusive owner that [`Self::arm`] presumed, as the holders turn out to share.
    pub(super) fn forget_presumed_owner(&self) {
        if self.word.load(Relaxed) & SHARED == 0 {
            self.word.fetch_or(SHARED, SeqCst);
            self.end_rest();
        }
        let _ = self.acquired_at.0.compare_exchange(self.armed_at.get().0, 0, Relaxed, Relaxed);
    }

    /// When the current exclusive hold began, and whether it may truly have begun earlier.
    #[inline]
    pub(crate) fn hold_start(&self) -> (Nanos, bool) {
        let acquired_at = self.acquired_at.get();
        let earliest = self.armed_at.get().max(self.released_at.get());
        (acquired_at.max(earliest), acquired_at <= earliest)
    }

    pub(crate) fn is_held_exclusively(&self) -> bool {
        self.acquired_at.get() != Nanos::ZERO
    }

    /// The record of the skipped holds so far, for a snapshot. The run goes on.
    pub(crate) fn peek_run(&self, lock: LockId, now: Nanos) -> Option<Event> {
        let mut owned = self.owned();
        if self.is_resting() {
            self.estimate_until(&mut owned, self.armed_at.get().min(now));
        }
        owned.take_run(now).map(|run| ShortHolds { lock, ..run }.at(now))
    }

    #[inline]
    pub(super) fn owned(&self) -> Owned {
        Owned {
            acquired_at: self.acquired_at.get(),
            released_at: self.released_at.get(),
            sampler: Sampler::from_bits(self.sampler.load(Relaxed)),
            run: Run { start: self.run_start.get(), held: self.run_held.get(), count: self.run_count.load(Relaxed) },
            owner: self.owner(),
        }
    }

    #[inline]
    pub(super) fn set_owned(&self, owned: Owned) {
        self.acquired_at.set(owned.acquired_at);
        self.released_at.set(owned.released_at);
        self.sampler.store(owned.sampler.to_bits(), Relaxed);
        self.run_start.set(owned.run.start);
        self.run_held.set(owned.run.held);
        self.run_count.store(owned.run.count, Relaxed);
        self.owner.store(owned.owner, Relaxed);
    }
}
