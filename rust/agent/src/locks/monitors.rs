//! Both ends of a wait for a monitor.

use evtrace_natives::locks::Blocked;
use evtrace_runtime::vm::{Object, RawFrame, Weak};
use evtrace_runtime::{Attempt, LockHandle, LockRole, Nanos, Outcome, Target, TraceManager, clock};

use super::blocked::{self, WAITS};
use super::nesting::Unseen;
use super::{lingering, watches};
use crate::frames::Method;
use crate::jvm::{Jni, MethodId, Ref, jvm};
use crate::objects::Instance;
use crate::threads::Subject;
use crate::tracer::{guarded, record};

const ROLE: LockRole = LockRole::Monitor;

/// A thread waits for one monitor at a time, so all have one number among the open waits. No handle is as large.
const ANY: u32 = u32::MAX;

fn open(thread: &Subject, begin: impl FnOnce() -> Blocked) -> bool {
    WAITS.open((thread.id, ANY), || (begin(), blocked::keep(thread)))
}

/// The event `MonitorContendedEnter`.
pub(crate) fn contended_enter(jni: Jni, thread: Ref, monitor: Ref) {
    let now = clock::now();
    guarded(|manager| thread.non_null().map(|thread| block(manager, &Subject::new(jni, thread), monitor, now)));
}

/// The calling thread has been blocked `since` a moment ago, unless that is known already.
pub(super) fn block(manager: &TraceManager, thread: &Subject, monitor: Ref, since: Nanos) {
    open(thread, || {
        let (object, lock) = watch(manager, thread, monitor, None);
        let asked_at = lock.filter(|_| jvm().is_openj9()).and_then(|lock| watches::asked_at(thread, lock));
        let attempt = Attempt { failed_at: Some(asked_at.unwrap_or(since).min(since)), ..Attempt::default() };
        let wait = record(thread.id, |recorder| recorder.begin_wait(thread, target(&object, lock), attempt));
        Blocked { lock, wait }
    });
}

/// The event `MonitorContendedEntered`.
pub(crate) fn contended_entered(jni: Jni, thread: Ref) {
    guarded(|manager| thread.non_null().inspect(|&thread| unblock(manager, &Subject::new(jni, thread))).map(drop));
}

/// The `owner`'s notify has left a sleeper blocked. Says whether that is news.
pub(super) fn block_sleeper(manager: &TraceManager, owner: &Subject, monitor: Ref, sleeper: &Subject) -> bool {
    open(sleeper, || {
        let (object, lock) = watch(manager, owner, monitor, Some(owner.id));
        let wait = record(owner.id, |recorder| {
            recorder.wake(owner, sleeper.id);
            recorder.begin_wait_for(sleeper.id, target(&object, lock))
        });
        lock.inspect(|&lock| manager.still_blocked(lock, owner.id));
        Blocked { lock, wait }
    })
}

/// The thread has the monitor for which it was blocked, if it was.
pub(super) fn unblock(manager: &TraceManager, thread: &Subject) {
    let Some((Blocked { lock, wait }, kept)) = WAITS.close((thread.id, ANY)) else { return };
    kept.into_iter().for_each(|kept| blocked::forget(thread.jni, kept));
    let handover = lock.map(|lock| watches::hand_over(thread, lock, lingering::room(manager))).unwrap_or_default();
    lock.zip(handover.unseen).inspect(|(lock, unseen)| record_unseen(thread, *lock, unseen));
    record(thread.id, |recorder| recorder.end_wait(thread, wait, Outcome::Acquired));
    lock.filter(|_| handover.was_last).inspect(|&lock| manager.stop_watching(lock));
    if handover.lingers {
        lingering::expire_later();
    }
}

/// The thread has a monitor for which it did not wait, and whose last owner no hook saw let go.
pub(super) fn take_over(manager: &TraceManager, thread: &Subject, lock: LockHandle) {
    record_unseen(thread, lock, &watches::take_unseen(thread.jni, lock));
    manager.acquired_by(lock, thread.id);
}

fn record_unseen(thread: &Subject, lock: LockHandle, unseen: &Unseen) {
    let holds = unseen.holds(clock::now());
    record(thread.id, |recorder| holds.into_iter().for_each(|hold| recorder.released_unseen(lock, hold)));
}

/// The handle is `None` if there is no room to watch the monitor. `owner` is its owner's id, if that is known.
fn watch<'a>(
    manager: &TraceManager,
    thread: &'a Subject<'a>,
    monitor: Ref<'a>,
    owner: Option<u64>,
) -> (Monitor<'a>, Option<LockHandle>) {
    let object = Monitor { instance: Instance::new(thread.jni, monitor), user: thread };
    let is_watched =
        |&lock: &LockHandle| watches::add_waiter(thread.jni, lock, monitor, owner, lingering::room(manager));
    let lock = manager.track_lock(&object, ROLE).filter(is_watched);
    (object, lock)
}

fn target<'a>(object: &'a Monitor, lock: Option<LockHandle>) -> Target<'a> {
    lock.map_or(Target::Untracked(object, ROLE), Target::Tracked)
}

/// A monitor's object, and a thread that has it or wants it.
struct Monitor<'a> {
    instance: Instance<'a>,
    user: &'a Subject<'a>,
}

impl Object for Monitor<'_> {
    fn address(&self) -> usize {
        self.instance.address()
    }

    /// HotSpot links and initialises each class under the monitor of an `int[]`, which no Java code takes.
    fn class_name(&self) -> Vec<u8> {
        let name = self.instance.class_name();
        let in_java = |&top: &RawFrame| Method::of(self.user.jni, MethodId(top.code)).may_hold_monitor(top);
        let is_the_jvms = name == b"[I" && !self.user.frames().0.first().is_some_and(in_java);
        if is_the_jvms { b"initialisation of a class".into() } else { name }
    }

    fn denoted_class(&self) -> Option<Vec<u8>> {
        self.instance.denoted_class()
    }

    fn weak(&self) -> Option<Weak> {
        self.instance.weak()
    }
}
