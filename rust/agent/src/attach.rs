//! The commands that reach a running JVM as the agent's options: `[start,|dump,|stop|status][SETTINGS]`.
//!
//! The answer goes to the JVM's standard error. With the options `@FILE`, the command is read from that file,
//! and the answer replaces it. That needs no quoting, which each JVM's `jcmd` does in its own way.

use std::fs;
use std::path::PathBuf;

use evtrace_runtime::config::Config;
use evtrace_runtime::{ControlError, TraceManager};

use crate::jvm::jvm;
use crate::{lifecycle, sources, tracer};

/// Runs a command, and says whether it succeeded.
pub(crate) fn run(options: &str) -> Result<bool, String> {
    let Some(path) = options.strip_prefix('@') else {
        return answer(options).inspect(|text| tracer::tell(text)).map(|_| true);
    };
    let failed = |error: std::io::Error| format!("cannot use {path} for a command and its answer: {error}");
    let answer = answer(fs::read_to_string(path).map_err(failed)?.trim_end_matches('\n'));
    let text = answer.as_ref().map_or_else(|reason| format!("error: {reason}\n"), |text| format!("{text}\n"));
    fs::write(path, text).map_err(failed)?;
    Ok(answer.is_ok())
}

fn answer(options: &str) -> Result<String, String> {
    let (command, settings) = match options.split_once(',').unwrap_or((options, "")) {
        (command @ ("start" | "dump" | "stop" | "status"), settings) => (command, settings),
        _ => ("start", options),
    };
    let manager = if command == "start" { Some(ready(settings)?) } else { tracer::manager() };
    let manager = manager.ok_or("the agent has not been started in this JVM")?;
    manager.guard(|| steer(manager, command, settings)).ok_or(tracer::BROKEN)?.map_err(|error| error.to_string())
}

fn ready(settings: &str) -> Result<&'static TraceManager, String> {
    Config::default().with(settings).map_err(|error| error.to_string())?;
    // The settings of one recording are not to be the defaults of the next.
    let manager = tracer::manager().map_or_else(|| lifecycle::create("start=manual"), Ok)?;
    jvm().with_jni(lifecycle::come_alive).ok_or("the JVM has no memory to spare")??;
    Ok(manager)
}

fn steer(manager: &'static TraceManager, command: &str, settings: &str) -> Result<String, ControlError> {
    let target = |file: Option<PathBuf>| file.map_or("a Java consumer".into(), |file| file.display().to_string());
    Ok(match command {
        "start" if sources::arm(&Config::default().with(settings)?) => "Event tracing is armed".into(),
        "start" => format!("Started recording to {}", target(manager.start(settings)?)),
        "dump" => {
            let file = Config::dump_path(settings)?;
            manager.dump(&file)?;
            format!("Dumped the recording to {}", file.display())
        }
        _ if !settings.trim().is_empty() => return Err(ControlError::State("this command takes no settings")),
        "stop" => format!("Stopped recording to {}", target(manager.stop()?)),
        _ => manager.status().trim_end().into(),
    })
}
