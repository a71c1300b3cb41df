//! A folder in which a recording is a series of complete traces. Other recordings may share it.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io};

use evtrace_format::chunk::FILE_HEADER;
use evtrace_format::series::{self, PartName, SeriesId};
use evtrace_format::{Nanos, Shortfall, files};

use super::file::TraceFile;
use super::retention::Stock;
use super::{FileCopy, Store};
use crate::clock;
use crate::config::SeriesLimits;

/// The folder is emptied to this fraction below its limit. That is room for what its JVMs write before they look again.
const HEADROOM: u64 = 8;

pub(super) struct Series {
    folder: PathBuf,
    limits: SeriesLimits,
    /// When the recording began.
    origin: Nanos,
    name: PartName,
    file: TraceFile,
    /// The file has been removed, and no other could be made yet.
    lost: bool,
    /// When the file is to be complete, if time decides that.
    due: Option<Nanos>,
    /// The size at which it is complete sooner.
    full_size: u64,
    /// What may be written before the folder is looked at again.
    allowance: u64,
    /// What the folder may hold, by `maxsize` and its disk.
    limit: u64,
    shortfall: Shortfall,
}

impl Series {
    pub fn open(folder: &Path, limits: SeriesLimits) -> io::Result<Self> {
        let (origin, pid) = (clock::now(), std::process::id());
        let series = SeriesId { pid, random: RandomState::new().hash_one(origin.0) as u32 };
        let name = PartName { series, offset_ms: 0, start_ms: date_of(origin) };
        Ok(Self {
            folder: folder.into(),
            limits,
            origin,
            name,
            file: create(folder, name)?,
            lost: false,
            due: limits.file_time().map(|time| origin + time),
            full_size: u64::MAX,
            allowance: 0,
            limit: limits.max_size.unwrap_or(u64::MAX),
            shortfall: Shortfall::None,
        })
    }

    fn begin_file(&mut self, time: Nanos) -> io::Result<()> {
        let offset_ms = ((time - self.origin).0 / 1_000_000).max(self.name.offset_ms + 1);
        let name = PartName { offset_ms, start_ms: date_of(time), ..self.name };
        (self.file, self.name, self.allowance) = (create(&self.folder, name)?, name, 0);
        Ok(())
    }

    /// Deletes what is too old, and what leaves no room for `bytes` more.
    fn sweep(&mut self, bytes: u64) -> io::Result<()> {
        let mut stock = Stock::take(&self.folder)?;
        let (max_size, disk) = (self.limits.max_size.unwrap_or(u64::MAX), self.file.disk_limit(stock.bytes));
        self.limit = max_size.min(disk);
        self.limits.max_age.into_iter().for_each(|age| stock.expire(age));
        if stock.shrink_to((self.limit - self.limit / HEADROOM).saturating_sub(bytes)) && disk < max_size {
            self.shortfall = Shortfall::DiskFull;
        }
        // Half of the headroom is left for JVMs that have yet to come.
        self.full_size = self.limit / HEADROOM / 2 / stock.writers.max(1);
        let Some(room) = self.limit.checked_sub(stock.bytes + bytes) else {
            self.full_size = 0;
            let reason = if disk < max_size { "the disk is full" } else { "the open traces alone fill maxsize" };
            return Err(io::Error::other(reason));
        };
        self.allowance = bytes + room.min(self.full_size);
        Ok(())
    }
}

fn date_of(time: Nanos) -> u64 {
    time.0.saturating_add_signed(clock::wall_offset()) / 1_000_000
}

fn create(folder: &Path, name: PartName) -> io::Result<TraceFile> {
    fs::create_dir_all(folder)?;
    Ok(TraceFile::new(files::claim(&folder.join(name.to_string()), false)?, None))
}

impl Store for Series {
    fn path(&self) -> &Path {
        &self.folder
    }

    fn review(&mut self) -> bool {
        let changed = self.lost || self.file.has_changed();
        if changed {
            (self.lost, self.shortfall) = (self.begin_file(clock::now()).is_err(), Shortfall::Removed);
        }
        changed
    }

    fn limit(&self) -> u64 {
        self.limit
    }

    fn shortfall(&self) -> Shortfall {
        self.shortfall
    }

    fn is_due(&self, time: Nanos) -> bool {
        let size = self.file.size();
        !self.lost && size > 0 && (size >= self.full_size || self.due.is_some_and(|due| time >= due))
    }

    /// If no file can be made, the old one goes on, and stays due.
    fn cut(&mut self, time: Nanos) {
        if self.begin_file(time).is_err() {
            return;
        }
        if let (Some(due), Some(length)) = (&mut self.due, self.limits.file_time()) {
            // A cut comes up to one collection late, which is not to add up.
            *due = if (*due..*due + length).contains(&time) { *due + length } else { time + length };
        }
        if self.shortfall == Shortfall::Removed {
            self.shortfall = Shortfall::None;
        }
    }

    fn make_room(&mut self, bytes: u64) -> io::Result<()> {
        if self.lost {
            return Err(io::Error::other("its trace was deleted, and no other can be made"));
        }
        let bytes = bytes + FILE_HEADER.len() as u64;
        if bytes > self.allowance {
            self.sweep(bytes)?;
        }
        self.allowance -= bytes;
        Ok(())
    }

    fn append(&mut self, chunk: &[u8]) -> io::Result<()> {
        self.file.append(chunk).inspect_err(|_| self.allowance = 0)
    }

    fn copy(&self, ending: Vec<u8>) -> io::Result<FileCopy> {
        let parts = series::parts(&self.folder)?.into_iter();
        let earlier = parts.filter(|part| part.name.series == self.name.series && part.name < self.name);
        Ok(FileCopy { earlier: earlier.map(|part| part.path).collect(), ..self.file.copy(ending)? })
    }
}
