//! What a trace is, and whether it is whole.

use std::collections::BTreeMap;

use evtrace_analysis::{Error, Selection, Trace, Traces};
use evtrace_format::{Catalog, Item};
use evtrace_text::{count, duration, number, wall_time};

use crate::Screen;
use crate::columns::Columns;

/// Describes each trace, and counts the events that pass the filter.
pub fn write(traces: &Traces, catalog: &mut Catalog, out: &mut Screen) -> Result<(), Error> {
    let mut columns = Columns::new(0);
    let list = traces.list()?;
    for (index, trace) in list.iter().enumerate() {
        if index > 0 {
            columns.note("");
        }
        if traces.paths != std::slice::from_ref(&trace.name) {
            columns.heading(["Trace", &trace.name.display().to_string()]);
        }
        describe(traces, trace, catalog, &mut columns)?;
    }
    Ok(columns.write(out)?)
}

fn describe(traces: &Traces, trace: &Trace, catalog: &mut Catalog, columns: &mut Columns) -> Result<(), Error> {
    let (mut selection, mut starts, mut events) =
        (Selection::new(traces.filter), Vec::new(), BTreeMap::<_, u64>::new());
    let summary = traces.read(trace, catalog, |item, catalog| {
        match (item, selection.admits(item, catalog)) {
            (Item::Start(info), _) => starts.push(info.clone()),
            (Item::Event(event), true) => *events.entry(event.body.name()).or_default() += 1,
            _ => {}
        }
        Ok(())
    })?;

    let mut row = |name: &str, value: String| columns.row([name, &value]);
    row("Format", format!("version {}.{}", summary.version.0, summary.version.1));
    row("Size", format!("{} in {}", count(summary.bytes, "byte"), count(summary.chunks, "chunk")));
    if trace.files.len() > 1 {
        row("Files", number(trace.files.len() as u64));
    }
    let sound = if summary.is_ongoing { "still being written" } else { "complete" };
    row("State", if summary.truncated() { "truncated: cut off or damaged" } else { sound }.into());
    if let Some(first) = starts.first() {
        row("Program", format!("{} (pid {})", first.program, first.pid).trim_start().into());
        row("JVM", first.jvm.clone());
        row("Settings", first.settings.clone());
        for start in starts.iter().filter(|start| !start.labels.is_empty()) {
            row("Labels", Vec::from_iter(start.labels.iter().map(|(key, value)| format!("{key}={value}"))).join(","));
        }
        let older = if first.sequence > 0 { " (older chunks were discarded)" } else { "" };
        row("Start", wall_time(first.start, first.wall_offset) + older);
    }
    row("Duration", format!("{} in {}", duration(summary.duration), count(starts.len() as u64, "recording")));
    row("Dropped events", number(summary.dropped_events));
    let filters = traces.filter.description.as_ref().map(|filters| format!(" pass {filters}"));
    row("Events", number(events.values().sum()) + &filters.unwrap_or_default());
    for (name, total) in events {
        row(&format!("  {name}"), number(total));
    }
    Ok(())
}
