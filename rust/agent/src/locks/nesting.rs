//! Whether a monitor that a synchronized method enters or leaves is held further out too.
//!
//! The hooks count entries only while a monitor has waiters. No hook can follow a method's exit to see
//! whether it was the last, and JVMTI gives the count only by pausing the JVM.

use evtrace_classfile::{STATIC, SYNCHRONIZED};

use super::budget::Budget;
use crate::frames::Method;
use crate::jvm::{MethodId, Ref, jvmti};
use crate::threads::Subject;

static BUDGET: Budget = Budget::new(400);

pub(super) fn is_nested(thread: &Subject, lock: Ref) -> bool {
    let (jni, (frames, _)) = (thread.jni, thread.frames());
    let outer =
        frames.iter().skip(1).map(|&frame| (MethodId(frame.code), frame, Method::of(jni, MethodId(frame.code))));
    let suspects: Vec<_> = outer.filter(|(_, frame, method)| method.may_hold_monitor(*frame)).collect();
    if suspects.is_empty() {
        return false;
    }
    let counted =
        BUDGET.spend(|| jni.in_frame(1 << 12, |jni| jvmti().monitor_owner(jni, lock).map(|(_, entries)| entries)));
    if let Some(entries) = counted.flatten().flatten() {
        return entries > 1;
    }
    // The budget is spent, or the thread is virtual. A synchronized method of the lock's own class is likely to have it.
    suspects.iter().filter(|(_, _, method)| method.modifiers & SYNCHRONIZED != 0).any(|&(id, _, ref method)| {
        let has_it = jni.in_frame(0, |jni| {
            let class = jvmti().declaring_class(jni, id)?;
            Some(if method.modifiers & STATIC != 0 { jni.is_same(lock, class) } else { jni.is_instance(lock, class) })
        });
        has_it.flatten().unwrap_or(false)
    })
}
