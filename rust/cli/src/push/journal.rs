//! What a collector has taken, kept in a file so that a restart neither skips nor repeats it.
//!
//! After its heading, the file has a key on each line. A line is added, and synced, as soon as the collector has answered.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use evtrace_export::Draft;

const HEADING: &str = "# What evtrace push has sent\n";

/// The keys of files that are gone are forgotten once they outnumber the others by this many.
const SLACK: usize = 1000;

pub struct Journal {
    pub path: PathBuf,
    keys: HashSet<String>,
    /// Keeps a second command from sending the same. It is a file of its own, since the journal gets replaced.
    _lock: File,
}

impl Journal {
    /// The usual place. Each address has a journal of its own.
    pub fn path_in(folder: &Path, address: &str) -> PathBuf {
        let mut hash = flate2::Crc::new();
        hash.update(address.as_bytes());
        folder.join(format!(".evtrace-push-{:08x}", hash.sum()))
    }

    /// Also proves that it can be written, before anything is sent.
    pub fn open(path: PathBuf) -> io::Result<Self> {
        read(&path)?;
        let mut lock = path.clone().into_os_string();
        lock.push(".lock");
        let lock = File::options().append(true).create(true).open(lock)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another evtrace push is using it"),
            TryLockError::Error(error) => error,
        })?;
        let journal = Self { keys: read(&path)?, path, _lock: lock };
        journal.rewrite().map(|()| journal)
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    pub fn add(&mut self, key: String) -> io::Result<()> {
        let line = format!("{key}\n");
        self.keys.insert(key);
        match File::options().append(true).open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.rewrite(),
            file => file.and_then(|mut file| file.write_all(line.as_bytes()).and_then(|()| file.sync_data())),
        }
    }

    /// Bounds the size. A key is that of a file, which a space and more may follow.
    pub fn trim(&mut self, present: &HashSet<&str>) -> io::Result<()> {
        if self.keys.len() <= 2 * present.len() + SLACK {
            return Ok(());
        }
        let before = self.keys.len();
        self.keys.retain(|key| present.contains(key.split(' ').next().unwrap_or_default()));
        if self.keys.len() < before { self.rewrite() } else { Ok(()) }
    }

    fn rewrite(&self) -> io::Result<()> {
        let (mut file, draft) = Draft::beside(&self.path)?;
        file.write_all(self.keys.iter().fold(String::from(HEADING), |text, key| text + key + "\n").as_bytes())?;
        file.sync_all()?;
        let folder = File::open(draft.folder())?;
        draft.publish(&self.path)?;
        // The new name must outlast a crash, or the lines that are added to it would be lost.
        folder.sync_all()
    }
}

/// A line that a crash has cut short does not count.
fn read(path: &Path) -> io::Result<HashSet<String>> {
    let foreign = || io::Error::other("it is another kind of file");
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(foreign());
    }
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes?,
    };
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.strip_prefix(HEADING).or(text.is_empty().then_some("")).ok_or_else(foreign)?;
    Ok(lines.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')).map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_neither_counts_nor_spoils_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        fs::write(&path, format!("{HEADING}a\nb")).unwrap();
        Journal::open(path.clone()).unwrap().add("c".into()).unwrap();
        assert_eq!(read(&path).unwrap(), HashSet::from(["a", "c"].map(String::from)));
    }

    #[test]
    fn only_files_that_are_gone_are_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = Journal::open(folder.path().join("journal")).unwrap();
        journal.keys.extend((0..2 * SLACK).map(|key| key.to_string()).chain(["a 1/2".into()]));
        journal.trim(&HashSet::from(["7", "a"])).unwrap();
        assert_eq!(read(&journal.path).unwrap(), HashSet::from(["7", "a 1/2"].map(String::from)));
    }
}
