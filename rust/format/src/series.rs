//! The files into which `file=DIR/` cuts a recording.
//!
//! Each is a complete trace. Its name says when it begins and whose it is, so a folder can be searched without
//! opening a file. A name never changes, and the JVM holds a lock on the file that it is writing.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::{fmt, io};

const DAY: u64 = 86_400_000;

/// Tells a recording from all others, also from those of containers in which every JVM has the same pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SeriesId {
    /// The traced process.
    pub pid: u32,
    /// Drawn as the recording starts.
    pub random: u32,
}

impl fmt::Display for SeriesId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{:08x}", self.pid, self.random)
    }
}

/// What a name such as `evtrace-20260131T093000.250Z-4711-9f3a61c2-60000.evt` says. Names are ordered by recording,
/// and within one as they were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartName {
    /// The recording.
    pub series: SeriesId,
    /// When the file begins, in milliseconds since the recording did. Setting the machine's clock does not change it.
    pub offset_ms: u64,
    /// The same moment, in milliseconds since 1970.
    pub start_ms: u64,
}

impl PartName {
    /// Reads the last part of a path, which may have `.gz` added.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let name = name.strip_suffix(".gz").unwrap_or(name);
        let fields = Vec::from_iter(name.strip_prefix("evtrace-")?.strip_suffix(".evt")?.split('-'));
        let [date, pid, random, offset] = fields[..] else { return None };
        let series = SeriesId { pid: pid.parse().ok()?, random: u32::from_str_radix(random, 16).ok()? };
        let read = Self { series, offset_ms: offset.parse().ok()?, start_ms: read_date(date)? };
        (read.to_string() == name).then_some(read)
    }
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (days, ms) = (self.start_ms / DAY, self.start_ms % DAY);
        let year = (1970..=1970 + days / 365).rfind(|&year| days_before(year, 1) <= days).unwrap_or(1970);
        let month = (1..=12).rfind(|&month| days_before(year, month) <= days).unwrap_or(1);
        write!(f, "evtrace-{year}{month:02}{:02}T", days - days_before(year, month) + 1)?;
        write!(f, "{:02}{:02}{:02}.{:03}Z", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)?;
        write!(f, "-{}-{}.evt", self.series, self.offset_ms)
    }
}

/// The days from the start of 1970 to that of a month.
fn days_before(year: u64, month: u64) -> u64 {
    const BEFORE_MONTH: [u64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let leap_days = |until: u64| until / 4 - until / 100 + until / 400;
    (year - 1970) * 365 + BEFORE_MONTH[month as usize - 1] + leap_days(year - u64::from(month <= 2)) - leap_days(1969)
}

fn read_date(date: &str) -> Option<u64> {
    let number = |from: usize, to: usize| date.get(from..to)?.parse::<u64>().ok();
    let (year, month) = (number(0, 4).filter(|&it| it >= 1970)?, number(4, 6).filter(|it| (1..=12).contains(it))?);
    let days = days_before(year, month) + number(6, 8)?.checked_sub(1)?;
    Some(days * DAY + ((number(9, 11)? * 60 + number(11, 13)?) * 60 + number(13, 15)?) * 1000 + number(16, 19)?)
}

/// One file of a series.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    /// What its name says.
    pub name: PartName,
    /// Where it is.
    pub path: PathBuf,
}

impl Part {
    /// `None` if the path is not named like one.
    pub fn at(path: PathBuf) -> Option<Self> {
        Some(Self { name: PartName::of(&path)?, path })
    }

    /// Whether both are of one recording.
    pub fn is_with(&self, other: &Self) -> bool {
        self.name.series == other.name.series
    }
}

/// The ordinary files in a folder that are named like parts, in the order of their [names](PartName).
pub fn parts(folder: &Path) -> io::Result<Vec<Part>> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        parts.extend(Part::at(entry.path()).filter(|_| entry.file_type().is_ok_and(|kind| kind.is_file())));
    }
    parts.sort();
    Ok(parts)
}

/// Those of the [`parts`] that will not change any more, the oldest first. The last one of a JVM that was killed is
/// among them. Retention can delete any of them before it is opened.
pub fn finished(folder: &Path) -> io::Result<Vec<Part>> {
    let mut finished = Vec::new();
    for series in parts(folder)?.chunk_by(Part::is_with) {
        let is_open = series.last().is_some_and(|last| !has_contents(&last.path) || is_being_written(&last.path));
        finished.extend_from_slice(&series[..series.len() - usize::from(is_open)]);
    }
    finished.sort_by_key(|part| (part.name.start_ms, part.name));
    Ok(finished)
}

/// Whether a recording holds the lock on this file. An empty one is not tried, since its JVM may be about to lock it.
pub fn is_being_written(path: &Path) -> bool {
    let is_locked = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    has_contents(path) && File::open(path).is_ok_and(is_locked)
}

fn has_contents(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(start_ms: u64) -> PartName {
        PartName { series: SeriesId { pid: 7, random: 0xbeef }, offset_ms: 60_000, start_ms }
    }

    #[test]
    fn a_name_has_the_date_in_utc() {
        assert_eq!(name(0).to_string(), "evtrace-19700101T000000.000Z-7-0000beef-60000.evt");
        assert_eq!(name(1_709_251_199_999).to_string(), "evtrace-20240229T235959.999Z-7-0000beef-60000.evt");
        assert_eq!(name(4_107_542_400_000).to_string(), "evtrace-21000301T000000.000Z-7-0000beef-60000.evt");
    }

    #[test]
    fn a_name_reads_back_and_nothing_like_it_does() {
        for day in 0..60_000 {
            let name = name(day * (DAY + 1237));
            assert_eq!(PartName::of(format!("a/{name}.gz").as_ref()), Some(name));
        }
        let good = name(1_709_251_199_999).to_string();
        for (old, new) in [("0229", "0230"), ("0229", "1329"), ("2024", "1969"), ("-7-", "-07-"), (".evt", ".evt.0")] {
            assert_eq!(PartName::of(good.replace(old, new).as_ref()), None, "{new}");
        }
    }
}
