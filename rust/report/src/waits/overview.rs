//! The default report: the findings, as text.

use std::io::{self, Write};

use evtrace_analysis::{Error, Source, Spread, Traces};
use evtrace_text::{count, duration, number, percent, printable};

use super::{write_headline, write_rest};
use crate::columns::Columns;
use crate::findings::{Contention, Findings, Line, Note, Side, Summary, spread};
use crate::screen::HEADING;
use crate::{Report, Screen};

pub fn write(report: &Report, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let Findings { summary, contention, rest, .. } = Findings::read(traces, report.source, report.top)?;
    write_headline(&summary, out)?;
    (1..).zip(&contention).try_for_each(|(rank, group)| write_contention(rank, group, &summary, out))?;
    Ok(write_rest(rest, if summary.source == Source::Locks { "more lock" } else { "more blocker" }, &summary, out)?)
}

pub fn write_contention(rank: usize, group: &Contention, summary: &Summary, out: &mut Screen) -> io::Result<()> {
    let Contention { name, kind, site, time, waits, holds, sides, .. } = group;
    let site = site.as_ref().map(|site| format!(" in {}", site.text)).unwrap_or_default();
    let title = format!("{rank}. {}{site} ({}): {}, {}", name.text, kind.text, duration(*time), summary.share(*time));
    writeln!(out, "\n{}", out.paint(HEADING, &printable(&title)))?;
    let main = [group.blame(summary.source), group.worth(), group.advice()];
    for sentence in main.into_iter().flatten().chain(group.remarks()) {
        writeln!(out, "   {}", printable(&sentence.to_string()))?;
    }
    if let Some((blocked, held)) = group.owners_blocked {
        let share = percent(blocked, held);
        writeln!(
            out,
            "   The owners were blocked themselves for {share} of their holds' time. See --chains for the root cause."
        )?;
    }
    writeln!(out, "   {}: {}", count(waits.count, "wait"), spread(*waits))?;
    if let Some(holds) = holds {
        writeln!(out, "   {holds}")?;
    }
    let mut table = Columns::new(6).with_optional(3).indented(3);
    for Side { title, things, lines, rest, .. } in sides {
        table.note("");
        let heading = if summary.source == Source::Locks { "Blocked" } else { "Waited" };
        table.heading([heading, "Of all", things, "p50", "p99", "Max", title]);
        for Line { name, time, lengths: Spread { count, p50, p99, max }, is_estimate, notes } in lines {
            let about = if *is_estimate { "~" } else { "" };
            let lengths = [format!("{about}{}", number(*count)), duration(*p50), duration(*p99), duration(*max)];
            let lengths = if *count > 0 { lengths } else { Default::default() };
            let figures = [duration(*time), percent(*time, summary.total)].into_iter().chain(lengths);
            table.row(figures.chain([name.text.to_string()]));
            for Note { word, name, time: part } in notes {
                let share = Some(percent(*part, *time)).filter(|share| share != "100.0%");
                let share = share.map(|share| format!(": {share} of this row")).unwrap_or_default();
                table.note(&format!("  {word} {}{share}", name.text));
            }
        }
        if rest.count > 0 {
            table.note(&format!("and {} more, with {}", number(rest.count), summary.share(rest.time)));
        }
    }
    table.write(out)
}
