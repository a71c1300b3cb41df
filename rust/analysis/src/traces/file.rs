//! Opens and reads one trace, compressed or not.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::{error, fmt};

use evtrace_format::{Catalog, Event, Item, OpenError, Summary, TraceReader};
use flate2::read::MultiGzDecoder;

use super::{Coverage, Traces, one_by_one};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Why an analysis, or the writing of its result, failed.
#[derive(Debug)]
pub enum Error {
    /// Nothing could be read of the trace with this name.
    Trace(String, OpenError),
    /// The output failed.
    Output(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Trace(name, error) => write!(out, "{name}: {error}"),
            Self::Output(error) => error.fmt(out),
        }
    }
}

impl error::Error for Error {}

/// Opens traces, and hears what became of them.
pub trait Opener {
    /// The name of a trace, and its bytes.
    fn open(&self, path: &Path) -> (String, io::Result<Box<dyn Read>>) {
        (path.display().to_string(), File::open(path).map(|file| Box::new(file) as _))
    }

    /// The trace with this name has been read.
    fn closed(&self, _name: &str, _summary: &Summary) {}

    /// All traces have been analysed.
    fn analysed(&self, _coverage: &Coverage, _catalog: &Catalog) {}
}

/// Opens each path as a file, and says nothing.
pub struct Files;

impl Opener for Files {}

impl Traces<'_> {
    /// Shows `visit` each item of one trace, whatever the filter.
    pub fn read(
        &self,
        path: &Path,
        catalog: &mut Catalog,
        visit: impl FnMut(&Item, &Catalog) -> io::Result<()>,
    ) -> Result<Summary, Error> {
        self.read_in_batches(path, catalog, one_by_one(visit))
    }

    /// `visit` gets an item together with any number of the events that follow it.
    pub(super) fn read_in_batches(
        &self,
        path: &Path,
        catalog: &mut Catalog,
        mut visit: impl FnMut(&Item, &[Event], &Catalog) -> io::Result<()>,
    ) -> Result<Summary, Error> {
        let (name, input) = self.opener.open(path);
        catalog.name_trace(&name);
        let opened = input.map_err(OpenError::Io).and_then(|input| open(input, catalog));
        let mut reader = opened.map_err(|error| Error::Trace(name.clone(), error))?;
        while let Some(item) = reader.next(catalog) {
            visit(&item, reader.next_events(), catalog)?;
        }
        let summary = reader.summary().clone();
        drop(reader);
        self.opener.closed(&name, &summary);
        Ok(summary)
    }
}

/// Starts reading a trace, which may be gzipped. The input need not be seekable.
pub fn open<'a>(
    mut input: impl Read + 'a,
    catalog: &mut Catalog,
) -> Result<TraceReader<Box<dyn Read + 'a>>, OpenError> {
    let mut start = Vec::new();
    input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start).map_err(OpenError::Io)?;
    let gzipped = start == GZIP_MAGIC;
    let input = Cursor::new(start).chain(input);
    TraceReader::open(if gzipped { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) }, catalog)
}

/// Whether a file is a trace of any version. One whose start is damaged is told by its name.
pub fn is_trace(path: &Path) -> bool {
    // The earlier traces that a recording keeps have a number added.
    let is_named_so = |path: &Path| {
        let name = path.to_string_lossy();
        name.trim_end_matches(".gz").trim_end_matches(|end: char| end.is_ascii_digit() || end == '.').ends_with(".evt")
    };
    let opened = || File::open(path).map_err(OpenError::Io).and_then(|file| open(file, &mut Catalog::default()));
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
        && (is_named_so(path)
            || path.canonicalize().is_ok_and(|target| is_named_so(&target))
            || matches!(opened(), Ok(_) | Err(OpenError::Version(_))))
}
