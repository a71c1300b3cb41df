//! `evtrace html`: one page that has its data, its script and its style within it.
//!
//! Each source of events is summed into a [`cube::Cube`], by all of its aspects and by time. The script
//! in `page/` filters and groups that.

mod collector;
mod compilations;
mod cube;
mod document;
mod labels;
mod samples;
mod template;
mod thinning;
mod waits;

use std::io::Write;

use collector::Collector;
use evtrace_analysis::{Detail, Source};
use evtrace_format::Catalog;

use crate::args::HtmlArgs;
use crate::failure::Failure;
use crate::output::write_to;
use crate::traces;

pub fn run(args: &HtmlArgs, stdout: &mut dyn Write) -> Result<(), Failure> {
    let input = &args.input;
    write_to(&args.output, &input.traces, stdout, |out| {
        let (mut collector, sources) = (Collector::new(input.filters.filter()?), [Source::Locks, Source::Waits]);
        let coverage = traces::analyse(input, &sources, Detail::Chains, &mut Catalog::default(), &mut collector)?;
        let data = collector.finish(&coverage, &input.filters).pack(template::room())?;
        Ok(template::write(&data, out)?)
    })
}
