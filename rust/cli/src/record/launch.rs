//! Runs a Java program with tracing on: the JVM's own if it has that, and otherwise the agent's.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};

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

/// Becomes the JVM, so that signals and the exit status are the program's own. Returns only on failure.
pub fn run(args: &RecordArgs) -> Failure {
    prepare(args).map_or_else(|failure| failure, become_command)
}

fn prepare(args: &RecordArgs) -> Result<Command, Failure> {
    let (java, java_args) = args.command.split_first().ok_or(Failure::Usage("give a java command".into()))?;
    if Path::new(java).file_stem() != Some(OsStr::new("java")) {
        let java = java.display();
        return Err(Failure::Usage(format!(
            "{java} is not a java launcher; for a script, put {ENABLE} or -agentpath: in JDK_JAVA_OPTIONS"
        )));
    }

    // The JVM takes only the last configuration, so the command's own is merged into ours.
    let own = |arg: &OsString| arg.to_str()?.strip_prefix(CONFIGURATION).map(String::from);
    let mut settings: Vec<String> = java_args.iter().filter_map(own).collect();
    settings.extend(super::settings(args, args.output.as_deref())?);
    let default_file = settings.iter().all(|list| !list.to_lowercase().contains("file"));
    let settings = settings.join(",");

    let tracer = choose(java, args)?;
    if let Some(objection) = tracer.objection(java, &format!("{settings},start=manual"))? {
        return Err(Failure::Usage(objection));
    }
    tell(&match &tracer {
        Tracer::Flag => format!("tracing with the JVM's own {ENABLE}"),
        Tracer::Agent(library) => format!("tracing with the agent {}", library.display()),
    });
    if let Some(file) = args.output.clone().or(default_file.then(|| format!("evtrace-{}.evt", process::id()))) {
        tell(&format!("recording to {file}; see the result with: evtrace report {file}"));
    }
    let mut command = Command::new(java);
    command.args(tracer.options(&settings)).args(java_args.iter().filter(|&arg| own(arg).is_none() && arg != ENABLE));
    Ok(command)
}

/// OpenJ9 ignores flags that it does not know. So a JVM shows that it has ours by objecting to a wrong key.
fn choose(java: &OsStr, args: &RecordArgs) -> Result<Tracer, Failure> {
    if args.agent.is_none() && Tracer::Flag.objection(java, "no-such-key")?.is_some() {
        return Ok(Tracer::Flag);
    }
    super::agent(args, &java.to_string_lossy()).map(Tracer::Agent)
}

#[cfg(unix)]
fn become_command(mut command: Command) -> Failure {
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    Failure::Input(format!("cannot run {}: {error}", command.get_program().display()))
}

#[cfg(not(unix))]
fn become_command(_: Command) -> Failure {
    Failure::Input("recording works only on Linux".into())
}
