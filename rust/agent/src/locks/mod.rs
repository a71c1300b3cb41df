//! Locks and waits: the native side of the hooks in `java/`, and JVMTI's events for monitors.

mod blocked;
mod budget;
mod chains;
mod lingering;
mod monitors;
mod natives;
mod nesting;
mod permits;
mod sleepers;
pub(crate) mod successors;
mod synchronizers;
mod watches;

use std::sync::OnceLock;

pub(crate) use blocked::blocked_virtual_threads;
pub(crate) use budget::Budget;
use evtrace_classfile::weave;
pub(crate) use lingering::{start as start_lingering, wake as wake_lingering};
pub(crate) use monitors::{contended_enter, contended_entered};
pub(crate) use watches::sample_unseen_owners;

use crate::jvm::{Capabilities, Capability, Event, Jni, Ref, jvm, jvmti};
use crate::threads::Subject;
use crate::{binder, classes, collections, program, weaving};

pub(crate) fn add_capabilities() -> Result<(), String> {
    let needed: [(Capability, _); _] = [
        (Capabilities::set_can_retransform_classes, "retransform classes"),
        (Capabilities::set_can_generate_monitor_events, "see monitors"),
        (Capabilities::set_can_tag_objects, "tag objects"),
        (Capabilities::set_can_get_bytecodes, "read bytecodes"),
    ];
    jvmti().add(Capabilities::set_can_get_monitor_info);
    jvmti().add(Capabilities::set_can_get_constant_pool);
    jvmti().add(Capabilities::set_can_generate_garbage_collection_events);
    let lacking = needed.into_iter().find(|&(capability, _)| !jvmti().add(capability));
    lacking.map_or(Ok(()), |(_, what)| Err(format!("it does not let this agent {what}; start it with -agentpath:")))
}

/// Defines the hooks and weaves them in, once. They stay, and between recordings only note who is blocked.
pub(crate) fn install() -> Result<(), String> {
    static DONE: OnceLock<Result<(), String>> = OnceLock::new();
    let work = |jni: Jni| {
        add_capabilities()?;
        collections::follow();
        program::follow_classes();
        let unfamiliar = |reason: String| format!("{reason}; use Java 17, 21 or 25, or the patched JDK");
        define_hooks(jni).ok_or_else(|| unfamiliar("it does not accept the agent's hooks".into()))?;
        weaving::weave_all(jni).map_err(unfamiliar)?;
        let switched = [Event::ContendedEntered, Event::ContendedEnter].map(|event| jvmti().switch(event, true));
        switched.into_iter().collect::<Option<()>>().ok_or("it does not tell of monitors; use the patched JDK".into())
    };
    DONE.get_or_init(|| jvm().with_jni(work).unwrap_or(Err("it has no memory to spare".into()))).clone()
}

/// Each class that a hook names is initialised beforehand, since that could not be done within a lock of the JDK.
fn define_hooks(jni: Jni) -> Option<()> {
    let hooks = classes::define(jni, str::from_utf8(weave::HOOKS).ok()?, c"java/util/concurrent/locks/EvtraceHooks")?;
    let shared = [natives::HOOKS, &evtrace_natives::locks::table::<synchronizers::Agent>()].concat();
    // SAFETY: each list vouches for the types of its functions. Only the first class calls any as it is initialised.
    unsafe {
        binder::bind(jni, hooks, &shared)?;
        binder::bind(jni, jni.find_class(c"java/util/concurrent/locks/EvtraceFields")?, natives::FIELDS)?;
        binder::bind(jni, jni.find_class(c"java/util/concurrent/locks/EvtraceMonitors")?, natives::MONITORS)?;
    }
    for name in [
        c"java/util/concurrent/locks/EvtraceHooks",
        c"java/util/concurrent/locks/ReentrantLock$Sync",
        c"java/util/concurrent/locks/ReentrantReadWriteLock$Sync",
        c"java/util/concurrent/locks/AbstractQueuedSynchronizer$Node",
        c"java/util/concurrent/locks/AbstractQueuedLongSynchronizer$Node",
    ] {
        jni.find_class(name)?;
    }
    if jvm().is_openj9() {
        jni.find_class(c"java/util/concurrent/locks/EvtraceSpins")?;
        lingering::start();
    }
    watches::initialise(jni)
}

/// The id of a monitor's owner, or zero; and that thread, if it is known too.
pub(crate) fn owner<'a>(jni: Jni<'a>, lock: Ref, may_pause: bool) -> (u64, Option<Ref<'a>>) {
    let thread = may_pause.then(|| jvmti().monitor_owner(jni, lock)).flatten();
    (thread.map_or_else(|| watches::owner(jni, lock), |thread| Subject::new(jni, thread).id), thread)
}
