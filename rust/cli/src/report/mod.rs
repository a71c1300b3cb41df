//! `evtrace report`: reads the traces once, and shows the result in the form asked for.

mod allocations;
mod compiler;
mod coverage;
mod data;
mod deadlocks;
mod methods;
mod overview;
mod sheet;
mod table;
mod waits;

use std::io::Write;

use evtrace_analysis::{Allocations, Aspect, Compilations, Methods, Source};

use crate::args::{Event, ReportArgs};
use crate::failure::Failure;

pub fn run(args: &ReportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    check(args)?;
    match args.event {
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
    let fits = |aspect: &Aspect| match args.event {
        Event::Locks | Event::Waits => aspect.is_about_waits(),
        Event::Alloc => Allocations::ASPECTS.contains(aspect),
        Event::Methods => Methods::ASPECTS.contains(aspect),
        Event::Compiler => Compilations::ASPECTS.contains(aspect),
    };
    let Some(misfit) = args.by.iter().find(|aspect| !fits(aspect)) else { return Ok(()) };
    let known: Vec<_> = Aspect::ALL.iter().filter(|(_, aspect)| fits(aspect)).map(|&(name, _)| name).collect();
    let (event, misfit, known) = (args.event.name(), misfit.name(), known.join(", "));
    Err(Failure::Usage(format!("--event {event} has no aspect {misfit}; its aspects are {known}")))
}
