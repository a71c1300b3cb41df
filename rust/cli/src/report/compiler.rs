//! `evtrace report --event compiler`.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Compilations, Compiling, InliningRow};
use evtrace_format::Catalog;

use super::sheet::{Column, Sheet, Unit};
use crate::args::{ReportArgs, ReportFormat};
use crate::failure::Failure;
use crate::text::{count, duration, number, printable};
use crate::traces::{self, Coverage};

const BY_PHASE: &[Aspect] = &[Aspect::Compiler, Aspect::Phase];

pub fn run(args: &ReportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let is_overview = args.format == ReportFormat::Table && args.by.is_empty() && args.inlining.is_none();
    let (aspects, catalog) = (args.aspects(), &mut Catalog::default());
    let (mut profile, mut phases) = (Compilations::new(aspects), is_overview.then(|| Compilations::new(BY_PHASE)));
    let coverage = traces::profile(&args.input, args.event, catalog, |item, catalog| {
        phases.iter_mut().chain([&mut profile]).for_each(|profile| profile.feed(item, catalog));
    })?;

    if let Some(pattern) = &args.inlining {
        let sheet = decisions(profile.inlining(catalog), pattern);
        let headline = |out: &mut dyn Write| {
            if sheet.rows.is_empty() {
                let pattern = printable(pattern);
                writeln!(out, "No compilation in the trace decided on a call from or to a method like {pattern}.")?;
            } else {
                writeln!(out, "The compilers decided {}.", count(sheet.totals[0].1, "time"))?;
            }
            coverage.write_caveats("decisions are missing", out)
        };
        return Ok(sheet.write(args, &coverage, headline, out)?);
    }
    let headline = |out: &mut dyn Write| write_headline(profile.total(), &coverage, out);
    let Some(phases) = phases else { return Ok(times(&profile, aspects).write(args, &coverage, headline, out)?) };
    headline(out)?;
    times(&phases, BY_PHASE).write_table(args.top.unwrap_or(10), out)?;
    times(&profile, aspects).write_table(args.top.unwrap_or(10), out)?;
    if profile.total().count > 0 {
        writeln!(out, "\nTo see why a call was not inlined, name its caller or callee with --inlining.")?;
    }
    Ok(())
}

fn write_headline(total: Compiling, coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    let (time, traced) = (duration(total.time), duration(coverage.duration));
    let failed = if total.failed > 0 { format!("; {} produced no code", number(total.failed)) } else { String::new() };
    match total.count {
        0 => writeln!(out, "The trace has no compilations."),
        all => writeln!(out, "{} took {time} during {traced} of tracing{failed}.", count(all, "compilation")),
    }?;
    coverage.write_caveats("compilations and phases are missing", out)
}

fn times(profile: &Compilations, aspects: &[Aspect]) -> Sheet {
    let total = profile.total();
    Sheet {
        by: aspects.iter().map(|aspect| aspect.name()).collect(),
        columns: vec![
            Column::new("time_ns", "Time", Unit::Time).with_share_of(total.time.0),
            Column::new("count", "Compilations", Unit::Count),
            Column::new("failed", if total.failed > 0 { "Failed" } else { "" }, Unit::Count),
        ],
        rows: profile.rows().into_iter().map(|(key, row)| (key, vec![row.time.0, row.count, row.failed])).collect(),
        totals: vec![("total_ns", total.time.0), ("count", total.count)],
    }
}

fn decisions(mut rows: Vec<InliningRow>, pattern: &str) -> Sheet {
    rows.retain(|row| row.caller.contains(pattern) || row.callee.contains(pattern));
    rows.sort_by_key(|row| row.inlined);
    let total = rows.iter().map(|row| row.count).sum();
    let row = |InliningRow { compiler, caller, bci, callee, inlined, reason, count, .. }| {
        let decision = if inlined { "inlined" } else { "not inlined" };
        ([compiler, caller, bci.to_string(), callee, decision.into(), reason].map(Into::into).into(), vec![count])
    };
    Sheet {
        by: vec!["compiler", "caller", "bci", "callee", "decision", "reason"],
        columns: vec![Column::new("count", "Times", Unit::Count)],
        rows: rows.into_iter().map(row).collect(),
        totals: vec![("count", total)],
    }
}
