//! Keeps a monitor watched for a while after its last wait, so that `EvtraceSpins` sees the next, or so that
//! `events=steps` sees the holds for which nobody waits.
//!
//! A watch keeps its object alive, and costs each entry of any monitor a little. So a thread ends it in time.

use std::sync::OnceLock;
use std::time::Duration;

use evtrace_runtime::TraceManager;
use parking_lot::{Condvar, Mutex};

use super::watches;
use crate::jvm::{jvm, workers};
use crate::tracer::guarded;

const TIME: Duration = Duration::from_millis(250);

/// A monitor stays watched only while there are no more than this. Each entry of any monitor goes through them.
const MOST_FOR_SPINS: usize = 8;
const MOST_FOR_STEPS: usize = 96;

static HAS_THREAD: OnceLock<bool> = OnceLock::new();
static HAS_WORK: Mutex<bool> = Mutex::new(false);
static WORK_CAME: Condvar = Condvar::new();

pub(crate) fn start() {
    HAS_THREAD.get_or_init(|| jvm().spawn(c"evtrace watches", run).is_some());
}

/// Among how many watches one may linger.
pub(super) fn room(manager: &TraceManager) -> usize {
    match HAS_THREAD.get() {
        Some(true) if manager.wants_steps() => MOST_FOR_STEPS,
        Some(true) if manager.is_recording() && jvm().is_openj9() => MOST_FOR_SPINS,
        _ => 0,
    }
}

pub(super) fn expire_later() {
    if !std::mem::replace(&mut *HAS_WORK.lock(), true) {
        WORK_CAME.notify_one();
    }
}

pub(crate) fn wake() {
    *HAS_WORK.lock() = true;
    WORK_CAME.notify_one();
}

fn run() {
    loop {
        let mut has_work = HAS_WORK.lock();
        WORK_CAME.wait_while(&mut has_work, |has_work| !*has_work);
        WORK_CAME.wait_while_for(&mut has_work, |_| !workers::are_dismissed(), TIME);
        if workers::are_dismissed() {
            return;
        }
        *has_work = false;
        drop(has_work);
        let expire = |manager| jvm().with_jni(|jni| watches::expire(manager, jni));
        if guarded(expire).unwrap_or(false) {
            expire_later();
        }
    }
}
