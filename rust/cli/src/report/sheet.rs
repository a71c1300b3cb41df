//! Rows of labels and figures, as a table, as JSON or as CSV.

use std::io::{self, Write};
use std::rc::Rc;

use evtrace_format::Nanos;
use serde_json::{Map, Value, json};

use super::data::write_csv_rows;
use crate::args::{ReportArgs, ReportFormat};
use crate::columns::Columns;
use crate::text::{bytes, count, duration, number, percent};
use crate::traces::Coverage;

#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    Bytes,
    Time,
}

impl Unit {
    pub fn show(self, value: u64) -> String {
        match self {
            Self::Count => number(value),
            Self::Bytes => bytes(value),
            Self::Time => duration(Nanos(value)),
        }
    }
}

pub struct Column {
    /// Its name in JSON and CSV.
    pub name: &'static str,
    /// Its heading in a table, which leaves it out if that is empty.
    pub heading: &'static str,
    pub unit: Unit,
    /// A table also shows it as a share of this.
    pub whole: Option<u64>,
}

impl Column {
    pub fn new(name: &'static str, heading: &'static str, unit: Unit) -> Self {
        Self { name, heading, unit, whole: None }
    }

    pub fn with_share_of(self, whole: u64) -> Self {
        Self { whole: Some(whole), ..self }
    }

    fn cells(&self, value: u64) -> impl Iterator<Item = String> {
        [self.unit.show(value)].into_iter().chain(self.whole.map(|whole| percent(Nanos(value), Nanos(whole))))
    }
}

pub struct Sheet {
    pub by: Vec<&'static str>,
    pub columns: Vec<Column>,
    /// A label for each of `by`, and a figure for each column.
    pub rows: Vec<(Vec<Rc<str>>, Vec<u64>)>,
    /// Further fields of the JSON object.
    pub totals: Vec<(&'static str, u64)>,
}

impl Sheet {
    /// Writes it in the form asked for. Only a table has the `headline`.
    pub fn write(
        &self,
        args: &ReportArgs,
        coverage: &Coverage,
        headline: impl FnOnce(&mut dyn Write) -> io::Result<()>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let rows = self.rows.iter().take(args.top.unwrap_or(usize::MAX));
        match args.format {
            ReportFormat::Table => headline(out).and_then(|()| self.write_table(args.top.unwrap_or(20), out)),
            ReportFormat::Json => self.write_json(coverage, rows, out),
            ReportFormat::Csv => {
                let heading = self.by.iter().copied().chain(self.columns.iter().map(|column| column.name));
                write_csv_rows(heading, rows.map(|(key, figures)| (key, figures)), out)
            }
        }
    }

    pub fn write_table(&self, top: usize, out: &mut dyn Write) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let shown = || self.columns.iter().enumerate().filter(|(_, column)| !column.heading.is_empty());
        let headings =
            shown().flat_map(|(_, column)| [column.heading].into_iter().chain(column.whole.map(|_| "Share")));
        let headings: Vec<_> = headings.collect();
        let mut lines = Columns::new(headings.len());
        lines.heading(headings.iter().chain(&self.by));
        for (key, figures) in self.rows.iter().take(top) {
            let cells = shown().flat_map(|(index, column)| column.cells(figures[index]));
            lines.row(cells.chain(key.iter().map(ToString::to_string)));
        }
        writeln!(out)?;
        lines.write(out)?;
        match self.rows.len().saturating_sub(top) {
            0 => Ok(()),
            rest => writeln!(out, "Not shown: {}. See --top.", count(rest as u64, "more row")),
        }
    }

    fn write_json<'a>(
        &self,
        coverage: &Coverage,
        rows: impl Iterator<Item = &'a (Vec<Rc<str>>, Vec<u64>)>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let row = |(key, figures): &(Vec<Rc<str>>, Vec<u64>)| {
            let key = ("key".into(), key.iter().map(AsRef::<str>::as_ref).collect());
            let figures = self.columns.iter().zip(figures).map(|(column, figure)| (column.name.into(), json!(figure)));
            Value::Object([key].into_iter().chain(figures).collect())
        };
        let general = [
            ("dropped_events", json!(coverage.dropped_events)),
            ("truncated", json!(coverage.truncated)),
            ("duration_ns", json!(coverage.duration.0)),
            ("by", json!(self.by)),
            ("rows", rows.map(row).collect()),
        ];
        let filters = coverage.filters.as_ref().map(|filters| ("filters", json!(filters)));
        let fields = self.totals.iter().map(|&(name, total)| (name, json!(total))).chain(filters).chain(general);
        serde_json::to_writer(&mut *out, &fields.map(|(name, value)| (name.into(), value)).collect::<Map<_, _>>())?;
        writeln!(out)
    }
}
