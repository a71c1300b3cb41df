//! Binds native methods by way of `AgentBinder`, which says why.

use std::cell::RefCell;

use crate::classes;
use crate::jvm::{Jni, Native, Ref};

thread_local! {
    static PENDING: RefCell<Vec<Native>> = const { RefCell::new(Vec::new()) };
}

const BINDER: &std::ffi::CStr = c"evtrace/AgentBinder";

pub(crate) fn define(jni: Jni) -> Option<()> {
    let binder = classes::define(jni, "evtrace/", BINDER)?;
    // SAFETY: the function is a static native method that takes a class and returns a boolean.
    unsafe { jni.register(binder, &[(c"register", c"(Ljava/lang/Class;)Z", register as _)]) }
}

/// # Safety
/// As for [`Jni::register`].
pub(crate) unsafe fn bind(jni: Jni, class: Ref, natives: &[Native]) -> Option<()> {
    PENDING.set(natives.into());
    jni.call_with_class(jni.find_class(BINDER)?, c"bind", class)?.then_some(())
}

extern "system" fn register(jni: Jni, _: Ref, class: Ref) -> bool {
    // SAFETY: the caller of `bind` vouches for the natives.
    unsafe { jni.register(class, &PENDING.take()) }.is_some()
}
