//! The holds that had waiters, by a list of aspects.

use std::io::Write;

use evtrace_analysis::{Aspect, Error, Holding, Holds, Traces};
use evtrace_format::{Catalog, Nanos};
use evtrace_text::{count, duration, percent};
use serde_json::json;

use crate::findings::Summary;
use crate::sheet::{Column, Sheet, Unit};
use crate::{Report, Screen};

pub fn write(report: &Report, by: &[Aspect], traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let (mut holds, catalog) = (Holds::new(by), &mut Catalog::default());
    let mut summary = Summary::new(report.source);
    summary.coverage = traces.waits(report.source, holds.detail(), catalog, &mut holds)?;
    let rows = holds.rows();
    let sum = |figure: fn(&Holding) -> u64| rows.iter().fold(0, |sum: u64, row| sum.saturating_add(figure(&row.sums)));
    let (time, all, estimated) = (sum(|it| it.time.0), sum(|it| it.lengths.count), sum(|it| it.estimated));
    let columns = vec![
        Column::new("held_ns", "Held", Unit::Time, |row: &Holding| row.time.0).with_share_of(time),
        Column::new("count", "Holds", Unit::Count, |row| row.lengths.count),
        Column::new("estimated", if estimated > 0 { "Estimated" } else { "" }, Unit::Count, |row| row.estimated),
        Column::new("begun_unseen", "", Unit::Count, |row| row.begun_unseen),
        Column::new("p50_ns", "p50", Unit::Time, |row: &Holding| row.lengths.p50.0).optional(),
        Column::new("p99_ns", "p99", Unit::Time, |row: &Holding| row.lengths.p99.0).optional(),
        Column::new("max_ns", "Max", Unit::Time, |row: &Holding| row.lengths.max.0).optional(),
    ];
    let (coverage, warnings) = (&summary.coverage, summary.warnings());
    let headline = |out: &mut Screen| {
        let (holds, held, traced) = (count(all, "hold"), duration(Nanos(time)), duration(coverage.duration));
        writeln!(out, "{holds} with waiters took {held}, during {traced} of tracing.")?;
        if estimated > 0 {
            writeln!(out, "{} of them are estimated from samples.", percent(Nanos(estimated), Nanos(all)))?;
        }
        warnings.iter().try_for_each(|warning| writeln!(out, "Warning: {warning}"))?;
        out.write_caveats(coverage, "holds are missing")
    };
    let totals = json!({ "held_ns": time, "count": all, "estimated": estimated, "warnings": warnings });
    Ok(Sheet::new(by, columns, rows, catalog).write(report, (totals, coverage), headline, out)?)
}
