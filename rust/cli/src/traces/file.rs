//! Reads one trace, and warns of what it lacks.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use evtrace_format::{Catalog, Event, Item, OpenError, Summary};

use crate::failure::{Failure, tell};
use crate::progress::Progress;
use crate::text::count;

/// Shows `visit` each item of the trace at `path`, where `-` is standard input. `progress` is for
/// a command that prints nothing meanwhile.
pub fn read(
    path: &Path,
    catalog: &mut Catalog,
    progress: bool,
    mut visit: impl FnMut(&Item, &Catalog) -> io::Result<()>,
) -> Result<Summary, Failure> {
    read_in_batches(path, catalog, progress, |item, events, catalog| {
        visit(item, catalog)?;
        events.iter().try_for_each(|&event| visit(&Item::Event(event), catalog))
    })
}

/// Like [`read`], but `visit` gets an item together with any number of the events that follow it.
pub(super) fn read_in_batches(
    path: &Path,
    catalog: &mut Catalog,
    progress: bool,
    mut visit: impl FnMut(&Item, &[Event], &Catalog) -> io::Result<()>,
) -> Result<Summary, Failure> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
    catalog.name_trace(&name);
    let input = if is_stdin {
        Ok(Box::new(io::stdin()) as Box<dyn Read>)
    } else {
        File::open(path).map(|file| Box::new(file) as _)
    };
    let size = path.metadata().ok().filter(|_| !is_stdin).map(|metadata| metadata.len());
    let shown = progress && io::stderr().is_terminal();
    let input = input.map(|input| if shown { Box::new(Progress::new(input, size, io::stderr())) } else { input });
    let opened = input.map_err(OpenError::Io).and_then(|input| evtrace_analysis::open(input, catalog));
    let mut reader = opened.map_err(|error| Failure::Input(format!("{name}: {error}")))?;
    while let Some(item) = reader.next(catalog) {
        visit(&item, reader.next_events(), catalog)?;
    }

    let summary = reader.summary().clone();
    drop(reader);
    for warning in &summary.warnings {
        tell(&format!("warning: {name}: {warning}"));
    }
    if summary.dropped_events > 0 {
        tell(&format!("warning: {name}: the tracer dropped {}", count(summary.dropped_events, "event")));
    }
    if summary.unknown_events > 0 {
        tell(&format!(
            "warning: {name}: skipped {} that only a newer evtrace reads",
            count(summary.unknown_events, "event")
        ));
    }
    Ok(summary)
}
