//! What is known of one contended lock.

use std::mem::offset_of;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use evtrace_format::{Event, Lock, LockId, Nanos, ShortHolds};
use parking_lot::Mutex;
use static_assertions::const_assert_eq;

use super::gate::{Gate, Time};
use super::pacer::Pacer;
use super::sampler::Sampler;
use super::shares::Shares;
use crate::{LockHandle, LockRole, TraceManager, clock};

/// The distance between the states of consecutive lock handles.
///
/// Front ends read the start of a state directly: a `u32` whose lowest bit says that the lock is
/// armed and whose next says that it rests, the handle as a `u32`, and a `u64` that is zero if the
/// next acquisition is to be reported. They count the releases that they do not report in the `u32` at 64.
pub const LOCK_STATE_BYTES: usize = 128;

const_assert_eq!(size_of::<LockState>(), LOCK_STATE_BYTES);
const_assert_eq!(offset_of!(LockState, gate.word), 0);
const_assert_eq!(offset_of!(LockState, gate.handle), 4);
const_assert_eq!(offset_of!(LockState, gate.acquired_at), 8);
const_assert_eq!(offset_of!(LockState, unseen), 64);

/// Stays in the count of unseen releases, once the front end has shown that it keeps one.
const COUNTING: u32 = 1 << 31;

/// The skipped holds since the last record, unless it has no start. The latest ended at the lock's last release.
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
    unseen: u32,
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
        self.run.start = if self.run.start == Nanos::ZERO { start } else { self.run.start };
        self.run.held += held;
        self.run.count = self.run.count.saturating_add(count);
        self.released_at = end;
    }

    /// How many releases the front end has counted since the last call, if it counts.
    pub fn take_unseen(&mut self) -> Option<u32> {
        (self.unseen != 0).then(|| std::mem::replace(&mut self.unseen, COUNTING) & !COUNTING)
    }

    /// Ends the run of skipped holds, if there is one, and gives its record.
    pub fn take_run(&mut self, now: Nanos) -> Option<ShortHolds> {
        let Run { start, held, count } = std::mem::take(&mut self.run);
        let lock = LockId::UNKNOWN;
        (start != Nanos::ZERO).then_some(ShortHolds {
            lock,
            age: now - start,
            span: self.released_at - start,
            held,
            count,
        })
    }
}

pub(crate) struct Details {
    pub lock: Lock,
    pub shares: Shares,
    /// Its role, for as long as a name is sought.
    unnamed: Option<LockRole>,
    /// The name that was found, which the locks of one site share.
    name: Option<Arc<str>>,
}

impl Details {
    fn definition(&self) -> Lock {
        let mut lock = self.lock.clone();
        lock.name.extend(self.name.as_deref());
        lock
    }
}

/// While the lock rests, every hold reads the first cache line and writes the second. If they were one, each
/// thread that wants the lock would take that line from its owner.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct LockState {
    pub(crate) gate: Gate,
    pub(super) last_wait_end: Time,
    pub(super) released_at: Time,
    sampler: AtomicU64,
    run_start: Time,
    run_count: AtomicU32,
    /// The low half of the exclusive owner's id, or zero. It only tells the ticker whom to ask.
    owner: AtomicU32,

    /// The front end adds one for each release while the lock rests and is not armed. It does so as the owner.
    pub(super) unseen: AtomicU32,
    /// A run ends with the ticker's next visit, long before this is full.
    run_held: AtomicU32,
    /// The lock's id in the low half, and in the high half the cycle for which that holds.
    interned: AtomicU64,
    pub(crate) details: Mutex<Option<Box<Details>>>,
    pub(super) pacer: Pacer,
}

impl Deref for LockState {
    type Target = Gate;

    fn deref(&self) -> &Gate {
        &self.gate
    }
}

impl LockState {
    pub(super) fn new(handle: u32) -> Self {
        Self { gate: Gate { handle, ..Gate::default() }, ..Self::default() }
    }

    pub(crate) fn handle(&self) -> LockHandle {
        LockHandle(self.handle)
    }

    /// Makes this the state of another lock, or of none.
    pub(super) fn assign(&self, lock: Option<Lock>) {
        let details = |lock| Box::new(Details { lock, shares: Shares::default(), unnamed: None, name: None });
        *self.details.lock() = lock.map(details);
        self.interned.store(0, Relaxed);
        self.close(true);
        self.force_disarm();
    }

    /// Makes this the state of one of the program's locks.
    pub(super) fn assign_as(&self, lock: Lock, role: LockRole) {
        let unnamed = role.if_unnamed(&lock);
        self.assign(Some(lock));
        self.details.lock().iter_mut().for_each(|details| details.unnamed = unnamed);
    }

    /// The lock's role, if it lacks a name that the program's code may have.
    pub(super) fn unnamed_role(&self) -> Option<LockRole> {
        self.details.lock().as_ref()?.unnamed
    }

    /// The lock is defined anew, with its name, when its id is next asked for.
    pub(super) fn set_name(&self, name: Arc<str>) {
        if let Some(details) = self.details.lock().as_mut().filter(|details| details.unnamed.is_some()) {
            (details.unnamed, details.name) = (None, Some(name));
            self.interned.store(0, Relaxed);
        }
    }

    /// The lock's id in the trace.
    pub(crate) fn id(&self, manager: &TraceManager) -> LockId {
        let (cached, cycle) = (self.interned.load(Relaxed), manager.tables.cycle());
        if (cached >> 32) as u32 == cycle && cached as u32 != 0 {
            return LockId(cached as u32);
        }
        let lock = self.details.lock().as_ref().map(|details| details.definition());
        let id = lock.map_or(0, |lock| manager.lock_id(lock).0);
        self.interned.store(u64::from(cycle) << 32 | u64::from(id), Relaxed);
        LockId(id)
    }

    pub(super) fn end_wait(&self, now: Nanos) {
        self.last_wait_end.raise(now);
        self.remove_waiter();
    }

    /// Whether anyone has been blocked at some time since `start`.
    pub(crate) fn was_contended_since(&self, start: Nanos) -> bool {
        self.has_waiters() || self.last_wait_end.get() > start
    }

    pub(super) fn force_disarm(&self) {
        self.close(false);
        let (acquired_at, sampler, run, owner, unseen) = Default::default();
        self.set_owned(Owned { acquired_at, released_at: self.released_at.get(), sampler, run, owner, unseen });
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
            self.estimate_until(&mut owned, self.armed_at.get().min(now), false);
        }
        owned.take_run(now).map(|run| ShortHolds { lock, ..run }.at(now))
    }

    #[inline]
    pub(super) fn owned(&self) -> Owned {
        Owned {
            acquired_at: self.acquired_at.get(),
            released_at: self.released_at.get(),
            sampler: Sampler::from_bits(self.sampler.load(Relaxed)),
            run: Run {
                start: self.run_start.get(),
                held: Nanos(self.run_held.load(Relaxed).into()),
                count: self.run_count.load(Relaxed),
            },
            unseen: self.unseen.load(Relaxed),
            owner: self.owner(),
        }
    }

    #[inline]
    pub(super) fn set_owned(&self, owned: Owned) {
        self.acquired_at.set(owned.acquired_at);
        self.released_at.set(owned.released_at);
        self.sampler.store(owned.sampler.to_bits(), Relaxed);
        self.run_start.set(owned.run.start);
        self.run_held.store(owned.run.held.0.try_into().unwrap_or(u32::MAX), Relaxed);
        self.unseen.store(owned.unseen, Relaxed);
        self.run_count.store(owned.run.count, Relaxed);
        self.owner.store(owned.owner, Relaxed);
    }
}
