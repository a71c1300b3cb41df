//! The threads that are blocked right now.
//!
//! The table is kept between recordings too. That is how a wait from before a recording's start gets
//! into it, and how the open waits are restated after a loss.

use evtrace_format::{Cause, Event, LockId, Nanos, Outcome, Wait, WaitBegin, WaitId, WaitPart, Waiter};
use parking_lot::Mutex;

use super::{LockHandle, LockState};
use crate::config::Budget;
use crate::intern::Tables;
use crate::manager::Site;
use crate::mode::Mode;
use crate::slab::Slab;
use crate::{TraceManager, clock};

#[derive(Clone, Copy)]
enum Awaited {
    Tracked(LockHandle),
    /// The lock table was full, so the holders go unseen.
    Untracked(LockId),
}

#[derive(Clone, Copy)]
pub(crate) struct OpenWait {
    lock: Awaited,
    pub java_id: u64,
    pub since: Nanos,
    /// Unknown until the blocked thread has described itself.
    pub site: Site,
    /// The stack is that of the thread's earlier waits, and was not walked.
    pub is_presumed: bool,
    /// The lock is one of the JVM's mutexes.
    pub vm_lock: bool,
    pub timed: bool,
    held_shared: bool,
}

impl OpenWait {
    pub(super) fn new(lock: Result<LockHandle, LockId>, java_id: u64, attempt: super::Attempt, vm_lock: bool) -> Self {
        let lock = lock.map_or_else(Awaited::Untracked, Awaited::Tracked);
        let super::Attempt { failed_at, timed, held_shared } = attempt;
        Self {
            lock,
            java_id,
            since: failed_at.unwrap_or_else(clock::now),
            site: Site::default(),
            is_presumed: false,
            vm_lock,
            timed,
            held_shared,
        }
    }

    /// Whether a census is to take the thread's stack.
    pub fn needs_walk(&self) -> bool {
        self.site == Site::default() || self.is_presumed
    }

    pub fn state<'a>(&self, manager: &'a TraceManager) -> Option<&'a LockState> {
        match self.lock {
            Awaited::Tracked(lock) => manager.sources.locks.get(lock),
            Awaited::Untracked(_) => None,
        }
    }

    pub fn arm(&self, manager: &TraceManager) {
        let Some(state) = self.state(manager) else { return };
        state.arm(self.since.max(manager.started()), self.held_shared, clock::now);
        if !self.vm_lock {
            manager.ticker.watch(state);
        }
    }

    /// Whether the trace gets the two ends of this wait, rather than the whole of it at its end.
    pub fn is_split(&self, mode: Mode) -> bool {
        mode.to_file() && matches!(self.lock, Awaited::Tracked(_))
    }

    /// Says that the wait is open at `time`.
    pub fn begin_event(&self, manager: &TraceManager, wait: WaitId, time: Nanos) -> Event {
        let Site { thread, stack } = self.site;
        WaitBegin { wait, lock: self.lock_id(manager), thread, stack, timed: self.timed, age: time - self.since }
            .at(time)
    }

    /// Supplies what the wait's beginning lacked.
    pub fn waiter_event(&self, manager: &TraceManager, wait: WaitId, site: Site, time: Nanos) -> Event {
        Waiter { wait, thread: site.thread, stack: site.stack, lock: self.lock_id(manager) }.at(time)
    }

    /// The part of the wait that lies in the recording, up to `time`, unless its two ends are all that is wanted.
    pub fn whole_event(
        &self,
        manager: &TraceManager,
        (mode, wait): (Mode, WaitId),
        outcome: Outcome,
        time: Nanos,
    ) -> Option<Event> {
        if self.is_split(mode) && !mode.to_java() {
            return None;
        }
        let (lock, Site { thread, stack }) = (self.lock_id(manager), self.site);
        let (duration, (waker, waker_stack)) = (time - self.since.max(manager.started()), Default::default());
        Some(match self.is_split(mode) {
            true => WaitPart { wait, lock, thread, stack, duration, outcome }.at(time),
            false => Wait { lock, thread, stack, duration, cause: Cause::Lock, outcome, waker, waker_stack }.at(time),
        })
    }

    /// The interned ids that must outlive the wait.
    pub fn ids(&self) -> [u32; 3] {
        let lock = if let Awaited::Untracked(lock) = self.lock { lock.0 } else { 0 };
        [self.site.thread.0, self.site.stack.0, lock]
    }

    fn lock_id(&self, manager: &TraceManager) -> LockId {
        match self.lock {
            Awaited::Tracked(lock) => {
                manager.sources.locks.get(lock).map_or(LockId::UNKNOWN, |state| state.id(manager))
            }
            Awaited::Untracked(lock) => lock,
        }
    }
}

type Entry = Mutex<Option<OpenWait>>;

const ENTRY_BYTES: usize = size_of::<Entry>() + size_of::<WaitId>();

/// The room for blocked threads, unless the memory is [tight](Budget::is_tight). Each costs the program more than it does us.
const CROWD: usize = 1 << 20;

pub(crate) struct WaitTable {
    /// Whether its entries, and their threads' names, are outside the cap.
    grows: bool,
    entries: Slab<Entry>,
    free: Mutex<Vec<WaitId>>,
}

impl WaitTable {
    pub fn new(budget: &Budget) -> Self {
        let (grows, share) = (!budget.is_tight, budget.waits / ENTRY_BYTES);
        Self { grows, entries: Slab::new(if grows { share.max(CROWD) } else { share }), free: Mutex::default() }
    }

    /// An unused entry, if there is room.
    pub(super) fn take(&self, tables: &Tables) -> Option<WaitId> {
        let reused = self.free.lock().pop();
        let make_room = |_: &u32| tables.make_room_for_threads(self.grows.into());
        reused.or_else(|| self.entries.push(|_| Entry::default()).inspect(make_room).map(WaitId))
    }

    pub fn give_back(&self, wait: WaitId) {
        if wait.is_known() {
            self.free.lock().push(wait);
        }
    }

    pub(super) fn entry(&self, wait: WaitId) -> Option<&Entry> {
        self.entries.get(wait.0)
    }

    pub fn open(&self) -> impl Iterator<Item = (WaitId, OpenWait)> {
        self.entries.iter().filter_map(|(number, entry)| Some((WaitId(number), (*entry.lock())?)))
    }

    /// The open waits that a recording in this mode has.
    pub fn traced(&self, mode: Mode) -> impl Iterator<Item = (WaitId, OpenWait)> {
        self.open().filter(move |(_, open)| mode.for_lock(open.vm_lock).locks())
    }

    /// Forgets the waiters' names and stacks, which are those of an earlier recording.
    pub fn forget_sites(&self) {
        for (_, entry) in self.entries.iter() {
            if let Some(open) = entry.lock().as_mut() {
                open.site = Site::default();
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.entries.len() as usize * ENTRY_BYTES
    }
}
