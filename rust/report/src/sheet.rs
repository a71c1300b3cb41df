//! Rows of labels and figures, as a table, as JSON or as CSV.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Coverage, Row};
use evtrace_format::{Catalog, Nanos};
use evtrace_text::{Name, bytes, duration, number, percent, ranked};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use crate::columns::Columns;
use crate::data::{write_csv, write_json};
use crate::{Format, Report, Screen};

#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    Bytes,
    Time,
    /// A time of which zero means that there is none.
    Lasted,
}

impl Unit {
    pub fn show(self, value: u64) -> String {
        match self {
            Self::Count => number(value),
            Self::Bytes => bytes(value),
            Self::Lasted if value == 0 => String::new(),
            Self::Time | Self::Lasted => duration(Nanos(value)),
        }
    }
}

/// One figure of the sums `S`.
pub struct Column<S> {
    /// Its name in JSON and CSV.
    pub name: &'static str,
    /// Its heading in a table, which leaves it out if that is empty.
    heading: &'static str,
    unit: Unit,
    pub get: fn(&S) -> u64,
    /// A table also shows it as a share of this.
    whole: Option<u64>,
    is_optional: bool,
}

impl<S> Column<S> {
    pub fn new(name: &'static str, heading: &'static str, unit: Unit, get: fn(&S) -> u64) -> Self {
        Self { name, heading, unit, get, whole: None, is_optional: false }
    }

    pub fn with_share_of(self, whole: u64) -> Self {
        Self { whole: Some(whole), ..self }
    }

    /// Lets a narrow terminal go without it. Such columns come last.
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

/// The columns that a table shows, each with its share if it has one.
pub struct Figures<'a, S>(pub &'a [Column<S>]);

impl<S> Figures<'_, S> {
    fn shown(&self) -> impl Iterator<Item = &Column<S>> {
        self.0.iter().filter(|column| !column.heading.is_empty())
    }

    pub fn headings(&self) -> impl Iterator<Item = &'static str> {
        self.shown().flat_map(|column| [column.heading].into_iter().chain(column.whole.map(|_| "Share")))
    }

    /// An empty table.
    pub fn table(&self) -> Columns {
        Columns::new(self.headings().count()).with_optional(self.shown().filter(|column| column.is_optional).count())
    }

    pub fn cells(&self, Row { key, sums }: &Row<S, impl AsRef<str>>) -> Vec<String> {
        let figures = self.shown().flat_map(|column| {
            let value = (column.get)(sums);
            [column.unit.show(value)].into_iter().chain(column.whole.map(|whole| percent(Nanos(value), Nanos(whole))))
        });
        figures.chain(key.iter().map(|name| name.as_ref().into())).collect()
    }
}

pub struct Sheet<S, L = Name> {
    pub by: Vec<&'static str>,
    pub columns: Vec<Column<S>>,
    pub rows: Vec<Row<S, L>>,
}

impl<S> Sheet<S> {
    /// The rows with the most of the first column come first.
    pub fn new(aspects: &[Aspect], columns: Vec<Column<S>>, rows: Vec<Row<S>>, catalog: &Catalog) -> Self {
        Self { by: names(aspects), rows: ranked(rows, aspects, catalog, columns[0].get), columns }
    }
}

pub fn names(aspects: &[Aspect]) -> Vec<&'static str> {
    aspects.iter().map(|aspect| aspect.name()).collect()
}

impl<S, L: AsRef<str>> Sheet<S, L> {
    /// Writes a profile in the form asked for. Only a table has the `headline`, and only JSON the `totals`.
    pub fn write(
        &self,
        report: &Report,
        (mut totals, coverage): (Value, &Coverage),
        headline: impl FnOnce(&mut Screen) -> io::Result<()>,
        out: &mut Screen,
    ) -> io::Result<()> {
        if report.format == Format::Table {
            return headline(out).and_then(|()| self.write_table(report.top.unwrap_or(20), out));
        }
        coverage.filters.iter().for_each(|filters| totals["filters"] = json!(filters));
        totals["dropped_events"] = json!(coverage.dropped_events);
        totals["truncated"] = json!(coverage.truncated);
        totals["duration_ns"] = json!(coverage.duration.0);
        totals["by"] = json!(self.by);
        self.write_data(report, &totals, out)
    }

    /// Writes CSV, or else JSON that has the fields of `head` and then the rows.
    pub fn write_data(&self, report: &Report, head: &Value, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.rows.iter().take(report.top.unwrap_or(usize::MAX));
        if report.format != Format::Csv {
            return write_json(head, rows.map(|row| JsonRow(&self.columns, row)), out);
        }
        let heading = self.by.iter().copied().chain(self.columns.iter().map(|column| column.name));
        write_csv(heading, rows.map(|row| (&row.key, self.columns.iter().map(|column| (column.get)(&row.sums)))), out)
    }

    pub fn write_table(&self, top: usize, out: &mut Screen) -> io::Result<()> {
        self.write_top(top, out)?;
        out.write_hidden(self.rows.len(), top)
    }

    /// Like [`Self::write_table`], but silent on the other rows.
    pub fn write_top(&self, top: usize, out: &mut Screen) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let figures = Figures(&self.columns);
        let mut lines = figures.table();
        lines.heading(figures.headings().chain(self.by.iter().copied()));
        self.rows.iter().take(top).for_each(|row| lines.row(figures.cells(row)));
        writeln!(out)?;
        lines.write(out)
    }
}

struct JsonRow<'a, S, L>(&'a [Column<S>], &'a Row<S, L>);

impl<S, L: AsRef<str>> Serialize for JsonRow<'_, S, L> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        let (Self(columns, row), mut object) = (self, serializer.serialize_map(None)?);
        object.serialize_entry("key", &row.key.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
        columns.iter().try_for_each(|column| object.serialize_entry(column.name, &(column.get)(&row.sums)))?;
        object.end()
    }
}
