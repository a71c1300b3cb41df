//! The commands that reach a running JVM as the agent's options: `[start,|dump,|stop|status][SETTINGS]`.
//!
//! The answer goes to the JVM's standard error. With the options `@FILE`, the command is read from that file,
//! and the answer replaces it. That needs no quoting, which each JVM's `jcmd` does in its own way.

use std::fs;

use evtrace_runtime::config::Config;
use evtrace_runtime::{BROKEN, Command, TraceManager};

use crate::jvm::jvm;
use crate::{api, lifecycle, sources, tracer};

/// Runs a command. A refusal that has been answered in a file is no failure: the JVM would complain of it in the
/// program's output, and OpenJ9 would never call the agent again.
pub(crate) fn run(options: &str) -> Result<(), String> {
    let Some(path) = options.strip_prefix('@') else {
        return answer(options).map(|text| tracer::tell(&text));
    };
    let failed = |error: std::io::Error| format!("cannot use {path} for a command and its answer: {error}");
    let answer = answer(fs::read_to_string(path).map_err(failed)?.trim_end_matches('\n'));
    let text = answer.map_or_else(|reason| format!("error: {reason}\n"), |text| format!("{text}\n"));
    fs::write(path, text).map_err(failed)
}

fn answer(options: &str) -> Result<String, String> {
    let (command, settings) = match options.split_once(',').unwrap_or((options, "")) {
        ("start", settings) => (Command::Start, settings),
        ("dump", settings) => (Command::Dump, settings),
        ("stop", settings) => (Command::Stop, settings),
        ("status", settings) => (Command::Status, settings),
        _ => (Command::Start, options),
    };
    let start = (command == Command::Start).then(|| Config::default().with(settings)).transpose();
    let start = start.map_err(|error| error.to_string())?;
    let manager = if start.is_some() { Some(ready()?) } else { tracer::manager() };
    let manager = manager.ok_or("the agent has not been started in this JVM")?;
    let obey = || match start.is_some_and(|config| sources::arm(&config)) {
        true => Ok("Event tracing is armed".into()),
        false => manager.obey(command, settings),
    };
    manager.guard(obey).ok_or(BROKEN)?.map(|text| text.trim_end().into()).map_err(|error| error.to_string())
}

fn ready() -> Result<&'static TraceManager, String> {
    // The settings of one recording are not to be the defaults of the next.
    let manager = tracer::manager().map_or_else(|| lifecycle::create("start=manual"), Ok)?;
    jvm().with_jni(lifecycle::come_alive).ok_or("the JVM has no memory to spare")??;
    jvm().with_jni(api::define);
    Ok(manager)
}
