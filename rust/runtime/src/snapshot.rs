//! What is still going on when a recording is stopped or dumped.

use evtrace_format::{Definition, Event, Hold, Nanos, Outcome, Sampling, Thread, ThreadId, Waiter};
use foldhash::{HashMap, HashSet};

use crate::intern::Capture;
use crate::locks::LockState;
use crate::manager::Site;
use crate::mode::Mode;
use crate::parks::Park;
use crate::vm::{OwnerQuery, Weak, World};
use crate::{LockRole, TraceManager, clock};

/// The events that complete a recording, were it to end at `time`.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub time: Nanos,
    pub events: Vec<Event>,
}

/// A hold in progress. Its owner is zero if that cannot be found.
struct Holding<'a> {
    state: &'a LockState,
    owner: u64,
    since: Nanos,
    at_least: bool,
    shared: bool,
}

impl Snapshot {
    /// Looks at the stopped world. The recording can go on afterwards.
    pub fn take(manager: &TraceManager, world: &dyn World, mode: Mode) -> Self {
        let armed = manager.locks.armed();
        let time = clock::now();
        let mut snapshot = Self { time, events: manager.allocations.peek_collected(&*manager.vm, time) };
        let waits: Vec<_> = manager.waits.traced(mode).collect();
        let holdings = snapshot.find_holdings(manager, world, armed);

        // A blocked thread is where it blocked. Others are walked if they hold a lock or lack a stack.
        let described = waits.iter().filter(|(_, open)| open.site != Site::default() && !open.vm_lock);
        let mut sites: HashMap<u64, Site> = described.map(|(_, open)| (open.java_id, open.site)).collect();
        let wanted = waits.iter().map(|(_, open)| open.java_id).chain(holdings.iter().map(|holding| holding.owner));
        let wanted: HashSet<u64> = wanted.collect();
        let mut parks = if mode.waits() { manager.parks.open() } else { HashMap::default() };
        let mut capture = Capture::default();
        world.for_each_thread(&mut |thread, idle| {
            let id = thread.id();
            if wanted.contains(&id) {
                sites.entry(id).or_insert_with(|| manager.site(&mut capture, thread, mode));
            }
            let unseen = mode.waits() && !manager.parks.has_overflowed() && !manager.mutes(mode, id);
            if let Some(idle) = idle.filter(|_| unseen) {
                let mut site = || manager.site(&mut capture, thread, mode);
                parks.entry(id).or_insert_with(|| Park::new(manager, manager.started(), site(), idle));
            }
        });
        let site_of = |java_id: u64| sites.get(&java_id).copied().unwrap_or_else(|| out_of_reach(manager, java_id));

        for (wait, mut open) in waits {
            let undescribed = open.site == Site::default();
            if undescribed {
                open.site = site_of(open.java_id);
            }
            if !open.is_split(mode.to_java()) {
                snapshot.events.push(open.whole_event(manager, Outcome::Unfinished, time));
            } else if undescribed {
                snapshot.events.push(Waiter { wait, thread: open.site.thread, stack: open.site.stack }.at(time));
            }
        }
        for Holding { state, owner, since, at_least, shared } in holdings {
            let (lock, Site { thread, stack }, duration) = (state.id(manager), site_of(owner), time - since);
            let (sampling, oldest) = (Sampling::Exact, time - state.armed_at.get());
            let hold = Hold { lock, thread, stack, duration, at_least, shared, unfinished: true, sampling, oldest };
            snapshot.events.push(hold.at(time));
        }
        snapshot.events.extend(parks.values().map(|park| park.event(time, Outcome::Unfinished)));
        snapshot
    }

    /// The holds in progress for which someone has waited. Adds the records of the skipped holds before them.
    fn find_holdings<'a>(
        &mut self,
        manager: &TraceManager,
        world: &dyn World,
        armed: Vec<(&'a LockState, Weak, LockRole)>,
    ) -> Vec<Holding<'a>> {
        let mut queries: Vec<_> =
            armed.iter().map(|&(_, object, role)| OwnerQuery { object, role, owner: 0 }).collect();
        world.find_owners(&mut queries);
        let mut holdings = Vec::new();
        for ((state, ..), OwnerQuery { owner, .. }) in armed.into_iter().zip(queries) {
            self.events.extend(state.peek_run(state.id(manager), self.time));
            if owner != 0 || state.is_held_exclusively() {
                let (since, at_least) = state.hold_start();
                holdings.push(Holding { state, owner, since, at_least, shared: false });
            } else if let Some(details) = state.details.lock().as_ref() {
                for holder in details.shares.holders(state.armed_at.get()) {
                    holdings.push(Holding {
                        state,
                        owner: holder.thread,
                        since: holder.since,
                        at_least: false,
                        shared: true,
                    });
                }
            }
        }
        holdings.retain(|holding| holding.state.was_contended_since(holding.since));
        holdings
    }
}

/// A thread that the VM did not visit is an unmounted virtual thread. Only its id is known.
fn out_of_reach(manager: &TraceManager, java_id: u64) -> Site {
    let thread = Definition::Thread(Thread { java_id, name: String::new(), is_virtual: true });
    let thread = if java_id == 0 { 0 } else { manager.or_unknown(manager.tables.intern(thread)) };
    Site { thread: ThreadId(thread), ..Site::default() }
}
