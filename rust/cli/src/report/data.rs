//! A table as JSON or CSV, for programs to read.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Row, Table};
use serde::Serialize;

use super::{Deadlock, Findings};

#[derive(Serialize)]
struct JsonReport<'a> {
    total_ns: u64,
    dropped_events: u64,
    truncated: bool,
    sampled_ns: u64,
    duration_ns: u64,
    by: Vec<&'static str>,
    deadlocks: &'a [Deadlock],
    rows: Vec<JsonRow<'a>>,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    key: Vec<&'a str>,
    blocked_ns: u64,
    count: u64,
    p50_ns: u64,
    p99_ns: u64,
    max_ns: u64,
}

impl<'a> From<&'a Row> for JsonRow<'a> {
    fn from(Row { key, time, waits, .. }: &'a Row) -> Self {
        let (p50_ns, p99_ns, max_ns) = (waits.p50.0, waits.p99.0, waits.max.0);
        Self {
            key: key.iter().map(AsRef::as_ref).collect(),
            blocked_ns: time.0,
            count: waits.count,
            p50_ns,
            p99_ns,
            max_ns,
        }
    }
}

pub fn write_json(
    findings: &Findings,
    aspects: &[Aspect],
    table: &Table,
    top: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = table.rows();
    let report = JsonReport {
        total_ns: table.total().0,
        dropped_events: findings.dropped_events,
        truncated: findings.truncated,
        sampled_ns: table.sampled().0,
        duration_ns: findings.duration.0,
        by: aspects.iter().map(|aspect| aspect.name()).collect(),
        deadlocks: &findings.deadlocks,
        rows: rows.iter().take(top).map(JsonRow::from).collect(),
    };
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}

pub fn write_csv(aspects: &[Aspect], table: &Table, top: usize, out: &mut dyn Write) -> io::Result<()> {
    // Through memory, since the csv crate hides the kind of an I/O error, such as a closed pipe.
    let mut csv = csv::Writer::from_writer(Vec::new());
    let figures = ["blocked_ns", "count", "p50_ns", "p99_ns", "max_ns"];
    csv.write_record(aspects.iter().map(|aspect| aspect.name()).chain(figures))?;
    for row in table.rows().iter().take(top).map(JsonRow::from) {
        let figures = [row.blocked_ns, row.count, row.p50_ns, row.p99_ns, row.max_ns];
        csv.write_record(row.key.into_iter().map(cell).chain(figures.map(|figure| figure.to_string())))?;
    }
    out.write_all(&csv.into_inner().map_err(|error| error.into_error())?)
}

/// Keeps a spreadsheet from taking a name for a formula, and CSV readers from choking on NUL.
fn cell(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    format!("{guard}{}", name.replace('\0', "\u{fffd}"))
}
