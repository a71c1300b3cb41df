//! `evtrace record`: runs a Java program with tracing on.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{self, Command, Stdio};

use crate::args::RecordArgs;
use crate::failure::{Failure, tell};

const ENABLE: &str = "-XX:+EnableEventTracing";
const CONFIGURATION: &str = "-XX:EventTracingConfiguration=";

/// Becomes the JVM, so that signals and the exit status are the program's own. Returns only on failure.
pub fn run(args: &RecordArgs) -> Failure {
    prepare(args).map_or_else(|failure| failure, become_command)
}

fn prepare(args: &RecordArgs) -> Result<Command, Failure> {
    let (java, java_args) = args.command.split_first().ok_or(Failure::Usage("give a java command".into()))?;
    if Path::new(java).file_stem() != Some(OsStr::new("java")) {
        let java = java.display();
        return Err(Failure::Usage(format!(
            "{java} is not a java launcher; for a script, put {ENABLE} in JDK_JAVA_OPTIONS"
        )));
    }

    // The JVM takes only the last configuration, so the command's own is merged into ours.
    let own = |arg: &OsString| arg.to_str()?.strip_prefix(CONFIGURATION).map(String::from);
    let mut settings: Vec<String> = java_args.iter().filter_map(own).collect();
    settings.extend(args.events.as_ref().map(|events| format!("events={}", events.replace(',', "+"))));
    if let Some(file) = &args.output {
        let quote = ['"', '\''].into_iter().find(|&quote| !file.contains(quote));
        let quote = quote.ok_or(Failure::Usage("the output's name may not have both kinds of quote".into()))?;
        settings.push(format!("file={quote}{}{quote}", file.replace('%', "%%")));
    }
    let configuration = format!("{CONFIGURATION}{}", settings.join(","));
    check(java, &configuration)?;

    let default_file = settings.iter().all(|list| !list.to_lowercase().contains("file"));
    if let Some(file) = args.output.clone().or(default_file.then(|| format!("evtrace-{}.evt", process::id()))) {
        tell(&format!("recording to {file}; see the result with: evtrace report {file}"));
    }
    let mut command = Command::new(java);
    command.args([ENABLE, &configuration]).args(java_args.iter().filter(|arg| own(arg).is_none()));
    Ok(command)
}

/// Tries the flags without recording, so that a JVM which lacks them gets an explanation.
fn check(java: &OsStr, configuration: &str) -> Result<(), Failure> {
    let mut probe = Command::new(java);
    probe.args([ENABLE, &format!("{configuration},start=manual"), "-version"]).stdin(Stdio::null());
    // These may name agents or ports, which are for the real run.
    probe.env_remove("JAVA_TOOL_OPTIONS").env_remove("JDK_JAVA_OPTIONS").env_remove("_JAVA_OPTIONS");
    let output = probe.output().map_err(|error| Failure::Input(format!("cannot run {}: {error}", java.display())))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if let Some(line) = complaint.lines().find_map(|line| line.strip_prefix("evtrace: ")) {
        return Err(Failure::Usage(line.into()));
    }
    if complaint.contains("EnableEventTracing") {
        let beside =
            std::env::current_exe().map(|evtrace| evtrace.with_file_name("java")).ok().filter(|java| java.exists());
        let remedy =
            beside.map_or("one that build-scripts/build-jdk has built".into(), |java| java.display().to_string());
        return Err(Failure::Input(format!("{} has no event tracing; use {remedy}", java.display())));
    }
    Ok(())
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
