//! Checks what a recording asks for against what this JVM can do, and switches the sources on and off.

use evtrace_runtime::Source;
use evtrace_runtime::config::Config;

use crate::jvm::jvm;
use crate::{allocations, compilations, initialisers, locks, tracer, weaving};

/// Whether locks or waits are, or may later be, asked for.
fn may_need_hooks(config: &Config) -> bool {
    config.events.has(Source::Locks) || config.events.has(Source::Waits) || config.manual_start
}

/// Takes, while the JVM starts, what it may not give later.
pub(crate) fn reserve(config: &Config) {
    if may_need_hooks(config) {
        let _ = locks::add_capabilities();
    }
    if config.events.has(Source::Alloc) || config.manual_start {
        allocations::reserve(config);
    }
    if config.events.has(Source::Compiler) || config.manual_start {
        compilations::reserve();
    }
}

fn install_hooks() -> Result<(), String> {
    weaving::check().and_then(|()| locks::install())
}

/// With `start=manual`, weaves now what a later recording would, since a method that is running cannot be
/// changed. If that fails, that recording will say so. Says whether the start is manual.
pub(crate) fn arm(config: &Config) -> bool {
    if config.manual_start {
        weaving::name_pools(&config.pools);
        let _ = install_hooks();
    }
    config.manual_start
}

pub(crate) fn prepare(config: &mut Config) -> Result<(), String> {
    weaving::name_pools(&config.pools);
    let (interval, jvm) = (config.alloc_interval, jvm().description());
    let start = |source| match source {
        Source::Locks => install_hooks().inspect(|()| initialisers::start()),
        Source::Waits => install_hooks(),
        Source::Steps => install_hooks().inspect(|()| locks::start_lingering()),
        Source::VmLocks => Err("JVMTI does not show a JVM's own mutexes; use the patched JDK, or leave it out".into()),
        Source::Alloc => allocations::start(interval),
        Source::Compiler => compilations::start(),
        _ => Ok(()),
    };
    let refusal = |source, reason| format!("{jvm} cannot record events={source} through the agent: {reason}");
    let warnings = config.events.admit(|source| start(source).map_err(|reason| refusal(source, reason)));
    warnings.inspect_err(|_| conclude())?.iter().for_each(|warning| tracer::tell(&format!("warning: {warning}")));
    Ok(())
}

pub(crate) fn conclude() {
    initialisers::stop();
    allocations::stop();
    compilations::stop();
}
