//! The files that a process has mapped.

use std::io;
use std::path::{Path, PathBuf};

use super::process::Process;

pub struct Maps<'a> {
    process: &'a Process,
    text: String,
}

impl<'a> Maps<'a> {
    pub fn read(process: &'a Process) -> io::Result<Self> {
        Ok(Self { process, text: process.read("maps")? })
    }

    /// The process's name for the first file that matches. The file may have been deleted since.
    pub fn find(&self, matches: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let shown = self.text.lines().filter_map(|line| Some(line[line.find('/')?..].trim_end_matches(" (deleted)")));
        self.process.own_name(shown.map(Path::new).find(|path| matches(path))?).ok()
    }
}

/// Whether the last part of a path begins like this.
pub fn name_starts_with(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}
