//! The monitors that have waiters, and what the hooks of `EvtraceMonitors` know of their owners.
//!
//! Code without hooks can hold a monitor too: native code, or a method that was running when the agent
//! came. Such an owner is sampled, and its hold is recorded once another thread has the monitor.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

use evtrace_runtime::{LockHandle, Nanos, TraceManager, clock};
use parking_lot::{Mutex, MutexGuard};

use super::budget::Budget;
use super::chains::{self, Chain, Chains, Linked};
use super::nesting::{Exit, Unseen};
use crate::frames::{Method, NATIVE};
use crate::jvm::{Field, Jni, MethodId, Ref, jvmti};
use crate::threads::{Portrait, Subject};
use crate::tracer::{guarded, record};

/// `EvtraceMonitors.EARLIER`.
const EARLIER: i64 = -1;

/// A younger hold is likely to end before it is worth a pause.
const YOUNGEST_SAMPLED: Nanos = Nanos::millis(2);

/// No budget has room for more samples in one tick.
const MOST_SAMPLED: usize = 64;

/// Those of `EvtraceMonitors.Watch`.
struct Fields {
    handle: Field<i32>,
    owner: Field<i64>,
    depth: Field<i32>,
    inherited: Field<bool>,
    announced: Field<bool>,
    unseen: Field<i32>,
    in_doubt: Field<bool>,
    since: Field<i64>,
    left_at: Field<i64>,
    patience: Field<i64>,
    short_spins: Field<i32>,
    asked_by: Field<i64>,
    asked_at: Field<i64>,
}

#[derive(Default)]
struct Watch {
    waiters: u32,
    /// It has had no waiters since [`expire`] last ran.
    is_idle: bool,
    /// When the watch began, or last saw the monitor change hands.
    since: Nanos,
    /// Whether the owner has been asked for since then, or since its first exit in doubt.
    is_sampled: bool,
    unseen: Unseen,
}

static FIELDS: OnceLock<Fields> = OnceLock::new();
static WATCHES: LazyLock<Mutex<Chains<Watch>>> = LazyLock::new(Mutex::default);

/// While hooks see each release, a sample only names an owner whose activity is wanted.
static NAMING: Budget = Budget::new(400);
static BLAMING: Budget = Budget::new(50);

/// Until when samples are taken for the blame, since a long hold has ended unseen.
static BLAMING_UNTIL: AtomicU64 = AtomicU64::new(0);
const BLAMING_TIME: Nanos = Nanos::millis(10_000);

pub(super) fn initialise(jni: Jni) -> Option<()> {
    let watch = jni.find_class(c"java/util/concurrent/locks/EvtraceMonitors$Watch")?;
    chains::initialise(jni, watch)?;
    let fields = Fields {
        handle: jni.int_field(watch, c"handle")?,
        owner: jni.long_field(watch, c"owner")?,
        depth: jni.int_field(watch, c"depth")?,
        inherited: jni.flag_field(watch, c"inherited")?,
        announced: jni.flag_field(watch, c"announced")?,
        unseen: jni.int_field(watch, c"unseen")?,
        in_doubt: jni.flag_field(watch, c"inDoubt")?,
        since: jni.long_field(watch, c"since")?,
        left_at: jni.long_field(watch, c"leftAt")?,
        patience: jni.long_field(watch, c"patience")?,
        short_spins: jni.int_field(watch, c"shortSpins")?,
        asked_by: jni.long_field(watch, c"askedBy")?,
        asked_at: jni.long_field(watch, c"askedAt")?,
    };
    FIELDS.set(fields).ok()
}

fn fields() -> &'static Fields {
    FIELDS.get().expect("monitors are seen only once the hooks are defined")
}

/// Names an owner, of whose entries none has been seen.
fn set_owner(jni: Jni, watch: Ref, owner: i64, has_entries: bool) {
    jni.set_long(watch, &fields().owner, owner);
    jni.set_int(watch, &fields().depth, 0);
    jni.set_flag(watch, &fields().inherited, has_entries);
    jni.set_flag(watch, &fields().in_doubt, false);
}

/// Counts a waiter, and says whether the monitor is watched. `owner` is the id of its owner, if that is known.
pub(super) fn add_waiter(jni: Jni, lock: LockHandle, monitor: Ref, owner: Option<u64>, room: usize) -> bool {
    let mut watches = WATCHES.lock();
    let chain = match watches.is_crowded(room) && watches.get(lock).is_none() {
        true => MutexGuard::unlocked(&mut watches, || Chain::of(jni, monitor)),
        false => Some(Chain::List),
    };
    if let Some(Linked { own: watch, .. }) = watches.get(lock) {
        if watch.waiters == 0 {
            watch.restart();
        }
        (watch.waiters, watch.is_idle) = (watch.waiters + 1, false);
        return true;
    }
    let Some((chain, object)) = chain.and_then(|chain| Some((chain, watches.take_spare(jni)?))) else { return false };
    jni.set_int(object.get(), &fields().handle, lock.0 as i32);
    set_owner(jni, object.get(), owner.map_or(EARLIER, |owner| owner as i64), true);
    jni.set_int(object.get(), &fields().short_spins, 0);
    jni.set_long(object.get(), &fields().asked_by, 0);
    jni.set_int(object.get(), &fields().unseen, 0);
    jni.set_flag(object.get(), &fields().announced, false);
    watches.add(jni, (lock, monitor), chain, object, Watch { waiters: 1, since: clock::now(), ..Watch::default() });
    true
}

/// When a thread that has spun in vain began to, if `EvtraceSpins` has noted that.
pub(super) fn asked_at(thread: &Subject, lock: LockHandle) -> Option<Nanos> {
    let (jni, mut watches) = (thread.jni, WATCHES.lock());
    let watch = watches.get(lock)?.object.get();
    (jni.long(watch, &fields().asked_by) as u64 == thread.id).then(|| Nanos(jni.long(watch, &fields().asked_at) as u64))
}

/// What a waiter finds as it gets the monitor.
#[derive(Default)]
pub(super) struct Handover {
    /// What is known of the last owner, if no hook has reported its release.
    pub unseen: Option<Unseen>,
    /// No waiter is left, so the monitor is no longer watched.
    pub was_last: bool,
    /// No waiter is left, but the watch stays until [`expire`] takes it.
    pub lingers: bool,
}

/// A waiter has become the owner. The watch may linger if there are no more than `room`.
pub(super) fn hand_over(thread: &Subject, lock: LockHandle, room: usize) -> Handover {
    let (jni, mut watches) = (thread.jni, WATCHES.lock());
    let Some(watch) = watches.get(lock) else { return Handover::default() };
    let unseen = (jni.long(watch.object.get(), &fields().owner) != 0).then(|| watch.end_unseen_holds(jni));
    watch.own.restart();
    set_owner(jni, watch.object.get(), thread.id as i64, false);
    watch.own.waiters -= 1;
    let is_unwanted = watch.own.waiters == 0;
    let lingers = is_unwanted && watch.is_listed() && watches.len() <= room;
    let was_last = is_unwanted && !lingers;
    if was_last {
        watches.remove(jni, lock);
    }
    Handover { unseen, was_last, lingers }
}

/// Ends the watches that have had no waiters since the last call. Says whether any other may come to that.
pub(super) fn expire(manager: &TraceManager, jni: Jni) -> bool {
    let mut watches = WATCHES.lock();
    let idle: Vec<_> = watches.iter().filter(|(_, watch)| watch.own.is_idle).map(|(lock, _)| lock).collect();
    for lock in idle.into_iter().filter(|&lock| !manager.follows(lock)) {
        manager.stop_watching(lock);
        watches.remove(jni, lock);
    }
    watches.iter().for_each(|(_, watch)| watch.own.is_idle = watch.own.waiters == 0);
    watches.iter().any(|(_, watch)| watch.own.is_idle)
}

/// The monitor has changed hands, and no hook has reported a release.
pub(super) fn take_unseen(jni: Jni, lock: LockHandle) -> Unseen {
    WATCHES.lock().get(lock).map(|watch| watch.end_unseen_holds(jni)).unwrap_or_default()
}

/// Keeps an exit that may be a release. The `first` makes those before it void. Returns the hooks' patience.
pub(super) fn note_exit(lock: LockHandle, exit: Exit, is_first: bool) -> Nanos {
    let mut watches = WATCHES.lock();
    let Some(Linked { own: watch, .. }) = watches.get(lock) else { return Nanos::ZERO };
    if is_first {
        let sample = watch.unseen.later_sample.take().or(watch.unseen.sample.take());
        (watch.unseen, watch.is_sampled) = (Unseen { sample, ..Unseen::default() }, false);
    }
    watch.unseen.exits.push(exit);
    watch.unseen.patience()
}

impl Watch {
    /// Another hold begins. Returns what was known of the last.
    fn restart(&mut self) -> Unseen {
        (self.since, self.is_sampled) = (clock::now(), false);
        std::mem::take(&mut self.unseen)
    }
}

impl Linked<Watch> {
    fn end_unseen_holds(&mut self, jni: Jni) -> Unseen {
        let (fields, object, age) = (fields(), self.object.get(), clock::now() - self.own.since);
        let mut unseen = self.own.restart();
        let [since, left_at, patience] =
            [&fields.since, &fields.left_at, &fields.patience].map(|it| jni.long(object, it));
        if !jni.flag(object, &fields.in_doubt) || patience == 0 {
            unseen.exits.clear();
        }
        unseen.rest = (since != 0 && since < left_at).then_some((Nanos(since as u64), Nanos(left_at as u64)));
        if age >= YOUNGEST_SAMPLED && !unseen.is_explained() {
            BLAMING_UNTIL.store((clock::now() + BLAMING_TIME).0, Relaxed);
        }
        unseen
    }

    /// Whether it is held, and no hook has seen its owner enter.
    fn has_unseen_owner(&self, jni: Jni) -> bool {
        jni.long(self.object.get(), &fields().owner) != 0 && jni.int(self.object.get(), &fields().depth) == 0
    }
}

/// The id of a monitor's owner if the hooks are sure of it, or else zero.
pub(super) fn owner(jni: Jni, monitor: Ref) -> u64 {
    let may_have_left = |&watch: &Ref| jni.flag(watch, &fields().in_doubt) && jni.int(watch, &fields().depth) == 0;
    let watch = chains::find(jni, monitor).filter(|watch| !may_have_left(watch));
    watch.map_or(0, |watch| jni.long(watch, &fields().owner).max(0) as u64)
}

/// For the ticker: asks the JVM, once for each long hold, for the owners that no hook has seen.
pub(crate) fn sample_unseen_owners(jni: Jni) {
    let now = clock::now();
    let budget = if now.0 < BLAMING_UNTIL.load(Relaxed) { &BLAMING } else { &NAMING };
    if budget.is_spent(now) {
        return;
    }
    let due = |(lock, watch): (LockHandle, &mut Linked<Watch>)| {
        let Watch { waiters, is_sampled, since, .. } = watch.own;
        let is_due = waiters > 0 && !is_sampled && now - since >= YOUNGEST_SAMPLED && watch.has_unseen_owner(jni);
        is_due
            .then(|| Some((lock, since, watch.own.unseen.exits.first().map(|exit| exit.time), watch.monitor(jni)?)))?
    };
    let due: Vec<_> = WATCHES.lock().iter().filter_map(due).take(MOST_SAMPLED).collect();
    for (lock, since, first_exit, monitor) in due {
        let Some(owner) = budget.spend(|| jvmti().monitor_owner(jni, monitor)) else { return };
        let owner = owner.map(|owner| Subject::new(jni, owner));
        let portrait = owner.as_ref().map(Portrait::of);
        portrait.iter().for_each(|portrait| record(0, |recorder| recorder.sample_owner(portrait, clock::now())));
        let sample = portrait.and_then(|portrait| holding_frames(jni, portrait));
        if let Some(Linked { own: watch, .. }) = WATCHES.lock().get(lock)
            && (watch.since, watch.unseen.exits.first().map(|exit| exit.time)) == (since, first_exit)
        {
            *if first_exit.is_some() { &mut watch.unseen.later_sample } else { &mut watch.unseen.sample } = sample;
            watch.is_sampled = true;
            guarded(|manager| owner.inspect(|owner| manager.still_blocked(lock, owner.id)).map(drop));
        }
    }
}

/// The thread, without the frames that its innermost synchronized code has called.
fn holding_frames(jni: Jni, mut portrait: Portrait) -> Option<Portrait> {
    let method = |code: u64| Method::of(jni, MethodId(code));
    let holder = portrait.frames.iter().position(|&frame| method(frame.code).may_hold_monitor(frame));
    // JNI's `MonitorEnter` leaves no mark on a frame, but a native one must have called it.
    let holder =
        holder.or_else(|| portrait.frames.iter().skip(1).position(|frame| frame.position == NATIVE).map(|i| i + 1))?;
    portrait.frames.drain(..holder);
    Some(portrait)
}
