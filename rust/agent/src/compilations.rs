//! Compilations. OpenJ9 tells when each begins and ends; HotSpot tells only that code has been installed.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use evtrace_runtime::compiler::{Compiled, MethodName};
use evtrace_runtime::{Nanos, clock};
use jvmti_bindings::sys::jni::jmethodID;
use jvmti_bindings::sys::jvmti::{jvmtiAddrLocationMap, jvmtiEnv};

use crate::collections;
use crate::jvm::{Capabilities, Event, Jni, Jvmti, MethodId, jvm, jvmti};
use crate::tracer::record;

static LAST_ID: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static STARTED: Cell<Option<Nanos>> = const { Cell::new(None) };
}

/// OpenJ9 gives its events only to an agent that asked while it started.
pub(crate) fn reserve() {
    switch_compiling(true);
    switch_compiling(false);
}

fn switch_compiling(on: bool) -> Option<()> {
    let extensions = &jvm().extensions;
    let callbacks: [*const c_void; 2] = [compiling_start as _, compiling_end as _];
    // SAFETY: both events have an environment and a method.
    let mut listen = |(event, callback)| unsafe { extensions.listen(event, on.then_some(callback)) };
    extensions.compiling?.into_iter().zip(callbacks).try_for_each(&mut listen)
}

pub(crate) fn start() -> Result<(), String> {
    let started = match jvm().is_openj9() {
        true => collections::follow().then(|| switch_compiling(true)).flatten(),
        false => jvmti()
            .add(Capabilities::set_can_generate_compiled_method_load_events)
            .then(|| jvmti().switch(Event::CompiledMethodLoad, true))
            .flatten(),
    };
    started.ok_or("it has no JIT, or does not tell of its work; run it with its JIT, or leave this out".into())
}

pub(crate) fn stop() {
    switch_compiling(false);
    jvmti().switch(Event::CompiledMethodLoad, false);
}

extern "C" fn compiling_start(_: Jvmti, _: MethodId) {
    STARTED.set(Some(clock::now()));
}

extern "C" fn compiling_end(_: Jvmti, method: MethodId) {
    STARTED.take().inspect(|&start| compiled(method, Some(start)));
}

pub(crate) extern "system" fn compiled_method_load(
    _: *mut jvmtiEnv,
    method: jmethodID,
    _size: i32,
    _code: *const c_void,
    _map_length: i32,
    _map: *const jvmtiAddrLocationMap,
    _info: *const c_void,
) {
    compiled(MethodId::from_raw(method), None);
}

fn compiled(method: MethodId, start: Option<Nanos>) {
    let collections = collections::heap_epoch();
    // OpenJ9 does not keep the class for the event, so a collection that was waiting for this thread may unload it.
    // Making a frame lets that one finish.
    let names = |jni: Jni| {
        let is_loaded = !jvm().is_openj9() || collections::heap_epoch() == collections;
        let class = is_loaded.then(|| jvmti().declaring_class(jni, method))??;
        Some((jvmti().class_name(class), jvmti().method_name(method)))
    };
    record(0, |recorder| {
        let (class, name) = jvm().with_jni(names).flatten().unwrap_or_default();
        let (id, method) = (LAST_ID.fetch_add(1, Relaxed) + 1, MethodName { class: &class, name: &name });
        // A start in the future gives no duration.
        let start = start.unwrap_or(Nanos(u64::MAX));
        recorder.compiled(Compiled { id, compiler: b"JIT", tier: 0, method, osr: false, start, failure: None });
    });
}
