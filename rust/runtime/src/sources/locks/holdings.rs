//! Finds the holds in progress.

use std::sync::Arc;

use evtrace_format::{Fate, Nanos};
use foldhash::{HashMap, HashSet};

use super::shares::Holder;
use super::{LockHandle, LockRole, LockState, OpenWait, fields};
use crate::TraceManager;
use crate::mode::Mode;
use crate::vm::{Oop, OwnerQuery, Status, World};

/// The search for a lock's readers may go through all threads, so one census does it for this many locks only.
const MOST_SEARCHES: usize = 16;

/// Who may end a hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bond {
    /// Its owner, before it leaves the code that took the lock. The JVM sees to that.
    Scoped,
    /// Its owner.
    Owned,
    /// Any thread, as with a permit or a stamp.
    Loose,
}

/// A hold in progress. Its owner is zero if that cannot be found.
#[derive(Clone, Copy)]
pub(super) struct Holding {
    pub lock: LockHandle,
    /// The lock's [`LockState::hold_start`], which changes with any release.
    pub mark: Nanos,
    pub owner: u64,
    pub since: Nanos,
    pub at_least: bool,
    pub shared: bool,
    pub bond: Bond,
    /// Set if the lock is leaked.
    pub fate: Option<Fate>,
}

impl Holding {
    pub fn goes_on(&self, manager: &TraceManager, state: &LockState) -> bool {
        // Other holders come and go beside a leaked one.
        let is_listed = || {
            let (details, armed_at) = (state.details.lock(), state.armed_at.get());
            let is_it = |holder: Holder| (holder.thread, holder.since) == (self.owner, self.since);
            details.as_ref().is_some_and(|it| it.shares.holders(armed_at).any(is_it))
        };
        state.is_still_at(self.mark) || self.shared && state.is_armed() && (is_listed() || manager.is_still_lent(self))
    }
}

impl LockState {
    /// Whether nobody has taken or released the lock since `mark` was its [`Self::hold_start`].
    pub(super) fn is_still_at(&self, mark: Nanos) -> bool {
        self.is_armed() && self.hold_start().0 == mark
    }
}

/// What a census has before it.
pub(super) struct Scene<'a> {
    pub manager: &'a TraceManager,
    pub world: &'a dyn World,
    pub time: Nanos,
    pub waits: Vec<OpenWait>,
    /// By Java id: those that the world can show.
    pub threads: HashMap<u64, Oop<'a>>,
    /// The locks that are looked at, each with its mark.
    pub marks: HashMap<LockHandle, Nanos>,
    /// The virtual threads that have borrowed from a pool, and are no more.
    pub collected: HashSet<u64>,
}

impl<'a> Scene<'a> {
    /// Looks at the armed locks that are `wanted`. Also gives their holds for which someone has waited.
    pub fn survey(
        manager: &'a TraceManager,
        world: &'a dyn World,
        (mode, time): (Mode, Nanos),
        mut wanted: impl FnMut(&LockState) -> bool,
    ) -> (Self, Vec<Holding>) {
        let mut armed = manager.sources.locks.armed();
        let (mut synchronizers, mut others, mut queries) = (Vec::new(), Vec::new(), Vec::new());
        let (mut loans, mut collected) = (Vec::new(), HashSet::default());
        for &(state, ref object, role) in armed.iter().filter(|(state, ..)| wanted(state)) {
            let ((mark, at_least), lock) = (state.hold_start(), state.handle());
            let (owner, shared, bond, fate) = (0, false, Bond::Scoped, None);
            let exclusive = Holding { lock, mark, owner, since: mark, at_least, shared, bond, fate };
            if role == LockRole::Pool {
                loans.extend(manager.loans_of(state, world, exclusive, &mut collected));
            } else if role == LockRole::Synchronizer {
                let object = world.resolve(object);
                let owner = object.and_then(|object| fields::meet_threads(world, object)).unwrap_or(0);
                let bond = if owner == 0 { Bond::Loose } else { Bond::Owned };
                synchronizers.push((state, object, Holding { owner, bond, ..exclusive }));
            } else {
                others.push((state, exclusive));
                queries.push(OwnerQuery { object, role, owner });
            }
        }
        world.find_owners(&mut queries);
        let others = others
            .into_iter()
            .zip(queries)
            .map(|((state, it), OwnerQuery { owner, .. })| (state, None, Holding { owner, ..it }));
        let locks: Vec<_> = synchronizers.into_iter().chain(others).collect();
        // Where the world runs on, the table may have let go of an object meanwhile.
        let weaks = armed.drain(..).filter_map(|(_, weak, _)| Arc::into_inner(weak));
        weaks.for_each(|weak| manager.vm.release_weak(weak));

        let waits = manager.sources.waits.traced(mode).map(|(_, open)| open).collect();
        let is_idle = locks.is_empty() && loans.is_empty();
        let threads = if is_idle { HashMap::default() } else { world.threads().into_iter().collect() };
        let marks = locks.iter().map(|(.., it)| (it.lock, it.mark)).collect();
        let scene = Self { manager, world, time, waits, threads, marks, collected };
        let holdings = [scene.holdings(locks), loans].concat();
        (scene, holdings)
    }

    fn holdings(&self, locks: Vec<(&LockState, Option<Oop>, Holding)>) -> Vec<Holding> {
        let waiting: HashSet<_> = self.waits.iter().filter_map(|it| Some((it.java_id, self.lock_of(it)?))).collect();
        let (mut holdings, mut searches) = (Vec::new(), 0);
        for (state, object, exclusive) in locks {
            let threads = self.threads.iter().map(|(&id, &thread)| (id, thread)).filter(|_| searches < MOST_SEARCHES);
            let readers =
                object.filter(|_| exclusive.owner == 0).and_then(|it| fields::readers(self.world, it, threads));
            if readers.is_none() && (exclusive.owner != 0 || state.is_held_exclusively()) {
                holdings.extend(state.was_contended_since(exclusive.since).then_some(exclusive));
                continue;
            }
            // Where the world runs on, readers of a lock that has moved meanwhile are those of no one moment.
            let readers = readers.filter(|_| exclusive.mark <= self.time && state.is_still_at(exclusive.mark));
            let bond = if readers.is_some() { Bond::Owned } else { Bond::Loose };
            let (share, armed_at) =
                (Holding { shared: true, at_least: false, bond, ..exclusive }, state.armed_at.get());
            let mut shares = Vec::new();
            if let Some(details) = state.details.lock().as_ref() {
                let seen = details.shares.holders(armed_at);
                shares.extend(seen.map(|holder| Holding { owner: holder.thread, since: holder.since, ..share }));
            }
            if let Some(readers) = readers {
                let earlier = Holding { since: armed_at, at_least: true, ..share };
                if readers.is_empty() && shares.is_empty() && searches < MOST_SEARCHES {
                    shares.push(earlier);
                }
                searches += 1;
                // A waiter that has a read lock and is not parked has only just won it.
                let has_just_won = |id| waiting.contains(&(id, share.lock)) && self.status(id) != Some(Status::Parked);
                let seen: HashSet<_> = shares.iter().map(|it| it.owner).collect();
                let unseen = readers.into_iter().filter(|&id| !seen.contains(&id) && !has_just_won(id));
                shares.extend(unseen.map(|owner| Holding { owner, ..earlier }));
            }
            holdings.extend(shares.into_iter().filter(|it| state.was_contended_since(it.since)));
        }
        holdings
    }

    pub fn lock_of(&self, wait: &OpenWait) -> Option<LockHandle> {
        wait.state(self.manager).map(LockState::handle)
    }

    /// `None` for a thread that the world cannot show: an unmounted virtual thread, or one that has ended.
    pub fn status(&self, java_id: u64) -> Option<Status> {
        let status = self.threads.get(&java_id).map(|&thread| self.world.status(thread));
        status.or_else(|| self.collected.contains(&java_id).then_some(Status::Ended))
    }
}
