//! Adds traces to a Parquet dataset.
//!
//! Each recording has files of its own, whose names come from the trace. So hosts need not know of each other, and
//! an export that is repeated replaces its own files. They are written under hidden names, and renamed when whole.

mod layout;

use std::io;
use std::path::Path;

use evtrace_analysis::{Coverage, Error, Source, Traces};
use evtrace_format::{ChunkInfo, Nanos};
use layout::{Dataset, Exported, Span};

use crate::Draft;
use crate::parquet::ParquetFile;
use crate::rows::{self, Cell, Recording, Sink, Table};

/// What became of a recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was new to the dataset.
    Added,
    /// It took the place of an earlier export of itself.
    Replaced,
    /// The dataset had all of it already.
    Known,
    /// It was refused, since it overlaps a later dump, whose files have this name.
    Overlaps(String),
    /// It was refused, since the files with this name have some of it under these other filters, or under none.
    OtherFilters(String, String),
}

/// Adds the recordings to the dataset in the folder `root`, up to the first that is refused. `host` is the value of the
/// column of that name. Locks are numbered by trace, so rows are the same each time only if traces come one by one.
pub fn add(traces: &Traces, host: &str, root: &Path) -> Result<Vec<Outcome>, Error> {
    let (filters, (info, open, done)) = (traces.filter.description.as_deref().unwrap_or_default(), Default::default());
    let mut drafts = Drafts { dataset: Dataset(root), filters, info, open, done };
    let (coverage, mut outcomes) = (rows::read(traces.into(), &Source::ALL, host, &mut drafts)?, Vec::new());
    for (recording, files) in std::mem::take(&mut drafts.done) {
        outcomes.push(drafts.publish(&recording, files, &coverage)?);
        if let Some(Outcome::Overlaps(_) | Outcome::OtherFilters(..)) = outcomes.last() {
            break;
        }
    }
    Ok(outcomes)
}

/// The files of one trace, until it has been read.
struct Drafts<'a> {
    dataset: Dataset<'a>,
    /// Empty if there are none.
    filters: &'a str,
    /// Of the recording being read.
    info: ChunkInfo,
    open: Vec<(Table, ParquetFile, Draft)>,
    done: Vec<(Recording, Vec<(Table, Draft)>)>,
}

impl Drafts<'_> {
    fn file(&mut self, table: Table) -> io::Result<&mut ParquetFile> {
        let index = self.open.iter().position(|open| open.0 == table).unwrap_or(self.open.len());
        if index == self.open.len() {
            let (file, path) = self.dataset.draft(table, &self.info)?;
            self.open.push((table, ParquetFile::new(file, table)?, path));
        }
        Ok(&mut self.open[index].1)
    }

    fn close(&mut self, recording: &Recording) -> io::Result<Vec<(Table, Draft)>> {
        let close = |(table, file, path): (Table, ParquetFile, Draft)| {
            file.finish(Span::KEY, Span::of(recording).to_string()).map(|()| (table, path))
        };
        self.open.drain(..).map(close).collect()
    }

    /// Puts a recording's files in place of those that they have every row of.
    fn publish(
        &mut self,
        recording: &Recording,
        mut files: Vec<(Table, Draft)>,
        coverage: &Coverage,
    ) -> io::Result<Outcome> {
        let (info, span) = (&recording.info, Span::of(recording));
        let (own, mut earlier) = (Exported { span, filters: self.filters.into() }, self.dataset.exported(info)?);
        let includes = |one: &Exported, other: &Exported| {
            one.span.covers(other.span) && (one.filters.is_empty() || one.filters == other.filters)
        };
        if earlier.iter().any(|other| includes(other, &own) && *other != own) {
            return Ok(Outcome::Known);
        }
        earlier.retain(|other| other.span.overlaps(span) || other.span.start == span.start);
        if let Some(other) = earlier.iter().find(|other| !includes(&own, other)) {
            let name = Recording::name(&ChunkInfo { start: other.span.start, ..info.clone() });
            let is_alike = other.filters == own.filters;
            return Ok(if is_alike {
                Outcome::Overlaps(name)
            } else {
                Outcome::OtherFilters(name, other.filters.clone())
            });
        }
        self.info = info.clone();
        self.file(Table::Recordings)?.add(&recording.row(coverage))?;
        files.extend(self.close(recording)?);
        self.dataset.replace(info, &earlier, files)?;
        Ok(if earlier.is_empty() { Outcome::Added } else { Outcome::Replaced })
    }
}

impl Sink for Drafts<'_> {
    /// The dumps of a flight recorder overlap. Each adds what comes after those before it.
    fn begin(&mut self, info: &ChunkInfo) -> io::Result<Option<Nanos>> {
        let mut known_until = None;
        for Exported { span, .. } in self.dataset.exported(info)?.into_iter().filter(|it| it.filters == self.filters) {
            let start = known_until.unwrap_or(info.start);
            if span.start < start && start < span.end {
                known_until = Some(span.end);
            }
        }
        self.info = ChunkInfo { start: known_until.unwrap_or(info.start), ..info.clone() };
        // A query on a table that has no file at all fails, and no contention is no failure.
        self.file(Table::Of(Source::Locks))?;
        Ok(known_until)
    }

    fn row(&mut self, table: Source, cells: &[Cell]) -> io::Result<()> {
        self.file(Table::Of(table))?.add(cells)
    }

    fn end(&mut self, recording: Recording) -> io::Result<()> {
        let files = self.close(&recording)?;
        self.done.push((recording, files));
        Ok(())
    }
}
