//! A comparison for people to read.

use std::io::{self, Write};

use evtrace_analysis::Source;
use evtrace_text::{count, duration};

use super::{Comparison, Rates, Row};
use crate::columns::Columns;
use crate::screen::{BAD, GOOD, Screen};

pub fn write(comparison: &Comparison, top: usize, out: &mut Screen) -> io::Result<()> {
    let (before, after) = (&comparison.before.coverage, &comparison.after.coverage);
    writeln!(out, "{}.", describe_total(comparison))?;
    let (earlier, later) = (duration(before.duration), duration(after.duration));
    writeln!(out, "All figures are per second of tracing: {earlier} before, and {later} after.")?;
    out.write_filters(before)?;
    for (name, coverage) in [("Before", before), ("After", after)] {
        if coverage.dropped_events > 0 {
            let dropped = count(coverage.dropped_events, "event");
            writeln!(out, "{name}, the tracer dropped {dropped}, so those figures may be too low.")?;
        }
        if coverage.truncated {
            writeln!(out, "{name}, a trace is cut off or damaged; this covers the part that could be read.")?;
        }
    }
    let grew = comparison.rows.iter().take_while(|(_, rates)| rates.change() > 0);
    let shrank = comparison.rows.iter().rev().take_while(|(_, rates)| rates.change() < 0);
    write_rows(comparison, &out.paint(BAD, "Grew"), &grew.collect::<Vec<_>>(), top, out)?;
    write_rows(comparison, &out.paint(GOOD, "Shrank"), &shrank.collect::<Vec<_>>(), top, out)
}

/// As in `Blocked time went from 1.00 s to 1.50 s per second (+50.0%)`.
pub fn describe_total(comparison: &Comparison) -> String {
    describe(comparison, "", comparison.total())
}

/// The same for a part, with the words that say which.
pub(super) fn describe(comparison: &Comparison, part: &str, rates: Rates) -> String {
    let subject = match comparison.source {
        Source::Locks => "Blocked time",
        Source::Waits => "Waiting time",
        Source::Alloc => "Allocation",
        Source::Methods => "Running time",
        Source::Compiler => "Compilation time",
    };
    let [before, after] = [rates.before, rates.after].map(|rate| comparison.unit().show(rate));
    match rates.change() {
        0 => format!("{subject}{part} stayed at {before} per second"),
        _ => format!("{subject}{part} went from {before} to {after} per second ({})", relative(rates)),
    }
}

fn relative(rates: Rates) -> String {
    match rates.percent() {
        None => "new".into(),
        Some(_) if rates.after == 0 => "gone".into(),
        Some(percent) => format!("{percent:+.1}%"),
    }
}

fn write_rows(comparison: &Comparison, title: &str, rows: &[&Row], top: usize, out: &mut Screen) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let (unit, mut lines) = (comparison.unit(), Columns::new(4).with_optional(2));
    let aspects = comparison.aspects.iter().map(|aspect| aspect.name());
    lines.heading(["Change", "", "Before", "After"].into_iter().chain(aspects));
    for (key, rates) in rows.iter().take(top) {
        let sign = if rates.change() > 0 { '+' } else { '-' };
        let change = format!("{sign}{}", unit.show(rates.after.abs_diff(rates.before)));
        lines.row([change, relative(*rates), unit.show(rates.before), unit.show(rates.after)].iter().chain(key));
    }
    writeln!(out, "\n{title}")?;
    lines.write(out)?;
    out.write_hidden(rows.len(), top)
}
