//! A trace file that only ever holds whole chunks, stays within its size, and never fills its disk.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use evtrace_format::Shortfall;
use evtrace_format::chunk::{self, ENVELOPE_BYTES, FILE_HEADER, MAGIC};
use evtrace_format::files::{self, Claim};

use super::{FileCopy, Store};

const HEADER_BYTES: u64 = FILE_HEADER.len() as u64;

pub(super) struct TraceFile {
    file: File,
    path: PathBuf,
    /// Where this recording's chunks begin. Those of earlier ones may come before.
    start: u64,
    /// The header and the whole chunks. Zero until the first chunk has been written.
    len: u64,
    max_size: u64,
    disk: Disk,
    shortfall: Shortfall,
    /// The file is no longer the trace, and no other could be made yet.
    lost: bool,
}

/// What a trace may take of its disk.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Disk {
    /// The size of the trace.
    limit: u64,
    /// The size of the trace and a trimmed copy together.
    both: u64,
}

impl Disk {
    const UNLIMITED: Self = Self { limit: u64::MAX, both: u64::MAX };

    /// The last gibibyte or twentieth stays free. Where others have taken that, a trace still gets a little.
    fn new(size: u64, free: u64, trace: u64) -> Self {
        let (reserve, least) = ((size / 20).min(1 << 30), (free / 8).min(4 << 20));
        let both = (trace + free).saturating_sub(reserve);
        Self { limit: (both / 7 * 4).max(least), both: both.max(trace + least) }
    }

    fn of(file: &File, trace: u64) -> Self {
        // SAFETY: the struct is plain data, for which zero is a value, and the call only fills it.
        let found = unsafe {
            let mut found: libc::statvfs = std::mem::zeroed();
            (libc::fstatvfs(file.as_raw_fd(), &mut found) == 0).then_some(found)
        };
        // A file system without a size, such as ramfs, has no blocks.
        let sized = found.filter(|found| found.f_blocks > 0);
        sized.map_or(Self::UNLIMITED, |it| Self::new(it.f_blocks * it.f_frsize, it.f_bavail * it.f_frsize, trace))
    }
}

impl TraceFile {
    pub fn new(Claim { file, path, start, .. }: Claim, max_size: Option<u64>) -> Self {
        let (disk, max_size) = (Disk::of(&file, start), max_size.unwrap_or(u64::MAX));
        let (len, start) = (start, start.max(HEADER_BYTES));
        Self { file, path, start, len, max_size, disk, shortfall: Shortfall::None, lost: false }
    }

    pub fn size(&self) -> u64 {
        self.len
    }

    /// What its disk allows for traces that now take up `bytes`.
    pub fn disk_limit(&self, bytes: u64) -> u64 {
        Disk::of(&self.file, bytes).limit
    }

    /// Whether it has been deleted, emptied or written by another.
    pub fn has_changed(&self) -> bool {
        !self.is_intact().unwrap_or_else(|error| error.kind() != ErrorKind::StaleNetworkFileHandle)
    }

    /// Whether the file is as it was left, under whatever name.
    fn is_intact(&self) -> io::Result<bool> {
        let (found, mut start) = (self.file.metadata()?, MAGIC);
        if found.nlink() == 0 || found.len() != self.len {
            return Ok(false);
        }
        if self.len > 0 {
            self.file.read_exact_at(&mut start, 0)?;
        }
        if start == [0; MAGIC.len()] {
            // It was emptied just before a write, which then left a hole.
            self.file.set_len(0)?;
        }
        Ok(start == MAGIC)
    }

    /// Replaces the file, in one step, by one with the newest chunks that fit in `bytes`.
    fn keep_newest(&mut self, bytes: u64) -> io::Result<()> {
        let (mut from, mut envelope) = (self.start, [0; ENVELOPE_BYTES]);
        while self.len.saturating_sub(from) > bytes {
            self.file.read_exact_at(&mut envelope, from)?;
            from += chunk::length(&envelope).map_err(io::Error::other)? as u64;
        }
        // Its name now, which is neither that of a link nor one that it has been moved from.
        let name = fs::read_link(format!("/proc/self/fd/{}", self.file.as_raw_fd()))?;
        let (draft, draft_name) = create_beside(&name)?;
        let copy = FileCopy { chunks: from..self.len, ..self.copy(Vec::new())? };
        let _ = (draft.try_lock(), draft.set_permissions(self.file.metadata()?.permissions()));
        let replaced = copy.write_to(&draft, true).and_then(|()| match fs::metadata(&name) {
            Ok(named) if files::is_same_file(&named, &self.file.metadata()?) => fs::rename(&draft_name, &name),
            _ => Err(ErrorKind::NotFound.into()),
        });
        replaced.inspect_err(|_| _ = fs::remove_file(&draft_name))?;
        (self.file, self.start, self.len) = (draft, HEADER_BYTES, HEADER_BYTES + self.len.saturating_sub(from));
        Ok(())
    }
}

/// A new file whose name starts with `NAME.part`.
fn create_beside(name: &Path) -> io::Result<(File, OsString)> {
    let mut draft = OsString::from_iter([name.as_os_str(), ".part".as_ref()]);
    loop {
        match File::options().read(true).write(true).create_new(true).open(&draft) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => draft.push("~"),
            created => return Ok((created?, draft)),
        }
    }
}

impl Store for TraceFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn review(&mut self) -> bool {
        let changed = self.lost || self.has_changed();
        if changed {
            let _ = self.file.unlock();
            self.lost = true;
            if let Ok(claim) = files::claim_or_add_pid(&self.path, false, std::process::id()) {
                *self = Self::new(claim, Some(self.max_size));
            }
            self.shortfall = Shortfall::Removed;
        }
        self.disk = Disk::of(&self.file, self.len);
        changed
    }

    fn limit(&self) -> u64 {
        self.max_size.min(self.disk.limit)
    }

    fn shortfall(&self) -> Shortfall {
        self.shortfall
    }

    fn make_room(&mut self, bytes: u64) -> io::Result<()> {
        if self.lost {
            return Err(io::Error::other("it was deleted or replaced, and cannot be made again"));
        }
        let is_disk = self.disk.limit < self.max_size;
        let Some(room) = self.limit().checked_sub(HEADER_BYTES + bytes) else {
            return Err(io::Error::other(if is_disk {
                "the disk is full"
            } else {
                "one chunk is larger than maxsize"
            }));
        };
        if self.len > room + HEADER_BYTES {
            // Going well below the limit keeps the copying to three times what is written.
            self.keep_newest(room.min(self.limit() / 4 * 3).min(self.disk.both.saturating_sub(self.len)))?;
            self.shortfall = if is_disk { Shortfall::DiskFull } else { self.shortfall };
        }
        Ok(())
    }

    /// On failure the file is as it was.
    fn append(&mut self, chunk: &[u8]) -> io::Result<()> {
        let bytes = [if self.len == 0 { &FILE_HEADER[..] } else { &[] }, chunk].concat();
        self.file.write_all_at(&bytes, self.len).inspect_err(|_| _ = self.file.set_len(self.len))?;
        self.len += bytes.len() as u64;
        Ok(())
    }

    fn copy(&self, ending: Vec<u8>) -> io::Result<FileCopy> {
        let chunks = HEADER_BYTES..if self.lost { 0 } else { self.len };
        Ok(FileCopy { earlier: Vec::new(), source: self.file.try_clone()?, chunks, ending })
    }
}

impl Drop for TraceFile {
    fn drop(&mut self) {
        // A dump that is still copying, or a child that has yet to `exec`, would keep the lock.
        let _ = self.file.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn a_trace_and_its_trimmed_copy_leave_the_reserve() {
        assert_eq!(Disk::new(2_000 * MIB, 500 * MIB, 300 * MIB), Disk { limit: 400 * MIB, both: 700 * MIB });
        assert_eq!(Disk::new(1 << 40, 1_024 * MIB, 70 * MIB).limit, 40 * MIB);
    }

    #[test]
    fn a_disk_that_others_have_filled_still_gives_a_little() {
        assert_eq!(Disk::new(1 << 40, 500 * MIB, 0), Disk { limit: 4 * MIB, both: 4 * MIB });
        assert_eq!(Disk::new(1 << 40, 0, 9 * MIB), Disk { limit: 0, both: 9 * MIB });
    }
}
