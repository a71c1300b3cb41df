//! `evtrace info`: what a trace is, and whether it is whole.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use evtrace_analysis::Selection;
use evtrace_format::{Catalog, Item};

use crate::args::InfoArgs;
use crate::columns::Columns;
use crate::failure::Failure;
use crate::text::{count, duration, number, wall_time};
use crate::traces;

pub fn run(InfoArgs { input }: &InfoArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let (filter, catalog, mut columns) = (input.filters.filter()?, &mut Catalog::default(), Columns::new(0));
    let mut selection = Selection::new(&filter);
    for (index, path) in input.traces.iter().enumerate() {
        if index > 0 {
            columns.note("");
        }
        if input.traces.len() > 1 {
            columns.heading(["Trace", &path.display().to_string()]);
        }
        describe(path, &mut selection, input.filters.describe(), catalog, &mut columns)?;
    }
    traces::warn_of_unmatched(&filter, catalog);
    Ok(columns.write(out)?)
}

fn describe(
    path: &Path,
    selection: &mut Selection,
    filters: Option<String>,
    catalog: &mut Catalog,
    columns: &mut Columns,
) -> Result<(), Failure> {
    let (mut starts, mut events) = (Vec::new(), BTreeMap::<_, u64>::new());
    let summary = traces::read(path, catalog, true, |item, catalog| {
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
    row("State", if summary.truncated() { "truncated: cut off or damaged" } else { "complete" }.into());
    if let Some(first) = starts.first() {
        row("Program", format!("{} (pid {})", first.program, first.pid).trim_start().into());
        row("JVM", first.jvm.clone());
        row("Settings", first.settings.clone());
        let older = if first.sequence > 0 { " (older chunks were discarded)" } else { "" };
        row("Start", wall_time(first.start, first.wall_offset) + older);
    }
    row("Duration", format!("{} in {}", duration(summary.duration), count(starts.len() as u64, "recording")));
    row("Dropped events", number(summary.dropped_events));
    row(
        "Events",
        number(events.values().sum()) + &filters.map(|filters| format!(" pass {filters}")).unwrap_or_default(),
    );
    for (name, total) in events {
        row(&format!("  {name}"), number(total));
    }
    Ok(())
}
