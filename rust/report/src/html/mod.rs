//! One page that has its data, its script and its style within it.
//!
//! Each source of events is summed into a cube, by all of its aspects and by time. The script
//! in `page/` filters and groups that. It does not find anything: the findings come with the data, for all that
//! the page has, and a filter on the page only picks among them.

mod clock;
mod collector;
mod compilations;
mod crowd;
mod cube;
mod document;
mod findings;
mod hangs;
mod labels;
mod samples;
mod template;
mod thinning;
mod waits;

use std::io::Write;

use clock::Clock;
use collector::Collector;
use evtrace_analysis::{Detail, Error, Source, Traces};
use evtrace_format::Catalog;

/// Reads the traces once, and writes their page.
pub fn write(traces: &Traces, out: &mut dyn Write) -> Result<(), Error> {
    let (mut collector, mut catalog) = (Collector::new(Clock::of(traces)), Catalog::default());
    let coverage = traces.visit(&Source::ALL, Detail::Chains, &mut catalog, &mut collector, Collector::item)?;
    let document = collector.finish(&coverage, &catalog);
    drop(catalog);
    Ok(template::write(&document.pack(template::room())?, out)?)
}
