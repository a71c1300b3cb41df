//! What keeps a recording's chunks, and copies of them.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::{Path, PathBuf};

use evtrace_format::chunk::FILE_HEADER;
use evtrace_format::files::{self, Claim};
use evtrace_format::{Nanos, Shortfall};

use super::file::TraceFile;
use super::pipe::Pipe;
use super::series::Series;
use crate::config::Config;

/// A file, a series of them, a pipe or a device.
pub(crate) trait Store: Send {
    fn path(&self) -> &Path;

    /// Looks at what others have done to it. Says whether it was deleted or emptied, and so begins again.
    fn review(&mut self) -> bool {
        false
    }

    /// The size within which it stays, by letting old chunks go.
    fn limit(&self) -> u64 {
        u64::MAX
    }

    /// Why it lacks older chunks.
    fn shortfall(&self) -> Shortfall {
        Shortfall::None
    }

    /// Whether its file should be complete at this time, and another begin.
    fn is_due(&self, _time: Nanos) -> bool {
        false
    }

    /// The chunks from this time on go into a new file.
    fn cut(&mut self, _time: Nanos) {}

    /// Lets as many old chunks go as a new one of this size needs.
    fn make_room(&mut self, _bytes: u64) -> io::Result<()> {
        Ok(())
    }

    /// Adds a chunk.
    fn append(&mut self, chunk: &[u8]) -> io::Result<()>;

    /// The chunks so far, followed by `ending`.
    fn copy(&self, _ending: Vec<u8>) -> io::Result<FileCopy> {
        Err(io::Error::other("the recording goes to a pipe or device, which cannot be read back"))
    }
}

/// Opens `path` for a recording, as [`files::claim_or_add_pid`] does.
pub(crate) fn open(path: &Path, append: bool, config: &Config) -> io::Result<Box<dyn Store>> {
    if config.is_series() {
        return Ok(Box::new(Series::open(path, config.series)?));
    }
    if is_pipe_or_device(path) {
        return Ok(Box::new(Pipe::open(path)?));
    }
    Ok(Box::new(TraceFile::new(files::claim_or_add_pid(path, append, std::process::id())?, config.max_size)))
}

/// Opens `path` for a dump, without waiting for the reader of a pipe.
pub(crate) fn claim_for_dump(path: &Path) -> io::Result<Claim> {
    let _connected = is_pipe_or_device(path).then(|| super::pipe::connect(path)).transpose()?;
    files::claim(path, false)
}

fn is_pipe_or_device(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.file_type().is_fifo() || found.file_type().is_char_device())
}

/// A copy that is yet to be made. The recording may go on meanwhile.
pub(crate) struct FileCopy {
    /// The finished files of a series, whose chunks come first.
    pub(super) earlier: Vec<PathBuf>,
    pub(super) source: File,
    pub(super) chunks: Range<u64>,
    pub(super) ending: Vec<u8>,
}

impl FileCopy {
    pub fn write_to(&self, mut target: &File, with_header: bool) -> io::Result<()> {
        target.write_all(if with_header { &FILE_HEADER } else { &[] })?;
        for path in &self.earlier {
            // Retention may have deleted it since.
            let Some(mut file) = File::open(path).ok().filter(files::is_trace) else { continue };
            file.seek(SeekFrom::Start(FILE_HEADER.len() as u64))?;
            io::copy(&mut file, &mut target)?;
        }
        let mut block = vec![0; 64 << 10];
        for offset in self.chunks.clone().step_by(block.len()) {
            let length = block.len().min((self.chunks.end - offset) as usize);
            self.source.read_exact_at(&mut block[..length], offset)?;
            target.write_all(&block[..length])?;
        }
        target.write_all(&self.ending)
    }
}
