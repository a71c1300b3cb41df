//! The waits whose owners were blocked themselves.

use std::io::{self, Write};

use evtrace_analysis::{Chains, Detail, Error, Label, Row, Source, Traces, Waited};
use evtrace_format::{Catalog, Nanos};
use evtrace_text::{Name, count, duration, ranked};
use serde_json::{Value, json};

use super::{columns, json_head, write_headline, write_rest};
use crate::columns::Columns;
use crate::data::write_json;
use crate::findings::{Rest, Summary, spread};
use crate::screen::HEADING;
use crate::sheet::Sheet;
use crate::{Format, Report, Screen};

/// Unless told otherwise, a table shows this many chains.
const CHAINS: usize = 5;

type Chain = Row<Waited, Name>;

/// Each thread's group and line, and the lock that it waits for unless it is the root.
fn steps(chain: &Chain) -> impl Iterator<Item = (&Name, &Name, Option<&str>)> {
    chain.key.chunks(Chains::STEP.len()).map(|step| (&step[0], &step[1], step.get(2).map(Name::as_ref)))
}

pub fn write(report: &Report, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let (mut both, catalog) = ((Summary::new(Source::Locks), Chains::default()), &mut Catalog::default());
    let coverage = traces.waits(Source::Locks, Detail::Chains, catalog, &mut both)?;
    both.0.coverage = coverage;
    let (summary, chains) = both;
    let rows = ranked(chains.rows(), &Chains::STEP, catalog, |sums| sums.time);
    let (head, columns) = (json_head(&summary, "chained_ns", json!(chains.total().0)), columns(&summary));
    Ok(match report.format {
        Format::Table => write_text(&summary, chains.total(), &rows, report.top.unwrap_or(CHAINS), out),
        Format::Json => {
            let step = |(group, line, lock): (&Name, &Name, Option<&str>)| json!({ "thread_group": *group.text, "line": *line.text, "waits_for": lock });
            let row = |row: &Chain| {
                let figures = columns.iter().map(|column| (column.name, json!((column.get)(&row.sums))));
                Value::from_iter([("chain", steps(row).map(step).collect())].into_iter().chain(figures))
            };
            write_json(&head, rows.iter().take(report.top.unwrap_or(usize::MAX)).map(row), out)
        }
        Format::Csv => {
            let step = |(group, line, lock): (&Name, &Name, Option<&str>)| {
                format!("{} at {}{}", group.text, line.text, lock.map(|it| format!(" -> {it} -> ")).unwrap_or_default())
            };
            let rows =
                rows.iter().map(|row| Row { key: vec![String::from_iter(steps(row).map(step))], sums: row.sums });
            Sheet { by: vec!["chain"], columns, rows: rows.collect() }.write_data(report, &head, out)
        }
    }?)
}

fn write_text(summary: &Summary, chained: Nanos, rows: &[Chain], top: usize, out: &mut Screen) -> io::Result<()> {
    write_headline(summary, out)?;
    let total = summary.total;
    if chained > Nanos::ZERO {
        writeln!(out, "For {} ({}), the owner was blocked itself.", duration(chained), summary.share(chained))?;
    } else if total > Nanos::ZERO {
        writeln!(out, "There are no chains: no owner was seen to be blocked itself.")?;
    }
    for (rank, chain @ Row { sums: Waited { time, waits, .. }, .. }) in (1..).zip(rows.iter().take(top)) {
        let title = format!("{rank}. {}, {}", duration(*time), summary.share(*time));
        writeln!(out, "\n{}, in {}: {}", out.paint(HEADING, &title), count(waits.count, "wait"), spread(*waits))?;
        let mut lines = Columns::new(0).indented(3);
        for (index, (group, line, waits_for)) in steps(chain).enumerate() {
            let is_stuck =
                summary.hangs.iter().flat_map(|hang| &hang.cycle).any(|stuck| stuck.line.label == line.label);
            let deed = match waits_for {
                Some(lock) if index == 0 => format!("waits for {lock}"),
                Some(lock) => format!("holds that, and waits for {lock}"),
                None if group.label == Label::Handoff => "that is free, but its waiter is not yet running".into(),
                None if is_stuck => "holds that, and is in the deadlock".into(),
                None => "holds that, and is the root cause".into(),
            };
            lines.row([&*group.text, &deed]);
            if line.label != Label::Handoff {
                lines.row([
                    "",
                    &format!("  {} {}", if waits_for.is_some() || is_stuck { "at" } else { "until" }, line.text),
                ]);
            }
        }
        lines.write(out)?;
    }
    write_rest(Rest::after(top, rows), "more chain", summary, out)
}
