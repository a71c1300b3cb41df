//! A pipe or a device. A pipe's reader may come late, and may leave.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use evtrace_format::chunk::FILE_HEADER;

use super::Store;

/// How much is kept for a first reader who has yet to come.
const BACKLOG_BYTES: usize = 64 << 10;

pub(super) struct Pipe {
    path: PathBuf,
    /// `None` while nobody reads.
    file: Option<File>,
    /// What the reader gets before the next chunk.
    backlog: Vec<u8>,
    had_reader: bool,
}

/// Opens a pipe for writing alone, so that a write fails once the reader has left. Fails if there is none.
pub(super) fn connect(path: &Path) -> io::Result<File> {
    match File::options().write(true).custom_flags(libc::O_NONBLOCK).open(path) {
        Err(error) if error.raw_os_error() == Some(libc::ENXIO) => {
            Err(io::Error::new(ErrorKind::NotConnected, "nobody reads it"))
        }
        opened => {
            let file = opened?;
            // SAFETY: the descriptor is open, and the call only clears its flags.
            unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(&file), libc::F_SETFL, 0) };
            Ok(file)
        }
    }
}

impl Pipe {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = match connect(path) {
            Err(error) if error.kind() == ErrorKind::NotConnected => None,
            connected => Some(connected?),
        };
        Ok(Self { path: path.into(), file, backlog: FILE_HEADER.into(), had_reader: false })
    }
}

impl Store for Pipe {
    fn path(&self) -> &Path {
        &self.path
    }

    fn append(&mut self, chunk: &[u8]) -> io::Result<()> {
        let mut file = match self.file.take().map_or_else(|| connect(&self.path), Ok) {
            Err(_) if !self.had_reader && self.backlog.len() + chunk.len() <= BACKLOG_BYTES => {
                self.backlog.extend(chunk);
                return Ok(());
            }
            connected => connected?,
        };
        self.had_reader = true;
        let backlog = std::mem::replace(&mut self.backlog, FILE_HEADER.into());
        file.write_all(&backlog).and_then(|()| file.write_all(chunk))?;
        (self.file, self.backlog) = (Some(file), Vec::new());
        Ok(())
    }
}
