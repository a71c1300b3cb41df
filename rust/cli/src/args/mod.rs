//! The command line, and the values that several commands take. Each command's module has its own arguments.

mod input;
mod labels;
mod record;
mod unmatched;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use clap_complete::Shell;
use evtrace_analysis::{Aspect, Source};
use evtrace_report::Format;
pub use input::{Filters, Input};
pub use labels::label_key;
pub use record::{RecordArgs, duration};

use crate::diff::DiffArgs;
use crate::export::ExportArgs;
use crate::failure::Failure;
use crate::html::HtmlArgs;
use crate::predict::PredictArgs;
use crate::push::PushArgs;
use crate::report::{PrintArgs, ReportArgs};
use crate::study::StudyArgs;
use crate::top::TopArgs;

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
    /// Run a Java program, or any command that starts JVMs, with tracing on
    Record(RecordArgs),
    /// Show the findings of the last seconds, live
    Top(TopArgs),
    /// Show who waited, and whose code made them wait
    #[command(
        after_help = "Examples:\n  evtrace report app.evt\n  evtrace report app.evt --by owner-stack --top 5\n  \
        evtrace report app.evt --from 30s --thread http- --frame Cache.get\n  evtrace report app.evt --chains\n  \
        evtrace report hosts/*.evt --by process,lock-class --format json\n  evtrace report app.evt --event alloc\n  \
        evtrace report app.evt --event compiler --inlining Cache.get"
    )]
    Report(ReportArgs),
    /// Say what shorter holds would gain, before the change is made
    Predict(PredictArgs),
    /// Write an interactive report, as one HTML file
    Html(HtmlArgs),
    /// Show what grew and what shrank between two runs
    Diff(DiffArgs),
    /// Take means over repeated runs, for each value of a label
    Study(StudyArgs),
    /// Convert traces for other tools
    Export(ExportArgs),
    /// Follow a folder, and send each finished trace to an OpenTelemetry collector
    Push(PushArgs),
    /// List the raw events in time order
    #[command(after_help = "Examples:\n  evtrace print app.evt --from 2s --to 2.1s\n  \
        evtrace print app.evt --lock-class Cache --format jsonl")]
    Print(PrintArgs),
    /// Describe traces, and count their events
    #[command(after_help = "Examples:\n  evtrace info app.evt\n  evtrace info hosts/*.evt --thread http-")]
    Info(Input),
    /// Write the script that completes these commands in a shell
    #[command(after_help = "Examples:\n  source <(evtrace completions bash)\n  \
        evtrace completions fish > ~/.config/fish/completions/evtrace.fish")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

/// Takes one of some values, each of which has a name and perhaps a line of help.
pub fn choice<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (T, &'static str, &'static str)>,
) -> impl TypedValueParser<Value = T> {
    let choices = Vec::from_iter(choices);
    let names =
        choices.iter().map(|&(_, name, help)| PossibleValue::new(name).help((!help.is_empty()).then_some(help)));
    PossibleValuesParser::new(names).try_map(move |given: String| {
        choices
            .iter()
            .find(|(_, name, _)| name.eq_ignore_ascii_case(&given))
            .map(|choice| choice.0)
            .ok_or("not a choice")
    })
}

pub fn aspect() -> impl TypedValueParser<Value = Aspect> {
    labels::OrLabel(choice(Aspect::ALL.iter().map(|&aspect| (aspect, aspect.name(), ""))))
}

pub fn format() -> impl TypedValueParser<Value = Format> {
    choice([(Format::Table, "table", ""), (Format::Json, "json", ""), (Format::Csv, "csv", "")])
}

pub fn source() -> impl TypedValueParser<Value = Source> {
    let help = |source: Source| match source {
        Source::Locks => "Blocking on locks, those of the JVM itself included",
        Source::Waits => "Waits for work",
        Source::Alloc => "Allocations, and what of them lives",
        Source::Methods => "The methods that ran",
        Source::Compiler => "Just-in-time compilations",
    };
    choice(Source::ALL.map(|source| (source, source.name(), help(source))))
}

/// Refuses an aspect that the source does not have.
pub fn check_aspects(source: Source, aspects: &[Aspect]) -> Result<(), Failure> {
    let Some(misfit) = aspects.iter().find(|aspect| !aspect.fits(source)) else { return Ok(()) };
    let (event, misfit, known) = (source.name(), misfit.name(), Vec::from_iter(source.aspects().map(Aspect::name)));
    Err(Failure::Usage(format!("--event {event} has no aspect {misfit}; its aspects are {}", known.join(", "))))
}
