//! Opens the traces that a command is given, and warns of what they lack.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use evtrace_analysis::{Coverage, Files, Filter, Opener, Source, Traces};
use evtrace_format::{Catalog, Nanos, Summary, Warning};
use evtrace_text::count;

use crate::args::Filters;
use crate::failure::{Failure, tell};
use crate::progress::Progress;

pub struct Reader<'a> {
    filters: &'a Filters,
    filter: Filter,
    /// The only one that the command looks at.
    source: Option<Source>,
    shows_progress: bool,
}

impl<'a> Reader<'a> {
    /// Refuses a filter that no event of the source could pass.
    pub fn new(filters: &'a Filters, source: Option<Source>) -> Result<Self, Failure> {
        let filter = filters.filter()?;
        if let Some((source, misfit)) = source.and_then(|source| Some((source, filter.misfit(source)?))) {
            return Err(Failure::Usage(format!("--{} does not apply to --event {}", misfit.name(), source.name())));
        }
        Ok(Self { filters, filter, source, shows_progress: io::stderr().is_terminal() })
    }

    /// For a command that prints as it reads.
    pub fn without_progress(self) -> Self {
        Self { shows_progress: false, ..self }
    }

    /// The path `-` is standard input.
    pub fn traces(&'a self, paths: &'a [PathBuf]) -> Traces<'a> {
        Traces { paths, filter: &self.filter, opener: self }
    }
}

impl Opener for Reader<'_> {
    fn open(&self, path: &Path) -> (String, io::Result<Box<dyn Read>>) {
        let is_stdin = path == Path::new("-");
        let (name, input) =
            if is_stdin { ("standard input".into(), Ok(Box::new(io::stdin()) as _)) } else { Files.open(path) };
        let size = path.metadata().ok().filter(|_| !is_stdin).map(|metadata| metadata.len());
        let with_progress = |input| Box::new(Progress::new(input, size, io::stderr())) as _;
        (name, if self.shows_progress { input.map(with_progress) } else { input })
    }

    fn warn(&self, name: &str, warning: &Warning) {
        // The line of progress is still there.
        if self.shows_progress {
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
        tell(&format!("warning: {name}: {warning}"));
    }

    fn closed(&self, name: &str, summary: &Summary) {
        if summary.dropped_events > 0 {
            tell(&format!("warning: {name}: the tracer dropped {}", count(summary.dropped_events, "event")));
        }
        if summary.unknown_events > 0 {
            let events = count(summary.unknown_events, "event");
            tell(&format!("warning: {name}: skipped {events} that only a newer evtrace reads"));
        }
    }

    fn analysed(&self, coverage: &Coverage, catalog: &Catalog) {
        let is_empty = coverage.duration == Nanos::ZERO;
        if is_empty && self.filter.from.or(self.filter.to).is_some() {
            tell("warning: nothing was recorded in that time range; evtrace info shows the start and duration");
        }
        self.filters.warn_of_unmatched(catalog);
        if let Some(name) = self.source.filter(|&source| !is_empty && !coverage.has(source)).map(Source::name) {
            let verb = if name.ends_with('s') { "were" } else { "events were" };
            tell(&format!("warning: {name} {verb} not recorded; record with events={name}"));
        }
    }
}
