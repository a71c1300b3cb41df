//! `evtrace info`: what a trace is, and whether it is whole.

use std::collections::BTreeMap;
use std::io::Write;

use evtrace_format::{Catalog, Item};

use crate::args::InfoArgs;
use crate::failure::Failure;
use crate::text::{count, duration, number, wall_time, write_columns};
use crate::traces;

pub fn run(args: &InfoArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let (mut starts, mut events) = (Vec::new(), BTreeMap::<_, u64>::new());
    let summary = traces::read(&args.trace, &mut Catalog::default(), true, |item, _| {
        match item {
            Item::Start(info) => starts.push(info.clone()),
            Item::Event(event) => *events.entry(event.body.name()).or_default() += 1,
            Item::End(_) => {}
        }
        Ok(())
    })?;

    let mut rows = Vec::new();
    let mut row = |name: &str, value: String| rows.push(vec![name.into(), value]);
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
    row("Events", number(events.values().sum()));
    for (name, total) in events {
        row(&format!("  {name}"), number(total));
    }
    Ok(write_columns(out, "", &rows, 0)?)
}
