//! From the loading of the agent to the death of the JVM.

use std::sync::OnceLock;

use evtrace_runtime::TraceManager;
use evtrace_runtime::config::Config;

use crate::jvm::{Callbacks, Capabilities, Event, Jni, callback, jvm, jvmti, workers};
use crate::tracer::{self, guarded};
use crate::vm::AgentVm;
use crate::{
    allocations, api, binder, collections, compilations, initialisers, locks, program, sources, threads, weaving,
};

const OLDEST_JAVA: u16 = 17;

/// Stops a JVM that has not reached `main`, unless the settings let it run untraced. An error code would add lines of
/// the JVM's own, or a crash dump.
pub(crate) fn refuse_to_start(reason: &str, settings: &str) {
    unsafe extern "C" {
        safe fn _exit(status: i32) -> !;
    }
    if Config::default().with(settings).is_ok_and(|config| config.optional) {
        return tracer::tell(&format!("warning: this JVM is not traced: {reason}"));
    }
    tracer::tell(reason);
    _exit(1)
}

/// Whether an option that comes after `JAVA_TOOL_OPTIONS` loads the agent too.
fn is_given_again() -> bool {
    let command = String::from_utf8_lossy(&std::fs::read("/proc/self/cmdline").unwrap_or_default()).into_owned();
    let variables = ["JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].map(|name| std::env::var(name).unwrap_or_default());
    let mut options = command.split('\0').chain(variables.iter().flat_map(|it| it.split_whitespace()));
    let is_agent = |option: &str| option.contains("-agentpath:") && option.contains("libevtrace_agent");
    std::env::var("JAVA_TOOL_OPTIONS").is_ok_and(|first| is_agent(&first)) && options.any(is_agent)
}

/// What comes before the JVM can run Java code.
pub(crate) fn load(settings: &str) -> Result<(), String> {
    let config = Config::default().with(settings).map_err(|error| error.to_string())?;
    if config.optional && is_given_again() {
        tracer::tell("warning: this JVM has the agent among its own options, and records only as those say");
        return Ok(());
    }
    if create(settings)?.wants_polls_in_loops() {
        // SAFETY: agents are loaded before the compilers start.
        jvm().hotspot.iter().for_each(|hotspot| unsafe { hotspot.add_polls_to_loops() });
    }
    sources::reserve(&config);
    jvmti().switch(Event::VmInit, true).ok_or_else(|| lacks("the event VMInit"))
}

pub(crate) fn create(settings: &str) -> Result<&'static TraceManager, String> {
    let manager = tracer::create(Box::new(AgentVm), settings)?;
    jvmti().add(Capabilities::set_can_get_source_file_name);
    jvmti().add(Capabilities::set_can_get_line_numbers);
    jvmti().add(Capabilities::set_can_support_virtual_threads);
    let mut callbacks = Callbacks::default();
    callbacks.VMInit = callback!(|jni, _thread| vm_init(jni));
    callbacks.VMDeath = callback!(|_jni| guarded(vm_death));
    callbacks.ClassFileLoadHook = Some(weaving::class_file_load);
    callbacks.ClassPrepare = callback!(|_jni, _thread, _class| program::class_prepared());
    callbacks.CompiledMethodLoad = Some(compilations::compiled_method_load);
    callbacks.MonitorContendedEnter = callback!(|jni, thread, monitor| locks::contended_enter(jni, thread, monitor));
    callbacks.MonitorContendedEntered = callback!(|jni, thread, _monitor| locks::contended_entered(jni, thread));
    callbacks.GarbageCollectionStart = Some(collections::pause_began);
    callbacks.GarbageCollectionFinish = Some(collections::pause_ended);
    callbacks.VMObjectAlloc = callback!(|jni, thread, new, _class; size| allocations::any(jni, thread, new, size));
    callbacks.SampledObjectAlloc =
        callback!(|jni, thread, new, _class; size| allocations::sampled(jni, thread, new, size));
    let set = jvmti().set_callbacks(&callbacks);
    set.and_then(|()| jvmti().switch(Event::VmDeath, true)).ok_or_else(|| lacks("the event VMDeath"))?;
    Ok(manager)
}

/// What needs a running JVM. It is done once.
pub(crate) fn come_alive(jni: Jni) -> Result<(), String> {
    static DONE: OnceLock<Result<(), String>> = OnceLock::new();
    let work = || {
        if jvmti().java_version() < OLDEST_JAVA {
            return Err(format!("the agent needs Java {OLDEST_JAVA} or later, and this is {}", jvm().description()));
        }
        let patch = jni.find_class(c"jdk/internal/vm/LockHooks").and_then(|hooks| jni.static_flag(hooks, c"ENABLED"));
        if patch == Some(true) {
            return Err("this JVM runs with -XX:+EnableEventTracing, and needs no agent".into());
        }
        threads::initialise(jni).ok_or_else(|| lacks("the fields of Thread that the agent reads"))?;
        binder::define(jni).ok_or_else(|| lacks("a boot loader that takes the agent's classes"))
    };
    DONE.get_or_init(work).clone()
}

fn lacks(what: &str) -> String {
    format!("{} lacks {what}", jvm().description())
}

fn vm_init(jni: Jni) {
    guarded(|manager| {
        let started = come_alive(jni).and_then(|()| {
            sources::arm(&Config::default().with(&manager.configuration()).unwrap_or_default());
            let launched = manager.launch();
            // Only now, since it is cheaper to weave a class as it is loaded.
            api::define(jni);
            launched.map_err(|error| error.to_string())
        });
        started.unwrap_or_else(|reason| refuse_to_start(&reason, &manager.configuration()));
    });
}

fn vm_death(manager: &'static TraceManager) {
    manager.shut_down();
    workers::dismiss(|| {
        manager.end_ticker();
        initialisers::stop();
        locks::wake_lingering();
    });
}
