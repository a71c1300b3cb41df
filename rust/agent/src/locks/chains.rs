//! Puts each watch where the hooks find it: into the short list of `EvtraceMonitors`, or a chain of `EvtraceCrowd`.

use std::collections::VecDeque;
use std::ffi::CStr;
use std::sync::OnceLock;

use evtrace_runtime::LockHandle;
use foldhash::HashMap;

use crate::jvm::{Field, Function, Global, Jni, Ref, Static};

/// Each entry and exit of any monitor goes through the list. A shorter one would have more programs read headers.
const MOST_LISTED: usize = 32;

/// A hook may still look at a watch that has just left its chain. So this many wait before they are used again.
const LEAST_SPARE: usize = 384;

const WATCH: &CStr = c"Ljava/util/concurrent/locks/EvtraceMonitors$Watch;";
const WATCHES: &CStr = c"[Ljava/util/concurrent/locks/EvtraceMonitors$Watch;";

struct Classes {
    monitors: Global,
    first: Field<Static>,
    /// What ends the list while there is a crowd.
    crowd: Global,
    chains: Global,
    watches: Global,
    chain: Function<i32>,
    find: Function<Global>,
    lock: Field<Global>,
    next: Field<Global>,
}

static CLASSES: OnceLock<Classes> = OnceLock::new();

pub(super) fn initialise(jni: Jni, watch: Ref) -> Option<()> {
    let monitors = jni.find_class(c"java/util/concurrent/locks/EvtraceMonitors")?;
    let crowd = jni.find_class(c"java/util/concurrent/locks/EvtraceCrowd")?;
    let constant = |class, name, descriptor| jni.keep(jni.static_object(class, name, descriptor)?);
    let classes = Classes {
        monitors: jni.keep(monitors)?,
        first: jni.static_field(monitors, c"first", WATCH)?,
        crowd: constant(monitors, c"CROWD", WATCH)?,
        chains: constant(crowd, c"CHAINS", WATCHES)?,
        watches: constant(crowd, c"WATCHES", WATCHES)?,
        chain: jni.function(crowd, c"chain", c"(Ljava/lang/Object;)I")?,
        find: jni.function(
            monitors,
            c"find",
            c"(Ljava/lang/Object;)Ljava/util/concurrent/locks/EvtraceMonitors$Watch;",
        )?,
        lock: jni.object_field(watch, c"lock", c"Ljava/lang/Object;")?,
        next: jni.object_field(watch, c"next", WATCH)?,
    };
    CLASSES.set(classes).ok()
}

fn classes() -> &'static Classes {
    CLASSES.get().expect("monitors are seen only once the hooks are defined")
}

/// The Java side of a monitor's watch, as a hook finds it.
pub(super) fn find<'a>(jni: Jni<'a>, monitor: Ref) -> Option<Ref<'a>> {
    jni.call_for_object(&classes().find, monitor)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Chain {
    List,
    Crowd(usize),
}

impl Chain {
    /// That in the crowd, for a monitor that has a waiter. This runs Java code, for which the stack may have no room.
    pub fn of(jni: Jni, monitor: Ref) -> Option<Self> {
        jni.call_for_int(&classes().chain, monitor).map(|place| Self::Crowd(place as usize))
    }
}

/// A watch, with what the agent keeps beside it.
pub(super) struct Linked<T> {
    /// The Java side.
    pub object: Global,
    chain: Chain,
    pub own: T,
}

impl<T> Linked<T> {
    pub fn is_listed(&self) -> bool {
        self.chain == Chain::List
    }

    pub fn monitor<'a>(&self, jni: Jni<'a>) -> Option<Ref<'a>> {
        jni.object(self.object.get(), &classes().lock)
    }
}

#[derive(Default)]
pub(super) struct Chains<T> {
    watches: HashMap<LockHandle, Linked<T>>,
    /// Each in the reverse of its order in Java. None is empty.
    chains: HashMap<Chain, Vec<LockHandle>>,
    spare: VecDeque<Global>,
    /// How many of the Java sides have been taken into use.
    taken: usize,
}

impl<T> Chains<T> {
    pub fn len(&self) -> usize {
        self.watches.len()
    }

    pub fn get(&mut self, lock: LockHandle) -> Option<&mut Linked<T>> {
        self.watches.get_mut(&lock)
    }

    pub fn iter(&mut self) -> impl Iterator<Item = (LockHandle, &mut Linked<T>)> {
        self.watches.iter_mut().map(|(&lock, watch)| (lock, watch))
    }

    fn listed(&self) -> usize {
        self.chains.get(&Chain::List).map_or(0, Vec::len)
    }

    /// Whether a new watch goes into the crowd. While there is one, the list is left to run dry. The list has `room`
    /// for more, since the crowd cannot find a monitor that lingers without waiters.
    pub fn is_crowded(&self, room: usize) -> bool {
        self.listed() >= MOST_LISTED + room || self.has_crowd()
    }

    fn has_crowd(&self) -> bool {
        self.len() > self.listed()
    }

    /// A Java side that no hook looks at, if any is left.
    pub fn take_spare(&mut self, jni: Jni) -> Option<Global> {
        if self.spare.len() > LEAST_SPARE {
            return self.spare.pop_front();
        }
        let object = jni.keep(jni.element(classes().watches.get(), self.taken)?)?;
        self.taken += 1;
        Some(object)
    }

    /// From here on the hooks see `object`, so its other fields must be set.
    pub fn add(&mut self, jni: Jni, (lock, monitor): (LockHandle, Ref), chain: Chain, object: Global, own: T) {
        jni.set_object(object.get(), &classes().lock, monitor);
        let had_crowd = self.has_crowd();
        self.watches.insert(lock, Linked { object, chain, own });
        let members = self.chains.entry(chain).or_default();
        members.push(lock);
        let length = members.len();
        self.link(jni, chain, length - 1);
        self.link(jni, chain, length);
        if self.has_crowd() != had_crowd {
            self.link(jni, Chain::List, 0);
        }
    }

    /// Its own link stays, for a hook that is on its way through the chain.
    pub fn remove(&mut self, jni: Jni, lock: LockHandle) {
        let had_crowd = self.has_crowd();
        let Some(Linked { object, chain, .. }) = self.watches.remove(&lock) else { return };
        let members = self.chains.entry(chain).or_default();
        let place = members.iter().position(|&member| member == lock).expect("each watch is in its chain");
        members.remove(place);
        if members.is_empty() {
            self.chains.remove(&chain);
        }
        self.link(jni, chain, place);
        if self.has_crowd() != had_crowd {
            self.link(jni, Chain::List, 0);
        }
        jni.set_object(object.get(), &classes().lock, Ref::NULL);
        self.spare.push_back(object);
    }

    /// Sets the link of the member at `place`, or the chain's head if there is none, to what comes after it in Java.
    fn link(&self, jni: Jni, chain: Chain, place: usize) {
        let classes = classes();
        let member = |place: usize| Some(self.watches[self.chains.get(&chain)?.get(place)?].object.get());
        let end = if chain == Chain::List && self.has_crowd() { classes.crowd.get() } else { Ref::NULL };
        let next = place.checked_sub(1).and_then(member).unwrap_or(end);
        match (member(place), chain) {
            (Some(watch), _) => jni.set_object(watch, &classes.next, next),
            (None, Chain::List) => jni.set_static(classes.monitors.get(), &classes.first, next),
            (None, Chain::Crowd(index)) => jni.set_element(classes.chains.get(), index, next),
        }
    }
}
