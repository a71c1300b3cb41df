//! The entry table. `LockHooks.java` says when each method is called.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use evtrace_runtime::vm::{JavaThread, Object};
use evtrace_runtime::{
    Attempt, Cause, ItemKey, LockHandle, LockRole, Nanos, Outcome, PoolKey, Recorder, SharedRelease, Target,
    TraceManager, WaitId, clock, layout,
};

use super::{Blocked, Caller, LockHost, pools};
use crate::sys::{JNIEnv, jclass, jobject};

const ROLE: LockRole = LockRole::Synchronizer;

/// Defines each method as a JNI function whose body has the manager, and [`table`]. A method with a `[caller]` first
/// takes the current thread and its id.
macro_rules! natives {
    ($(
        $name:literal $descriptor:literal
        fn $function:ident$([$caller:ident])?($manager:pat $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block
    )*) => {
        $(natives!(@one $function [$($caller)?] $manager, ($($argument: $type),*) ($($result)?) $body);)*

        /// Each method's name and descriptor, and a function of the type that JNI gives such a static method.
        pub fn table<H: LockHost>() -> Vec<(&'static CStr, &'static CStr, *mut c_void)> {
            vec![$(($name, $descriptor, $function::<H> as _)),*]
        }
    };
    (@one $function:ident [] $manager:pat, ($($argument:ident: $type:ty),*) ($($result:ty)?) $body:block) => {
        extern "system" fn $function<H: LockHost>(_: *mut JNIEnv, _: jclass $(, $argument: $type)*) $(-> $result)? {
            guarded::<H, _>(|$manager| $body)
        }
    };
    (@one $function:ident [$caller:ident] $manager:pat, ($($argument:ident: $type:ty),*) ($($result:ty)?) $body:block) => {
        extern "system" fn $function<H: LockHost>(
            env: *mut JNIEnv, _: jclass, thread: jobject, id: u64 $(, $argument: $type)*
        ) $(-> $result)? {
            let $caller = Caller { env, thread, id };
            guarded::<H, _>(|$manager| $body)
        }
    };
}

#[inline]
fn guarded<H: LockHost, R: Default>(work: impl FnOnce(&'static TraceManager) -> R) -> R {
    H::manager().and_then(|manager| manager.guard(|| work(manager))).unwrap_or_default()
}

pub(super) fn inspect<H: LockHost, R: Default>(
    caller: Caller,
    object: jobject,
    work: impl FnOnce(&mut Recorder, &dyn JavaThread, Option<&dyn Object>) -> R,
) -> R {
    // SAFETY: this module and `pools` pass on only the arguments of the native methods, and null.
    unsafe { H::inspect(caller, object, work) }
}

/// Opens the wait of `waiter`, a thread and its id, unless it is open.
fn open<H: LockHost>(
    caller: Caller,
    (waiter, id): (jobject, u64),
    (object, handle): (jobject, u32),
    begin: impl FnOnce(&mut Recorder, &dyn JavaThread, Target) -> WaitId,
) {
    let lock = (handle != 0).then_some(LockHandle(handle));
    H::open_waits().open((id, handle), || {
        let wait = inspect::<H, _>(caller, object, |recorder, thread, object| {
            let target = lock.map(Target::Tracked).or(object.map(|object| Target::Untracked(object, ROLE)));
            target.map_or(WaitId::UNKNOWN, |target| begin(recorder, thread, target))
        });
        // SAFETY: as in `inspect`.
        (Blocked { lock, wait }, unsafe { H::keep(caller, waiter) })
    });
}

fn close<H: LockHost>(caller: Caller, handle: u32, outcome: Outcome) {
    if let Some((Blocked { wait, .. }, kept)) = H::open_waits().close((caller.id, handle)) {
        inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.end_wait(thread, wait, outcome));
        kept.into_iter().for_each(H::forget);
    }
}

/// Passes on whether a release wants a stack. Such a one is rare enough to look for the thread's own wait for the lock,
/// which is still open if its stack was too full for the end.
fn settle<H: LockHost>(caller: Caller, handle: u32, wants_stack: bool) -> bool {
    if wants_stack {
        close::<H>(caller, handle, Outcome::Failed);
    }
    wants_stack
}

natives! {
    c"modeAddress" c"()J"
    fn mode_address(manager) -> usize { manager.mode_address() }

    c"wantsParksAddress" c"()J"
    fn wants_parks_address(manager) -> usize { manager.wants_parks_address() }

    c"absentOwnersAddress" c"()J"
    fn absent_owners_address(manager) -> usize { manager.absent_owners_address() }

    c"wordsAddress" c"()J"
    fn words_address(manager) -> usize { manager.lock_states_address() + layout::WORD }

    c"acquisitionsAddress" c"()J"
    fn acquisitions_address(manager) -> usize { manager.lock_states_address() + layout::ACQUIRED_AT }

    c"unseenAddress" c"()J"
    fn unseen_address(manager) -> usize { manager.lock_states_address() + layout::UNSEEN }

    c"restingBit" c"()I"
    fn resting_bit(_) -> u32 { layout::RESTING }

    c"stateBytes" c"()J"
    fn state_bytes(_) -> usize { layout::STATE_BYTES }

    c"armedBit" c"()I"
    fn armed_bit(_) -> u32 { layout::ARMED }

    c"inUseBits" c"()I"
    fn in_use_bits(_) -> u32 { layout::IN_USE }

    c"wholeParksBit" c"()I"
    fn whole_parks_bit(_) -> u32 { layout::WHOLE_PARKS }

    c"track" c"(Ljava/lang/Thread;JLjava/lang/Object;)I"
    fn track[caller](manager, lock: jobject) -> u32 {
        inspect::<H, _>(caller, lock, |_, _, lock| manager.track_lock(lock?, ROLE)).map_or(0, |lock| lock.0)
    }

    c"beginWait" c"(Ljava/lang/Thread;JLjava/lang/Object;IJJZZ)V"
    fn begin_wait[caller](manager, lock: jobject, handle: u32, owner: u64, failed_at: u64, timed: u8, shared: u8) {
        let failed_at = (failed_at != 0).then_some(Nanos(failed_at));
        let attempt = Attempt { failed_at, timed: timed != 0, held_shared: shared != 0 };
        open::<H>(caller, (caller.thread, caller.id), (lock, handle), |recorder, thread, target| {
            recorder.begin_wait(thread, target, attempt)
        });
        manager.still_blocked(LockHandle(handle), owner);
    }

    c"beginWaitFor" c"(Ljava/lang/Thread;JLjava/lang/Object;ILjava/lang/Thread;J)V"
    fn begin_wait_for[caller](manager, lock: jobject, handle: u32, sleeper: jobject, sleeper_id: u64) {
        open::<H>(caller, (sleeper, sleeper_id), (lock, handle), |recorder, thread, target| {
            if manager.wants_parks() {
                recorder.wake(thread, sleeper_id);
            }
            recorder.begin_wait_for(sleeper_id, target)
        });
        manager.still_blocked(LockHandle(handle), caller.id);
    }

    c"describeWait" c"(Ljava/lang/Thread;JI)V"
    fn describe_wait[caller](_, handle: u32) {
        if let Some(wait) = H::open_waits().find((caller.id, handle)) {
            inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.describe_wait(thread, wait));
        }
    }

    c"endWait" c"(Ljava/lang/Thread;JII)V"
    fn end_wait[caller](_, handle: u32, outcome: u32) {
        // The lock may have got its handle only after the wait began.
        for handle in [handle, 0] {
            close::<H>(caller, handle, Outcome::from_number(outcome.into()));
        }
    }

    c"acquire" c"(JI)V"
    fn acquire(manager, id: u64, handle: u32) {
        manager.acquired_by(LockHandle(handle), id);
    }

    c"acquireShared" c"(JII)V"
    fn acquire_shared(manager, id: u64, handle: u32, permits: u32) {
        manager.acquired_shared(LockHandle(handle), id, permits);
    }

    c"release" c"(Ljava/lang/Thread;JI)Z"
    fn release[caller](_, handle: u32) -> bool {
        settle::<H>(caller, handle, H::record(caller.id, |recorder| recorder.releasing(LockHandle(handle))))
    }

    c"releaseShared" c"(Ljava/lang/Thread;JIJIIZ)Z"
    fn release_shared[caller](_, handle: u32, time: u64, permits: u32, taken: u32, owned: u8) -> bool {
        let time = if time == 0 { clock::now() } else { Nanos(time) };
        let release = SharedRelease { time, permits, taken, owned: owned != 0 };
        let wants_stack = H::record(caller.id, |recorder| recorder.releasing_shared(LockHandle(handle), caller.id, release));
        settle::<H>(caller, handle, wants_stack)
    }

    c"retain" c"(JI)V"
    fn retain(_, id: u64, handle: u32) {
        H::record(id, |recorder| recorder.retained(LockHandle(handle)));
    }

    c"finishRelease" c"(Ljava/lang/Thread;J)V"
    fn finish_release[caller](_) {
        inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.released(thread));
    }

    c"beginPark" c"(Ljava/lang/Thread;JLjava/lang/Object;)V"
    fn begin_park[caller](_, blocker: jobject) {
        inspect::<H, _>(caller, blocker, |recorder, thread, blocker| recorder.begin_park(thread, (Cause::Park, blocker)));
    }

    c"endPark" c"(Ljava/lang/Thread;JLjava/lang/Object;)V"
    fn end_park[caller](_, blocker: jobject) {
        inspect::<H, _>(caller, blocker, |recorder, thread, blocker| recorder.end_park(thread, (Cause::Park, blocker)));
    }

    c"wake" c"(Ljava/lang/Thread;JJ)V"
    fn wake[caller](_, sleeper_id: u64) {
        inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.wake(thread, sleeper_id));
    }

    c"remount" c"(Ljava/lang/Thread;J)V"
    fn remount[caller](_) {
        inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.remounted(thread, H::may_be_unnamed_owner()));
    }

    c"beginTake" c"(Ljava/lang/Thread;JLjava/lang/Object;I)I"
    fn begin_take[caller](manager, pool: jobject, key: u32) -> u32 {
        pools::begin_take::<H>(caller, manager, pool, PoolKey(key))
    }

    c"endTake" c"(Ljava/lang/Thread;JIIIZ)V"
    fn end_take[caller](manager, pool: u32, item: u32, outcome: u32, is_virtual: u8) {
        let outcome = Outcome::from_number(outcome.into());
        pools::end_take::<H>((caller, manager), PoolKey(pool), ItemKey(item), outcome, is_virtual != 0);
    }

    c"stall" c"(Ljava/lang/Thread;J)V"
    fn stall[caller](_) {
        inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.stall(thread, || true));
    }

    c"give" c"(Ljava/lang/Thread;JIII)V"
    fn give[caller](manager, pool: u32, item: u32, way: u32) {
        pools::give::<H>(caller, manager, PoolKey(pool), ItemKey(item), way);
    }

    c"beginCreating" c"(Ljava/lang/Thread;JLjava/lang/Object;I)V"
    fn begin_creating[caller](manager, pool: jobject, key: u32) {
        pools::begin_creating::<H>(caller, manager, pool, PoolKey(key));
    }

    c"endCreating" c"(Ljava/lang/Thread;J)V"
    fn end_creating[caller](manager) {
        pools::end_creating::<H>(caller, manager);
    }
}
