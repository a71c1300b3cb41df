//! Waits for work (`park`, `Object.wait`, `Condition.await`), and who ends them.

mod engine;
mod group;
mod hooks;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};

use evtrace_format::{Cause, Event, LockId, LockKind, Nanos, Outcome, Wait};
use foldhash::{HashMap, HashSet};
use group::History;
use parking_lot::{Mutex, MutexGuard};

use crate::TraceManager;
use crate::intern::names;
use crate::manager::Site;
use crate::vm::Idle;

const SHARDS: usize = 16;

/// The bits of [`Parks::wanted`]: all of each park is wanted; or pools want its beginning, even between recordings.
pub(crate) const WHOLE: u32 = 1;
const BEGINNINGS: u32 = 2;

/// An entry's place in a half-empty map.
const PARKER_BYTES: usize = 2 * size_of::<(u64, Parker)>();

/// When the table is full, a thread that has not parked for this long is no longer watched.
const FORGET_AFTER: Nanos = Nanos::millis(1000);

#[derive(Clone, Copy)]
struct Wake {
    time: Nanos,
    site: Site,
}

#[derive(Clone, Copy)]
pub(crate) struct Park {
    since: Nanos,
    cause: Cause,
    blocker: LockId,
    site: Site,
    /// The first attempt to wake the thread.
    wake: Option<Wake>,
}

impl Park {
    /// A park that began at `since`, of a thread that is at `site`.
    pub fn new(manager: &TraceManager, since: Nanos, site: Site, (cause, blocker): Idle) -> Self {
        let class = blocker.map(|blocker| names::class(&blocker.class_name()));
        let awaits = class.as_ref().is_some_and(|class| class.ends_with("Synchronizer$ConditionObject"));
        let cause = if cause == Cause::Park && awaits { Cause::Await } else { cause };
        let blocker = class.map_or(LockId::UNKNOWN, |class| manager.anonymous_lock(LockKind::Blocker, class));
        Self { since, cause, blocker, site, wake: None }
    }

    /// The record of this park, if it ends `now`. `otherwise` is the outcome if nobody woke it.
    pub fn event(&self, now: Nanos, otherwise: Outcome) -> Event {
        // From notify or signal on, the thread is blocked on the lock and no longer waits for work.
        let end = self.wake.filter(|_| self.cause != Cause::Park).map_or(now, |wake| wake.time);
        let waker = self.wake.map(|wake| wake.site).unwrap_or_default();
        Wait {
            lock: self.blocker,
            thread: self.site.thread,
            stack: self.site.stack,
            duration: end - self.since,
            cause: self.cause,
            outcome: if self.wake.is_some() { Outcome::Woken } else { otherwise },
            waker: waker.thread,
            waker_stack: waker.stack,
        }
        .at(end)
    }
}

/// A thread that is parked, or whose parks are watched because it groups them.
#[derive(Default)]
struct Parker {
    park: Option<Park>,
    history: Option<Box<History>>,
}

#[derive(Default)]
struct Shard {
    parkers: HashMap<u64, Parker>,
    next_sweep: Nanos,
}

pub(crate) struct Parks {
    /// Not zero while the VM should report parks and unparks. Java code reads it directly.
    wanted: AtomicU32,
    shards: [Mutex<Shard>; SHARDS],
    bytes: AtomicUsize,
    budget: usize,
    /// A park did not fit, so one without an entry need not be from before the recording.
    overflowed: AtomicBool,
    /// A front end that cannot stop the world may find a thread idle that has parked only since the open parks were
    /// listed, or since the hooks were switched off. These are such threads, and whether a listing is under way.
    latecomers: Mutex<HashSet<u64>>,
    is_listing: AtomicBool,
}

impl Parks {
    pub fn new(budget: usize) -> Self {
        let (wanted, shards, bytes, overflowed, latecomers, is_listing) = Default::default();
        Self { wanted, shards, bytes, budget, overflowed, latecomers, is_listing }
    }

    #[inline]
    fn are_wanted_whole(&self) -> bool {
        self.wanted.load(Relaxed) & WHOLE != 0
    }

    pub fn has_overflowed(&self) -> bool {
        self.overflowed.load(Relaxed)
    }

    /// The parks in progress, by Java thread id.
    fn open(&self) -> BTreeMap<u64, Park> {
        let mut open = BTreeMap::new();
        for shard in &self.shards {
            open.extend(shard.lock().parkers.iter().filter_map(|(&thread, parker)| Some((thread, parker.park?))));
        }
        open
    }

    fn shard(&self, thread: u64) -> MutexGuard<'_, Shard> {
        self.shards[thread as usize % SHARDS].lock()
    }

    /// The thread's entry, which is made if there is room.
    fn parker<'a>(&self, shard: &'a mut Shard, thread: u64, now: Nanos) -> Option<&'a mut Parker> {
        if !shard.parkers.contains_key(&thread) && !self.charge(shard, PARKER_BYTES, now) {
            return None;
        }
        Some(shard.parkers.entry(thread).or_default())
    }

    fn charge(&self, shard: &mut Shard, bytes: usize, now: Nanos) -> bool {
        if self.bytes.load(Relaxed) + bytes > self.budget && now >= shard.next_sweep {
            shard.next_sweep = now + FORGET_AFTER;
            let recent = |history: &History| history.last_used + FORGET_AFTER > now;
            self.retain(shard, |parker| parker.park.is_some() || parker.history.as_deref().is_some_and(recent));
        }
        self.take_room(bytes)
    }

    fn take_room(&self, bytes: usize) -> bool {
        self.bytes.fetch_update(Relaxed, Relaxed, |used| Some(used + bytes).filter(|&all| all <= self.budget)).is_ok()
    }

    fn retain(&self, shard: &mut Shard, mut keep: impl FnMut(&mut Parker) -> bool) {
        shard.parkers.retain(|_, parker| {
            let kept = keep(parker);
            if !kept {
                self.bytes.fetch_sub(PARKER_BYTES + parker.history.as_deref().map_or(0, History::bytes), Relaxed);
            }
            kept
        });
    }
}

impl TraceManager {
    /// Whether the VM should call the recorder's park hooks.
    #[inline]
    pub fn wants_parks(&self) -> bool {
        self.sources.parks.wanted.load(Relaxed) != 0
    }

    pub(crate) fn want_parks_for_pools(&self) {
        self.sources.parks.wanted.fetch_or(BEGINNINGS, Relaxed);
    }

    /// The address of a `u32` that is not zero while [`Self::wants_parks`] is true.
    pub fn wants_parks_address(&self) -> usize {
        self.sources.parks.wanted.as_ptr().expose_provenance()
    }
}
