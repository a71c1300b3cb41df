//! `evtrace report --chains`: the waits whose owners were blocked themselves.

use std::io::{self, Write};

use evtrace_analysis::{Blocked, ChainRow, ChainStep, Chains, Detail, Observer, Source, Table, names};
use evtrace_format::{Catalog, Nanos};
use serde::Serialize;

use super::Findings;
use super::data::{FIGURES, Figures, Totals, write_csv_rows};
use super::deadlocks::Deadlock;
use super::table::{spread, write_rest};
use crate::args::{ReportArgs, ReportFormat};
use crate::columns::Columns;
use crate::failure::Failure;
use crate::terminal::{HEADING, paint};
use crate::text::{count, duration, percent};

/// Unless told otherwise, a table shows this many chains.
const CHAINS: usize = 5;

struct View {
    all: Table,
    chains: Chains,
}

impl Observer for View {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.all.blocked(wait, catalog);
        self.chains.blocked(wait, catalog);
    }
}

pub fn run(args: &ReportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut view = View { all: Table::new(&[]), chains: Chains::default() };
    let findings = Findings::read(&args.input, Source::Locks, Detail::Chains, &mut Catalog::default(), &mut view)?;
    let top = args.top.unwrap_or(usize::MAX);
    Ok(match args.format {
        ReportFormat::Table => write_text(&findings, &view, args.top.unwrap_or(CHAINS), out),
        ReportFormat::Json => write_json(&findings, &view, top, out),
        ReportFormat::Csv => write_csv(&view.chains, top, out),
    }?)
}

fn write_text(findings: &Findings, View { all, chains }: &View, top: usize, out: &mut dyn Write) -> io::Result<()> {
    findings.write_headline(all, out)?;
    let (rows, total, chained) = (chains.rows(), all.total(), chains.total());
    if chained > Nanos::ZERO {
        writeln!(out, "For {} ({}), the owner was blocked itself.", duration(chained), percent(chained, total))?;
    } else if total > Nanos::ZERO {
        writeln!(out, "There are no chains: no owner was seen to be blocked itself.")?;
    }
    for (rank, ChainRow { steps, time, waits, .. }) in (1..).zip(rows.iter().take(top)) {
        let title = format!("{rank}. {}, {}", duration(*time), percent(*time, total));
        writeln!(out, "\n{} in {}: {}", paint(HEADING, &title), count(waits.count, "wait"), spread(*waits))?;
        let mut lines = Columns::new(0).indented(3);
        for (index, ChainStep { thread_group, line, waits_for, .. }) in steps.iter().enumerate() {
            let deed = match waits_for {
                Some(lock) if index == 0 => format!("waits for {lock}"),
                Some(lock) => format!("holds that, and waits for {lock}"),
                None if thread_group == names::HANDOFF => "that is free, but its waiter is not yet running".into(),
                None => "holds that, and is the root cause".into(),
            };
            lines.row([thread_group, &deed]);
            if line != names::HANDOFF {
                lines.row(["", &format!("  {} {line}", if waits_for.is_some() { "at" } else { "until" })]);
            }
        }
        lines.write(out)?;
    }
    write_rest(rows.iter().skip(top).map(|row| row.time), "more chain", total, out)
}

#[derive(Serialize)]
struct JsonReport<'a> {
    #[serde(flatten)]
    totals: Totals<'a>,
    chained_ns: u64,
    deadlocks: &'a [Deadlock],
    rows: Vec<JsonRow>,
}

#[derive(Serialize)]
struct JsonRow {
    chain: Vec<JsonStep>,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
struct JsonStep {
    thread_group: String,
    line: String,
    waits_for: Option<String>,
}

fn write_json(findings: &Findings, View { all, chains }: &View, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let step = |ChainStep { thread_group, line, waits_for, .. }| JsonStep { thread_group, line, waits_for };
    let row = |ChainRow { steps, time, waits, .. }| JsonRow {
        chain: steps.into_iter().map(step).collect(),
        figures: Figures::new(time, waits),
    };
    let report = JsonReport {
        totals: Totals::new(findings, all),
        chained_ns: chains.total().0,
        deadlocks: &findings.deadlocks,
        rows: chains.rows().into_iter().take(top).map(row).collect(),
    };
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}

fn write_csv(chains: &Chains, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let step = |ChainStep { thread_group, line, waits_for, .. }| {
        format!("{thread_group} at {line}{}", waits_for.map(|lock| format!(" -> {lock} -> ")).unwrap_or_default())
    };
    let row = |ChainRow { steps, time, waits, .. }| {
        ([steps.into_iter().map(step).collect::<String>()], Figures::new(time, waits).values())
    };
    write_csv_rows(["chain"].into_iter().chain(FIGURES), chains.rows().into_iter().take(top).map(row), out)
}
