//! Both ends of a wait for a lock of `java.util.concurrent`.

use evtrace_runtime::{Attempt, LockHandle, LockRole, Outcome, Target, TraceManager, WaitId};

use super::blocked::{self, Blocked};
use crate::jvm::{Jni, Ref};
use crate::objects::Instance;
use crate::threads::Subject;
use crate::tracer::record;

const ROLE: LockRole = LockRole::Synchronizer;

/// The lock's object, and its handle if there was room to track it.
#[derive(Clone, Copy)]
pub(super) struct Lock<'a>(pub Ref<'a>, pub Option<LockHandle>);

impl Lock<'_> {
    fn open(self, thread: &Subject, begin: impl FnOnce(Target) -> WaitId) {
        blocked::open(thread, ROLE, || {
            let object = Instance::new(thread.jni, self.0);
            Blocked { lock: self.1, wait: begin(self.1.map_or(Target::Untracked(&object, ROLE), Target::Tracked)) }
        });
    }
}

/// The thread is about to park, for the first time or again.
pub(super) fn blocking(manager: &TraceManager, thread: &Subject, lock: Lock, owner: u64, attempt: Attempt) {
    lock.open(thread, |target| record(thread.id, |recorder| recorder.begin_wait(thread, target, attempt)));
    lock.1.inspect(|&lock| manager.still_blocked(lock, owner));
}

pub(super) fn signalled(manager: &TraceManager, owner: &Subject, lock: Lock, sleeper: &Subject) {
    lock.open(sleeper, |target| {
        record(owner.id, |recorder| {
            if manager.wants_parks() {
                recorder.wake(owner, sleeper.id);
            }
            recorder.begin_wait_for(sleeper.id, target)
        })
    });
    lock.1.inspect(|&lock| manager.still_blocked(lock, owner.id));
}

/// The thread runs again, in a wait that a signal may have begun.
pub(super) fn resumed(thread: &Subject) {
    blocked::find(thread.id, ROLE)
        .inspect(|open| record(thread.id, |recorder| recorder.describe_wait(thread, open.wait)));
}

pub(super) fn unblocked(thread: &Subject, lock: Option<LockHandle>, outcome: Outcome) {
    if let Some(open) = blocked::close(thread, ROLE, |open| open.lock.is_none() || open.lock == lock) {
        record(thread.id, |recorder| recorder.end_wait(thread, open.wait, outcome));
    }
}

/// The thread that a synchronizer names as its exclusive owner.
pub(super) fn owner<'a>(jni: Jni<'a>, lock: Ref) -> Option<Ref<'a>> {
    let class = jni.find_class(c"java/util/concurrent/locks/AbstractOwnableSynchronizer")?;
    let field = jni.object_field(class, c"exclusiveOwnerThread", c"Ljava/lang/Thread;")?;
    jni.is_instance(lock, class).then(|| jni.object(lock, &field)).flatten()
}
