//! The native methods that only the agent has. `EvtraceMonitors` and `EvtraceFields` document them.

use evtrace_runtime::{LockHandle, Nanos, clock};

use super::{monitors, nesting, permits, sleepers, watches};
use crate::jvm::{Jni, Native, Ref};
use crate::threads::{Portrait, Subject};
use crate::tracer::guarded;

/// Defines each method as a JNI function whose body has the `Jni` and the manager, and a list of them.
macro_rules! natives {
    ($list:ident: $(
        $name:literal $descriptor:literal
        fn $function:ident($jni:pat, $manager:pat $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block
    )*) => {
        $(
            extern "system" fn $function($jni: Jni, _: Ref $(, $argument: $type)*) $(-> $result)? {
                guarded(|$manager| $body)
            }
        )*

        /// Each function's types match its descriptor.
        pub(super) const $list: &[Native] = &[$(($name, $descriptor, $function as _)),*];
    };
}

natives! { HOOKS:
    c"registerNatives" c"()Z"
    fn is_enabled(_, _) -> bool {
        true
    }
}

natives! { FIELDS:
    c"keepPermits" c"(Ljava/lang/Object;II)V"
    fn keep_permits(jni, _, semaphore: Ref, hash: u32, count: u32) {
        permits::keep(jni, semaphore, hash, count);
    }

    c"permits" c"(Ljava/lang/Object;I)I"
    fn permits_of(jni, _, semaphore: Ref, hash: u32) -> u32 {
        permits::of(jni, semaphore, hash)
    }
}

natives! { MONITORS:
    c"mayBeNested" c"(Ljava/lang/Thread;Ljava/lang/Object;)Z"
    fn may_be_nested(jni, manager, current: Ref, lock: Ref) -> bool {
        manager.is_recording() && nesting::may_be_nested(&Subject::new(jni, current), lock)
    }

    c"noteExit" c"(Ljava/lang/Thread;IJJZZ)J"
    fn note_exit(jni, _, current: Ref, handle: u32, since: u64, now: u64, is_first: u8, is_one_hold: u8) -> u64 {
        let owner = Portrait::of(&Subject::new(jni, current));
        let exit = nesting::Exit { since: Nanos(since), time: Nanos(now), owner, is_one_hold: is_one_hold != 0 };
        watches::note_exit(LockHandle(handle), exit, is_first != 0).0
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

    c"beginSleep" c"(Ljava/lang/Thread;Ljava/lang/Object;)V"
    fn sleeping(jni, manager, current: Ref, lock: Ref) {
        sleepers::sleeping(manager, &Subject::new(jni, current), lock);
    }

    c"endSleep" c"(Ljava/lang/Thread;Ljava/lang/Object;)V"
    fn awake(jni, manager, current: Ref, lock: Ref) {
        sleepers::awake(manager, &Subject::new(jni, current), lock);
    }

    c"wake" c"(Ljava/lang/Thread;Ljava/lang/Object;Z)V"
    fn notified(jni, manager, current: Ref, lock: Ref, all: u8) {
        sleepers::notified(manager, &Subject::new(jni, current), lock, all != 0);
    }
}
