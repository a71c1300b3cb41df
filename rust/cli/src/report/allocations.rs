//! `evtrace report --event alloc`.

use std::io::{self, Write};

use evtrace_analysis::{Allocated, Allocations, Aspect};
use evtrace_format::{Catalog, Nanos};

use super::sheet::{Column, Sheet, Unit};
use crate::args::{ReportArgs, ReportFormat};
use crate::failure::Failure;
use crate::text::{bytes, count, duration, percent};
use crate::traces::{self, Coverage};

const LIVE_COLUMN: usize = 3;

pub fn run(args: &ReportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let is_overview = args.format == ReportFormat::Table && args.by.is_empty();
    let aspects = if is_overview { &[Aspect::Class, Aspect::Line, Aspect::Caller] } else { args.aspects() };
    let mut profile = Allocations::new(aspects);
    let coverage =
        traces::profile(&args.input, args.event, &mut Catalog::default(), |item, catalog| profile.feed(item, catalog))?;

    let total = profile.total();
    let figures =
        |row: Allocated| vec![row.bytes, row.objects.round() as u64, row.samples, row.live_bytes, row.untracked_bytes];
    let mut sheet = Sheet {
        by: aspects.iter().map(|aspect| aspect.name()).collect(),
        columns: vec![
            Column::new("bytes", "Allocated", Unit::Bytes).with_share_of(total.bytes),
            Column::new("objects", "Objects", Unit::Count),
            Column::new("samples", "Samples", Unit::Count),
            Column::new("live_bytes", "Live", Unit::Bytes),
            Column::new("untracked_bytes", if total.untracked_bytes > 0 { "Untracked" } else { "" }, Unit::Bytes),
        ],
        rows: profile.rows().into_iter().map(|(key, row)| (key, figures(row))).collect(),
        totals: vec![
            ("total_bytes", total.bytes),
            ("total_samples", total.samples),
            ("live_bytes", total.live_bytes),
            ("untracked_bytes", total.untracked_bytes),
        ],
    };
    if !is_overview {
        return Ok(sheet.write(args, &coverage, |out| write_headline(total, &coverage, out), out)?);
    }
    write_headline(total, &coverage, out)?;
    sheet.write_table(args.top.unwrap_or(10), out)?;
    sheet.rows.retain(|(_, figures)| figures[LIVE_COLUMN] > 0);
    sheet.rows.sort_by_key(|(_, figures)| std::cmp::Reverse(figures[LIVE_COLUMN]));
    if !sheet.rows.is_empty() {
        writeln!(out, "\nMost live, where a leak would show:")?;
    }
    Ok(sheet.write_table(args.top.unwrap_or(5), out)?)
}

fn write_headline(total: Allocated, coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    let (traced, samples) = (duration(coverage.duration), count(total.samples, "sample"));
    if total.samples == 0 {
        writeln!(out, "The trace has no samples of allocations.")?;
    } else {
        writeln!(out, "About {} were allocated during {traced} of tracing, by {samples}.", bytes(total.bytes))?;
        writeln!(out, "Of that, {} had not been collected at the end.", bytes(total.live_bytes))?;
    }
    if total.untracked_bytes > 0 {
        let share = percent(Nanos(total.untracked_bytes), Nanos(total.bytes));
        writeln!(
            out,
            "For {share}, the tracer had no room to tell live from collected; raise memory= or alloc-interval=."
        )?;
    }
    coverage.write_caveats("samples are missing, and collected objects may count as live", out)
}
