//! The methods that ran.

use std::io::Write;

use evtrace_analysis::{Error, Methods, Ran, Traces};
use evtrace_format::Catalog;
use evtrace_text::{UNPOLLED_LOOPS, count, duration, ranked};
use serde_json::json;

use crate::sheet::{Column, Sheet, Unit, names};
use crate::{Report, Screen};

pub fn write(report: &Report, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let (aspects, catalog) = (report.aspects(), &mut Catalog::default());
    let mut profile = Methods::new(aspects);
    let coverage = &traces.items(catalog, |item, catalog| profile.feed(item, catalog))?;

    let all = profile.total();
    let columns = vec![
        Column::new("self_ns", "Self", Unit::Time, |row: &Ran| row.own.time.0).with_share_of(all.time.0),
        Column::new("total_ns", "Total", Unit::Time, |row: &Ran| row.total.time.0).with_share_of(all.time.0),
        Column::new("samples", "Samples", Unit::Count, |row| row.own.samples),
        Column::new("total_samples", "", Unit::Count, |row| row.total.samples),
    ];
    let rows = ranked(profile.rows(catalog), aspects, catalog, |row| (row.own.samples, row.total.samples));
    let headline = |out: &mut Screen| {
        let (ran, traced, samples) = (duration(all.time), duration(coverage.duration), count(all.samples, "sample"));
        match all.samples {
            0 => writeln!(out, "The trace has no samples of methods."),
            _ => writeln!(out, "Threads ran Java code for about {ran} during {traced} of tracing, by {samples}."),
        }?;
        if coverage.unpolled_loops {
            writeln!(out, "{UNPOLLED_LOOPS}")?;
        }
        out.write_caveats(coverage, "samples are missing")
    };
    let totals = json!({ "total_samples": all.samples, "total_ns": all.time.0, "biased": coverage.unpolled_loops });
    Ok(Sheet { by: names(aspects), columns, rows }.write(report, (totals, coverage), headline, out)?)
}
