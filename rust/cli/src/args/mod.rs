//! The command line.

mod diff;
mod event;
mod export;
mod html;
mod input;
mod quantity;
mod record;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
pub use diff::{DiffArgs, Limit};
pub use event::Event;
use evtrace_analysis::Aspect;
pub use export::*;
pub use html::*;
pub use input::{Filters, Input};
pub use record::RecordArgs;

/// Records lock contention in the JVM, and names the code that caused it.
#[derive(Parser)]
#[command(
    name = "evtrace",
    version,
    after_help = "Examples:\n  evtrace record -o app.evt -- java -jar app.jar\n  evtrace report app.evt\n  \
    evtrace html app.evt -o app.html\n  evtrace diff before.evt after.evt"
)]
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
        evtrace report app.evt --from 30s --thread http- --frame Cache.get\n  evtrace report app.evt --chains\n  \
        evtrace report hosts/*.evt --by process,lock-class --format json\n  evtrace report app.evt --event alloc\n  \
        evtrace report app.evt --event compiler --inlining Cache.get"
    )]
    Report(ReportArgs),
    /// Write an interactive report, as one HTML file
    Html(HtmlArgs),
    /// Show what grew and what shrank between two runs
    Diff(DiffArgs),
    /// Convert traces for other tools
    Export(ExportArgs),
    /// List the raw events in time order
    #[command(after_help = "Examples:\n  evtrace print app.evt --from 2s --to 2.1s\n  \
        evtrace print app.evt --lock-class Cache --format jsonl")]
    Print(PrintArgs),
    /// Describe traces, and count their events
    #[command(after_help = "Examples:\n  evtrace info app.evt\n  evtrace info hosts/*.evt --thread http-")]
    Info(InfoArgs),
    /// Write the script that completes these commands in a shell
    #[command(after_help = "Examples:\n  source <(evtrace completions bash)\n  \
        evtrace completions fish > ~/.config/fish/completions/evtrace.fish")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub input: Input,
    /// What to report on
    #[arg(long, value_enum, ignore_case = true, default_value_t = Event::Locks)]
    pub event: Event,
    /// Make one table, with a row for each combination of these aspects
    #[arg(long, value_name = "ASPECT,...", value_delimiter = ',', ignore_case = true, value_parser = aspect())]
    pub by: Vec<Aspect>,
    /// List the worst chains, in which a thread waits for an owner that is blocked itself
    #[arg(long, conflicts_with_all = ["by", "inlining"])]
    pub chains: bool,
    /// With --event compiler: list the decisions on calls from or to the methods whose names contain this
    #[arg(long, value_name = "METHOD", conflicts_with = "by")]
    pub inlining: Option<String>,
    /// Show only the largest N rows [default: up to 5 locks or chains, or 20 rows in a table; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The form of the output
    #[arg(long, value_enum, ignore_case = true, default_value_t = ReportFormat::Table)]
    pub format: ReportFormat,
}

impl ReportArgs {
    pub fn aspects(&self) -> &[Aspect] {
        if self.by.is_empty() { self.event.default_aspects() } else { &self.by }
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
    #[command(flatten)]
    pub input: Input,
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
    #[command(flatten)]
    pub input: Input,
}

fn aspect() -> impl TypedValueParser<Value = Aspect> {
    PossibleValuesParser::new(Aspect::ALL.map(|(name, _)| name)).try_map(|given: String| {
        let known = Aspect::ALL.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
        known.map(|(_, aspect)| aspect).ok_or("not an aspect")
    })
}
