//! `evtrace report --event methods`.

use std::io::Write;

use evtrace_analysis::{MethodRow, Methods};
use evtrace_format::Catalog;

use super::sheet::{Column, Sheet, Unit};
use crate::args::ReportArgs;
use crate::failure::Failure;
use crate::text::{count, duration};
use crate::traces;

pub fn run(args: &ReportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let (aspects, catalog) = (args.aspects(), &mut Catalog::default());
    let mut profile = Methods::new(aspects);
    let coverage = traces::profile(&args.input, args.event, catalog, |item, catalog| {
        profile.feed_from(item, catalog.current_process())
    })?;

    let all = profile.total();
    let row = |MethodRow { key, own, total, .. }| (key, vec![own.time.0, total.time.0, own.samples, total.samples]);
    let sheet = Sheet {
        by: aspects.iter().map(|aspect| aspect.name()).collect(),
        columns: vec![
            Column::new("self_ns", "Self", Unit::Time).with_share_of(all.time.0),
            Column::new("total_ns", "Total", Unit::Time).with_share_of(all.time.0),
            Column::new("samples", "Samples", Unit::Count),
            Column::new("total_samples", "", Unit::Count),
        ],
        rows: profile.rows(catalog).into_iter().map(row).collect(),
        totals: vec![("total_samples", all.samples), ("total_ns", all.time.0)],
    };
    let headline = |out: &mut dyn Write| {
        let (ran, traced, samples) = (duration(all.time), duration(coverage.duration), count(all.samples, "sample"));
        match all.samples {
            0 => writeln!(out, "The trace has no samples of methods."),
            _ => writeln!(out, "Threads ran Java code for about {ran} during {traced} of tracing, by {samples}."),
        }?;
        coverage.write_caveats("samples are missing", out)
    };
    Ok(sheet.write(args, &coverage, headline, out)?)
}
