//! The list of the monitors that have waiters, which the hooks of `EvtraceMonitors` search.
//!
//! Code without hooks can hold a monitor too: native code, or a method that was running when the agent
//! came. Such an owner is sampled, and its hold is recorded once another thread has the monitor.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use evtrace_runtime::{LockHandle, Nanos, TraceManager, clock};
use parking_lot::Mutex;

use super::budget::Budget;
use crate::frames::{Method, NATIVE};
use crate::jvm::{Field, Global, Jni, MethodId, Ref, Static, jvmti};
use crate::threads::{Portrait, Subject};
use crate::tracer::guarded;

/// Each entry and exit of any monitor goes through the list. Waits on further monitors have no owner.
const MOST_WATCHES: usize = 128;

/// A monitor stays watched after its last wait only while the list is no longer than this.
const MOST_WITH_LINGERING: usize = 8;

/// `EvtraceMonitors.EARLIER`.
const EARLIER: i64 = -1;

/// A younger hold is likely to end before it is worth a pause.
const YOUNGEST_SAMPLED: Nanos = Nanos::millis(2);

/// `EvtraceMonitors` and its `Watch`.
struct Classes {
    hooks: Global,
    first: Field<Static>,
    lock: Field<Global>,
    next: Field<Global>,
    handle: Field<i32>,
    owner: Field<i64>,
    depth: Field<i32>,
    inherited: Field<bool>,
    announced: Field<bool>,
    short_spins: Field<i32>,
}

struct Watch {
    lock: LockHandle,
    /// The Java side.
    object: Global,
    waiters: u32,
    /// It has had no waiters since [`expire`] last ran.
    is_idle: bool,
    /// When the watch began, or last saw the monitor change hands.
    since: Nanos,
    /// Whether the owner has been asked for since then, and the answer.
    sample: Option<Option<Portrait>>,
}

static CLASSES: OnceLock<Classes> = OnceLock::new();

/// In the reverse of the Java list's order.
static WATCHES: Mutex<Vec<Watch>> = Mutex::new(Vec::new());

/// The Java sides that are not in the list, made in advance since the heap may be full when one is needed. A hook may
/// still look at one that has just left the list, so there are many more than are needed, and the oldest is used first.
static SPARE: Mutex<VecDeque<Global>> = Mutex::new(VecDeque::new());

/// While hooks see each release, a sample only names an owner whose activity is wanted.
static NAMING: Budget = Budget::new(400);
static BLAMING: Budget = Budget::new(50);

/// Until when samples are taken for the blame, since a long hold has ended unseen.
static BLAMING_UNTIL: AtomicU64 = AtomicU64::new(0);
const BLAMING_TIME: Nanos = Nanos::millis(10_000);

pub(super) fn initialise(jni: Jni) -> Option<()> {
    let hooks = jni.find_class(c"java/util/concurrent/locks/EvtraceMonitors")?;
    let watch = jni.find_class(c"java/util/concurrent/locks/EvtraceMonitors$Watch")?;
    let descriptor = c"Ljava/util/concurrent/locks/EvtraceMonitors$Watch;";
    let classes = Classes {
        hooks: jni.keep(hooks)?,
        first: jni.static_field(hooks, c"first", descriptor)?,
        lock: jni.object_field(watch, c"lock", c"Ljava/lang/Object;")?,
        next: jni.object_field(watch, c"next", descriptor)?,
        handle: jni.int_field(watch, c"handle")?,
        owner: jni.long_field(watch, c"owner")?,
        depth: jni.int_field(watch, c"depth")?,
        inherited: jni.flag_field(watch, c"inherited")?,
        announced: jni.flag_field(watch, c"announced")?,
        short_spins: jni.int_field(watch, c"shortSpins")?,
    };
    let make = |_| jni.in_frame(0, |jni| jni.keep(jni.allocate(watch)?))?;
    *SPARE.lock() = (0..4 * MOST_WATCHES).map(make).collect::<Option<_>>()?;
    CLASSES.set(classes).ok()
}

fn classes() -> &'static Classes {
    CLASSES.get().expect("monitors are seen only once the hooks are defined")
}

/// Counts a waiter, and says whether the monitor is watched. `owner` is the id of its owner, if that is known.
pub(super) fn add_waiter(jni: Jni, lock: LockHandle, monitor: Ref, owner: Option<u64>) -> bool {
    let (classes, mut watches) = (classes(), WATCHES.lock());
    if let Some(watch) = watches.iter_mut().find(|watch| watch.lock == lock) {
        if watch.waiters == 0 {
            (watch.since, watch.sample) = (clock::now(), None);
        }
        (watch.waiters, watch.is_idle) = (watch.waiters + 1, false);
        return true;
    }
    let Some(object) = (watches.len() < MOST_WATCHES).then(|| SPARE.lock().pop_front()).flatten() else { return false };
    jni.set_int(object.get(), &classes.handle, lock.0 as i32);
    jni.set_long(object.get(), &classes.owner, owner.map_or(EARLIER, |owner| owner as i64));
    jni.set_int(object.get(), &classes.depth, 0);
    jni.set_flag(object.get(), &classes.inherited, true);
    jni.set_int(object.get(), &classes.short_spins, 0);
    jni.set_flag(object.get(), &classes.announced, false);
    jni.set_object(object.get(), &classes.next, watches.last().map_or(Ref::NULL, |first| first.object.get()));
    jni.set_object(object.get(), &classes.lock, monitor);
    jni.set_static(classes.hooks.get(), &classes.first, object.get());
    watches.push(Watch { lock, object, waiters: 1, is_idle: false, since: clock::now(), sample: None });
    true
}

/// What a waiter finds as it gets the monitor.
#[derive(Default)]
pub(super) struct Handover {
    /// No hook saw the last owner let go. This has the sample of that owner, if there is one.
    pub unseen: Option<Option<Portrait>>,
    /// No waiter is left, so the monitor is no longer watched.
    pub was_last: bool,
    /// No waiter is left, but the watch stays until [`expire`] takes it.
    pub lingers: bool,
}

/// A waiter has become the owner.
pub(super) fn hand_over(thread: &Subject, lock: LockHandle, may_linger: bool) -> Handover {
    let (jni, classes, mut watches) = (thread.jni, classes(), WATCHES.lock());
    let Some(place) = watches.iter().position(|watch| watch.lock == lock) else { return Handover::default() };
    let watch = &mut watches[place];
    let unseen = (jni.long(watch.object.get(), &classes.owner) != 0).then(|| watch.end_unseen_hold());
    (watch.since, watch.sample) = (clock::now(), None);
    let object = watch.object.get();
    jni.set_long(object, &classes.owner, thread.id as i64);
    jni.set_int(object, &classes.depth, 0);
    jni.set_flag(object, &classes.inherited, false);
    watch.waiters -= 1;
    let is_unwanted = watch.waiters == 0;
    let lingers = is_unwanted && may_linger && watches.len() <= MOST_WITH_LINGERING;
    let was_last = is_unwanted && !lingers;
    if was_last {
        remove(jni, &mut watches, place);
    }
    Handover { unseen, was_last, lingers }
}

/// Its own link stays, for a hook that is on its way through the list.
fn remove(jni: Jni, watches: &mut Vec<Watch>, place: usize) {
    let (gone, classes) = (watches.remove(place), classes());
    let next = place.checked_sub(1).map_or(Ref::NULL, |next| watches[next].object.get());
    match watches.get(place) {
        Some(previous) => jni.set_object(previous.object.get(), &classes.next, next),
        None => jni.set_static(classes.hooks.get(), &classes.first, next),
    }
    jni.set_object(gone.object.get(), &classes.lock, Ref::NULL);
    SPARE.lock().push_back(gone.object);
}

/// Ends the watches that have had no waiters since the last call. Says whether any other may come to that.
pub(super) fn expire(manager: &TraceManager, jni: Jni) -> bool {
    let mut watches = WATCHES.lock();
    while let Some(place) = watches.iter().position(|watch| watch.is_idle) {
        manager.stop_watching(watches[place].lock);
        remove(jni, &mut watches, place);
    }
    watches.iter_mut().for_each(|watch| watch.is_idle = watch.waiters == 0);
    watches.iter().any(|watch| watch.is_idle)
}

/// The monitor has changed hands unseen. Returns the sample of its last owner.
pub(super) fn take_sample(lock: LockHandle) -> Option<Portrait> {
    WATCHES.lock().iter_mut().find(|watch| watch.lock == lock)?.end_unseen_hold()
}

impl Watch {
    fn end_unseen_hold(&mut self) -> Option<Portrait> {
        let now = clock::now();
        if now - std::mem::replace(&mut self.since, now) >= YOUNGEST_SAMPLED {
            BLAMING_UNTIL.store((now + BLAMING_TIME).0, Relaxed);
        }
        self.sample.take().flatten()
    }

    /// Whether it is held, and no hook has seen its owner enter.
    fn has_unseen_owner(&self, jni: Jni) -> bool {
        jni.long(self.object.get(), &classes().owner) != 0 && jni.int(self.object.get(), &classes().depth) == 0
    }
}

/// The id of a monitor's owner as the hooks know it, or zero.
pub(super) fn owner(jni: Jni, monitor: Ref) -> u64 {
    let is_it =
        |watch: &&Watch| jni.object(watch.object.get(), &classes().lock).is_some_and(|own| jni.is_same(own, monitor));
    WATCHES.lock().iter().find(is_it).map_or(0, |watch| jni.long(watch.object.get(), &classes().owner).max(0) as u64)
}

/// For the ticker: asks the JVM, once for each long hold, for the owners that no hook has seen.
pub(crate) fn sample_unseen_owners(jni: Jni) {
    let is_due = |watch: &&Watch| {
        watch.waiters > 0
            && watch.sample.is_none()
            && clock::now() - watch.since >= YOUNGEST_SAMPLED
            && watch.has_unseen_owner(jni)
    };
    let describe = |watch: &Watch| Some((watch.lock, watch.since, jni.object(watch.object.get(), &classes().lock)?));
    let due: Vec<_> = WATCHES.lock().iter().filter(is_due).filter_map(describe).collect();
    for (lock, since, monitor) in due {
        let budget = if clock::now().0 < BLAMING_UNTIL.load(Relaxed) { &BLAMING } else { &NAMING };
        let Some(owner) = budget.spend(|| jvmti().monitor_owner(jni, monitor)) else { return };
        let owner = owner.map(|(owner, _)| Subject::new(jni, owner));
        let sample = owner.as_ref().and_then(holding_frames);
        if let Some(watch) = WATCHES.lock().iter_mut().find(|watch| watch.lock == lock && watch.since == since) {
            watch.sample = Some(sample);
            guarded(|manager| owner.inspect(|owner| manager.still_blocked(lock, owner.id)).map(drop));
        }
    }
}

/// The thread, without the frames that its innermost synchronized code has called.
fn holding_frames(owner: &Subject) -> Option<Portrait> {
    let mut portrait = Portrait::of(owner);
    let method = |code: u64| Method::of(owner.jni, MethodId(code));
    let holder = portrait.frames.iter().position(|&frame| method(frame.code).may_hold_monitor(frame));
    // JNI's `MonitorEnter` leaves no mark on a frame, but a native one must have called it.
    let holder =
        holder.or_else(|| portrait.frames.iter().skip(1).position(|frame| frame.position == NATIVE).map(|i| i + 1))?;
    portrait.frames.drain(..holder);
    Some(portrait)
}
