//! Keeps a monitor watched for a while after its last wait, so that `EvtraceSpins` sees the next.
//!
//! A watch keeps its object alive, and costs each entry of any monitor a little. So a thread ends it in time.

use std::sync::OnceLock;
use std::time::Duration;

use evtrace_runtime::TraceManager;
use parking_lot::{Condvar, Mutex};

use super::watches;
use crate::jvm::jvm;
use crate::tracer::guarded;

const TIME: Duration = Duration::from_millis(250);

static HAS_THREAD: OnceLock<bool> = OnceLock::new();
static HAS_WORK: Mutex<bool> = Mutex::new(false);
static WORK_CAME: Condvar = Condvar::new();

pub(super) fn start() {
    HAS_THREAD.get_or_init(|| jvm().spawn(c"evtrace watches", run).is_some());
}

pub(super) fn is_wanted(manager: &TraceManager) -> bool {
    HAS_THREAD.get() == Some(&true) && manager.is_recording()
}

pub(super) fn expire_later() {
    if !std::mem::replace(&mut *HAS_WORK.lock(), true) {
        WORK_CAME.notify_one();
    }
}

fn run() {
    loop {
        WORK_CAME.wait_while(&mut HAS_WORK.lock(), |has_work| !*has_work);
        std::thread::sleep(TIME);
        *HAS_WORK.lock() = false;
        let expire = |manager| jvm().with_jni(|jni| watches::expire(manager, jni));
        if guarded(expire).unwrap_or(false) {
            expire_later();
        }
    }
}
