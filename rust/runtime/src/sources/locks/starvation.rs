//! Finds the virtual threads that get no carrier, though the waiters of a lock depend on them.

use evtrace_format::Nanos;
use foldhash::{HashMap, HashSet};

use super::holdings::{Holding, Scene};
use super::{LockHandle, LockState};
use crate::sources::LASTING;
use crate::vm::Status;

/// A waiter or an owner that could run.
#[derive(Clone, Copy)]
pub(super) struct Ready {
    pub lock: LockHandle,
    /// As in [`Holding`].
    pub mark: Nanos,
    pub thread: u64,
    pub holds: bool,
    /// It has been ready at least since then.
    pub since: Nanos,
}

/// Any thread is ready now and then. It is starved once it is known to have been so for [`LASTING`].
#[derive(Clone, Default)]
pub(super) struct Starvation {
    pub ready: Vec<Ready>,
    /// The virtual threads that have the carriers, in order. They are looked for only if some thread is ready.
    pub mounted: Vec<u64>,
}

impl Starvation {
    /// `earlier` is what the census before has found.
    pub fn find(scene: &Scene, holdings: &[Holding], earlier: &Self) -> Self {
        let Scene { manager, world, time, .. } = *scene;
        let is_ready = |thread: u64| scene.status(thread) == Some(Status::Ready);
        let taken: HashSet<_> = holdings.iter().filter(|it| !it.shared).map(|it| it.lock).collect();
        let shared: HashSet<_> = holdings.iter().filter(|it| it.shared).map(|it| it.lock).collect();

        let mut ready = Vec::new();
        for wait in &scene.waits {
            let Some(state) = wait.state(manager) else { continue };
            let (lock, thread) = (state.handle(), wait.java_id);
            let Some(&mark) = scene.marks.get(&lock).filter(|_| !taken.contains(&lock) && is_ready(thread)) else {
                continue;
            };
            // Unless its time may have run out, the release that left the lock free has woken it.
            let was_woken = !wait.timed && !shared.contains(&lock) && state.released_at.get() > wait.since;
            ready.push(Ready { lock, mark, thread, holds: false, since: if was_woken { mark } else { time } });
        }
        let is_awaited = |it: &&Holding| manager.sources.locks.get(it.lock).is_some_and(|state| state.has_waiters());
        let owners = holdings.iter().filter(is_awaited).filter(|it| it.fate.is_none() && is_ready(it.owner));
        ready.extend(owners.map(|it| Ready {
            lock: it.lock,
            mark: it.mark,
            thread: it.owner,
            holds: true,
            since: time,
        }));
        if ready.is_empty() {
            return Self::default();
        }

        let mounted = scene.threads.iter().filter(|&(_, &thread)| world.is_mounted(thread));
        let mut mounted: Vec<_> = mounted.map(|(&id, _)| id).collect();
        mounted.sort_unstable();
        // A waiter that had run would have taken the lock. An owner may have run, unless the carriers were never free.
        let were_occupied = !mounted.is_empty() && mounted == earlier.mounted;
        let key = |it: &Ready| (it.lock, it.mark, it.thread);
        let before: HashMap<_, _> = earlier.ready.iter().map(|it| (key(it), it.since)).collect();
        for it in ready.iter_mut().filter(|it| !it.holds || were_occupied) {
            it.since = before.get(&key(it)).map_or(it.since, |&since| since.min(it.since));
        }
        Self { ready, mounted }
    }

    /// Those that were starved when the census was taken, at `time`.
    pub fn starved(&self, time: Nanos) -> impl Iterator<Item = &Ready> {
        self.ready.iter().filter(move |it| time - it.since >= LASTING)
    }
}

impl Ready {
    pub fn goes_on(&self, state: &LockState) -> bool {
        state.is_still_at(self.mark) && state.has_waiters()
    }
}
