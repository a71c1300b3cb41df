//! What the garbage collector has done. JVMTI tells only of its pauses.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use evtrace_runtime::vm::Collections;
use evtrace_runtime::{Nanos, clock};
use jvmti_bindings::sys::jvmti::jvmtiEnv;

use crate::jvm::{Capabilities, Event, jvm, jvmti};
use crate::tracer::record;

/// When the current pause began, or zero.
static PAUSED_SINCE: AtomicU64 = AtomicU64::new(0);

static PAUSES: AtomicU64 = AtomicU64::new(0);

/// The cycles that have begun, for a collector that does not count them. Each ends by calling the whole heap examined.
static CYCLES: AtomicU32 = AtomicU32::new(0);

/// When the first pause of the latest one ended.
static CYCLE_START: AtomicU64 = AtomicU64::new(0);

/// Says whether the JVM tells of its pauses, as it does from now on.
pub(crate) fn follow() -> bool {
    static FOLLOWS: OnceLock<bool> = OnceLock::new();
    let capability = Capabilities::set_can_generate_garbage_collection_events;
    let switch = |event: Event| jvmti().switch(event, true).is_some();
    *FOLLOWS
        .get_or_init(|| jvmti().add(capability) && switch(Event::CollectionFinish) && switch(Event::CollectionStart))
}

pub(crate) extern "system" fn pause_began(_: *mut jvmtiEnv) {
    PAUSED_SINCE.store(clock::now().0, Relaxed);
}

pub(crate) extern "system" fn pause_ended(_: *mut jvmtiEnv) {
    PAUSES.fetch_add(1, Relaxed);
    // It has no name, since a thread that the pause has stopped in JNI may have the table of names.
    if let since @ 1.. = PAUSED_SINCE.swap(0, Relaxed) {
        record(0, |recorder| recorder.pause(Nanos(since), None, true));
    }
    if let Some(hotspot) = jvm().hotspot.as_ref().filter(|hotspot| hotspot.collections() == 0) {
        let (age, now) = (Nanos::millis(hotspot.whole_heap_millis()), clock::now());
        if Nanos(CYCLE_START.load(Relaxed)) + age < now {
            CYCLE_START.store(now.0, Relaxed);
            CYCLES.fetch_add(1, Relaxed);
        }
    }
}

pub(crate) fn heap_epoch() -> u64 {
    PAUSES.load(Relaxed)
}

/// OpenJ9 has no way to tell a young collection from one of the whole heap.
pub(crate) fn so_far() -> Option<Collections> {
    let hotspot = jvm().hotspot.as_ref()?;
    let begun = hotspot.collections().max(CYCLES.load(Relaxed));
    Some(Collections { begun, whole_heap_age: Nanos::millis(hotspot.whole_heap_millis()) })
}
