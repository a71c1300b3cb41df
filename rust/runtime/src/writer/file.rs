//! A trace file that only ever holds whole chunks, and can be kept below a size.

use std::collections::VecDeque;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use evtrace_format::chunk::FILE_HEADER;

const HEADER_BYTES: u64 = FILE_HEADER.len() as u64;

pub(crate) struct TraceFile {
    file: File,
    path: PathBuf,
    /// Whether it is an ordinary file, as opposed to a pipe or a device.
    regular: bool,
    /// The header and the whole chunks. Zero until the first chunk has been written.
    len: u64,
    /// Where chunks begin, if old ones may have to go.
    starts: VecDeque<u64>,
}

impl TraceFile {
    /// Opens the file, and empties it unless `append` is set. A trace in progress is left alone.
    pub fn open(path: &Path, append: bool) -> io::Result<Self> {
        let mut file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
        let regular = file.metadata()?.is_file();
        let mut len = 0;
        if regular {
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Err(io::Error::other("another recording is writing it (%p in a name stands for the pid)"));
            }
            if append { len = file.seek(SeekFrom::End(0))? } else { file.set_len(0)? }
        }
        Ok(Self { file, path: path.into(), regular, len, starts: VecDeque::new() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds a chunk, after making room for it below `max_size`. On failure the file is as it was.
    pub fn append(&mut self, chunk: &[u8], max_size: Option<u64>) -> io::Result<()> {
        let max_size = max_size.filter(|_| self.regular);
        if let Some(max_size) = max_size {
            let room = max_size.checked_sub(HEADER_BYTES + chunk.len() as u64);
            let room = room.ok_or_else(|| io::Error::other("one chunk is larger than maxsize"))?;
            if self.len > room + HEADER_BYTES {
                // Going well below the limit keeps the copying to three times what is written.
                self.keep_newest(room.min(max_size / 4 * 3))?;
            }
        }
        let header: &[u8] = if self.len == 0 { &FILE_HEADER } else { &[] };
        if let Err(error) = self.file.write_all(header).and_then(|()| self.file.write_all(chunk)) {
            if self.regular {
                self.file.set_len(self.len)?;
                self.file.seek(SeekFrom::Start(self.len))?;
            }
            return Err(error);
        }
        self.len += header.len() as u64;
        self.starts.extend(max_size.map(|_| self.len));
        self.len += chunk.len() as u64;
        Ok(())
    }

    /// Replaces the file, in one step, by one with the newest chunks that fit in `bytes`.
    fn keep_newest(&mut self, bytes: u64) -> io::Result<()> {
        let first = self.starts.partition_point(|&start| self.len - start > bytes);
        let from = self.starts.get(first).copied().unwrap_or(self.len);
        let mut temporary = self.path.clone().into_os_string();
        temporary.push(".part");
        let copy = FileCopy { source: self.file.try_clone()?, chunks: from..self.len, ending: Vec::new() };
        let replacement = Self::open(temporary.as_ref(), false).and_then(|mut replacement| {
            replacement.file.set_permissions(self.file.metadata()?.permissions())?;
            copy.write(&mut replacement.file)?;
            fs::rename(&temporary, &self.path).map(|()| replacement.file)
        });
        self.file = replacement.inspect_err(|_| _ = fs::remove_file(&temporary))?;
        let removed = from - HEADER_BYTES;
        self.starts = self.starts.drain(first..).map(|start| start - removed).collect();
        self.len -= removed;
        Ok(())
    }

    /// The chunks so far, followed by `ending`.
    pub(super) fn copy(&self, ending: Vec<u8>) -> io::Result<FileCopy> {
        if !self.regular {
            return Err(io::Error::other("the recording goes to a pipe or device, which cannot be read back"));
        }
        Ok(FileCopy { source: self.file.try_clone()?, chunks: HEADER_BYTES..self.len, ending })
    }
}

/// A copy that is yet to be made. The recording may go on meanwhile.
pub(crate) struct FileCopy {
    source: File,
    chunks: Range<u64>,
    ending: Vec<u8>,
}

impl FileCopy {
    pub fn write_to(self, mut target: TraceFile) -> io::Result<()> {
        self.write(&mut target.file)
    }

    fn write(&self, target: &mut File) -> io::Result<()> {
        target.write_all(&FILE_HEADER)?;
        let mut block = vec![0; 64 << 10];
        for offset in self.chunks.clone().step_by(block.len()) {
            let length = block.len().min((self.chunks.end - offset) as usize);
            self.source.read_exact_at(&mut block[..length], offset)?;
            target.write_all(&block[..length])?;
        }
        target.write_all(&self.ending)
    }
}
