//! Waits as JSON or CSV, for programs to read.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Spread, Table};
use evtrace_format::Nanos;
use serde::Serialize;

use super::Findings;
use super::deadlocks::Deadlock;

/// The names of what [`Figures::values`] gives.
pub const FIGURES: [&str; 5] = ["blocked_ns", "count", "p50_ns", "p99_ns", "max_ns"];

/// What a report in JSON starts with.
#[derive(Serialize)]
pub struct Totals<'a> {
    total_ns: u64,
    dropped_events: u64,
    truncated: bool,
    sampled_ns: u64,
    duration_ns: u64,
    gc_pause_ns: u64,
    other_pause_ns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    filters: Option<&'a str>,
}

impl<'a> Totals<'a> {
    /// `table` has seen all waits.
    pub fn new(findings: &'a Findings, table: &Table) -> Self {
        Self {
            total_ns: table.total().0,
            dropped_events: findings.coverage.dropped_events,
            truncated: findings.coverage.truncated,
            sampled_ns: table.sampled().0,
            duration_ns: findings.coverage.duration.0,
            gc_pause_ns: findings.in_gc_pauses.0,
            other_pause_ns: findings.in_other_pauses.0,
            filters: findings.coverage.filters.as_deref(),
        }
    }
}

#[derive(Serialize)]
pub struct Figures {
    blocked_ns: u64,
    count: u64,
    p50_ns: u64,
    p99_ns: u64,
    max_ns: u64,
}

impl Figures {
    pub fn new(time: Nanos, Spread { count, p50, p99, max }: Spread) -> Self {
        Self { blocked_ns: time.0, count, p50_ns: p50.0, p99_ns: p99.0, max_ns: max.0 }
    }

    pub fn values(&self) -> [u64; 5] {
        [self.blocked_ns, self.count, self.p50_ns, self.p99_ns, self.max_ns]
    }
}

#[derive(Serialize)]
struct JsonReport<'a> {
    #[serde(flatten)]
    totals: Totals<'a>,
    by: Vec<&'static str>,
    deadlocks: &'a [Deadlock],
    rows: Vec<JsonRow<'a>>,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    key: Vec<&'a str>,
    #[serde(flatten)]
    figures: Figures,
}

pub fn write_json(
    findings: &Findings,
    aspects: &[Aspect],
    table: &Table,
    top: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = table.rows();
    let rows = rows.iter().take(top).map(|row| JsonRow {
        key: row.key.iter().map(AsRef::as_ref).collect(),
        figures: Figures::new(row.time, row.waits),
    });
    let report = JsonReport {
        totals: Totals::new(findings, table),
        by: aspects.iter().map(|aspect| aspect.name()).collect(),
        deadlocks: &findings.deadlocks,
        rows: rows.collect(),
    };
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}

pub fn write_csv(aspects: &[Aspect], table: &Table, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let heading = aspects.iter().map(|aspect| aspect.name()).chain(FIGURES);
    let rows = table.rows().into_iter().take(top).map(|row| (row.key, Figures::new(row.time, row.waits).values()));
    write_csv_rows(heading, rows, out)
}

/// Each row has its names, and then its figures.
pub fn write_csv_rows(
    heading: impl Iterator<Item = &'static str>,
    rows: impl Iterator<Item = (impl IntoIterator<Item = impl AsRef<str>>, impl IntoIterator<Item = impl ToString>)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    // Through memory, since the csv crate hides the kind of an I/O error, such as a closed pipe.
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(heading)?;
    for (key, figures) in rows {
        let names = key.into_iter().map(|name| cell(name.as_ref()));
        csv.write_record(names.chain(figures.into_iter().map(|figure| figure.to_string())))?;
    }
    out.write_all(&csv.into_inner().map_err(|error| error.into_error())?)
}

/// Keeps a spreadsheet from taking a name for a formula, and CSV readers from choking on NUL.
fn cell(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    format!("{guard}{}", name.replace('\0', "\u{fffd}"))
}
