//! The JVM's own mutexes. They have no room for a handle, so they are found by address.
//!
//! Their hooks can run inside any other, so a thread has a second [`Recorder`] for them.

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use evtrace_format::{Lock, LockKind, WaitId};
use foldhash::fast::FixedState;
use parking_lot::Mutex;

use super::{Attempt, LockHandle};
use crate::intern::names;
use crate::vm::{JavaThread, RawFrame, SourceFrame, Walk};
use crate::{Recorder, TraceManager};

const SLOTS: usize = 2048;

#[derive(Default)]
struct Slot {
    /// Zero while the slot is free. Once set, it never changes.
    address: AtomicUsize,
    handle: AtomicU32,
}

/// An open-addressed table that is read without a lock, and is never more than half full.
#[derive(Default)]
pub(crate) struct VmLocks {
    slots: OnceLock<Box<[Slot]>>,
    /// How many slots are taken, and how many mutexes have had a serial number. Held to change a slot.
    counts: Mutex<(usize, u64)>,
}

/// The slot that has `address`, or the free one where it would go.
fn find(slots: &[Slot], address: usize) -> Option<&Slot> {
    let start = FixedState::default().hash_one(address) as usize;
    let mut candidates = (0..SLOTS).map(|step| &slots[start.wrapping_add(step) % SLOTS]);
    candidates.find(|slot| [0, address].contains(&slot.address.load(Acquire)))
}

/// A thread of which only the name is told: its stack cannot be walked wherever it takes a mutex.
#[derive(Clone, Copy, Debug)]
pub struct NamedThread<'a> {
    /// Its `Thread.threadId()`, or for a thread without one, a number from 2^62 up.
    pub id: u64,
    /// Its name.
    pub name: &'a [u8],
    /// Whether it is a virtual thread.
    pub is_virtual: bool,
}

impl JavaThread for NamedThread<'_> {
    fn id(&self) -> u64 {
        self.id
    }

    fn is_virtual(&self) -> bool {
        self.is_virtual
    }

    fn name_version(&self) -> u64 {
        FixedState::default().hash_one(self.name)
    }

    fn name(&self) -> Vec<u8> {
        self.name.into()
    }

    fn walk(&self, _: &mut [RawFrame], _: usize) -> Walk {
        Walk::default()
    }

    fn resolve(&self, _: RawFrame, _: &mut dyn FnMut(SourceFrame)) {}
}

impl TraceManager {
    /// The handle of the mutex at `address`, if its acquisitions and releases must be reported.
    #[inline]
    pub fn armed_vm_lock(&self, address: usize) -> Option<LockHandle> {
        let slot =
            find(self.sources.vm_locks.slots.get()?, address).filter(|slot| slot.address.load(Acquire) == address)?;
        Some(LockHandle(slot.handle.load(Relaxed)))
            .filter(|&lock| self.sources.locks.get(lock).is_some_and(|state| state.is_armed()))
    }

    fn track_vm_lock(&self, address: usize, name: &str) -> Option<LockHandle> {
        let slots = self.sources.vm_locks.slots.get_or_init(|| (0..SLOTS).map(|_| Slot::default()).collect());
        let (taken, serial) = &mut *self.sources.vm_locks.counts.lock();
        let slot = find(slots, address)?;
        if slot.address.load(Relaxed) == 0 {
            let lock = if *taken < SLOTS / 2 { self.sources.locks.add_state() } else { None }?;
            *taken += 1;
            slot.handle.store(lock.0, Relaxed);
            slot.address.store(address, Release);
        }
        let lock = LockHandle(slot.handle.load(Relaxed));
        let state = self.sources.locks.get(lock)?;
        // A mutex of another name may have had this address before.
        if state.details.lock().as_ref().is_none_or(|details| details.lock.class != name) {
            *serial += 1;
            state.assign(Some(vm_lock(*serial, name)));
        }
        Some(lock)
    }
}

fn vm_lock(serial: u64, name: &str) -> Lock {
    Lock { serial: Lock::VM_SERIAL + serial, kind: LockKind::Lock, class: name.into(), name: String::new() }
}

impl Recorder {
    /// The calling thread is about to block on the mutex at `address`. Pass the result to [`Self::end_wait`].
    pub fn begin_vm_wait(&mut self, thread: &NamedThread, address: usize, name: &[u8]) -> WaitId {
        let (manager, name) = (self.manager, names::text(name));
        if !self.mode().locks() {
            return WaitId::UNKNOWN;
        }
        let lock = manager.track_vm_lock(address, &name).ok_or_else(|| {
            manager.statistics.waits_untracked.add(1);
            manager.lock_id(vm_lock(0, &name))
        });
        self.open_wait(thread.id, Some(thread), lock, Attempt::default())
    }
}
