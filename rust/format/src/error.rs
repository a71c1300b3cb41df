//! What can be wrong with a trace.

use std::{error, fmt, io};

use crate::chunk::{MAJOR_VERSION, Shortfall};

/// Why some bytes could not be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl error::Error for Malformed {}

/// Why nothing at all can be read.
#[derive(Debug)]
#[non_exhaustive]
pub enum OpenError {
    /// The input failed.
    Io(io::Error),
    /// There are no bytes.
    Empty,
    /// It is something else, which is named if it was recognised.
    Foreign(Option<&'static str>),
    /// It has this major version, which this reader does not know.
    Version(u16),
}

impl fmt::Display for OpenError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Io(error) if error.kind() == io::ErrorKind::NotFound => f.write_str("no such file"),
            Self::Io(error) => error.fmt(f),
            Self::Empty => f.write_str("the file is empty"),
            Self::Foreign(Some(what)) => write!(f, "not an evtrace trace: it is {what}"),
            Self::Foreign(None) => f.write_str("not an evtrace trace"),
            Self::Version(major) => {
                write!(f, "the trace has format version {major}; this evtrace reads version {MAJOR_VERSION}")?;
                if *major > MAJOR_VERSION { f.write_str(", so use a newer one") } else { Ok(()) }
            }
        }
    }
}

impl error::Error for OpenError {}

/// Why part of a trace is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// Some bytes were skipped.
    Damaged {
        /// Where in the file they begin.
        offset: u64,
        /// What is wrong there.
        reason: Malformed,
    },
    /// Reading failed part of the way through, with this message.
    Unreadable(String),
    /// Nothing could be read of one among several files, for this reason.
    Skipped(String),
    /// A recording lacks its last chunk.
    CutOff,
    /// A recording lacks its first chunks.
    StartMissing(Shortfall),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Damaged { offset, reason } => write!(f, "skipped damaged data at byte {offset}: {reason}"),
            Self::Unreadable(error) => write!(f, "could not read to the end: {error}"),
            Self::Skipped(reason) => write!(f, "skipped: {reason}"),
            Self::CutOff => f.write_str("the trace is cut off: it is still being written, or its end was lost"),
            Self::StartMissing(Shortfall::DiskFull) => {
                f.write_str("the disk was nearly full, so the trace has only the newest part of the recording")
            }
            Self::StartMissing(_) => {
                f.write_str("the file was deleted or emptied, so the trace has only what followed")
            }
        }
    }
}
