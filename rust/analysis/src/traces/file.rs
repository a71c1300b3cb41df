//! Opens and reads one trace, whose files may be compressed.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::{error, fmt};

use evtrace_format::series::{self, PartName};
use evtrace_format::{Catalog, Event, Item, OpenError, Summary, TraceReader, Warning};
use flate2::read::MultiGzDecoder;

use super::{Coverage, Trace, Traces, one_by_one};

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

    /// Whether this is the file that a series is writing, and so has no end yet.
    fn is_ongoing(&self, path: &Path) -> bool {
        PartName::of(path).is_some() && series::is_being_written(path)
    }

    /// Part of the file with this name is missing.
    fn warn(&self, _name: &str, _warning: &Warning) {}

    /// The trace with this name has been read.
    fn closed(&self, _name: &str, _summary: &Summary) {}

    /// All traces have been analysed.
    fn analysed(&self, _coverage: &Coverage, _catalog: &Catalog) {}
}

/// Opens each path as a file, and says nothing.
pub struct Files;

impl Opener for Files {}

type Reader<'a> = TraceReader<Box<dyn Read + 'a>>;

impl Traces<'_> {
    /// Shows `visit` each item of one of the [traces](Self::list), whatever the filter.
    pub fn read(
        &self,
        trace: &Trace,
        catalog: &mut Catalog,
        visit: impl FnMut(&Item, &Catalog) -> io::Result<()>,
    ) -> Result<Summary, Error> {
        self.read_in_batches(trace, catalog, one_by_one(visit))
    }

    /// `visit` gets an item together with any number of the events that follow it.
    pub(super) fn read_in_batches(
        &self,
        trace: &Trace,
        catalog: &mut Catalog,
        mut visit: impl FnMut(&Item, &[Event], &Catalog) -> io::Result<()>,
    ) -> Result<Summary, Error> {
        let (mut reader, mut warnings, mut name) = (None::<Reader>, Vec::new(), String::new());
        let is_ongoing = trace.files.last().is_some_and(|last| self.opener.is_ongoing(last));
        for (index, path) in trace.files.iter().enumerate() {
            let (is_last, (file, input)) = (index + 1 == trace.files.len(), self.opener.open(path));
            name = if trace.name == *path { file.clone() } else { trace.name.display().to_string() };
            catalog.name_trace(&name);
            let opened = input.map_err(OpenError::Io).and_then(|input| match &mut reader {
                Some(reader) => reader.go_on_with(unzipped(input)?),
                None => open(input, catalog).map(|first| reader = Some(first)),
            });
            let mut news = match opened {
                Ok(()) => Vec::new(),
                // Its JVM has only just made it, or retention has just deleted it.
                Err(OpenError::Empty) if trace.name != *path || trace.is_found => Vec::new(),
                Err(OpenError::Io(error)) if trace.is_found && error.kind() == io::ErrorKind::NotFound => Vec::new(),
                Err(error) if trace.is_found => vec![Warning::Skipped(error.to_string())],
                Err(error) => return Err(Error::Trace(file, error)),
            };
            if let Some(reader) = &mut reader {
                reader.expect_more(!is_last);
                while let Some(item) = reader.next(catalog) {
                    visit(&item, reader.next_events(), catalog)?;
                }
                news.append(&mut reader.take_warnings());
            }
            news.retain(|warning| match warning {
                Warning::CutOff => !(is_last && is_ongoing),
                Warning::StartMissing(_) => !warnings.contains(warning),
                _ => true,
            });
            news.iter().for_each(|warning| self.opener.warn(&file, warning));
            warnings.append(&mut news);
        }
        let mut summary = reader.map(|reader| reader.summary().clone()).unwrap_or_default();
        (summary.warnings, summary.is_ongoing) = (warnings, is_ongoing);
        self.opener.closed(&name, &summary);
        Ok(summary)
    }
}

/// Starts reading a trace, which may be gzipped. The input need not be seekable.
pub fn open<'a>(input: impl Read + 'a, catalog: &mut Catalog) -> Result<Reader<'a>, OpenError> {
    TraceReader::open(unzipped(input)?, catalog)
}

fn unzipped<'a>(mut input: impl Read + 'a) -> Result<Box<dyn Read + 'a>, OpenError> {
    let mut start = Vec::new();
    input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start).map_err(OpenError::Io)?;
    let gzipped = start == GZIP_MAGIC;
    let input = Cursor::new(start).chain(input);
    Ok(if gzipped { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) })
}

/// The earlier traces that a recording keeps have a number added.
pub(super) fn is_named_like_trace(path: &Path) -> bool {
    let name = path.to_string_lossy();
    name.trim_end_matches(".gz").trim_end_matches(|end: char| end.is_ascii_digit() || end == '.').ends_with(".evt")
}

/// Whether a file is a trace of any version. One whose start is damaged is told by its name.
pub fn is_trace(path: &Path) -> bool {
    let opened = || File::open(path).map_err(OpenError::Io).and_then(|file| open(file, &mut Catalog::default()));
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
        && (is_named_like_trace(path)
            || path.canonicalize().is_ok_and(|target| is_named_like_trace(&target))
            || matches!(opened(), Ok(_) | Err(OpenError::Version(_))))
}
