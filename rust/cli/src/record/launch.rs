//! Runs a Java program with tracing on: the JVM's own if it has that, and otherwise the agent's.

use std::ffi::{OsStr, OsString};
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};

use evtrace_format::files;
use evtrace_runtime::config::Config;

use super::{agent, output, settings};
use crate::args::RecordArgs;
use crate::failure::{Failure, tell};

const ENABLE: &str = "-XX:+EnableEventTracing";
const CONFIGURATION: &str = "-XX:EventTracingConfiguration=";

enum Tracer {
    Flag,
    Agent(PathBuf),
}

impl Tracer {
    fn options(&self, settings: &str) -> Vec<String> {
        match self {
            Self::Flag => vec![ENABLE.into(), format!("{CONFIGURATION}{settings}")],
            Self::Agent(library) => vec![format!("-agentpath:{}={settings}", library.display())],
        }
    }

    /// Tries the settings on a JVM that does nothing else, and returns its objection if it has one.
    fn objection(&self, java: &OsStr, settings: &str) -> Result<Option<String>, Failure> {
        let mut probe = Command::new(java);
        probe.args(self.options(settings)).arg("-version").stdin(Stdio::null());
        // These may name agents or ports, which are for the real run.
        for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "OPENJ9_JAVA_OPTIONS"] {
            probe.env_remove(variable);
        }
        let output =
            probe.output().map_err(|error| Failure::Input(format!("cannot run {}: {error}", java.display())))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let line = complaint.lines().find_map(|line| line.strip_prefix("evtrace: "));
        Ok(line.filter(|_| !output.status.success()).map(String::from))
    }
}

pub fn prepare(java: &OsStr, java_args: &[OsString], args: &RecordArgs) -> Result<Command, Failure> {
    // The JVM takes only the last configuration, so the command's own is merged into ours.
    let own = |arg: &OsString| arg.to_str()?.strip_prefix(CONFIGURATION).map(String::from);
    let mut settings: Vec<String> = java_args.iter().filter_map(own).collect();
    let default_file = !settings.iter().any(|list| Config::names_file(list));
    let file = args.output.as_deref().or(default_file.then_some(output::DEFAULT)).map(free_name).transpose()?;
    settings.push(settings::of(args));
    if let Some(file) = file.as_ref().filter(|_| args.output.is_some()) {
        settings.push(output::setting(file));
    }
    let settings = settings::checked(settings)?;

    let tracer = choose(java, args)?;
    // With a manual start, the probe opens no file.
    if let Some(objection) = tracer.objection(java, &format!("{settings},start=manual"))? {
        return Err(Failure::Usage(objection));
    }
    tell(&match &tracer {
        Tracer::Flag => format!("tracing with the JVM's own {ENABLE}"),
        Tracer::Agent(library) => format!("tracing with the agent {}", library.display()),
    });
    file.iter().for_each(|file| output::announce(file));
    let mut command = Command::new(java);
    command.args(tracer.options(&settings)).args(java_args.iter().filter(|&arg| own(arg).is_none() && arg != ENABLE));
    Ok(command)
}

/// The name that the JVM will be able to take, since it keeps our pid. An earlier trace is left for it to move.
fn free_name(pattern: &str) -> Result<String, Failure> {
    let name = output::name(pattern, process::id())?;
    if output::is_folder(&name) {
        return output::make_folder(&name).map(|()| name);
    }
    let failed = |error: io::Error| output::refusal(&name, error);
    let path = Path::new(&name);
    files::check(path).map_err(failed)?;
    let is_locked = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    if !(path.is_file() && File::open(path).is_ok_and(is_locked)) {
        return Ok(name);
    }
    let claim = files::claim_or_add_pid(path, true, process::id()).map_err(failed)?;
    let other = claim.path.display().to_string();
    claim.abandon().map_err(failed)?;
    tell(&format!("another recording is writing {name}"));
    Ok(other)
}

/// OpenJ9 ignores flags that it does not know. So a JVM shows that it has ours by objecting to a wrong key.
fn choose(java: &OsStr, args: &RecordArgs) -> Result<Tracer, Failure> {
    if args.agent.is_none() && Tracer::Flag.objection(java, "no-such-key")?.is_some() {
        return Ok(Tracer::Flag);
    }
    agent::find(args.agent.as_deref()).map(Tracer::Agent).map_err(Failure::Input)
}
