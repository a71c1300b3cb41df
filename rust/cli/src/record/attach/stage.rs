//! A folder of ours among the process's files, for what has to pass between us. It is removed afterwards.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use nix::sys::statfs::{TMPFS_MAGIC, statfs};
use nix::sys::statvfs::FsFlags;

use super::folder::Folder;
use super::process::Process;
use super::refuse;

const PLACES: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

pub struct Stage<'a> {
    pub folder: Folder<'a>,
    /// Whether its files take up memory, which counts towards a container's limit.
    pub in_memory: bool,
    /// Whether it is to stay.
    pub keep: bool,
    parent: Folder<'a>,
    name: PathBuf,
}

impl<'a> Stage<'a> {
    /// Makes one, on a disk if it can. A library cannot be loaded from just any file system.
    pub fn new(process: &'a Process, for_library: bool) -> io::Result<Self> {
        let usable = |place: &str| {
            let folder = Folder::open(process, place.as_ref()).ok()?;
            let system = statfs(&folder.path()).ok()?;
            let unfit = for_library && system.flags().contains(FsFlags::ST_NOEXEC);
            (!unfit).then_some((folder, system.filesystem_type() == TMPFS_MAGIC))
        };
        let mut places = Vec::from_iter(PLACES.into_iter().filter_map(usable));
        places.sort_by_key(|&(_, in_memory)| in_memory);
        let stage = places.into_iter().find_map(|(parent, in_memory)| Self::within(parent, in_memory).ok());
        let (need, places) = (if for_library { "write and load a library" } else { "write" }, PLACES.join(", "));
        stage.map_or_else(|| refuse(format!("it may {need} in none of {places}")), Ok)
    }

    fn within(parent: Folder<'a>, in_memory: bool) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("evtrace-").disable_cleanup(true);
        let make = || builder.make_in(parent.path(), |path| DirBuilder::new().mode(0o700).create(path));
        let name = PathBuf::from(parent.process.as_user(make)?.path().file_name().unwrap_or_default());
        Ok(Self { folder: parent.enter(&name)?, in_memory, keep: false, parent, name })
    }

    /// The process's name for a file in here.
    pub fn own_name(&self, file: &str) -> io::Result<String> {
        Ok(self.folder.own_name()?.join(file).to_string_lossy().into())
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        if !self.keep {
            self.folder.names().unwrap_or_default().iter().for_each(|name| self.folder.remove(name));
            self.parent.remove(&self.name);
        }
    }
}
