//! `evtrace diff`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use evtrace_analysis::{Aspect, Source};
use evtrace_format::{Nanos, units};
use evtrace_report::diff::{Comparison, Limit, Objection, Side};
use evtrace_report::{Format, default_aspects};

use crate::args::{self, Filters};
use crate::failure::{Failure, tell};
use crate::reading::Reader;
use crate::terminal::screen;

#[derive(Args)]
#[command(
    override_usage = "evtrace diff [OPTIONS] <BEFORE> <AFTER>\n       evtrace diff [OPTIONS] <BEFORE>... --after <AFTER>...",
    after_help = "Examples:\n  evtrace diff before.evt after.evt\n  evtrace diff old/*.evt --after new/*.evt --by owner-method\n  \
    evtrace diff main.evt branch.evt --fail-above 10% --fail-above 5ms\n  evtrace diff before.evt after.evt --event alloc"
)]
pub struct DiffArgs {
    /// The earlier trace and the later one or, with --after, all the earlier ones
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The later traces
    #[arg(long, value_name = "TRACE", num_args = 1..)]
    after: Vec<PathBuf>,
    /// What to compare
    #[arg(long, ignore_case = true, value_parser = args::source(), default_value = "locks")]
    event: Source,
    /// Compare each combination of these aspects, without their line numbers and ids
    #[arg(long, value_name = "ASPECT,...", value_delimiter = ',', ignore_case = true, value_parser = args::aspect())]
    by: Vec<Aspect>,
    /// Show only the N rows that grew most, and the N that shrank most [default: 10 in a table; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The form of the output
    #[arg(long, ignore_case = true, value_parser = args::format(), default_value = "table")]
    format: Format,
    /// Exit with status 3 if the total, or the time on the locks of one name, grew by more than this: a share of the
    /// total before, as 10%, or an amount per second, as 5ms or 20MiB. With several, it must pass all of them
    #[arg(long, value_name = "LIMIT", value_parser = limit)]
    fail_above: Vec<Limit>,
    #[command(flatten)]
    filters: Filters,
}

fn limit(given: &str) -> Result<Limit, &'static str> {
    let (share, amount) = (given.trim().strip_suffix('%').unwrap_or(given), given.strip_suffix("/s").unwrap_or(given));
    (share.trim().parse().ok().filter(|share| (0.0..f64::INFINITY).contains(share)).map(Limit::Percent))
        .or_else(|| units::time(amount).map(|time| Limit::Time(time.0 as f64)))
        .or_else(|| units::size(amount).map(|size| Limit::Size(size as f64)))
        .ok_or("give a share, as 10%, a time in ns, us, ms or s, or a size in B, KiB, MiB or GiB")
}

pub fn run(args: &DiffArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let (source, event, limits) = (args.event, args.event.name(), &args.fail_above);
    let aspects = if args.by.is_empty() { default_aspects(source) } else { &args.by };
    args::check_aspects(source, aspects)?;
    let reader = Reader::new(&args.filters, Some(source))?;
    if !limits.iter().all(|limit| limit.fits(source)) {
        let amount = if source == Source::Alloc { "a size" } else { "a time" };
        return Err(Failure::Usage(format!("with --event {event}, --fail-above takes a percentage or {amount}")));
    }
    let (before, after) = match (args.traces.as_slice(), args.after.as_slice()) {
        ([_, _], []) => args.traces.split_at(1),
        (_, []) => return Err(Failure::Usage("give two traces, or put --after before the later ones".into())),
        sides => sides,
    };
    let read = |paths: &[PathBuf]| {
        let side = Side::read(&reader.traces(paths), source, aspects)?;
        let lack = match side.coverage.duration {
            Nanos::ZERO => "time".into(),
            _ if !side.coverage.has(source) => format!("events={event}"),
            _ => return Ok(side),
        };
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        Err(Failure::Input(format!("{}: no recorded {lack} to compare", names.join(", "))))
    };
    let comparison = Comparison::new(source, aspects, read(before)?, read(after)?);
    comparison.warning().inspect(|warning| tell(&format!("warning: {warning}")));
    // The verdict comes last, and stands even if nobody reads the output.
    let written = comparison.write(args.format, args.top, limits, &mut screen(out)).and_then(|()| out.flush());
    match comparison.objection(limits) {
        Some(Objection::Regression(message)) => Err(Failure::Regression(message)),
        Some(Objection::Undecided(message)) => Err(Failure::Input(message)),
        None => Ok(written?),
    }
}
