//! From the loading of the agent to the death of the JVM.

use std::ffi::c_void;
use std::sync::OnceLock;

use evtrace_runtime::TraceManager;
use evtrace_runtime::config::Config;

use crate::jvm::{Capability, Event, Jni, Jvmti, Ref, jvm, jvmti};
use crate::tracer::{self, guarded};
use crate::{allocations, api, binder, classes, compilations, locks, objects, sources, threads};

const OLDEST_JAVA: u32 = 17;

/// Stops a JVM that has not reached `main`. An error code would add lines of the JVM's own, or a crash dump.
pub(crate) fn refuse_to_start(reason: &str) -> ! {
    unsafe extern "C" {
        safe fn _exit(status: i32) -> !;
    }
    tracer::tell(reason);
    _exit(1)
}

/// What comes before the JVM can run Java code.
pub(crate) fn load(settings: &str) -> Result<(), String> {
    let config = Config::default().with(settings).map_err(|error| error.to_string())?;
    create(settings)?;
    sources::reserve(&config);
    jvmti().switch(Event::VmInit, true).ok_or_else(|| lacks("the event VMInit"))
}

pub(crate) fn create(settings: &str) -> Result<&'static TraceManager, String> {
    let manager = tracer::create(settings)?;
    for capability in [Capability::SourceFileName, Capability::LineNumbers, Capability::VirtualThreads] {
        jvmti().add(capability);
    }
    let callbacks: [(Event, *const c_void); 9] = [
        (Event::VmInit, vm_init as _),
        (Event::VmDeath, vm_death as _),
        (Event::ClassFileLoad, classes::class_file_load as _),
        (Event::CompiledMethodLoad, compilations::compiled_method_load as _),
        (Event::ContendedEnter, locks::contended_enter as _),
        (Event::ContendedEntered, locks::contended_entered as _),
        (Event::CollectionFinish, objects::collection_finish as _),
        (Event::VmObjectAlloc, allocations::any_object as _),
        (Event::SampledObjectAlloc, allocations::sampled_object as _),
    ];
    // SAFETY: each function has the parameters that the specification gives its event, or the first of them.
    let set = unsafe { jvmti().set_callbacks(&callbacks) };
    set.and_then(|()| jvmti().switch(Event::VmDeath, true)).ok_or_else(|| lacks("the event VMDeath"))?;
    Ok(manager)
}

/// What needs a running JVM. It is done once.
pub(crate) fn come_alive(jni: Jni) -> Result<(), String> {
    static DONE: OnceLock<Result<(), String>> = OnceLock::new();
    let work = || {
        if jvm().java_version() < OLDEST_JAVA {
            return Err(format!("the agent needs Java {OLDEST_JAVA} or later, and this is {}", jvm().description()));
        }
        let patch = jni.find_class(c"jdk/internal/vm/LockHooks").and_then(|hooks| jni.static_flag(hooks, c"ENABLED"));
        if patch == Some(true) {
            return Err("this JVM runs with -XX:+EnableEventTracing, and needs no agent".into());
        }
        threads::initialise(jni).ok_or_else(|| lacks("the fields of Thread that the agent reads"))?;
        binder::define(jni).ok_or_else(|| lacks("a boot loader that takes the agent's classes"))?;
        if api::define(jni).is_none() {
            tracer::tell("warning: sun.evtracing was loaded before the agent, and stays switched off");
        }
        Ok(())
    };
    DONE.get_or_init(work).clone()
}

fn lacks(what: &str) -> String {
    format!("{} lacks {what}", jvm().description())
}

extern "C" fn vm_init(_: Jvmti, jni: Jni, _thread: Ref) {
    let started = guarded(|manager| {
        Some(come_alive(jni).and_then(|()| {
            sources::arm(&Config::default().with(manager.configuration()).unwrap_or_default());
            manager.launch().map_err(|error| error.to_string())
        }))
    });
    if let Some(Err(reason)) = started {
        refuse_to_start(&reason);
    }
}

extern "C" fn vm_death(_: Jvmti, _: Jni) {
    guarded(TraceManager::shut_down);
}
