//! The native methods of `EvtraceNatives`, which documents them.

use evtrace_runtime::vm::{Idle, Object};
use evtrace_runtime::{Attempt, Cause, LockHandle, LockRole, Nanos, Outcome, Recorder, SharedRelease, clock};

use super::synchronizers::{self, Lock};
use super::{monitors, nesting, sleepers};
use crate::binder;
use crate::jvm::{Jni, Native, Ref};
use crate::objects::Instance;
use crate::threads::Subject;
use crate::tracer::{guarded, record};

/// Defines each method as a JNI function whose body has the `Jni` and the manager, and [`bind`].
macro_rules! natives {
    ($(
        $name:literal $descriptor:literal
        fn $function:ident($jni:pat, $manager:pat $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block
    )*) => {
        $(
            extern "system" fn $function($jni: Jni, _: Ref $(, $argument: $type)*) $(-> $result)? {
                guarded(|$manager| $body)
            }
        )*

        pub(super) fn bind(jni: Jni, class: Ref) -> Option<()> {
            let natives: &[Native] = &[$(($name, $descriptor, $function as _)),*];
            // SAFETY: each function's types match the descriptor above it.
            unsafe { binder::bind(jni, class, natives) }
        }
    };
}

fn tracked(handle: u32) -> Option<LockHandle> {
    (handle != 0).then_some(LockHandle(handle))
}

fn park(jni: Jni, current: Ref, blocker: Ref, hook: impl FnOnce(&mut Recorder, &Subject, Idle)) {
    let (thread, blocker) = (Subject::new(jni, current), blocker.non_null().map(|blocker| Instance::new(jni, blocker)));
    record(thread.id, |recorder| hook(recorder, &thread, (Cause::Park, blocker.as_ref().map(|it| it as &dyn Object))));
}

natives! {
    c"modeAddress" c"()J"
    fn mode_address(_, manager) -> usize {
        manager.mode_address()
    }

    c"wantsParksAddress" c"()J"
    fn wants_parks_address(_, manager) -> usize {
        manager.wants_parks_address()
    }

    c"lockStatesAddress" c"()J"
    fn lock_states_address(_, manager) -> usize {
        manager.lock_states_address()
    }

    c"acquired" c"(IJ)V"
    fn acquired(_, manager, handle: u32, thread: u64) {
        manager.acquired_by(LockHandle(handle), thread);
    }

    c"releasing" c"(IJ)Z"
    fn releasing(_, _, handle: u32, thread: u64) -> bool {
        record(thread, |recorder| recorder.releasing(LockHandle(handle)))
    }

    c"retained" c"(IJ)V"
    fn retained(_, _, handle: u32, thread: u64) {
        record(thread, |recorder| recorder.retained(LockHandle(handle)));
    }

    c"released" c"(Ljava/lang/Thread;)V"
    fn released(jni, _, current: Ref) {
        let thread = Subject::new(jni, current);
        record(thread.id, |recorder| recorder.released(&thread));
    }

    c"track" c"(Ljava/lang/Object;)I"
    fn track(jni, manager, lock: Ref) -> u32 {
        manager.track_lock(&Instance::new(jni, lock), LockRole::Synchronizer).map_or(0, |lock| lock.0)
    }

    c"acquiredShared" c"(IJI)V"
    fn acquired_shared(_, manager, handle: u32, thread: u64, permits: u32) {
        manager.acquired_shared(LockHandle(handle), thread, permits);
    }

    c"releasingShared" c"(IJIIZ)Z"
    fn releasing_shared(_, _, handle: u32, thread: u64, permits: u32, taken: u32, owned: u8) -> bool {
        let release = SharedRelease { time: clock::now(), permits, taken, owned: owned != 0 };
        record(thread, |recorder| recorder.releasing_shared(LockHandle(handle), thread, release))
    }

    c"blocking" c"(Ljava/lang/Thread;Ljava/lang/Object;ILjava/lang/Thread;JZZ)V"
    fn blocking(jni, manager, current: Ref, lock: Ref, handle: u32, owner: Ref, failed_at: u64, timed: u8, shared: u8) {
        let attempt = Attempt { failed_at: Some(Nanos(failed_at)), timed: timed != 0, held_shared: shared != 0 };
        let owner = owner.non_null().map_or(0, |owner| Subject::new(jni, owner).id);
        synchronizers::blocking(manager, &Subject::new(jni, current), Lock(lock, tracked(handle)), owner, attempt);
    }

    c"signalled" c"(Ljava/lang/Thread;Ljava/lang/Object;ILjava/lang/Thread;)V"
    fn signalled(jni, manager, current: Ref, lock: Ref, handle: u32, sleeper: Ref) {
        let sleeper = &Subject::new(jni, sleeper);
        synchronizers::signalled(manager, &Subject::new(jni, current), Lock(lock, tracked(handle)), sleeper);
    }

    c"resumed" c"(Ljava/lang/Thread;)V"
    fn resumed(jni, _, current: Ref) {
        synchronizers::resumed(&Subject::new(jni, current));
    }

    c"unblocked" c"(Ljava/lang/Thread;II)V"
    fn unblocked(jni, _, current: Ref, handle: u32, outcome: u32) {
        synchronizers::unblocked(&Subject::new(jni, current), tracked(handle), Outcome::from_number(outcome.into()));
    }

    c"isNested" c"(Ljava/lang/Thread;Ljava/lang/Object;)Z"
    fn is_nested(jni, manager, current: Ref, lock: Ref) -> bool {
        manager.is_recording() && nesting::is_nested(&Subject::new(jni, current), lock)
    }

    c"takenOver" c"(Ljava/lang/Thread;I)V"
    fn taken_over(jni, manager, current: Ref, handle: u32) {
        monitors::take_over(manager, &Subject::new(jni, current), LockHandle(handle));
    }

    c"spinning" c"(Ljava/lang/Thread;Ljava/lang/Object;)V"
    fn spinning(jni, manager, current: Ref, lock: Ref) {
        monitors::block(manager, &Subject::new(jni, current), lock, clock::now());
    }

    c"spun" c"(Ljava/lang/Thread;)V"
    fn spun(jni, manager, current: Ref) {
        monitors::unblock(manager, &Subject::new(jni, current));
    }

    c"sleeping" c"(Ljava/lang/Thread;Ljava/lang/Object;)V"
    fn sleeping(jni, manager, current: Ref, lock: Ref) {
        sleepers::sleeping(manager, &Subject::new(jni, current), lock);
    }

    c"awake" c"(Ljava/lang/Thread;Ljava/lang/Object;)V"
    fn awake(jni, manager, current: Ref, lock: Ref) {
        sleepers::awake(manager, &Subject::new(jni, current), lock);
    }

    c"notified" c"(Ljava/lang/Thread;Ljava/lang/Object;Z)V"
    fn notified(jni, manager, current: Ref, lock: Ref, all: u8) {
        sleepers::notified(manager, &Subject::new(jni, current), lock, all != 0);
    }

    c"parking" c"(Ljava/lang/Thread;Ljava/lang/Object;)V"
    fn parking(jni, _, current: Ref, blocker: Ref) {
        park(jni, current, blocker, |recorder, thread, idle| recorder.begin_park(thread, idle));
    }

    c"unparked" c"(Ljava/lang/Thread;Ljava/lang/Object;)V"
    fn unparked(jni, _, current: Ref, blocker: Ref) {
        park(jni, current, blocker, |recorder, thread, idle| recorder.end_park(thread, idle));
    }

    c"unparking" c"(Ljava/lang/Thread;Ljava/lang/Thread;)V"
    fn unparking(jni, _, current: Ref, sleeper: Ref) {
        let thread = Subject::new(jni, current);
        record(thread.id, |recorder| recorder.wake(&thread, Subject::new(jni, sleeper).id));
    }
}
