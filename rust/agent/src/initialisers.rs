//! Finds the threads that wait while another initialises a class. JVMTI has no event for that, and HotSpot calls them
//! runnable. So a thread of ours looks for runnable threads that use no processor time, and reads where they stand.
//!
//! A wait is seen if it spans two looks, and counts from the first of them.

use std::sync::OnceLock;
use std::time::Duration;

use evtrace_classfile::initialising::needed_class;
use evtrace_runtime::vm::{Object, RawFrame, Weak};
use evtrace_runtime::{Attempt, LockHandle, LockRole, Nanos, Outcome, Target, TraceManager, WaitId, clock};
use foldhash::HashMap;
use parking_lot::{Condvar, Mutex};

use crate::frames::{self, Method, NATIVE};
use crate::jvm::{Capabilities, Global, Jni, MethodId, Ref, jvm, jvmti, state, workers};
use crate::objects::Instance;
use crate::threads::{Portrait, Subject};
use crate::tracer::{guarded, record};

/// The time between two looks at all threads. It is longer if a look costs more than one part in [`REST`].
const PERIOD: Nanos = Nanos::millis(250);
const REST: u64 = 1000;

/// The same for the threads that are known to wait.
const SHORT_PERIOD: Duration = Duration::from_millis(10);

/// The native methods that initialise a class which they are given.
const REFLECTIVE: [&[u8]; 5] =
    [b"forName0", b"ensureClassInitialized0", b"allocateInstance", b"newInstance0", b"invoke0"];

static IS_WANTED: Mutex<bool> = Mutex::new(false);
static CHANGED: Condvar = Condvar::new();
static WAITS: Mutex<Vec<Wait>> = Mutex::new(Vec::new());

struct Wait {
    /// The platform thread, with the processor time at which it stands.
    runner: (Global, i64),
    waiter: Portrait,
    /// The class that it needs, if that is known. It may have begun to initialise that, and now wait for a supertype.
    needed: Option<Global>,
    class: Global,
    owner: Global,
    /// The owner, from the class's initialiser outwards.
    initialiser: Portrait,
    lock: LockHandle,
    wait: WaitId,
}

/// A runnable thread that has used no processor time since some look.
#[derive(Clone, Copy)]
struct Stall {
    processor_time: i64,
    since: Nanos,
    is_examined: bool,
}

/// A stalled thread that needs a class which is not initialised.
struct Suspect<'a> {
    runner: Ref<'a>,
    stall: Stall,
    thread: Subject<'a>,
    /// All such classes of that name. It is empty for a call through reflection.
    needed: Vec<Ref<'a>>,
}

/// A thread that initialises a class, and how many frames it has inside the initialiser.
#[derive(Clone, Copy)]
struct Work<'a> {
    class: Ref<'a>,
    thread: Ref<'a>,
    depth: usize,
}

/// For a recording of locks. OpenJ9 does not call such threads runnable.
pub(crate) fn start() {
    static HAS_THREAD: OnceLock<bool> = OnceLock::new();
    let can_look = || !jvm().is_openj9() && jvmti().add(Capabilities::set_can_get_thread_cpu_time);
    *IS_WANTED.lock() = *HAS_THREAD.get_or_init(|| can_look() && jvm().spawn(c"evtrace initialisers", run).is_some());
    CHANGED.notify_one();
}

pub(crate) fn stop() {
    *IS_WANTED.lock() = false;
    CHANGED.notify_one();
}

/// The thread that initialises a class for which another waits.
pub(crate) fn owner<'a>(jni: Jni<'a>, class: Ref) -> Option<Ref<'a>> {
    jni.localise(WAITS.lock().iter().find(|wait| jni.is_same(wait.class.get(), class))?.owner.get())
}

fn run() {
    let (mut stalls, mut next_look) = (HashMap::default(), Nanos::ZERO);
    while !workers::are_dismissed() {
        let is_wanted = *IS_WANTED.lock();
        let is_due = is_wanted && clock::now() >= next_look;
        let mut cost = 0;
        guarded(|manager| {
            jvm().jni()?.in_frame(1 << 15, |jni| {
                end_waits(jni, !is_wanted, &mut stalls);
                if is_due {
                    let own_time = || jvmti().processor_time(Ref::NULL).unwrap_or(0);
                    let (before, stalled) = (own_time(), look(jni, &mut stalls));
                    cost = own_time().abs_diff(before);
                    begin_waits(manager, jni, stalled);
                }
            })
        });
        if is_due {
            next_look = clock::now() + Nanos(cost * REST).max(PERIOD);
        }
        if !is_wanted {
            stalls.clear();
            CHANGED.wait_while(&mut IS_WANTED.lock(), |is_wanted| !*is_wanted && !workers::are_dismissed());
        } else {
            let is_idle = WAITS.lock().is_empty();
            let time = if is_idle { Duration::from_nanos((next_look - clock::now()).0) } else { SHORT_PERIOD };
            CHANGED.wait_while_for(&mut IS_WANTED.lock(), |is_wanted| *is_wanted, time);
        }
    }
}

/// Returns the platform threads that are newly found to be stalled. It holds up none.
fn look<'a>(jni: Jni<'a>, stalls: &mut HashMap<u64, Stall>) -> Vec<(Ref<'a>, Stall)> {
    let (before, now, mut stalled) = (std::mem::take(stalls), clock::now(), Vec::new());
    for thread in jvmti().threads(jni) {
        // A carrier waits for its virtual thread, in none of the usual ways.
        let (bits, ways) = (jvmti().thread_state(thread), state::PARKED | state::IN_OBJECT_WAIT | state::SLEEPING);
        let may_be = bits & (state::RUNNABLE | state::WAITING) != 0 && bits & (ways | state::IN_NATIVE) == 0;
        let Some(processor_time) = may_be.then(|| jvmti().processor_time(thread)).flatten() else { continue };
        let id = Subject::new(jni, thread).id;
        let same = before.get(&id).copied().filter(|stall| stall.processor_time == processor_time);
        stalled.extend(same.filter(|stall| !stall.is_examined).map(|stall| (thread, stall)));
        let new = Stall { processor_time, since: now, is_examined: false };
        stalls.insert(id, same.map_or(new, |stall| Stall { is_examined: true, ..stall }));
    }
    stalled
}

fn suspect<'a>(jni: Jni<'a>, (runner, stall): (Ref<'a>, Stall)) -> Option<Suspect<'a>> {
    let (thread, mut top) = (Subject::new(jni, runner).or_mounted(), [RawFrame::default()]);
    let is_runnable = jvmti().thread_state(thread.thread) & (state::RUNNABLE | state::IN_NATIVE) == state::RUNNABLE;
    (is_runnable && frames::walk(jni, thread.thread, &mut top).frames == 1).then_some(())?;
    let method = MethodId(top[0].code);
    if top[0].position == NATIVE {
        let is_reflective = REFLECTIVE.contains(&&Method::of(jni, method).name[..]);
        return is_reflective.then(|| Suspect { runner, stall, thread, needed: Vec::new() });
    }
    let pool = || jvmti().counted_pool(jvmti().declaring_class(jni, method)?);
    let name = needed_class(&jvmti().bytecodes(method), top[0].position as usize, pool)?;
    let is_it = |&class: &Ref| !jvmti().is_past_initialisation(class) && jvmti().class_name(class) == name;
    let needed: Vec<_> = jvmti().classes(jni).into_iter().filter(is_it).collect();
    (!needed.is_empty()).then_some(Suspect { runner, stall, thread, needed })
}

/// The initialisers that are running, and for each thread its innermost first.
fn works(jni: Jni<'_>) -> Vec<Work<'_>> {
    let mut works = Vec::new();
    for thread in jvmti().threads(jni).into_iter().map(|thread| Subject::new(jni, thread).or_mounted()) {
        for (depth, frame) in thread.frames().0.into_iter().enumerate() {
            let method = Some(MethodId(frame.code)).filter(|&method| Method::of(jni, method).name == b"<clinit>");
            let class = method.and_then(|method| jvmti().declaring_class(jni, method));
            works.extend(class.map(|class| Work { class, thread: thread.thread, depth }));
        }
    }
    works
}

impl<'a> Suspect<'a> {
    /// Another thread's initialiser of the class that it needs, or of a supertype of that.
    fn awaited(&self, works: &[Work<'a>]) -> Option<Work<'a>> {
        let jni = self.thread.jni;
        let mut others = works.iter().copied().filter(|work| !jni.is_same(work.thread, self.thread.thread));
        if self.needed.is_empty() {
            let first = others.next()?;
            return others.try_fold(first, |inner, outer| jni.is_same(inner.thread, outer.thread).then_some(outer));
        }
        let is_above = |work: &Work| self.needed.iter().any(|&needed| jni.is_subtype(needed, work.class));
        let lower = |one: Work<'a>, other: Work<'a>| if jni.is_subtype(other.class, one.class) { other } else { one };
        others.filter(is_above).reduce(lower)
    }

    /// A thread that has begun to initialise the class that it needs, and has no frame for that yet: that one waits for
    /// a supertype.
    fn claimant(&self) -> Option<Work<'a>> {
        let jni = self.thread.jni;
        WAITS.lock().iter().find_map(|wait| {
            let claimed = wait.needed.as_ref()?.get();
            self.needed.iter().find(|&&needed| jni.is_subtype(needed, claimed))?;
            let thread = Subject::new(jni, jni.localise(wait.runner.0.get())?).or_mounted().thread;
            Some(Work { class: jni.localise(claimed)?, thread, depth: 0 })
        })
    }
}

fn begin_waits<'a>(manager: &TraceManager, jni: Jni<'a>, stalled: Vec<(Ref<'a>, Stall)>) {
    let suspects: Vec<_> = stalled.into_iter().filter_map(|it| suspect(jni, it)).collect();
    let works = if suspects.is_empty() { Vec::new() } else { works(jni) };
    let (direct, others): (Vec<_>, Vec<_>) =
        suspects.iter().map(|suspect| (suspect, suspect.awaited(&works))).partition(|(_, work)| work.is_some());
    for (suspect, work) in direct.into_iter().chain(others) {
        let wait = work.or_else(|| suspect.claimant()).and_then(|work| begin_wait(manager, suspect, work));
        WAITS.lock().extend(wait);
    }
}

fn begin_wait(manager: &TraceManager, suspect: &Suspect, work: Work) -> Option<Wait> {
    let (jni, Stall { processor_time, since, .. }) = (suspect.thread.jni, suspect.stall);
    let (owner, waiter) = (Subject::new(jni, work.thread), Portrait::of(&suspect.thread));
    let mut initialiser = Portrait::of(&owner);
    initialiser.frames.drain(..work.depth.min(initialiser.frames.len()));
    // It may only have lacked a core.
    (jvmti().processor_time(suspect.runner) == Some(processor_time)).then_some(())?;
    let lock = manager.track_lock(&Class(Instance::new(jni, work.class), work.class), LockRole::Initialisation)?;
    let needed = suspect.needed.iter().find(|&&needed| jni.is_subtype(needed, work.class)).and_then(|&it| jni.keep(it));
    let (runner, class) = ((jni.keep(suspect.runner)?, processor_time), jni.keep(work.class)?);
    let (owner_id, owner) = (owner.id, jni.keep(owner.thread)?);
    let attempt = Attempt { failed_at: Some(since), ..Attempt::default() };
    let wait = record(0, |recorder| recorder.begin_wait(&waiter, Target::Tracked(lock), attempt));
    manager.still_blocked(lock, owner_id);
    Some(Wait { runner, waiter, needed, class, owner, initialiser, lock, wait })
}

/// Ends the waits that are over, or `all`.
fn end_waits(jni: Jni, all: bool, stalls: &mut HashMap<u64, Stall>) {
    let is_done = |wait: &Wait| jvmti().is_past_initialisation(wait.class.get());
    let has_run = |wait: &Wait| jvmti().processor_time(wait.runner.0.get()) != Some(wait.runner.1);
    let over: Vec<_> = WAITS.lock().extract_if(.., |wait| all || is_done(wait) || has_run(wait)).collect();
    let mut released = Vec::new();
    for wait in over.iter().filter(|wait| is_done(wait)) {
        if !released.contains(&wait.lock) {
            released.push(wait.lock);
            record(0, |recorder| recorder.releasing(wait.lock).then(|| recorder.released(&wait.initialiser)));
        }
    }
    for Wait { runner: (runner, _), waiter, needed, class, owner, wait, .. } in over {
        record(0, |recorder| recorder.end_wait(&waiter, wait, Outcome::AcquiredShared));
        // It may go on to wait for another class, and use no processor time in between.
        stalls
            .entry(Subject::new(jni, runner.get()).id)
            .and_modify(|it| (it.since, it.is_examined) = (clock::now(), false));
        [runner, class, owner].into_iter().chain(needed).for_each(|global| jni.release(global));
    }
}

/// A class, as the lock of its initialisation.
struct Class<'a>(Instance<'a>, Ref<'a>);

impl Object for Class<'_> {
    fn address(&self) -> usize {
        self.0.address()
    }

    fn class_name(&self) -> Vec<u8> {
        jvmti().class_name(self.1)
    }

    fn weak(&self) -> Option<Weak> {
        self.0.weak()
    }
}
