//! What every form of report says about its traces as a whole.

use std::io::{self, Write};

use evtrace_format::{Catalog, Item, Nanos};

use crate::args::ReportArgs;
use crate::failure::{Failure, tell};
use crate::text::count;
use crate::traces;

#[derive(Default)]
pub struct Coverage {
    pub duration: Nanos,
    pub dropped_events: u64,
    pub truncated: bool,
    /// Whether any of the traces was recorded with the report's source on.
    pub recorded: bool,
}

impl Coverage {
    /// Shows `visit` each item of each trace.
    pub fn read(
        args: &ReportArgs,
        catalog: &mut Catalog,
        mut visit: impl FnMut(&Item, &Catalog),
    ) -> Result<Self, Failure> {
        let (mut coverage, name) = (Self::default(), args.event.name());
        for path in &args.traces {
            let summary = traces::read(path, catalog, true, |item, catalog| {
                if let Item::Start(info) = item {
                    let events = info.settings.split(',').find_map(|setting| setting.strip_prefix("events="));
                    let is_it = |event: &str| event.trim_start_matches("vm-") == name;
                    coverage.recorded |= events.is_none_or(|events| events.split('+').any(is_it));
                }
                visit(item, catalog);
                Ok(())
            })?;
            coverage.duration += summary.duration;
            coverage.dropped_events += summary.dropped_events;
            coverage.truncated |= summary.truncated();
        }
        if !coverage.recorded && coverage.duration > Nanos::ZERO {
            let verb = if name.ends_with('s') { "were" } else { "events were" };
            tell(&format!("warning: {name} {verb} not recorded; record with events={name}"));
        }
        Ok(coverage)
    }

    /// Says what is missing. `consequence` is what dropped events mean for this report.
    pub fn write_caveats(&self, consequence: &str, out: &mut dyn Write) -> io::Result<()> {
        if self.dropped_events > 0 {
            writeln!(out, "The tracer dropped {}, so {consequence}.", count(self.dropped_events, "event"))?;
        }
        if self.truncated {
            writeln!(out, "The trace is cut off or damaged; this covers the part that could be read.")?;
        }
        Ok(())
    }
}
