//! The threads in `Object.wait`. One that is notified is blocked from then on, and JVMTI has no event for that.

use std::collections::VecDeque;
use std::sync::LazyLock;

use evtrace_runtime::vm::Object;
use evtrace_runtime::{Cause, TraceManager};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::monitors;
use crate::jvm::{Global, Ref, jvmti, state};
use crate::objects::Instance;
use crate::threads::Subject;
use crate::tracer::record;

/// The id of each thread, and the thread, oldest first.
type Queue = VecDeque<(u64, Global)>;

/// By the monitor's tag. Only a monitor's owner touches its queue.
static SLEEPERS: LazyLock<Mutex<HashMap<usize, Queue>>> = LazyLock::new(Mutex::default);

/// The queue is out of the map meanwhile, so that `work` can call into the JVM.
fn with_queue(tag: usize, work: impl FnOnce(&mut Queue)) {
    let mut queue = SLEEPERS.lock().remove(&tag).unwrap_or_default();
    work(&mut queue);
    if !queue.is_empty() {
        SLEEPERS.lock().insert(tag, queue);
    }
}

pub(super) fn sleeping(manager: &TraceManager, thread: &Subject, monitor: Ref) {
    let object = Instance::new(thread.jni, monitor);
    with_queue(object.address(), |queue| queue.extend(thread.jni.keep(thread.thread).map(|kept| (thread.id, kept))));
    if manager.wants_parks() {
        record(thread.id, |recorder| recorder.begin_park(thread, (Cause::Wait, Some(&object))));
    }
}

/// The thread has the monitor again.
pub(super) fn awake(manager: &TraceManager, thread: &Subject, monitor: Ref) {
    monitors::unblock(manager, thread);
    let object = Instance::new(thread.jni, monitor);
    with_queue(object.address(), |queue| {
        let own = queue.iter().position(|&(id, _)| id == thread.id).and_then(|place| queue.remove(place));
        own.into_iter().for_each(|(_, kept)| thread.jni.release(kept));
    });
    if manager.wants_parks() {
        record(thread.id, |recorder| recorder.end_park(thread, (Cause::Wait, Some(&object))));
    }
}

/// The JVM chooses whom a notify wakes, so the sleepers' states are asked.
pub(super) fn notified(manager: &TraceManager, owner: &Subject, monitor: Ref, all: bool) {
    with_queue(jvmti().tag(monitor) as usize, |queue| {
        let mut place = 0;
        while let Some((_, thread)) = queue.get(place) {
            if jvmti().thread_state(thread.get()) & state::BLOCKED == 0 {
                place += 1;
                continue;
            }
            let is_news = monitors::block_sleeper(manager, owner, monitor, &Subject::new(owner.jni, thread.get()));
            queue.remove(place).into_iter().for_each(|(_, kept)| owner.jni.release(kept));
            if is_news && !all {
                break;
            }
        }
    });
}
