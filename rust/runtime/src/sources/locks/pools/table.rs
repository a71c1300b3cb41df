//! From a pool's key to its state, without a lock.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use evtrace_format::Nanos;
use parking_lot::Mutex;

use super::resting::Rest;
use super::{Books, PoolKey};
use crate::sources::locks::{LockState, Time};
use crate::vm::Object;
use crate::{LockHandle, LockRole, TraceManager, clock};

const SLOTS: usize = 1024;

/// A pool's slot is among this many in a row, from where its key points.
const ROW: usize = 8;

/// What is kept of a pool beside its [`LockState`].
#[derive(Default)]
pub(super) struct Habits {
    pub first_seen: Time,
    /// Some of what it has out may have no loan.
    pub has_unseen: AtomicBool,
    /// An item has come back under the key with which it went out.
    pub keeps_keys: AtomicBool,
    /// The longest loan that another thread than its taker has ended.
    pub longest_passed_on: Time,
    /// No loan that goes on began earlier, and when that was found.
    pub oldest: (Time, Time),
    pub rest: Rest,
}

#[derive(Clone, Copy)]
pub(super) struct Pool<'a> {
    pub key: PoolKey,
    pub lock: LockHandle,
    pub habits: &'a Habits,
}

pub(super) struct Table {
    /// Zero, or a key in the high half and a handle in the low half.
    slots: Box<[AtomicU64]>,
    habits: Box<[Habits]>,
    changing: Mutex<()>,
}

fn row(key: PoolKey) -> impl Iterator<Item = usize> + Clone {
    (0..ROW).map(move |step| (key.0 as usize + step) % SLOTS)
}

impl Table {
    pub const BYTES: usize = SLOTS * (size_of::<AtomicU64>() + size_of::<Habits>());

    pub fn new() -> Self {
        let (slots, habits): (Vec<_>, Vec<_>) = (0..SLOTS).map(|_| <(AtomicU64, Habits)>::default()).unzip();
        Self { slots: slots.into(), habits: habits.into(), changing: Mutex::default() }
    }

    #[inline]
    fn at(&self, place: usize) -> Option<Pool<'_>> {
        let slot = Some(self.slots[place].load(Acquire)).filter(|&slot| slot != 0)?;
        Some(Pool { key: PoolKey((slot >> 32) as u32), lock: LockHandle(slot as u32), habits: &self.habits[place] })
    }

    #[inline]
    pub fn find(&self, key: PoolKey) -> Option<Pool<'_>> {
        row(key).filter_map(|place| self.at(place)).find(|pool| pool.key == key)
    }

    pub fn all(&self) -> impl Iterator<Item = Pool<'_>> {
        (0..SLOTS).filter_map(|place| self.at(place))
    }
}

impl TraceManager {
    /// Makes a pool known under its key, if there is room.
    ///
    /// If its row is full, the pool that has gone longest without a waiter gives up its slot, until it is next used.
    pub fn track_pool(&self, object: &dyn Object, key: PoolKey) {
        let Some(lock) = self.track_lock(object, LockRole::Pool) else { return };
        let (pools, locks) = (&self.sources.pools, &self.sources.locks);
        let table = &pools.books.get_or_init(Books::new).table;
        self.want_parks_for_pools();
        let _changing = table.changing.lock();
        if table.find(key).is_some() {
            return;
        }
        // A pool that has died may have had this handle.
        table.slots.iter().filter(|slot| slot.load(Relaxed) as u32 == lock.0).for_each(|slot| slot.store(0, Relaxed));
        let worth = |place: usize| {
            let Some(Pool { lock, habits, .. }) = table.at(place) else { return Some((None, place)) };
            let state = locks.get(lock).filter(|state| !state.has_waiters() && !habits.rest.is_on())?;
            Some((Some((state.last_wait_end.get(), Reverse(habits.first_seen.get()))), place))
        };
        let Some((_, place)) = row(key).filter_map(worth).min() else { return };
        let habits = &table.habits[place];
        habits.first_seen.set(clock::now());
        habits.has_unseen.store(pools.came_late.load(Relaxed), Relaxed);
        habits.keeps_keys.store(false, Relaxed);
        [&habits.longest_passed_on, &habits.oldest.0, &habits.oldest.1].iter().for_each(|time| time.set(Nanos::ZERO));
        table.slots[place].store(u64::from(key.0) << 32 | u64::from(lock.0), Release);
    }

    /// The pool that has this key, and its state.
    #[inline]
    pub(super) fn pool(&self, key: PoolKey) -> Option<(&Books, Pool<'_>, &LockState)> {
        let books = self.sources.pools.books.get()?;
        let pool = books.table.find(key)?;
        Some((books, pool, self.sources.locks.get(pool.lock)?))
    }

    /// The pool that has this state, if it is a pool's.
    pub(super) fn pool_of(&self, state: &LockState) -> Option<(&Books, Pool<'_>)> {
        let books = self.sources.pools.books.get().filter(|_| state.is_pool())?;
        Some((books, books.table.all().find(|pool| pool.lock == state.handle())?))
    }
}
