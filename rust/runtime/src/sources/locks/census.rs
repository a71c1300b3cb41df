//! Who holds the contended locks, and where those threads and the blocked ones are.

use std::sync::Arc;

use evtrace_format::{Definition, Event, Hold, Nanos, Outcome, Sampling, Thread, ThreadId, Waiter};
use foldhash::{HashMap, HashSet};

use super::holding::hold;
use super::{LockHandle, LockState};
use crate::TraceManager;
use crate::intern::Capture;
use crate::manager::Site;
use crate::mode::Mode;
use crate::vm::{OwnerQuery, World};

/// A hold in progress. Its owner is zero if that cannot be found.
struct Holding {
    lock: LockHandle,
    /// The lock's [`LockState::hold_start`], which changes with any release.
    mark: Nanos,
    owner: u64,
    since: Nanos,
    at_least: bool,
    shared: bool,
}

#[derive(Default)]
pub(super) struct Census {
    pub time: Nanos,
    holdings: Vec<Holding>,
    /// By Java id: the owners, and the blocked threads that have not described themselves.
    sites: HashMap<u64, Site>,
}

impl Census {
    /// Looks at the stopped world, for the armed locks that are `wanted`.
    pub fn take(
        manager: &TraceManager,
        world: &dyn World,
        mode: Mode,
        time: Nanos,
        wanted: impl FnMut(&LockState) -> bool,
    ) -> Self {
        let holdings = find_holdings(manager, world, wanted);
        let mut unplaced: HashSet<u64> = holdings.iter().map(|holding| holding.owner).collect();
        let mut sites = HashMap::default();
        for (_, open) in manager.sources.waits.traced(mode) {
            if open.site == Site::default() {
                unplaced.insert(open.java_id);
            } else if !open.vm_lock && unplaced.remove(&open.java_id) {
                // A blocked thread is where it blocked.
                sites.insert(open.java_id, open.site);
            }
        }
        let mut capture = Capture::default();
        if !unplaced.is_empty() {
            world.for_each_thread(&mut |thread, _| {
                if unplaced.remove(&thread.id()) {
                    sites.insert(thread.id(), manager.site(&mut capture, thread, mode));
                }
            });
        }
        sites.extend(unplaced.into_iter().map(|java_id| (java_id, out_of_reach(manager, java_id))));
        Self { time, holdings, sites }
    }

    pub fn forget_ended(&mut self, manager: &TraceManager) {
        let goes_on = |state: &LockState, mark: Nanos| state.is_armed() && state.hold_start().0 == mark;
        self.holdings.retain(|it| manager.sources.locks.get(it.lock).is_some_and(|state| goes_on(state, it.mark)));
    }

    /// What the trace lacks at `time` of the open waits that began by `latest`.
    pub fn waits(&self, manager: &TraceManager, mode: Mode, latest: Nanos, time: Nanos) -> impl Iterator<Item = Event> {
        let open = manager.sources.waits.traced(mode).filter(move |(_, open)| open.since <= latest);
        open.filter_map(move |(wait, mut open)| {
            let is_undescribed = open.site == Site::default() && open.since <= self.time;
            let found = self.sites.get(&open.java_id).copied().filter(|_| is_undescribed);
            if open.is_split(mode.to_java()) {
                return found.map(|Site { thread, stack }| Waiter { wait, thread, stack }.at(time));
            }
            open.site = found.unwrap_or(open.site);
            Some(open.whole_event(manager, Outcome::Unfinished, time))
        })
    }

    /// The holds, as they are at `time`.
    pub fn holds(&self, manager: &TraceManager, time: Nanos) -> impl Iterator<Item = Event> {
        self.holdings.iter().filter_map(move |&Holding { lock, owner, since, at_least, shared, .. }| {
            let (state, &Site { thread, stack }) = (manager.sources.locks.get(lock)?, self.sites.get(&owner)?);
            let (lock, oldest) = (state.id(manager), time - state.armed_at.get());
            let hold = hold(time - since, at_least, Sampling::Exact);
            Some(Hold { lock, thread, stack, shared, unfinished: true, oldest, ..hold }.at(time))
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.sites.values().flat_map(|site| [site.thread.0, site.stack.0])
    }
}

/// The holds in progress for which someone has waited.
fn find_holdings(
    manager: &TraceManager,
    world: &dyn World,
    mut wanted: impl FnMut(&LockState) -> bool,
) -> Vec<Holding> {
    let mut armed = manager.sources.locks.armed();
    let chosen: Vec<_> = armed.iter().filter(|(state, ..)| wanted(state)).map(|it| (it, it.0.hold_start())).collect();
    let mut queries: Vec<_> =
        chosen.iter().map(|&(&(_, ref object, role), _)| OwnerQuery { object, role, owner: 0 }).collect();
    world.find_owners(&mut queries);

    let mut holdings = Vec::new();
    for ((&(state, ..), (mark, at_least)), OwnerQuery { owner, .. }) in chosen.into_iter().zip(queries) {
        let exclusive = Holding { lock: state.handle(), mark, owner, since: mark, at_least, shared: false };
        let mut add = |holding: Holding| holdings.extend(state.was_contended_since(holding.since).then_some(holding));
        if owner != 0 || state.is_held_exclusively() {
            add(exclusive);
        } else if let Some(details) = state.details.lock().as_ref() {
            for holder in details.shares.holders(state.armed_at.get()) {
                add(Holding { owner: holder.thread, since: holder.since, at_least: false, shared: true, ..exclusive });
            }
        }
    }
    // Where the world runs on, the table may have let go of an object meanwhile.
    armed.drain(..).filter_map(|(_, weak, _)| Arc::into_inner(weak)).for_each(|weak| manager.vm.release_weak(weak));
    holdings
}

/// A thread that the VM did not visit is an unmounted virtual thread. Only its id is known.
fn out_of_reach(manager: &TraceManager, java_id: u64) -> Site {
    let thread = Definition::Thread(Thread { java_id, name: String::new(), is_virtual: true });
    let thread = if java_id == 0 { 0 } else { manager.or_unknown(manager.tables.intern(thread)) };
    Site { thread: ThreadId(thread), ..Site::default() }
}
