//! A table of waits for people to read, and the parts that the overview shares with it.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Row, Source, Table};
use evtrace_format::Nanos;

use super::deadlocks;
use super::waits::Findings;
use crate::text::{count, duration, number, percent, write_columns};

/// The number of columns that [`headings`] and [`figures`] have.
pub const FIGURES: usize = 6;

pub fn write(
    findings: &Findings,
    aspects: &[Aspect],
    table: &Table,
    top: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_headline(findings, table, out)?;
    let rows = table.rows();
    if rows.is_empty() {
        return Ok(());
    }
    let mut lines = vec![headings(findings.source, aspects.iter().map(|aspect| aspect.name()))];
    lines.extend(rows.iter().take(top).map(|row| figures(row, table.total(), row.key.iter().map(AsRef::as_ref))));
    writeln!(out)?;
    write_columns(out, "", &lines, FIGURES)?;
    write_rest(&rows, top, "more row", table.total(), out)
}

/// Says how much waiting there was, and how far the figures can be trusted.
pub fn write_headline(findings: &Findings, table: &Table, out: &mut dyn Write) -> io::Result<()> {
    deadlocks::write(&findings.deadlocks, out)?;
    let (coverage, total) = (&findings.coverage, table.total());
    let traced = duration(coverage.duration);
    let amount = format!("{} in {}, during {traced} of tracing", duration(total), count(findings.waits, "wait"));
    let incomplete = coverage.dropped_events > 0 || coverage.truncated;
    let negligible = total.0 < coverage.duration.0 / 100 && !incomplete;
    match findings.source {
        _ if !coverage.recorded || (incomplete && total == Nanos::ZERO) => {
            writeln!(out, "The trace has no such waits.")
        }
        Source::Locks if total == Nanos::ZERO => {
            writeln!(out, "No contention: no thread was blocked during {traced} of tracing.")
        }
        Source::Locks if negligible => writeln!(out, "No contention to speak of: threads were blocked for {amount}."),
        Source::Locks => writeln!(out, "Threads were blocked for {amount}."),
        _ => writeln!(out, "Threads waited for {amount}."),
    }?;
    if table.sampled() > Nanos::ZERO {
        writeln!(out, "For {} of that time, the owner is estimated from samples.", percent(table.sampled(), total))?;
    }
    let (gc, other) = (findings.in_gc_pauses, findings.in_other_pauses);
    if (gc + other).0 > total.0 / 1000 {
        let (gc, other) = (percent(gc, total), percent(other, total));
        writeln!(out, "{gc} of it fell in garbage collection pauses, and {other} in other safepoints.")?;
    }
    coverage.write_caveats("waits are missing and more owners are [unknown]", out)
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

/// Accounts for the rows after the first `top`.
pub fn write_rest(rows: &[Row], top: usize, thing: &str, total: Nanos, out: &mut dyn Write) -> io::Result<()> {
    let Some(rest) = rows.get(top..).filter(|rest| !rest.is_empty()) else { return Ok(()) };
    let time = Nanos(rest.iter().map(|row| row.time.0).sum());
    let (things, share) = (count(rest.len() as u64, thing), percent(time, total));
    writeln!(out, "\nNot shown: {things}, with {} ({share}). See --top.", duration(time))
}
