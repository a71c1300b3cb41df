//! Adds traces to a Parquet dataset.
//!
//! Each recording has files of its own, whose names come from the trace. So hosts need not know of each other, and
//! an export that is repeated replaces its own files. They are written under hidden names, and renamed when whole.

mod layout;

use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use evtrace_format::{ChunkInfo, Nanos};
use layout::{Dataset, Span};
use tempfile::TempPath;

use super::parquet::ParquetFile;
use super::rows::{self, Cell, Recording, Sink, Table};
use crate::args::{Event, Input};
use crate::failure::{Failure, tell};
use crate::output;
use crate::traces::Coverage;

pub fn add(input: &Input, host: &str, root: &Path) -> Result<(), Failure> {
    if root.exists() && !root.is_dir() {
        return Err(Failure::Usage(format!("{} is no folder, as a Parquet dataset must be", root.display())));
    }
    // Each on its own, so that its rows do not depend on what it is exported with.
    let add = |trace: &PathBuf| add_trace(trace, input, host, Dataset(root));
    input.traces.iter().try_for_each(add).map_err(|failure| output::naming(root, failure))
}

fn add_trace(trace: &Path, all: &Input, host: &str, dataset: Dataset) -> Result<(), Failure> {
    let input = Input { traces: vec![trace.into()], filters: all.filters.clone() };
    let mut drafts = Drafts { dataset, info: ChunkInfo::default(), open: Vec::new(), done: Vec::new() };
    let coverage = rows::read(&input, Event::value_variants(), host, &mut drafts)?;
    for (recording, files) in std::mem::take(&mut drafts.done) {
        if let Some(news) = drafts.publish(&recording, files, &coverage)? {
            tell(&format!("{}: {news}", trace.display()));
        }
    }
    Ok(())
}

/// The files of one trace, until it has been read.
struct Drafts<'a> {
    dataset: Dataset<'a>,
    /// Of the recording being read.
    info: ChunkInfo,
    open: Vec<(Table, ParquetFile, TempPath)>,
    done: Vec<(Recording, Vec<(Table, TempPath)>)>,
}

impl Drafts<'_> {
    fn file(&mut self, table: Table) -> io::Result<&mut ParquetFile> {
        let index = self.open.iter().position(|open| open.0 == table).unwrap_or(self.open.len());
        if index == self.open.len() {
            let (file, path) = self.dataset.draft(table, &self.info)?.into_parts();
            self.open.push((table, ParquetFile::new(file, table)?, path));
        }
        Ok(&mut self.open[index].1)
    }

    fn close(&mut self, recording: &Recording) -> io::Result<Vec<(Table, TempPath)>> {
        let close = |(table, file, path): (Table, ParquetFile, TempPath)| {
            file.finish(Span::KEY, Span::of(recording).to_string()).map(|()| (table, path))
        };
        self.open.drain(..).map(close).collect()
    }

    /// Puts a recording's files in place of those that it covers. Says what the dataset had of it before, if anything.
    fn publish(
        &mut self,
        recording: &Recording,
        mut files: Vec<(Table, TempPath)>,
        coverage: &Coverage,
    ) -> Result<Option<&'static str>, Failure> {
        let (info, span) = (&recording.info, Span::of(recording));
        let mut earlier = self.dataset.spans(info)?;
        if earlier.iter().any(|other| other.covers(span) && *other != span) {
            return Ok(Some("the dataset has all of this recording already"));
        }
        earlier.retain(|other| other.overlaps(span) || other.start == span.start);
        if let Some(later) = earlier.iter().find(|other| !span.covers(**other)) {
            let later = Recording::name(&ChunkInfo { start: later.start, ..info.clone() });
            return Err(Failure::Input(format!(
                "this dump overlaps a later one in the dataset; remove the files {later}.parquet, and export in order"
            )));
        }
        self.info = info.clone();
        self.file(Table::Recordings)?.add(&recording.row(coverage))?;
        files.extend(self.close(recording)?);
        self.dataset.replace(info, &earlier, files)?;
        Ok((!earlier.is_empty()).then_some("replaced an earlier export of this recording"))
    }
}

impl Sink for Drafts<'_> {
    /// The dumps of a flight recorder overlap. Each adds what comes after those before it.
    fn begin(&mut self, info: &ChunkInfo) -> io::Result<Option<Nanos>> {
        let spans = self.dataset.spans(info)?;
        let mut known_until = None;
        for span in spans {
            let start = known_until.unwrap_or(info.start);
            if span.start < start && start < span.end {
                known_until = Some(span.end);
            }
        }
        self.info = ChunkInfo { start: known_until.unwrap_or(info.start), ..info.clone() };
        // A query on a table that has no file at all fails, and no contention is no failure.
        self.file(Table::Of(Event::Locks))?;
        Ok(known_until)
    }

    fn row(&mut self, table: Event, cells: &[Cell]) -> io::Result<()> {
        self.file(Table::Of(table))?.add(cells)
    }

    fn end(&mut self, recording: Recording) -> io::Result<()> {
        let files = self.close(&recording)?;
        self.done.push((recording, files));
        Ok(())
    }
}
