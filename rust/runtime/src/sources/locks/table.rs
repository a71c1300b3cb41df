//! From objects to lock states, however the collector moves them.
//!
//! An identity hash would be simpler, but installing one changes the hashes that the program sees.
//! So objects are found by address, and the index is rebuilt when a lookup finds it out of date.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use evtrace_format::LockId;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::naming::LockNames;
use super::shares::Holder;
use super::state::LOCK_STATE_BYTES;
use super::{LockHandle, LockRole, LockState};
use crate::slab::Slab;
use crate::vm::{Object, Vm, Weak};
use crate::{TraceManager, clock};

/// A state, its details with a class name, and its place in a half-empty index.
const LOCK_BYTES: usize = LOCK_STATE_BYTES + 160 + 64;

#[derive(Default)]
struct Index {
    by_address: HashMap<(usize, LockRole), (LockHandle, Arc<Weak>)>,
    /// The heap epoch for which the addresses hold.
    epoch: u64,
    free: Vec<LockHandle>,
    last_serial: u64,
}

pub(crate) struct LockTable {
    states: Slab<LockState>,
    index: Mutex<Index>,
    /// For how many more shared holders there is memory.
    pub(super) holder_room: AtomicIsize,
    most_holders: isize,
    pub(super) names: LockNames,
}

impl LockTable {
    pub fn new(budget: usize) -> Self {
        let most_holders = (budget / 8 / size_of::<Holder>()) as isize;
        let states = Slab::new(budget / 8 * 7 / LOCK_BYTES);
        Self {
            states,
            index: Mutex::default(),
            holder_room: most_holders.into(),
            most_holders,
            names: LockNames::default(),
        }
    }

    #[inline]
    pub fn get(&self, lock: LockHandle) -> Option<&LockState> {
        self.states.get(lock.0)
    }

    /// A state that no object has.
    pub(super) fn add_state(&self) -> Option<LockHandle> {
        self.states.push(LockState::new).map(LockHandle)
    }

    /// The armed locks, each with its object and role. Those that rest are armed first. Whoever is left with the
    /// last copy of a reference releases it.
    pub fn armed(&self) -> Vec<(&LockState, Arc<Weak>, LockRole)> {
        let index = self.index.lock();
        let armed = index.by_address.iter().filter_map(|(&(_, role), (lock, weak))| {
            let state = self.get(*lock)?;
            state.interrupt_rest(clock::now);
            state.is_armed().then(|| (state, Arc::clone(weak), role))
        });
        armed.collect()
    }

    pub fn disarm_all(&self) {
        self.states.iter().for_each(|(_, state)| state.force_disarm());
    }

    pub fn len(&self) -> usize {
        self.index.lock().by_address.len()
    }

    pub fn bytes(&self) -> usize {
        let holders = (self.most_holders - self.holder_room.load(Relaxed)) as usize;
        self.states.len() as usize * LOCK_BYTES + holders * size_of::<Holder>()
    }

    /// Brings the addresses up to date, and frees the states of dead objects.
    fn refresh(&self, index: &mut Index, vm: &dyn Vm) {
        let epoch = vm.heap_epoch();
        if std::mem::replace(&mut index.epoch, epoch) == epoch {
            return;
        }
        for ((_, role), (lock, weak)) in index.by_address.drain().collect::<Vec<_>>() {
            if let Some(address) = vm.weak_address(&weak) {
                index.by_address.insert((address, role), (lock, weak));
            } else if let Some(state) = self.get(lock) {
                Arc::into_inner(weak).into_iter().for_each(|weak| vm.release_weak(weak));
                let holders = state.details.lock().as_ref().map_or(0, |details| details.shares.capacity());
                self.holder_room.fetch_add(holders as isize, Relaxed);
                state.assign(None);
                index.free.push(lock);
            }
        }
    }
}

impl TraceManager {
    /// The handle of a lock that is tracked already.
    pub fn find_lock(&self, object: &dyn Object, role: LockRole) -> Option<LockHandle> {
        let mut index = self.sources.locks.index.lock();
        self.sources.locks.refresh(&mut index, &*self.vm);
        index.by_address.get(&(object.address(), role)).map(|&(lock, _)| lock)
    }

    /// The handle of a lock, which is tracked from now on if it was not. `None` if there is no room.
    pub fn track_lock(&self, object: &dyn Object, role: LockRole) -> Option<LockHandle> {
        let table = &self.sources.locks;
        let mut index = table.index.lock();
        table.refresh(&mut index, &*self.vm);
        let key = (object.address(), role);
        if let Some(&(lock, _)) = index.by_address.get(&key) {
            return Some(lock);
        }
        let lock = index.free.pop().or_else(|| table.add_state())?;
        let Some(weak) = object.weak() else {
            index.free.push(lock);
            return None;
        };
        index.last_serial += 1;
        table.get(lock)?.assign_as(role.describe(object, index.last_serial), role);
        index.by_address.insert(key, (lock, weak.into()));
        Some(lock)
    }

    /// The id under which to record a wait for a lock that could not be tracked.
    pub(crate) fn untracked_lock(&self, object: &dyn Object, role: LockRole) -> LockId {
        self.untracked_lock_named(object, role, |_| None)
    }

    /// The same, where `find` may know a name.
    pub(super) fn untracked_lock_named(
        &self,
        object: &dyn Object,
        role: LockRole,
        find: impl FnOnce(LockRole) -> Option<Arc<str>>,
    ) -> LockId {
        self.statistics.waits_untracked.add(1);
        let mut lock = role.describe(object, 0);
        lock.name.extend(role.if_unnamed(&lock).and_then(find).as_deref());
        self.lock_id(lock)
    }

    /// A lock's state is at this address plus its handle times [`STATE_BYTES`](crate::layout::STATE_BYTES).
    pub fn lock_states_address(&self) -> usize {
        self.sources.locks.states.base_address()
    }
}
