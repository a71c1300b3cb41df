//! Estimates the size of an export, by making a small part of it and counting the bytes.

use std::io::{self, Write};

use evtrace_analysis::{Error, Source, Traces};

use crate::Input;
use crate::parquet::ParquetFile;
use crate::rows::{self, Cell, Sink, Table};

/// One wait or event in this many is exported. With fewer, what a format writes only once would weigh too much.
const ONE_IN: u64 = 16;

/// The bytes that `write` would write of these traces.
pub fn of_file(traces: &Traces, write: impl FnOnce(Input, &mut dyn Write) -> Result<(), Error>) -> Result<u64, Error> {
    let mut counter = Counter(0);
    write(Input { traces, one_in: ONE_IN }, &mut counter)?;
    Ok(counter.0.saturating_mul(ONE_IN))
}

/// The bytes that these traces would have in a Parquet dataset.
pub fn of_dataset(traces: &Traces, host: &str) -> Result<u64, Error> {
    let files = Source::ALL.into_iter().map(|source| ParquetFile::new(io::sink(), Table::Of(source)));
    let mut tables = Tables(files.collect::<io::Result<_>>()?);
    rows::read(Input { traces, one_in: ONE_IN }, &Source::ALL, host, &mut tables)?;
    Ok(tables.0.into_iter().map(ParquetFile::size).sum::<io::Result<u64>>()?.saturating_mul(ONE_IN))
}

struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A file for each source.
struct Tables(Vec<ParquetFile<io::Sink>>);

impl Sink for Tables {
    fn row(&mut self, table: Source, cells: &[Cell]) -> io::Result<()> {
        self.0[table as usize].add(cells)
    }
}
