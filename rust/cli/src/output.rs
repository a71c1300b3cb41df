//! Writes a file so that it appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use evtrace_format::{Catalog, OpenError};
use tempfile::NamedTempFile;

use crate::failure::Failure;

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Lets `write` fill the file at `path`, where `-` is `stdout`. If it fails, what was there stays.
pub fn write_to(
    path: &Path,
    traces: &[PathBuf],
    stdout: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    if is_stdout(path) {
        return write(stdout);
    }
    // A link is written through, not replaced.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    if target.is_file() && is_trace(&target, traces) {
        return Err(Failure::Usage(format!("{} is a trace; give -o another name", path.display())));
    }
    write_file(&target, write).map_err(|failure| naming(path, failure))
}

fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out).and_then(|()| Ok(out.flush()?))
    };
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe cannot be replaced, and has nothing to lose.
        return fill(&File::options().write(true).open(path)?);
    }
    let draft = draft_of(path)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path().persist(path).map_err(io::Error::from)?)
}

fn is_trace(file: &Path, traces: &[PathBuf]) -> bool {
    let opened =
        File::open(file).map_err(OpenError::Io).and_then(|file| evtrace_analysis::open(file, &mut Catalog::default()));
    traces.iter().any(|trace| fs::canonicalize(trace).is_ok_and(|trace| trace == file))
        || matches!(opened, Ok(_) | Err(OpenError::Version(_)))
}

/// A hidden file beside `path`, which is removed unless it is renamed.
pub fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made here, since those of the crate are for their owner's eyes only.
    tempfile::Builder::new().prefix(".evtrace-").suffix(".tmp").make_in(folder, |draft| File::create_new(draft))
}

/// Makes a failure to write say where.
pub fn naming(path: &Path, failure: Failure) -> Failure {
    match failure {
        Failure::Output(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Failure::Input(format!("cannot write {}: {error}", path.display()))
        }
        other => other,
    }
}
