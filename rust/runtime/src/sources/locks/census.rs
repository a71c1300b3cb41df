//! Who holds the contended locks, where those threads and the blocked ones are, and why they may never go on.

use evtrace_format::{
    Definition, Event, Fate, Frame, Hold, Keeper, Leak, Method, MethodId, Mounted, Nanos, Outcome, Sampling, Stack,
    StackId, Starved, Thread, ThreadId,
};
use foldhash::{HashMap, HashSet};

use super::holding::hold;
use super::holdings::{Bond, Holding, Scene};
use super::starvation::{Ready, Starvation};
use super::{LockState, leaks};
use crate::TraceManager;
use crate::intern::Capture;
use crate::manager::Site;
use crate::mode::Mode;
use crate::vm::World;

#[derive(Clone, Default)]
pub(super) struct Census {
    pub time: Nanos,
    holdings: Vec<Holding>,
    starvation: Starvation,
    /// By Java id: the threads that are named above, and the blocked ones that have not described themselves.
    sites: HashMap<u64, Site>,
    /// The stack of a leaked hold, if there is one.
    leaked: StackId,
}

impl Census {
    /// Looks at the stopped world, for the armed locks that are `wanted`. This is the census before.
    pub fn take_next(
        &self,
        manager: &TraceManager,
        world: &dyn World,
        (mode, time): (Mode, Nanos),
        wanted: impl FnMut(&LockState) -> bool,
    ) -> Self {
        let (scene, mut holdings) = Scene::survey(manager, world, (mode, time), wanted);
        leaks::judge(&scene, &mut holdings, &self.holdings);
        let starvation = Starvation::find(&scene, &holdings, &self.starvation);
        let starved = starvation.starved(time).map(|it| it.thread).chain(starvation.mounted.iter().copied());
        let mut unplaced: HashSet<u64> = holdings.iter().map(|holding| holding.owner).chain(starved).collect();
        let mut sites = HashMap::default();
        for open in &scene.waits {
            if open.needs_walk() {
                unplaced.insert(open.java_id);
            } else if !open.vm_lock && unplaced.remove(&open.java_id) {
                // A blocked thread is where it blocked.
                sites.insert(open.java_id, open.site);
            }
        }
        let mut capture = Capture::default();
        if !unplaced.is_empty() {
            let waits = manager.sources.waits.traced(mode).filter(|(_, open)| open.needs_walk());
            let undescribed = HashMap::from_iter(waits.map(|wait| (wait.1.java_id, wait)));
            world.for_each_thread(&mut |thread, _| {
                if unplaced.remove(&thread.id()) {
                    sites.insert(thread.id(), manager.site(&mut capture, thread, mode));
                    undescribed.get(&thread.id()).inspect(|it| manager.name_awaited(it, &mut capture, thread, mode));
                }
            });
        }
        let ended: HashSet<_> = holdings.iter().filter(|it| it.fate == Some(Fate::Ended)).map(|it| it.owner).collect();
        let named = manager.tables.threads(&unplaced);
        for java_id in unplaced {
            let nameless = || out_of_reach(manager, java_id, !ended.contains(&java_id));
            sites.insert(
                java_id,
                Site { thread: named.get(&java_id).copied().unwrap_or_else(nameless), ..Site::default() },
            );
        }
        let leaked = holdings.iter().find_map(|it| it.fate).map(|_| manager.or_unknown(leaked(manager)));
        Self { time, holdings, starvation, sites, leaked: leaked.unwrap_or_default() }
    }

    pub fn forget_ended(&mut self, manager: &TraceManager) {
        let locks = &manager.sources.locks;
        self.holdings.retain(|it| locks.get(it.lock).is_some_and(|state| it.goes_on(manager, state)));
        self.starvation.ready.retain(|it| locks.get(it.lock).is_some_and(|state| it.goes_on(state)));
    }

    /// What the trace lacks at `time` of the open waits that began by `latest`.
    pub fn waits(&self, manager: &TraceManager, mode: Mode, latest: Nanos, time: Nanos) -> impl Iterator<Item = Event> {
        let open = manager.sources.waits.traced(mode).filter(move |(_, open)| open.since <= latest);
        open.flat_map(move |(wait, mut open)| {
            let is_undescribed = open.needs_walk() && open.since <= self.time;
            let found = self.sites.get(&open.java_id).copied().filter(|_| is_undescribed);
            let waiter = found.filter(|_| open.is_split(mode)).map(|site| open.waiter_event(manager, wait, site, time));
            open.site = found.unwrap_or(open.site);
            waiter.into_iter().chain(open.whole_event(manager, (mode, wait), Outcome::Unfinished, time))
        })
    }

    /// The holds and the hangs, as they are at `time`.
    pub fn events(&self, manager: &TraceManager, time: Nanos) -> Vec<Event> {
        let find = |lock, thread: u64| Some((manager.sources.locks.get(lock)?, *self.sites.get(&thread)?));
        let mut events = Vec::new();
        for &Holding { lock, owner, since, at_least, shared, bond, fate, .. } in &self.holdings {
            let Some((state, Site { thread, stack })) = find(lock, owner) else { continue };
            let (lock, oldest) = (state.id(manager), time - state.armed_at.get());
            events.extend(fate.map(|fate| Leak { lock, thread, fate, shared }.at(time)));
            events.extend((shared && bond == Bond::Owned).then(|| Keeper { lock, thread }.at(time)));
            let (stack, hold) = (fate.map_or(stack, |_| self.leaked), hold(time - since, at_least, Sampling::Exact));
            events.push(Hold { lock, thread, stack, shared, unfinished: true, oldest, ..hold }.at(time));
        }
        let before = events.len();
        for &Ready { lock, thread, holds, since, .. } in self.starvation.starved(self.time) {
            events.extend(find(lock, thread).map(|(state, Site { thread, stack })| {
                Starved { lock: state.id(manager), thread, stack, holds, duration: time - since }.at(time)
            }));
        }
        if events.len() > before {
            let mounted = self.starvation.mounted.iter().filter_map(|thread| self.sites.get(thread));
            events.extend(mounted.map(|&Site { thread, stack }| Mounted { thread, stack }.at(time)));
        }
        events
    }

    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.sites.values().flat_map(|site| [site.thread.0, site.stack.0]).chain([self.leaked.0])
    }
}

/// A thread that the VM did not visit is an unmounted virtual thread, or has ended. Only its id is known.
fn out_of_reach(manager: &TraceManager, java_id: u64, is_virtual: bool) -> ThreadId {
    let thread = Definition::Thread(Thread { java_id, name: String::new(), is_virtual });
    ThreadId(if java_id == 0 { 0 } else { manager.or_unknown(manager.tables.intern(thread)) })
}

fn leaked(manager: &TraceManager) -> Option<StackId> {
    let method = MethodId(manager.tables.intern(Definition::Method(Method::leaked()))?);
    let stack = Stack { frames: vec![Frame { method, line: 0 }], truncated: false };
    manager.tables.intern(Definition::Stack(stack)).map(StackId)
}
