//! `evtrace record`: traces a Java program that it starts, or one that runs already.

// Elsewhere there is only the refusal.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod attach;
#[cfg(target_os = "linux")]
mod launch;
mod output;

use std::path::PathBuf;

use crate::args::RecordArgs;
use crate::failure::Failure;

const AGENT: &str = "libevtrace_agent.so";

#[cfg(target_os = "linux")]
pub fn run(args: &RecordArgs) -> Result<(), Failure> {
    match args.pid {
        Some(pid) => attach::run(pid, args),
        None => Err(launch::run(args)),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn run(_: &RecordArgs) -> Result<(), Failure> {
    Err(Failure::Input("recording works only on Linux".into()))
}

/// The setting that `--events` stands for.
fn events(args: &RecordArgs) -> Option<String> {
    args.events.as_ref().map(|events| format!("events={}", events.replace(',', "+")))
}

/// The agent's library: the one that is named, or the one that was built with this command.
fn agent(args: &RecordArgs, jvm: &str) -> Result<PathBuf, String> {
    if let Some(named) = &args.agent {
        return named.canonicalize().map_err(|error| format!("{}: {error}", named.display()));
    }
    let own = std::env::current_exe().unwrap_or_default();
    let found =
        ["../lib", "."].into_iter().find_map(|folder| own.with_file_name(folder).join(AGENT).canonicalize().ok());
    found.ok_or_else(|| {
        format!(
            "{jvm} has no event tracing, and {AGENT} is not beside this command; \
            build it with build-scripts/build-agent, and name it with --agent"
        )
    })
}
