//! The name of the trace, or of the folder of traces.

use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

use evtrace_format::series;
use evtrace_runtime::config::{self, expand};

use crate::failure::{Failure, tell};

pub const DEFAULT: &str = "evtrace-%p.evt";

/// What a pattern stands for, with the codes of `file=`. They are filled in here, so that the name can be told.
pub fn name(pattern: &str, pid: u32) -> Result<String, Failure> {
    if ["-", ""].contains(&pattern) {
        return Err(Failure::Usage("-o needs the name of a file: a trace does not go to standard output".into()));
    }
    Ok(expand(pattern, pid))
}

pub fn is_folder(name: &str) -> bool {
    name.ends_with('/')
}

/// Makes sure that a JVM will be able to record there.
pub fn make_folder(name: &str) -> Result<(), Failure> {
    if Path::new(name.trim_end_matches('/')).metadata().is_ok_and(|found| !found.is_dir()) {
        return Err(refusal(name, io::Error::other("it is a file, and these traces need a folder")));
    }
    fs::create_dir_all(name).and_then(|()| tempfile::tempfile_in(name)).map_err(|error| refusal(name, error))?;
    if series::parts(name.as_ref()).is_ok_and(|parts| !parts.is_empty()) {
        let now = jiff::Timestamp::now();
        tell(&format!("{name} has earlier traces; to leave them out of a report, add --from {now:.3}"));
    }
    Ok(())
}

pub fn announce(name: &str) {
    tell(&format!("recording to {name}; see the result with: evtrace report {name}"));
}

/// The setting for exactly this name.
pub fn setting(name: &str) -> String {
    config::setting("file", &name.replace('%', "%%"))
}

/// How a refusal of this name begins.
pub fn failure(name: impl Display) -> String {
    format!("cannot write the trace to {name}")
}

pub fn refusal(name: &str, error: io::Error) -> Failure {
    Failure::Input(format!("{}: {error}", failure(name)))
}
