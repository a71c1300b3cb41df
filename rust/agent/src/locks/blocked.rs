//! The threads that are blocked, on a monitor or on a synchronizer.

use evtrace_natives::locks::OpenWaits;
use evtrace_runtime::vm::JavaThread;

use super::successors;
use crate::jvm::{Global, Jni, Ref};
use crate::threads::Subject;

pub(super) static WAITS: OpenWaits<Global> = OpenWaits::empty();

/// A virtual thread is kept with its wait, since JVMTI cannot list it.
pub(super) fn keep(thread: &Subject) -> Option<Global> {
    thread.is_virtual().then(|| thread.jni.keep(thread.thread)).flatten()
}

/// Its wait is over.
pub(super) fn forget(jni: Jni, thread: Global) {
    successors::add(jni, thread.get());
    jni.release(thread);
}

pub(crate) fn blocked_virtual_threads(jni: Jni<'_>) -> Vec<Ref<'_>> {
    let mut threads = Vec::new();
    WAITS.for_each_kept(|thread| threads.extend(jni.localise(thread.get())));
    threads
}
