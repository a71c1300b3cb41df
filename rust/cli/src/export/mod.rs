//! `evtrace export`: traces in the formats of other tools.

mod dataset;
mod folded;
mod jsonl;
mod parquet;
mod perfetto;
mod pprof;
mod profile;
mod rows;
mod stream;

use std::io::{self, IsTerminal, Write};

use evtrace_analysis::Source;
use evtrace_format::Nanos;

use crate::args::{Event, ExportArgs, ExportFormat, Side};
use crate::failure::Failure;
use crate::output;

pub fn run(args: &ExportArgs, stdout: &mut dyn Write) -> Result<(), Failure> {
    let (input, event, side) = (&args.input, args.event.unwrap_or(Event::Locks), args.side.unwrap_or(Side::Owner));
    if let Some(problem) = misuse(args, event) {
        return Err(Failure::Usage(problem.into()));
    }
    input.filters.check(event)?;
    let host = args.host.clone().unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into());
    let write: &dyn Fn(&mut dyn Write) -> Result<(), Failure> = match args.format {
        ExportFormat::Parquet => return dataset::add(input, &host, &args.output),
        ExportFormat::Folded => &|out| folded::export(input, event, side, out),
        ExportFormat::Pprof => &|out| pprof::export(input, event, side, out),
        ExportFormat::Perfetto => &|out| perfetto::export(input, event, out),
        ExportFormat::Jsonl => &|out| jsonl::export(input, event, &host, out),
    };
    output::write_to(&args.output, &input.traces, stdout, write)
}

fn misuse(args: &ExportArgs, event: Event) -> Option<&'static str> {
    use ExportFormat::{Folded, Parquet, Perfetto, Pprof};
    let to_stdout = output::is_stdout(&args.output);
    Some(match (args.format, event) {
        _ if args.output.as_os_str().is_empty() => "-o needs a name",
        (Parquet, _) if to_stdout => "a Parquet dataset is a folder, so it cannot go to standard output",
        (Parquet, _) if args.event.is_some() => "a Parquet dataset has a table for each event; leave out --event",
        (Pprof | Perfetto, _) if to_stdout && io::stdout().is_terminal() => {
            "this format is binary, and standard output is a terminal; give -o a file"
        }
        (Folded | Pprof | Perfetto, Event::Compiler) => "compilations go into jsonl and parquet only",
        (Perfetto, Event::Alloc | Event::Methods) => "perfetto takes locks and waits; for samples, use pprof or folded",
        (_, Event::Alloc | Event::Methods | Event::Compiler) if args.side.is_some() => {
            "--side is for --event locks and waits"
        }
        _ => return None,
    })
}

/// The waits that an event stands for, if any.
fn sources(event: Event) -> &'static [Source] {
    match event {
        Event::Locks => &[Source::Locks],
        Event::Waits => &[Source::Waits],
        Event::Alloc | Event::Methods | Event::Compiler => &[],
    }
}

/// A time on a trace's clock, in nanoseconds since 1970.
fn since_1970(time: Nanos, wall_offset: i64) -> i64 {
    wall_offset.saturating_add_unsigned(time.0)
}

/// Neither pprof nor Spark has unsigned numbers.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
