//! Runs any command so that each JVM below it loads the agent, and records into one folder.
//!
//! Every JVM reads `JAVA_TOOL_OPTIONS`, however it is started. Which JVMs will come is not known, so they all get the
//! agent, which a patched one takes too.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{self, Command};

use super::{agent, output, settings};
use crate::args::RecordArgs;
use crate::failure::{Failure, tell};

const VARIABLE: &str = "JAVA_TOOL_OPTIONS";
const DEFAULT: &str = "evtrace-%p";

/// Unless it is asked to be always on, a folder gets one file for each JVM, and loses none.
const UNLIMITED: &str = "period=none,maxsize=none,maxage=none";

pub fn prepare(program: &OsStr, arguments: &[OsString], args: &RecordArgs) -> Result<Command, Failure> {
    let name = output::name(args.output.as_deref().unwrap_or(DEFAULT), process::id())?;
    let limits = if output::is_folder(&name) { "" } else { UNLIMITED };
    let folder = format!("{}/", name.trim_end_matches('/'));
    // The command may change its working folder.
    let absolute = std::path::absolute(&folder).map_err(|error| output::refusal(&name, error))?;
    let file = output::setting(absolute.to_str().ok_or(Failure::Usage("the output's path must be UTF-8".into()))?);
    let settings = settings::checked([file, limits.into(), settings::of(args), "optional=yes".into()])?;

    let inherited = env::var_os(VARIABLE).unwrap_or_default();
    if inherited.to_string_lossy().contains(agent::NAME) {
        return Err(Failure::Usage(format!(
            "{VARIABLE} has the agent already; take it out, or run the command as it is"
        )));
    }
    let library = agent::find(args.agent.as_deref()).map_err(Failure::Input)?;
    let mut options = OsString::from(quoted(format!("-agentpath:{}={settings}", library.display()))?);
    output::make_folder(&name)?;
    tell(&format!("tracing each JVM with the agent {}", library.display()));
    output::announce(&name);

    options.extend([" ".as_ref(), inherited.as_os_str()].into_iter().filter(|_| !inherited.is_empty()));
    let mut command = Command::new(program);
    command.args(arguments).env(VARIABLE, options);
    Ok(command)
}

/// A JVM splits the variable at spaces. One pair of double quotes keeps them, and is all on which HotSpot and OpenJ9 agree.
fn quoted(option: String) -> Result<String, Failure> {
    if option.contains('"') {
        return Err(Failure::Usage(format!("JVMs differ on what a \" means in {VARIABLE}; take it out of {option}")));
    }
    let is_plain = !option.contains(|character: char| character.is_whitespace() || character == '\'');
    Ok(if is_plain { option } else { format!("\"{option}\"") })
}
