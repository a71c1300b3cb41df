//! `evtrace export`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};
use evtrace_analysis::{Aspect, Error, Files, Source, Traces};
use evtrace_export::dataset::{self, Outcome};
use evtrace_export::{folded, jfr, jsonl, otlp, perfetto, pprof, size};

use crate::args::{self, Input};
use crate::failure::{Failure, tell};
use crate::reading::Reader;
use crate::{otel, output, signals};

/// The size of an export is stated from this many bytes on.
const LARGE: u64 = 256 << 20;

#[derive(Args)]
#[command(after_help = "Examples:\n  evtrace export app.evt --format folded -o owners.folded\n  \
    evtrace export app.evt --format pprof --side waiter -o waiters.pb.gz\n  \
    evtrace export app.evt --format pprof --event alloc -o heap.pb.gz\n  \
    evtrace export app.evt --format perfetto --from 2s --to 3s -o app.pftrace\n  \
    evtrace export app.evt --format jfr -o app.jfr\n  \
    evtrace export app.evt --format jsonl -o - | head\n  \
    evtrace export *.evt --format parquet -o fleet")]
pub struct ExportArgs {
    /// The form of the output
    #[arg(long, value_enum, ignore_case = true)]
    format: ExportFormat,
    /// The file to write, where - is standard output; for Parquet, the folder of the dataset to add to
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// What to export [default: locks; JFR also has the samples, and OTLP and Parquet have all]
    #[arg(long, ignore_case = true, value_parser = args::source())]
    event: Option<Source>,
    /// Whose stacks go into folded and pprof; the other formats have both sides [default: owner]
    #[arg(long, ignore_case = true, value_parser = side())]
    side: Option<Aspect>,
    /// The value of the column `host` in Parquet and JSON Lines, and of `host.name` in OTLP [default: this machine's name]
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ExportFormat {
    /// A line for each stack, for flame graphs
    Folded,
    /// A profile for `go tool pprof`
    Pprof,
    /// A timeline for Perfetto
    Perfetto,
    /// A recording for Mission Control, IntelliJ and `jfr print`
    Jfr,
    /// OpenTelemetry's profiles, as the body of a request
    Otlp,
    /// A dataset for DuckDB, Spark and the like
    Parquet,
    /// A JSON object on each line
    Jsonl,
}

fn side() -> impl TypedValueParser<Value = Aspect> {
    args::choice([
        (Aspect::OwnerStack, "owner", "Where the lock's holder let go"),
        (Aspect::Stack, "waiter", "Where the blocked thread waited"),
        (Aspect::OwnerActivity, "owner-activity", "What the holder was doing"),
        (Aspect::RootOwnerStack, "root-owner", "Where the holder at the end of the chain let go"),
    ])
}

pub fn run(args: &ExportArgs, stdout: &mut dyn Write) -> Result<(), Failure> {
    let (Input { traces: paths, filters }, source) = (&args.input, args.event.unwrap_or(Source::Locks));
    if let Some(problem) = misuse(args, source) {
        return Err(Failure::Usage(problem.into()));
    }
    let has_several =
        matches!(args.format, ExportFormat::Parquet | ExportFormat::Jfr | ExportFormat::Otlp) && args.event.is_none();
    let reader = Reader::new(filters, (!has_several).then_some(source))?;
    let stack = args.side.unwrap_or(if source.has_waits() { Aspect::OwnerStack } else { Aspect::Stack });
    let host = args.host.clone().unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into());
    let traces = &reader.traces(paths);
    let sources = |several: &'static [Source]| if has_several { several } else { args.event.as_slice() };
    let with_size = |out: &mut dyn Write,
                     write: &dyn Fn(evtrace_export::Input, &mut dyn Write) -> Result<(), Error>| {
        state_size(traces, |traces| size::of_file(traces, write));
        write(traces.into(), out)
    };
    let write: &dyn Fn(&mut dyn Write) -> Result<(), Error> = match args.format {
        ExportFormat::Parquet => return add_to_dataset(&reader, paths, &host, &args.output),
        ExportFormat::Folded => &|out| folded::write(traces, source, stack, out),
        ExportFormat::Pprof => &|out| pprof::write(traces, source, stack, out),
        ExportFormat::Perfetto => &|out| with_size(out, &|input, out| perfetto::write(input, source, out)),
        ExportFormat::Jfr => &|out| with_size(out, &|input, out| jfr::write(input, sources(jfr::USUAL_SOURCES), out)),
        ExportFormat::Otlp => {
            let resource = otel::resource(args.host.as_deref())?;
            &move |out| Ok(out.write_all(&otlp::Profiles::read(traces, sources(otlp::SOURCES))?.encode(&resource))?)
        }
        ExportFormat::Jsonl => &|out| with_size(out, &|input, out| jsonl::write(input, source, &host, out)),
    };
    output::write_to(&args.output, paths, stdout, write)
}

/// The estimate reads the traces, which a pipe allows only once. What is wrong with them is left for the export to say.
fn state_size(traces: &Traces, estimate: impl FnOnce(&Traces) -> Result<u64, Error>) {
    if traces.paths.iter().all(|path| path.as_os_str() != "-" && (path.is_file() || path.is_dir()))
        && let Ok(size @ LARGE..) = estimate(&Traces { opener: &Files, ..*traces })
    {
        tell(&format!(
            "this export will take about {}; --from, --to and other filters cut it",
            evtrace_text::bytes(size)
        ));
    }
}

fn misuse(args: &ExportArgs, source: Source) -> Option<&'static str> {
    use ExportFormat::{Folded, Jfr, Otlp, Parquet, Perfetto, Pprof};
    let to_stdout = output::is_stdout(&args.output);
    Some(match (args.format, source) {
        _ if args.output.as_os_str().is_empty() => "-o needs a name",
        (Parquet, _) if to_stdout => "a Parquet dataset is a folder, so it cannot go to standard output",
        (Parquet, _) if args.event.is_some() => "a Parquet dataset has a table for each event; leave out --event",
        (Pprof | Perfetto | Jfr | Otlp, _) if to_stdout && io::stdout().is_terminal() => {
            "this format is binary, and standard output is a terminal; give -o a file"
        }
        (Folded | Pprof | Perfetto | Jfr | Otlp, Source::Compiler) => "compilations go into jsonl and parquet only",
        (Perfetto, _) if !source.has_waits() => "perfetto takes locks and waits; for samples, use pprof or folded",
        _ if args.side.is_some() && !source.has_waits() => "--side is for --event locks and waits",
        _ => return None,
    })
}

fn add_to_dataset(reader: &Reader, paths: &[PathBuf], host: &str, root: &Path) -> Result<(), Failure> {
    if root.exists() && !root.is_dir() {
        return Err(Failure::Usage(format!("{} is no folder, as a Parquet dataset must be", root.display())));
    }
    state_size(&reader.traces(paths), |traces| size::of_dataset(traces, host));
    signals::leave_no_drafts()?;
    // Each on its own, so that its rows do not depend on what it is exported with.
    for trace in reader.traces(paths).list()? {
        for outcome in
            dataset::add(&reader.traces(&trace.files), host, root).map_err(|error| output::naming(root, error))?
        {
            let news = match outcome {
                Outcome::Added => continue,
                Outcome::Replaced => "replaced an earlier export of this recording",
                Outcome::Known => "the dataset has all of this recording already",
                Outcome::Overlaps(later) => {
                    let advice = format!("remove the files {later}.parquet, and export in order");
                    return Err(Failure::Input(format!("this dump overlaps a later one in the dataset; {advice}")));
                }
                Outcome::OtherFilters(files, filters) => {
                    let filters = if filters.is_empty() { "no filters" } else { &filters };
                    return Err(Failure::Input(format!(
                        "the dataset has this recording with {filters}, and would lose rows; \
                        export to another folder, or remove the files {files}.parquet"
                    )));
                }
            };
            tell(&format!("{}: {news}", trace.name.display()));
        }
    }
    Ok(())
}
