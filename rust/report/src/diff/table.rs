//! A comparison for people to read.

use std::io::{self, Write};

use evtrace_text::{count, duration};

use super::{Comparison, Rates, Row};
use crate::columns::Columns;
use crate::screen::{BAD, GOOD, Screen};
use crate::statistics::Mean;

pub fn write(comparison: &Comparison, top: usize, out: &mut Screen) -> io::Result<()> {
    let (before, after) = (&comparison.before.coverage, &comparison.after.coverage);
    writeln!(out, "{}.", describe_total(comparison))?;
    let (earlier, later) = (duration(before.duration), duration(after.duration));
    writeln!(out, "All figures are per second of tracing: {earlier} before, and {later} after.")?;
    if comparison.has_repeats() {
        writeln!(out, "{}", describe_runs(comparison))?;
    }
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

/// What the runs say of the total's change.
fn describe_runs(comparison: &Comparison) -> String {
    let [before, after] = [&comparison.before, &comparison.after].map(|side| side.runs.len() as u64);
    let runs = format!("They are means of {} before and {after} after; ± gives a 95% interval.", count(before, "run"));
    let Some([low, high]) = comparison.means(None)[2].interval() else {
        return format!("{runs}\nOne run has no interval, so the change has none.");
    };
    let signed =
        |end: f64| format!("{}{}", if end < 0.0 { '-' } else { '+' }, comparison.unit().show(end.abs() as u64));
    let verdict = if low <= 0.0 && high >= 0.0 { ", so it may be chance" } else { "" };
    format!("{runs}\nThe total's change lies between {} and {}{verdict}.", signed(low), signed(high))
}

/// As in `Blocked time went from 1.00 s to 1.50 s per second (+50.0%)`.
pub fn describe_total(comparison: &Comparison) -> String {
    describe(comparison, "", comparison.total())
}

/// The same for a part, with the words that say which.
pub(super) fn describe(comparison: &Comparison, part: &str, rates: Rates) -> String {
    let subject = crate::subject(comparison.source);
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
        let show = |rate: u64, mean: Mean| match mean.margin() {
            Some(margin) => format!("{} ± {}", unit.show(rate), unit.show(margin.round() as u64)),
            None => unit.show(rate),
        };
        let [before, after, change] = comparison.means(Some(key));
        let change = format!("{sign}{}", show(rates.after.abs_diff(rates.before), change));
        lines.row([change, relative(*rates), show(rates.before, before), show(rates.after, after)].iter().chain(key));
    }
    writeln!(out, "\n{title}")?;
    lines.write(out)?;
    out.write_hidden(rows.len(), top)
}
