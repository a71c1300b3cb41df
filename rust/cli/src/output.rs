//! Writes a file so that it appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use evtrace_analysis::{Error, is_trace};
use evtrace_export::Draft;

use crate::failure::Failure;
use crate::signals;

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Lets `write` fill the file at `path`, where `-` is `stdout`. If it fails, what was there stays. No trace
/// is written to, whether or not it is among the `traces` that are read.
pub fn write_to(
    path: &Path,
    traces: &[PathBuf],
    stdout: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Failure> {
    // The shell may have opened a trace as standard output.
    let (file, name) = match is_stdout(path) {
        true => (Path::new("/dev/stdout"), "standard output".into()),
        false => (path, path.display().to_string()),
    };
    // A link is written through, not replaced.
    let target = fs::canonicalize(file).unwrap_or_else(|_| file.into());
    let is_input = |trace: &PathBuf| fs::canonicalize(trace).is_ok_and(|trace| trace == target);
    if target.is_file() && (is_trace(file) || traces.iter().any(is_input)) {
        return Err(Failure::Usage(format!("{name} is a trace; give -o another name")));
    }
    if is_stdout(path) { Ok(write(stdout)?) } else { write_file(&target, write).map_err(|error| naming(path, error)) }
}

fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Error>) -> Result<(), Error> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out).and_then(|()| Ok(out.flush()?))
    };
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe cannot be replaced, and has nothing to lose.
        return fill(&File::options().write(true).open(path)?);
    }
    signals::leave_no_drafts()?;
    let (file, draft) = Draft::beside(path)?;
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())?;
    }
    fill(&file)?;
    file.sync_all()?;
    Ok(draft.publish(path)?)
}

/// Makes a failure to write say where.
pub fn naming(path: &Path, error: Error) -> Failure {
    match error {
        Error::Output(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Failure::Input(format!("cannot write {}: {error}", path.display()))
        }
        other => other.into(),
    }
}
