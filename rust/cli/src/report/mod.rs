//! `evtrace report`: reads the traces once, and shows the result in the form asked for.

mod allocations;
mod chains;
mod compiler;
mod data;
pub mod deadlocks;
mod findings;
mod methods;
mod overview;
mod sheet;
mod table;
mod waits;

use std::io::Write;

pub use data::write_csv_rows;
use evtrace_analysis::Source;
pub use findings::Findings;
pub use sheet::Unit;

use crate::args::{Event, ReportArgs};
use crate::failure::Failure;

pub fn run(args: &ReportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    check(args)?;
    match args.event {
        Event::Locks if args.chains => chains::run(args, out),
        Event::Locks => waits::run(args, Source::Locks, out),
        Event::Waits => waits::run(args, Source::Waits, out),
        Event::Alloc => allocations::run(args, out),
        Event::Methods => methods::run(args, out),
        Event::Compiler => compiler::run(args, out),
    }
}

fn check(args: &ReportArgs) -> Result<(), Failure> {
    if args.inlining.is_some() && args.event != Event::Compiler {
        return Err(Failure::Usage("--inlining needs --event compiler".into()));
    }
    if args.chains && args.event != Event::Locks {
        return Err(Failure::Usage("--chains needs --event locks".into()));
    }
    args.input.filters.check(args.event)?;
    args.event.check_aspects(&args.by)
}
