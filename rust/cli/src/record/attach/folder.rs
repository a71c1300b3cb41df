//! A folder in which the process, or anyone else, may have put anything.
//!
//! It is held open, so it can be neither swapped nor lost with a container's mounts. Its entries are used with
//! the process's ids, and a link among them is never followed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::libc::{O_NOFOLLOW, O_PATH};

use super::process::{Process, path_of};
use super::{Context, refuse};

pub struct Folder<'a> {
    pub process: &'a Process,
    handle: File,
}

impl<'a> Folder<'a> {
    pub fn open(process: &'a Process, path: &Path) -> io::Result<Self> {
        Self::of(process, process.find(path)).context(format_args!("cannot use its {}", path.display()))
    }

    pub fn enter(&self, name: impl AsRef<Path>) -> io::Result<Self> {
        Self::of(self.process, self.find(name))
    }

    fn of(process: &'a Process, found: io::Result<File>) -> io::Result<Self> {
        let handle = found?;
        if handle.metadata()?.is_dir() { Ok(Self { process, handle }) } else { refuse("it is not a folder") }
    }

    /// A name by which we reach the folder.
    pub fn path(&self) -> PathBuf {
        path_of(&self.handle)
    }

    /// The name by which the process reaches it, free of links.
    pub fn own_name(&self) -> io::Result<PathBuf> {
        self.process.own_name(&fs::read_link(self.path())?)
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        self.process.as_user(|| fs::read_dir(self.path())?.map(|entry| Ok(entry?.file_name())).collect())
    }

    /// Finds an entry of any kind, without opening it.
    pub fn find(&self, name: impl AsRef<Path>) -> io::Result<File> {
        let path = self.path().join(name);
        self.process.as_user(|| File::options().read(true).custom_flags(O_PATH | O_NOFOLLOW).open(path))
    }

    /// The same, for an entry that has to be the process's.
    pub fn find_own(&self, name: impl AsRef<Path>) -> io::Result<File> {
        let found = self.find(name)?;
        if self.process.owns(&found.metadata()?) { Ok(found) } else { refuse("it belongs to another user") }
    }

    /// Makes a file that was not there, for the process's user alone.
    pub fn create(&self, name: &str) -> io::Result<File> {
        self.process.as_user(|| File::options().write(true).create_new(true).mode(0o600).open(self.path().join(name)))
    }

    /// Removes a file or an empty folder, if it can.
    pub fn remove(&self, name: impl AsRef<Path>) {
        let path = self.path().join(name);
        let _ = self.process.as_user(|| fs::remove_file(&path).or_else(|_| fs::remove_dir(&path)));
    }
}
