//! Compilations. OpenJ9 tells when each begins and ends; HotSpot tells only that code has been installed.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use evtrace_runtime::compiler::{Compiled, MethodName};
use evtrace_runtime::{Nanos, clock};

use crate::frames;
use crate::jvm::{Capability, Event, Jvmti, MethodId, jvm, jvmti};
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
        true => switch_compiling(true),
        false => jvmti()
            .add(Capability::CompiledMethodEvents)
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

pub(crate) extern "C" fn compiled_method_load(_: Jvmti, method: MethodId) {
    compiled(method, None);
}

fn compiled(method: MethodId, start: Option<Nanos>) {
    record(0, |recorder| {
        let class = jvm().with_jni(|jni| jvmti().declaring_class(jni, method).map(frames::class_name));
        let (class, name) = (class.flatten().unwrap_or_default(), jvmti().method_name(method));
        let (id, method) = (LAST_ID.fetch_add(1, Relaxed) + 1, MethodName { class: &class, name: &name });
        // A start in the future gives no duration.
        let start = start.unwrap_or(Nanos(u64::MAX));
        recorder.compiled(Compiled { id, compiler: b"JIT", tier: 0, method, osr: false, start, failure: None });
    });
}
