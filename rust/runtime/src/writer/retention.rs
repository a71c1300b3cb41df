//! Deletes the oldest traces of a folder's series, and nothing else.
//!
//! A file goes only if it is named as a series names it, is an ordinary file, begins like a trace, and is not being
//! written. Several JVMs may do this at once: they go in the same order, and so agree.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use evtrace_format::series::{self, Part};
use evtrace_format::{Nanos, files};

/// A file that has been empty for this long is not about to get its first chunk.
const ABANDONED: Duration = Duration::from_secs(60);

/// What the series in a folder take up.
pub(super) struct Stock {
    pub bytes: u64,
    /// How many recordings are under way.
    pub writers: u64,
    /// The oldest first.
    finished: VecDeque<Finished>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Finished {
    written: SystemTime,
    part: Part,
    bytes: u64,
}

impl Finished {
    fn age(&self) -> Duration {
        self.written.elapsed().unwrap_or_default()
    }
}

impl Stock {
    pub fn take(folder: &Path) -> io::Result<Self> {
        let mut parts = series::parts(folder)?;
        // Whoever compresses a trace means to keep it.
        parts.retain(|part| part.path.extension().is_some_and(|extension| extension == "evt"));
        let (mut bytes, mut writers, mut finished) = (0, 0, Vec::new());
        for (index, part) in parts.iter().enumerate() {
            let Ok(found) = fs::symlink_metadata(&part.path) else { continue };
            let file = Finished { written: found.modified()?, part: part.clone(), bytes: found.len() };
            let is_last = parts.get(index + 1).is_none_or(|next| !next.is_with(part));
            bytes += file.bytes;
            if is_last && (file.bytes == 0 && file.age() < ABANDONED || series::is_being_written(&part.path)) {
                writers += 1;
            } else {
                finished.push(file);
            }
        }
        finished.sort();
        Ok(Self { bytes, writers, finished: finished.into() })
    }

    /// Deletes the traces that ended more than `age` ago.
    pub fn expire(&mut self, age: Nanos) {
        while self.finished.front().is_some_and(|oldest| oldest.age() > Duration::from_nanos(age.0)) {
            self.delete_oldest();
        }
    }

    /// Deletes traces until the rest fits, as far as it can. Says whether any had to go.
    pub fn shrink_to(&mut self, bytes: u64) -> bool {
        let before = self.bytes;
        while self.bytes > bytes && !self.finished.is_empty() {
            self.delete_oldest();
        }
        self.bytes < before
    }

    fn delete_oldest(&mut self) {
        let Some(Finished { part, bytes, .. }) = self.finished.pop_front() else { return };
        let delete =
            |file: File| if bytes == 0 || files::is_trace(&file) { fs::remove_file(&part.path) } else { Ok(()) };
        // What proves to be no trace does not count. A trace that cannot be deleted does.
        if File::open(&part.path).and_then(delete).err().is_none_or(|error| error.kind() == ErrorKind::NotFound) {
            self.bytes -= bytes;
        }
    }
}
