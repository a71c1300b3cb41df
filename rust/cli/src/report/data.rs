//! A table of waits as JSON or CSV, for programs to read.

use std::io::{self, Write};
use std::rc::Rc;

use evtrace_analysis::{Aspect, Row, Table};
use serde::Serialize;

use super::deadlocks::Deadlock;
use super::waits::Findings;

#[derive(Serialize)]
struct JsonReport<'a> {
    total_ns: u64,
    dropped_events: u64,
    truncated: bool,
    sampled_ns: u64,
    duration_ns: u64,
    gc_pause_ns: u64,
    other_pause_ns: u64,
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
        dropped_events: findings.coverage.dropped_events,
        truncated: findings.coverage.truncated,
        sampled_ns: table.sampled().0,
        duration_ns: findings.coverage.duration.0,
        gc_pause_ns: findings.in_gc_pauses.0,
        other_pause_ns: findings.in_other_pauses.0,
        by: aspects.iter().map(|aspect| aspect.name()).collect(),
        deadlocks: &findings.deadlocks,
        rows: rows.iter().take(top).map(JsonRow::from).collect(),
    };
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}

pub fn write_csv(aspects: &[Aspect], table: &Table, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let figures =
        |row: &Row| [row.time.0, row.waits.count, row.waits.p50.0, row.waits.p99.0, row.waits.max.0].into_iter();
    let heading =
        aspects.iter().map(|aspect| aspect.name()).chain(["blocked_ns", "count", "p50_ns", "p99_ns", "max_ns"]);
    write_csv_rows(heading, table.rows().iter().take(top).map(|row| (&row.key[..], figures(row))), out)
}

pub fn write_csv_rows<'a>(
    heading: impl Iterator<Item = &'static str>,
    rows: impl Iterator<Item = (&'a [Rc<str>], impl Iterator<Item = u64>)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    // Through memory, since the csv crate hides the kind of an I/O error, such as a closed pipe.
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(heading)?;
    for (key, figures) in rows {
        csv.write_record(key.iter().map(|name| cell(name)).chain(figures.map(|figure| figure.to_string())))?;
    }
    out.write_all(&csv.into_inner().map_err(|error| error.into_error())?)
}

/// Keeps a spreadsheet from taking a name for a formula, and CSV readers from choking on NUL.
fn cell(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    format!("{guard}{}", name.replace('\0', "\u{fffd}"))
}
