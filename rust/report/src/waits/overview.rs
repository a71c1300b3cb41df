//! The default report: the findings, as text.

use std::io::Write;

use evtrace_analysis::{Error, Source, Traces};
use evtrace_text::{count, duration, number, percent, printable};

use super::{columns, write_headline, write_rest};
use crate::findings::{Contention, Findings, Line, Note, Side, spread};
use crate::screen::HEADING;
use crate::sheet::Figures;
use crate::{Report, Screen};

pub fn write(report: &Report, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let Findings { summary, contention, rest, .. } = Findings::read(traces, report.source, report.top)?;
    write_headline(&summary, out)?;
    let (total, columns) = (summary.total, columns(&summary));
    let figures = Figures(&columns);
    for (rank, Contention { name, kind, waited, holds, sides, .. }) in (1..).zip(&contention) {
        let (name, time, share) = (printable(&name.text), duration(waited.time), percent(waited.time, total));
        writeln!(out, "\n{}", out.paint(HEADING, &format!("{rank}. {name} ({}): {time}, {share}", kind.text)))?;
        writeln!(out, "   {}: {}", count(waited.waits.count, "wait"), spread(waited.waits))?;
        if let Some((lengths, unseen)) = *holds {
            let late = format!(" ({} timed from the first waiter on)", number(unseen));
            let late = if unseen > 0 { late.as_str() } else { "" };
            writeln!(out, "   {} with waiters: {}{late}", count(lengths.count, "hold"), spread(lengths))?;
        }
        let mut table = figures.table().indented(3);
        for Side { title, lines, rest, .. } in sides {
            table.note("");
            table.heading(figures.headings().chain([*title]));
            for Line { row, notes } in lines {
                table.row(figures.cells(row));
                for Note { word, name, time } in notes {
                    let share =
                        if *time == row.sums.time { String::new() } else { format!(": {}", percent(*time, total)) };
                    table.note(&format!("  {word} {}{share}", name.text));
                }
            }
            if rest.count > 0 {
                table.note(&format!("and {} more, with {}", number(rest.count), percent(rest.time, total)));
            }
        }
        table.write(out)?;
    }
    Ok(write_rest(rest, if summary.source == Source::Locks { "more lock" } else { "more blocker" }, total, out)?)
}
