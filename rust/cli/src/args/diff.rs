//! The arguments of `evtrace diff`.

use std::path::PathBuf;

use clap::Args;
use evtrace_analysis::Aspect;

use super::quantity::{self, SIZE_UNITS, TIME_UNITS};
use super::{Event, Filters, Input, ReportFormat, aspect};
use crate::failure::Failure;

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
    #[arg(long, value_enum, ignore_case = true, default_value_t = Event::Locks)]
    pub event: Event,
    /// Compare each combination of these aspects, without their line numbers and ids
    #[arg(long, value_name = "ASPECT,...", value_delimiter = ',', ignore_case = true, value_parser = aspect())]
    pub by: Vec<Aspect>,
    /// Show only the N rows that grew most, and the N that shrank most [default: 10 in a table; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The form of the output
    #[arg(long, value_enum, ignore_case = true, default_value_t = ReportFormat::Table)]
    pub format: ReportFormat,
    /// Exit with status 3 if the total grew by more than this: a share, as 10%, or an amount per second, as 5ms or
    /// 20MiB. With several, it must pass all of them
    #[arg(long, value_name = "LIMIT", value_parser = limit)]
    pub fail_above: Vec<Limit>,
    #[command(flatten)]
    pub filters: Filters,
}

impl DiffArgs {
    /// The earlier traces, and the later ones.
    pub fn sides(&self) -> Result<[Input; 2], Failure> {
        let sides = match (self.traces.as_slice(), self.after.as_slice()) {
            ([_, _], []) => [&self.traces[..1], &self.traces[1..]],
            (_, []) => return Err(Failure::Usage("give two traces, or put --after before the later ones".into())),
            (before, after) => [before, after],
        };
        Ok(sides.map(|traces| Input { traces: traces.into(), filters: self.filters.clone() }))
    }
}

/// How much a total may grow.
#[derive(Clone, Copy)]
pub enum Limit {
    Percent(f64),
    NanosPerSecond(f64),
    BytesPerSecond(f64),
}

fn limit(given: &str) -> Result<Limit, &'static str> {
    let amount = given.strip_suffix("/s").unwrap_or(given);
    (quantity::parse(given, &[("%", 1.0), ("", 1.0)]).map(Limit::Percent))
        .or_else(|| quantity::parse(amount, TIME_UNITS).map(Limit::NanosPerSecond))
        .or_else(|| quantity::parse(amount, SIZE_UNITS).map(Limit::BytesPerSecond))
        .ok_or("give a share, as 10%, a time in ns, us, ms or s, or a size in B, KiB, MiB or GiB")
}
