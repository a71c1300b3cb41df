//! A table of waits for people to read, and the parts that other views of waits share with it.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Row, Source, Spread, Table};
use evtrace_format::Nanos;

use super::Findings;
use crate::columns::Columns;
use crate::text::{count, duration, number, percent};

pub fn write(
    findings: &Findings,
    aspects: &[Aspect],
    table: &Table,
    top: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    findings.write_headline(table, out)?;
    let (rows, total) = (table.rows(), table.total());
    if rows.is_empty() {
        return Ok(());
    }
    let mut columns = columns();
    columns.heading(headings(findings.source, aspects.iter().map(|aspect| aspect.name())));
    rows.iter().take(top).for_each(|row| columns.row(figures(row, total, row.key.iter().map(AsRef::as_ref))));
    writeln!(out)?;
    columns.write(out)?;
    write_rest(rows.iter().skip(top).map(|row| row.time), "more row", total, out)
}

/// An empty table for [`headings`] and [`figures`].
pub fn columns() -> Columns {
    Columns::new(6).with_optional(3)
}

pub fn headings<'a>(source: Source, labels: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let time = if source == Source::Locks { "Blocked" } else { "Waited" };
    [time, "Share", "Waits", "p50", "p99", "Max"].into_iter().chain(labels).map(String::from).collect()
}

pub fn figures<'a>(row: &Row, total: Nanos, labels: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let figures = [duration(row.time), percent(row.time, total), number(row.waits.count)];
    let spread = [row.waits.p50, row.waits.p99, row.waits.max].map(duration);
    figures.into_iter().chain(spread).chain(labels.into_iter().map(String::from)).collect()
}

pub fn spread(spread: Spread) -> String {
    format!("p50 {}, p99 {}, max {}", duration(spread.p50), duration(spread.p99), duration(spread.max))
}

/// Accounts for the rows that are not shown, which have these times.
pub fn write_rest(rest: impl Iterator<Item = Nanos>, thing: &str, total: Nanos, out: &mut dyn Write) -> io::Result<()> {
    let (rows, time) = rest.fold((0, Nanos::ZERO), |(rows, sum), time| (rows + 1, sum + time));
    if rows == 0 {
        return Ok(());
    }
    writeln!(out, "\nNot shown: {}, with {} ({}). See --top.", count(rows, thing), duration(time), percent(time, total))
}
