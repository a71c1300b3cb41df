//! Both ends of a wait for a monitor.

use evtrace_runtime::vm::JavaThread;
use evtrace_runtime::{Attempt, LockHandle, LockRole, Outcome, Target, TraceManager, clock};

use super::blocked::{self, Blocked};
use super::watches;
use crate::jvm::{Jni, Jvmti, Ref};
use crate::objects::Instance;
use crate::threads::{Portrait, Subject};
use crate::tracer::{guarded, record};

const ROLE: LockRole = LockRole::Monitor;

/// The event `MonitorContendedEnter`.
pub(crate) extern "C" fn contended_enter(_: Jvmti, jni: Jni, thread: Ref, monitor: Ref) {
    let attempt = Attempt { failed_at: Some(clock::now()), ..Attempt::default() };
    guarded(|manager| {
        let Some(thread) = thread.non_null().map(|thread| Subject::new(jni, thread)) else { return };
        blocked::open(&thread, ROLE, || {
            let (object, lock) = watch(manager, jni, monitor, None);
            let wait = record(thread.id, |recorder| recorder.begin_wait(&thread, target(&object, lock), attempt));
            Blocked { lock, wait }
        });
    });
}

/// The event `MonitorContendedEntered`.
pub(crate) extern "C" fn contended_entered(_: Jvmti, jni: Jni, thread: Ref, _monitor: Ref) {
    guarded(|manager| thread.non_null().inspect(|&thread| unblock(manager, &Subject::new(jni, thread))).map(drop));
}

/// The `owner`'s notify has left a sleeper blocked. Says whether that is news.
pub(super) fn block_sleeper(manager: &TraceManager, owner: &Subject, monitor: Ref, sleeper: &Subject) -> bool {
    blocked::open(sleeper, ROLE, || {
        let (object, lock) = watch(manager, owner.jni, monitor, Some(owner.id));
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
    let Some(Blocked { lock, wait }) = blocked::close(thread, ROLE, |_| true) else { return };
    let handover = lock.map(|lock| watches::hand_over(thread, lock)).unwrap_or_default();
    lock.zip(handover.unseen).inspect(|(lock, sample)| record_unseen(thread, *lock, sample.as_ref()));
    record(thread.id, |recorder| recorder.end_wait(thread, wait, Outcome::Acquired));
    lock.filter(|_| handover.was_last).inspect(|&lock| manager.stop_watching(lock));
}

/// The thread has a monitor for which it did not wait, and whose last owner no hook saw let go.
pub(super) fn take_over(manager: &TraceManager, thread: &Subject, lock: LockHandle) {
    record_unseen(thread, lock, watches::take_sample(lock).as_ref());
    manager.acquired_by(lock, thread.id);
}

fn record_unseen(thread: &Subject, lock: LockHandle, sample: Option<&Portrait>) {
    record(thread.id, |recorder| recorder.released_unseen(lock, sample.map(|it| it as &dyn JavaThread)));
}

/// The handle is `None` if there is no room to watch the monitor.
fn watch<'a>(
    manager: &TraceManager,
    jni: Jni<'a>,
    monitor: Ref<'a>,
    owner: Option<u64>,
) -> (Instance<'a>, Option<LockHandle>) {
    let object = Instance::new(jni, monitor);
    let lock = manager.track_lock(&object, ROLE).filter(|&lock| watches::add_waiter(jni, lock, monitor, owner));
    (object, lock)
}

fn target<'a>(object: &'a Instance, lock: Option<LockHandle>) -> Target<'a> {
    lock.map_or(Target::Untracked(object, ROLE), Target::Tracked)
}
