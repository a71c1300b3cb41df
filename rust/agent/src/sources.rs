//! Checks what a recording asks for against what this JVM can do, and switches the sources on and off.

use evtrace_runtime::config::Config;

use crate::jvm::jvm;
use crate::{allocations, compilations, locks, tracer};

/// Switches a source on, or says why it cannot be and what to do instead.
type Start<'a> = &'a dyn Fn() -> Result<(), String>;

/// Whether locks or waits are, or may later be, asked for.
fn may_need_hooks(config: &Config) -> bool {
    config.events.locks || config.events.waits || config.manual_start
}

/// Takes, while the JVM starts, what it may not give later.
pub(crate) fn reserve(config: &Config) {
    if may_need_hooks(config) {
        let _ = locks::add_capabilities();
    }
    if config.vm_events.alloc || config.manual_start {
        allocations::reserve(config);
    }
    if config.vm_events.compiler || config.manual_start {
        compilations::reserve();
    }
}

/// With `start=manual`, weaves now what a later recording would, since a method that is running cannot be
/// changed. If that fails, that recording will say so. Says whether the start is manual.
pub(crate) fn arm(config: &Config) -> bool {
    if config.manual_start {
        let _ = locks::install();
    }
    config.manual_start
}

pub(crate) fn prepare(config: &mut Config) -> Result<(), String> {
    let (all, interval, jvm) = (config.all_events(), config.alloc_interval, jvm().description());
    let (events, vm_events) = (&mut config.events, &mut config.vm_events);
    let no_vm_locks = || Err("JVMTI does not show a JVM's own mutexes; use the patched JDK, or leave it out".into());
    let sources: [(&str, &mut bool, Start); 5] = [
        ("vm-locks", &mut vm_events.vm_locks, &no_vm_locks),
        ("locks", &mut events.locks, &locks::install),
        ("waits", &mut events.waits, &locks::install),
        ("alloc", &mut vm_events.alloc, &|| allocations::start(interval)),
        ("compiler", &mut vm_events.compiler, &compilations::start),
    ];
    for (name, wanted, start) in sources.into_iter().filter(|(_, wanted, _)| **wanted) {
        match start().map_err(|reason| format!("{jvm} cannot record events={name} through the agent: {reason}")) {
            Ok(()) => {}
            Err(refusal) if !all => {
                conclude();
                return Err(refusal);
            }
            Err(refusal) => {
                *wanted = false;
                // No JVM has these, so nobody who asks the agent for all can mean them.
                if name != "vm-locks" {
                    tracer::tell(&format!("warning: {refusal}"));
                }
            }
        }
    }
    Ok(())
}

pub(crate) fn conclude() {
    allocations::stop();
    compilations::stop();
}
