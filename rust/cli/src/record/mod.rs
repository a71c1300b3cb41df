//! `evtrace record`: traces a Java program that it starts, the JVMs below any other command, or one that runs already.

mod agent;
pub mod attach;
mod descendants;
mod launch;
mod output;
mod settings;

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::Path;

use crate::args::RecordArgs;
use crate::failure::Failure;

/// Becomes the command, so that its output, signals and exit status are its own.
pub fn run(args: &RecordArgs) -> Result<(), Failure> {
    if let Some(pid) = args.pid {
        return attach::run(pid, args);
    }
    let (program, arguments) = args.command.split_first().ok_or(Failure::Usage("give a command".into()))?;
    let is_java = Path::new(program).file_stem() == Some(OsStr::new("java"));
    let prepare = if is_java { launch::prepare } else { descendants::prepare };
    let error = prepare(program, arguments, args)?.exec();
    Err(Failure::Input(format!("cannot run {}: {error}", program.display())))
}
