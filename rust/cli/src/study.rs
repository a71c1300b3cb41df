//! `evtrace study`.

use std::io::Write;

use clap::Args;
use evtrace_analysis::{Aspect, Source};
use evtrace_report::study::{Per, Question, Study};
use evtrace_report::{Format, default_aspects};

use crate::args::{self, Input};
use crate::failure::{Failure, tell};
use crate::reading::Reader;
use crate::terminal::screen;

const FORMATS: [(Option<Format>, &str, &str); 4] = [
    (Some(Format::Table), "table", ""),
    (Some(Format::Json), "json", ""),
    (Some(Format::Csv), "csv", ""),
    (None, "svg", ""),
];

#[derive(Args)]
#[command(after_help = "Examples:\n  evtrace record -o runs/%p.evt --label x-threads=8 -- java Bench 8\n  \
    evtrace study runs --over x-threads\n  evtrace study runs --over x-threads --by owner-line --format csv\n  \
    evtrace study runs --over x-threads --per operation --format svg > plot.svg")]
pub struct StudyArgs {
    #[command(flatten)]
    input: Input,
    /// The label that was varied. Recordings that have the same value of it are runs of one experiment
    #[arg(long, value_name = "x-KEY", value_parser = args::label_key)]
    over: String,
    /// What to measure
    #[arg(long, ignore_case = true, value_parser = args::source(), default_value = "locks")]
    event: Source,
    /// Take a mean for each combination of these aspects [default: lock-name]
    #[arg(long, value_name = "ASPECT,...", value_delimiter = ',', ignore_case = true, value_parser = args::aspect())]
    by: Vec<Aspect>,
    /// Divide each run's figures by its seconds of tracing, or by the operations that its program has counted
    #[arg(long, ignore_case = true, default_value = "run")]
    #[arg(value_parser = args::choice([Per::Run, Per::Second, Per::Operation].map(|per| (per, per.name(), ""))))]
    per: Per,
    /// Show only the largest N keys [default: 10 in a table; 5 in a plot; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The form of the output
    #[arg(long, ignore_case = true, value_parser = args::choice(FORMATS), default_value = "table")]
    // The full path keeps clap from taking the option for one that may be left out.
    format: std::option::Option<Format>,
}

pub fn run(args: StudyArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let StudyArgs { input, over, event: source, by, per, top, format } = args;
    let usual = if source.has_waits() { &[Aspect::LockName] } else { default_aspects(source) };
    let by = if by.is_empty() { usual.into() } else { by };
    args::check_aspects(source, &by)?;
    let reader = Reader::new(&input.filters, Some(source))?;
    let study =
        Study::read(&reader.traces(&input.traces), Question { source, over, by, per })?.map_err(Failure::Input)?;
    study.warnings().iter().for_each(|warning| tell(&format!("warning: {warning}")));
    Ok(match format {
        Some(format) => study.write(format, top, &mut screen(out)),
        None => study.plot(top, out),
    }?)
}
