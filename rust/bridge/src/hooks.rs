//! Calls from the JVM's hooks for locks and parks.

use evtrace_runtime::{Attempt, LockHandle, Nanos, Outcome, Target, WaitId};

use crate::ffi::{self, Object, Role, Subject};
use crate::lifecycle::guarded;

/// One thread's recorder. It is empty if the tracer has broken down.
pub(crate) struct Recorder(Option<evtrace_runtime::Recorder>);

pub(crate) fn recorder_new(owner: u64, for_vm_locks: bool) -> *mut Recorder {
    let new = if for_vm_locks { evtrace_runtime::Recorder::for_vm_locks } else { evtrace_runtime::Recorder::new };
    Box::into_raw(Box::new(Recorder(guarded(|manager| Some(new(manager, owner))))))
}

/// # Safety
/// `recorder` must come from [`recorder_new`], and must not be used again.
pub(crate) unsafe fn recorder_delete(recorder: *mut Recorder) {
    // SAFETY: the caller gives up a pointer that came from `Box::into_raw`. After a breakdown it leaks.
    guarded(|_| drop(unsafe { Box::from_raw(recorder) }));
}

pub(crate) fn track_lock(object: &Object, role: Role) -> u32 {
    guarded(|manager| manager.track_lock(object, role.into()).map_or(0, |lock| lock.0))
}

pub(crate) fn find_lock(object: &Object, role: Role) -> u32 {
    guarded(|manager| manager.find_lock(object, role.into()).map_or(0, |lock| lock.0))
}

pub(crate) fn still_blocked(lock: u32, owner_id: u64) {
    guarded(|manager| manager.still_blocked(LockHandle(lock), owner_id));
}

pub(crate) fn acquired(lock: u32, thread_id: u64) {
    guarded(|manager| manager.acquired_by(LockHandle(lock), thread_id));
}

fn target(lock: u32, object: &Object, role: Role) -> Target<'_> {
    if lock == 0 { Target::Untracked(object, role.into()) } else { Target::Tracked(LockHandle(lock)) }
}

impl Recorder {
    #[inline]
    pub fn with<R: Default>(&mut self, work: impl FnOnce(&mut evtrace_runtime::Recorder) -> R) -> R {
        self.0.as_mut().and_then(|recorder| recorder.manager().guard(|| work(recorder))).unwrap_or_default()
    }

    pub fn begin_wait(
        &mut self,
        thread: &Subject,
        lock: u32,
        object: &Object,
        role: Role,
        attempt: ffi::Attempt,
    ) -> u32 {
        let ffi::Attempt { failed_at, timed, held_shared } = attempt;
        let attempt = Attempt { failed_at: (failed_at != 0).then_some(Nanos(failed_at)), timed, held_shared };
        self.with(|recorder| recorder.begin_wait(thread, target(lock, object, role), attempt).0)
    }

    pub fn begin_wait_for(&mut self, thread_id: u64, lock: u32, object: &Object, role: Role) -> u32 {
        self.with(|recorder| recorder.begin_wait_for(thread_id, target(lock, object, role)).0)
    }

    pub fn describe_wait(&mut self, thread: &Subject, wait: u32) {
        self.with(|recorder| recorder.describe_wait(thread, WaitId(wait)));
    }

    pub fn end_wait(&mut self, thread: &Subject, wait: u32, outcome: ffi::Outcome) {
        self.with(|recorder| recorder.end_wait(thread, WaitId(wait), Outcome::from_number(outcome.repr.into())));
    }

    pub fn releasing(&mut self, lock: u32) -> bool {
        self.with(|recorder| recorder.releasing(LockHandle(lock)))
    }

    pub fn released(&mut self, thread: &Subject) {
        self.with(|recorder| recorder.released(thread));
    }

    pub fn begin_park(&mut self, thread: &Subject) {
        self.with(|recorder| thread.idle().map(|idle| recorder.begin_park(thread, idle)));
    }

    pub fn end_park(&mut self, thread: &Subject) {
        self.with(|recorder| thread.idle().map(|idle| recorder.end_park(thread, idle)));
    }

    pub fn wake(&mut self, thread: &Subject, sleeper_id: u64) {
        self.with(|recorder| recorder.wake(thread, sleeper_id));
    }
}
