//! `evtrace report`, `print` and `info`.

use std::io::Write;

use clap::{Args, ValueEnum};
use evtrace_analysis::{Aspect, Holds, Source};
use evtrace_format::Catalog;
use evtrace_report::{Format, Report, View};

use crate::args::{self, Input};
use crate::failure::Failure;
use crate::reading::Reader;
use crate::terminal::screen;

#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    input: Input,
    /// What to report on
    #[arg(long, ignore_case = true, value_parser = args::source(), default_value = "locks")]
    event: Source,
    /// Make one table, with a row for each combination of these aspects
    #[arg(long, value_name = "ASPECT,...", value_delimiter = ',', ignore_case = true, value_parser = args::aspect())]
    by: Vec<Aspect>,
    /// List the worst chains, in which a thread waits for an owner that is blocked itself
    #[arg(long, conflicts_with_all = ["by", "inlining"])]
    chains: bool,
    /// Give the findings of the default report, also as JSON or CSV
    #[arg(long, conflicts_with_all = ["by", "chains", "inlining"])]
    findings: bool,
    /// List the holds that had waiters, with their number and lengths [default --by: lock-name,owner-line]
    #[arg(long, conflicts_with_all = ["event", "chains", "findings", "inlining", "thread", "owner", "frame"])]
    holds: bool,
    /// With --event compiler: list the decisions on calls from or to the methods whose names contain this
    #[arg(long, value_name = "METHOD", conflicts_with = "by")]
    inlining: Option<String>,
    /// Show only the largest N rows [default: up to 5 findings or chains, or 20 rows in a table; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The form of the output
    #[arg(long, ignore_case = true, value_parser = args::format(), default_value = "table")]
    format: Format,
}

pub fn run(
    ReportArgs { input, event, by, chains, findings, holds, inlining, top, format }: ReportArgs,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let reader = Reader::new(&input.filters, Some(event))?;
    args::check_aspects(event, &by)?;
    let view = match inlining {
        Some(_) if event != Source::Compiler => return Err(Failure::Usage("--inlining needs --event compiler".into())),
        Some(method) => View::Inlining(method),
        None if chains && event != Source::Locks => return Err(Failure::Usage("--chains needs --event locks".into())),
        None if chains => View::Chains,
        None if findings && !event.has_waits() => {
            return Err(Failure::Usage("--findings needs --event locks or waits".into()));
        }
        None if findings => View::Findings,
        None if holds && by.is_empty() => View::Holds(vec![Aspect::LockName, Aspect::OwnerLine]),
        None if holds && by.iter().copied().all(Holds::has) => View::Holds(by),
        None if holds => {
            let known = Vec::from_iter(event.aspects().filter(|&aspect| Holds::has(aspect)).map(Aspect::name));
            return Err(Failure::Usage(format!("--holds goes only by labels and by {}", known.join(", "))));
        }
        None if by.is_empty() => View::Overview,
        None => View::By(by),
    };
    Ok(Report { source: event, view, format, top }.write(&reader.traces(&input.traces), &mut screen(out))?)
}

#[derive(Args)]
pub struct PrintArgs {
    #[command(flatten)]
    input: Input,
    /// The form of the output
    #[arg(long, value_enum, ignore_case = true, default_value_t = PrintFormat::Text)]
    format: PrintFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum PrintFormat {
    Text,
    Jsonl,
}

pub fn print(PrintArgs { input, format }: &PrintArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let (reader, catalog) = (Reader::new(&input.filters, None)?.without_progress(), &mut Catalog::default());
    evtrace_report::print::write(&reader.traces(&input.traces), *format == PrintFormat::Jsonl, catalog, out)?;
    input.filters.warn_of_unmatched(catalog);
    Ok(())
}

pub fn info(input: &Input, out: &mut dyn Write) -> Result<(), Failure> {
    let (reader, catalog) = (Reader::new(&input.filters, None)?, &mut Catalog::default());
    evtrace_report::info::write(&reader.traces(&input.traces), catalog, &mut screen(out))?;
    input.filters.warn_of_unmatched(catalog);
    Ok(())
}
