//! Where the compilers spent their time, and what they inlined.

use std::cmp::Reverse;
use std::io::{self, Write};

use evtrace_analysis::{Aspect, Compilations, Compiling, Coverage, Decision, Error, Label, Row, Traces};
use evtrace_format::Catalog;
use evtrace_text::{count, duration, number, printable, spell};
use serde_json::json;

use crate::sheet::{Column, Sheet, Unit};
use crate::{Format, Report, Screen};

const BY_PHASE: &[Aspect] = &[Aspect::Compiler, Aspect::Phase];

/// What [`spell_decision`] gives.
pub const DECISION: [&str; 7] = ["compiler", "caller", "bci", "callee", "decision", "reason", "line"];

pub fn write(report: &Report, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let (aspects, catalog) = (report.aspects(), &mut Catalog::default());
    let (mut profile, mut phases) =
        (Compilations::new(aspects), report.is_overview().then(|| Compilations::new(BY_PHASE)));
    let coverage = traces.items(catalog, |item, catalog| {
        phases.iter_mut().chain([&mut profile]).for_each(|profile| profile.feed(item, catalog));
    })?;

    let (total, sheet) = (profile.total(), times(&profile, aspects, catalog));
    let headline = |out: &mut Screen| write_headline(total, &coverage, out);
    let Some(phases) = phases else {
        let totals = json!({ "total_ns": total.time.0, "count": total.count });
        return Ok(sheet.write(report, (totals, &coverage), headline, out)?);
    };
    headline(out)?;
    times(&phases, BY_PHASE, catalog).write_table(report.top.unwrap_or(10), out)?;
    sheet.write_table(report.top.unwrap_or(10), out)?;
    if total.count > 0 {
        writeln!(out, "\nTo see why a call was not inlined, name its caller or callee with --inlining.")?;
    }
    Ok(())
}

fn write_headline(total: Compiling, coverage: &Coverage, out: &mut Screen) -> io::Result<()> {
    let (time, traced) = (duration(total.time), duration(coverage.duration));
    let failed = if total.failed > 0 { format!("; {} produced no code", number(total.failed)) } else { String::new() };
    match total.count {
        0 => writeln!(out, "The trace has no compilations."),
        all => writeln!(out, "{} took {time} during {traced} of tracing{failed}.", count(all, "compilation")),
    }?;
    out.write_caveats(coverage, "compilations and phases are missing")
}

fn times(profile: &Compilations, aspects: &[Aspect], catalog: &Catalog) -> Sheet<Compiling> {
    let total = profile.total();
    let columns = vec![
        Column::new("time_ns", "Time", Unit::Time, |row: &Compiling| row.time.0).with_share_of(total.time.0),
        Column::new("count", "Compilations", Unit::Count, |row| row.count),
        Column::new("failed", if total.failed > 0 { "Failed" } else { "" }, Unit::Count, |row| row.failed),
    ];
    Sheet::new(aspects, columns, profile.rows(), catalog)
}

pub fn spell_decision(
    Decision { compiler, caller, bci, line, callee, inlined, reason, .. }: Decision,
    catalog: &Catalog,
) -> [String; 7] {
    let line = if line == 0 { spell(&Label::Unknown, catalog) } else { line.to_string() };
    let [compiler, reason] = [compiler, reason].map(|text| spell(&Label::name(text, catalog), catalog));
    let [caller, callee] = [caller, callee].map(|method| spell(&Label::method(method, catalog), catalog));
    [compiler, caller, bci.to_string(), callee, if inlined { "inlined" } else { "not inlined" }.into(), reason, line]
}

/// The calls that were not inlined come first.
pub fn write_decisions(report: &Report, method: &str, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let (mut profile, catalog) = (Compilations::new(&[]), &mut Catalog::default());
    let coverage = traces.items(catalog, |item, catalog| profile.feed(item, catalog))?;
    let mut rows: Vec<_> = profile.decisions().map(|sums| (spell_decision(sums.0, catalog), sums)).collect();
    rows.retain(|([_, caller, _, callee, ..], _)| caller.contains(method) || callee.contains(method));
    fn place(([compiler, caller, _, callee, _, reason, _], (it, count)): &([String; 7], (Decision, u64))) -> impl Ord {
        (it.inlined, Reverse(count), caller, it.bci, callee, compiler, reason, it.line)
    }
    rows.sort_unstable_by(|a, b| place(a).cmp(&place(b)));
    let rows: Vec<_> = rows.into_iter().map(|(key, (_, sums))| Row { key: key.into(), sums }).collect();
    let total: u64 = rows.iter().map(|row| row.sums).sum();
    let headline = |out: &mut Screen| {
        let method = printable(method);
        match total {
            0 => writeln!(out, "No compilation in the trace decided on a call from or to a method like {method}."),
            _ => writeln!(out, "The compilers decided {}.", count(total, "time")),
        }?;
        out.write_caveats(&coverage, "decisions are missing")
    };
    let mut sheet =
        Sheet { by: DECISION.into(), columns: vec![Column::new("count", "Times", Unit::Count, |&count| count)], rows };
    // People want the line beside the caller. Programs find the other columns where they have always been.
    if report.format == Format::Table {
        sheet.by[2..].rotate_right(1);
        sheet.rows.iter_mut().for_each(|row: &mut Row<u64, String>| row.key[2..].rotate_right(1));
    }
    Ok(sheet.write(report, (json!({ "count": total }), &coverage), headline, out)?)
}
