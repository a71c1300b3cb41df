//! What was allocated, and what of it lives.

use std::io::{self, Write};

use evtrace_analysis::{Allocated, Allocations, Aspect, Coverage, Error, Traces};
use evtrace_format::{Catalog, Nanos};
use evtrace_text::{bytes, count, duration, percent};
use serde_json::json;

use crate::sheet::{Column, Sheet, Unit};
use crate::{Report, Screen};

pub fn write(report: &Report, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let aspects = if report.is_overview() { &[Aspect::Class, Aspect::Line, Aspect::Caller] } else { report.aspects() };
    let (mut profile, catalog) = (Allocations::new(aspects), &mut Catalog::default());
    let coverage = traces.items(catalog, |item, catalog| profile.feed(item, catalog))?;

    let Allocated { bytes, samples, live_bytes, untracked_bytes, survivor_bytes, recent_bytes, .. } = profile.total();
    let if_any = |bytes: u64, heading| if bytes > 0 { heading } else { "" };
    let columns = vec![
        Column::new("bytes", "Allocated", Unit::Bytes, |row: &Allocated| row.bytes).with_share_of(bytes),
        Column::new("objects", "Objects", Unit::Count, |row| row.objects.round() as u64),
        Column::new("samples", "Samples", Unit::Count, |row| row.samples),
        Column::new("live_bytes", "Live", Unit::Bytes, |row| row.live_bytes),
        Column::new("untracked_bytes", if_any(untracked_bytes, "Untracked"), Unit::Bytes, |row| row.untracked_bytes),
        Column::new("survivor_bytes", if_any(survivor_bytes, "Survivors"), Unit::Bytes, |row| row.survivor_bytes),
        Column::new("recent_bytes", if_any(recent_bytes, "Recent"), Unit::Bytes, |row| row.recent_bytes),
        Column::new("collected_objects", "", Unit::Count, |row| row.lifetimes.count),
        Column::new("lifetime_p50_ns", "Lived p50", Unit::Lasted, |row: &Allocated| row.lifetimes.p50.0).optional(),
        Column::new("lifetime_p99_ns", "Lived p99", Unit::Lasted, |row: &Allocated| row.lifetimes.p99.0).optional(),
        Column::new("lifetime_max_ns", "", Unit::Lasted, |row| row.lifetimes.max.0),
        Column::new("age_p50_ns", "Age p50", Unit::Lasted, |row: &Allocated| row.ages.p50.0).optional(),
        Column::new("age_max_ns", "", Unit::Lasted, |row| row.ages.max.0),
    ];
    let mut sheet = Sheet::new(aspects, columns, profile.rows(), catalog);
    if !report.is_overview() {
        let totals = json!({
            "total_bytes": bytes, "total_samples": samples, "live_bytes": live_bytes, "untracked_bytes": untracked_bytes,
            "survivor_bytes": survivor_bytes, "recent_bytes": recent_bytes
        });
        return Ok(sheet.write(report, (totals, &coverage), |out| write_headline(&profile, &coverage, out), out)?);
    }
    write_headline(&profile, &coverage, out)?;
    sheet.write_table(report.top.unwrap_or(10), out)?;
    let lasting = |sums: &Allocated| sums.live_bytes.saturating_add(sums.survivor_bytes);
    sheet.rows.retain(|row| lasting(&row.sums) > 0);
    sheet.rows.sort_by_key(|row| std::cmp::Reverse(lasting(&row.sums)));
    if !sheet.rows.is_empty() {
        writeln!(out, "\nMost live{}, where a leak would show:", if_any(survivor_bytes, " or surviving"))?;
    }
    Ok(sheet.write_table(report.top.unwrap_or(5), out)?)
}

fn write_headline(profile: &Allocations, coverage: &Coverage, out: &mut Screen) -> io::Result<()> {
    let total = profile.total();
    let (traced, samples) = (duration(coverage.duration), count(total.samples, "sample"));
    if total.samples == 0 {
        writeln!(out, "The trace has no samples of allocations.")?;
    } else {
        writeln!(out, "About {} were allocated during {traced} of tracing, by {samples}.", bytes(total.bytes))?;
        writeln!(out, "Of that, {} had been found live by a collection.", bytes(total.live_bytes))?;
    }
    if total.samples > 0 {
        writeln!(out, "Lived is the time until an object was collected, and Age that so far of one that was not.")?;
    }
    if profile.has_unsure_live() {
        writeln!(out, "The trace does not tell young collections from the others, so that may include old garbage.")?;
    }
    if total.survivor_bytes > 0 {
        let survivors = bytes(total.survivor_bytes);
        writeln!(out, "Survivors: {survivors} had been through young collections only, which pass over old garbage.")?;
    }
    if total.recent_bytes > 0 {
        writeln!(out, "Recent: {} had not been met by any collection, and may be garbage.", bytes(total.recent_bytes))?;
    }
    if total.survivor_bytes > 0 || total.recent_bytes > 0 {
        writeln!(out, "To settle what lives, run `jcmd PID GC.run` before the recording ends.")?;
    }
    if total.untracked_bytes > 0 {
        let share = percent(Nanos(total.untracked_bytes), Nanos(total.bytes));
        writeln!(
            out,
            "For {share}, the tracer had no room to tell live from collected; raise memory= or alloc-interval=."
        )?;
    }
    out.write_caveats(coverage, "samples are missing, and collected objects may count as live")
}
