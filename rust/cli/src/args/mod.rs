//! The command line.

mod export;
mod html;
mod record;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use evtrace_analysis::Aspect;
pub use export::*;
pub use html::*;
pub use record::RecordArgs;

/// Records lock contention in the JVM, and names the code that caused it.
#[derive(Parser)]
#[command(name = "evtrace", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a Java program with tracing on
    Record(RecordArgs),
    /// Show who waited, and whose code made them wait
    #[command(
        after_help = "Examples:\n  evtrace report app.evt\n  evtrace report app.evt --by owner-stack --top 5\n  \
        evtrace report app.evt --by lock,owner --format json\n  evtrace report app.evt --event alloc\n  \
        evtrace report app.evt --event compiler --inlining Cache.get"
    )]
    Report(ReportArgs),
    /// Write an interactive report, as one HTML file
    Html(HtmlArgs),
    /// Convert traces for other tools
    Export(ExportArgs),
    /// List the raw events in time order
    Print(PrintArgs),
    /// Describe a trace
    Info(InfoArgs),
}

#[derive(Args)]
pub struct ReportArgs {
    /// The traces, which may be gzipped; - is standard input
    #[arg(required = true, value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    /// What to report on
    #[arg(long, value_enum, ignore_case = true, default_value_t = Event::Locks)]
    pub event: Event,
    /// Make one table, with a row for each combination of these aspects
    #[arg(long, value_name = "ASPECT,...", value_delimiter = ',', ignore_case = true, value_parser = aspect())]
    pub by: Vec<Aspect>,
    /// With --event compiler: list the decisions on calls from or to the methods whose names contain this
    #[arg(long, value_name = "METHOD", conflicts_with = "by")]
    pub inlining: Option<String>,
    /// Show only the largest N rows [default: up to 5 locks, or 20 rows in a table; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The form of the output
    #[arg(long, value_enum, ignore_case = true, default_value_t = ReportFormat::Table)]
    pub format: ReportFormat,
}

impl ReportArgs {
    pub fn aspects_or<'a>(&'a self, default: &'a [Aspect]) -> &'a [Aspect] {
        if self.by.is_empty() { default } else { &self.by }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Event {
    /// Blocking on locks, those of the JVM itself included
    Locks,
    /// Waits for work
    Waits,
    /// Allocations, and what of them lives
    Alloc,
    /// The methods that ran
    Methods,
    /// Just-in-time compilations
    Compiler,
}

impl Event {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Table,
    Json,
    Csv,
}

#[derive(Args)]
pub struct PrintArgs {
    /// The trace, which may be gzipped; - is standard input
    pub trace: PathBuf,
    /// The form of the output
    #[arg(long, value_enum, ignore_case = true, default_value_t = PrintFormat::Text)]
    pub format: PrintFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PrintFormat {
    Text,
    Jsonl,
}

#[derive(Args)]
pub struct InfoArgs {
    /// The trace, which may be gzipped; - is standard input
    pub trace: PathBuf,
}

fn aspect() -> impl TypedValueParser<Value = Aspect> {
    PossibleValuesParser::new(Aspect::ALL.map(|(name, _)| name)).try_map(|given: String| {
        let known = Aspect::ALL.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
        known.map(|(_, aspect)| aspect).ok_or("not an aspect")
    })
}
