//! The virtual threads that have lately got a lock for which they waited. JVMTI cannot list virtual threads, so only
//! these can be sampled as owners.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::jvm::{Jni, Ref, WeakGlobal};
use crate::threads::Subject;

const MOST: usize = 16;

/// The ticker has missed an owner, so the next thread is worth a reference.
static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// Each with the low half of its id.
static THREADS: Mutex<VecDeque<(u32, WeakGlobal)>> = Mutex::new(VecDeque::new());

/// A virtual thread's wait has ended.
pub(super) fn add(jni: Jni, thread: Ref) {
    if IS_WANTED.load(Relaxed)
        && IS_WANTED.swap(false, Relaxed)
        && let Some(weak) = WeakGlobal::new(jni, thread)
    {
        let (id, mut threads) = (Subject::new(jni, thread).id as u32, THREADS.lock());
        threads.truncate(MOST - 1);
        threads.push_front((id, weak));
    }
}

pub(crate) fn find(jni: Jni<'_>, id: u32) -> Option<Ref<'_>> {
    let found = THREADS.lock().iter().find(|(known, _)| *known == id).and_then(|(_, thread)| thread.upgrade(jni));
    IS_WANTED.fetch_or(found.is_none(), Relaxed);
    found
}
