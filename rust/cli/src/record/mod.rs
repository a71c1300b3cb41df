//! `evtrace record`: traces a Java program that it starts, or one that runs already.

mod attach;
mod launch;

use std::path::PathBuf;

use crate::args::RecordArgs;
use crate::failure::Failure;

const AGENT: &str = "libevtrace_agent.so";

pub fn run(args: &RecordArgs) -> Result<(), Failure> {
    match args.pid {
        Some(pid) => attach::run(pid, args),
        None => Err(launch::run(args)),
    }
}

/// The settings that the options stand for, with this file.
fn settings(args: &RecordArgs, file: Option<&str>) -> Result<Vec<String>, Failure> {
    let mut settings =
        Vec::from_iter(args.events.as_ref().map(|events| format!("events={}", events.replace(',', "+"))));
    if let Some(file) = file {
        let quote = ['"', '\''].into_iter().find(|&quote| !file.contains(quote));
        let quote = quote.ok_or(Failure::Usage("the output's name may not have both kinds of quote".into()))?;
        settings.push(format!("file={quote}{}{quote}", file.replace('%', "%%")));
    }
    Ok(settings)
}

/// The agent's library: the one that is named, or the one that was built with this command.
fn agent(args: &RecordArgs, jvm: &str) -> Result<PathBuf, Failure> {
    if let Some(named) = &args.agent {
        return named.canonicalize().map_err(|error| Failure::Input(format!("{}: {error}", named.display())));
    }
    let own = std::env::current_exe().unwrap_or_default();
    let found =
        ["../lib", "."].into_iter().find_map(|folder| own.with_file_name(folder).join(AGENT).canonicalize().ok());
    found.ok_or_else(|| {
        Failure::Input(format!(
            "{jvm} has no event tracing, and {AGENT} is not beside this command; \
            build it with build-scripts/build-agent, and name it with --agent"
        ))
    })
}
