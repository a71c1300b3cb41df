//! What every command says about its traces as a whole.

use std::io::{self, Write};
use std::ops::Range;

use clap::ValueEnum;
use evtrace_analysis::Filter;
use evtrace_format::{ChunkInfo, Nanos, Summary};

use crate::args::{Event, Filters};
use crate::failure::tell;
use crate::text::{count, printable};

#[derive(Default)]
pub struct Coverage {
    /// The time that the recordings have within the filters' range.
    pub duration: Nanos,
    pub dropped_events: u64,
    pub truncated: bool,
    /// As on the command line, if there are any.
    pub filters: Option<String>,
    /// What any of the traces was recorded with.
    recorded: Vec<Event>,
    /// What counts of the recording being read.
    window: Range<Nanos>,
}

impl Coverage {
    pub(super) fn new(filters: &Filters) -> Self {
        Self { filters: filters.describe(), ..Self::default() }
    }

    pub(super) fn start_recording(&mut self, info: &ChunkInfo, filter: &Filter) {
        let window = filter.window(info);
        self.window = window.start.max(info.start)..window.end;
        let events = info.settings.split(',').find_map(|setting| setting.strip_prefix("events="));
        for &event in Event::value_variants() {
            let is_it = |name: &str| name.trim_start_matches("vm-") == event.name();
            if !self.has(event) && events.is_none_or(|events| events.split('+').any(is_it)) {
                self.recorded.push(event);
            }
        }
    }

    pub(super) fn end_recording(&mut self, end: Nanos) {
        self.duration += end.min(self.window.end) - self.window.start;
    }

    pub(super) fn add(&mut self, summary: &Summary) {
        self.dropped_events += summary.dropped_events;
        self.truncated |= summary.truncated();
    }

    pub(super) fn warn_if_outside(&self, filter: &Filter) {
        if self.duration == Nanos::ZERO && filter.from.or(filter.to).is_some() {
            tell("warning: nothing was recorded in that time range; evtrace info shows the start and duration");
        }
    }

    /// Whether any of the traces was recorded with this source on.
    pub fn has(&self, event: Event) -> bool {
        self.recorded.contains(&event)
    }

    pub fn warn_if_missing(&self, event: Event) {
        if !self.has(event) && self.duration > Nanos::ZERO {
            let name = event.name();
            let verb = if name.ends_with('s') { "were" } else { "events were" };
            tell(&format!("warning: {name} {verb} not recorded; record with events={name}"));
        }
    }

    /// Says what is left out or missing. `consequence` is what dropped events mean for this report.
    pub fn write_caveats(&self, consequence: &str, out: &mut dyn Write) -> io::Result<()> {
        if let Some(filters) = &self.filters {
            writeln!(out, "This counts only what passes {}.", printable(filters))?;
        }
        if self.dropped_events > 0 {
            writeln!(out, "The tracer dropped {}, so {consequence}.", count(self.dropped_events, "event"))?;
        }
        if self.truncated {
            writeln!(out, "The trace is cut off or damaged; this covers the part that could be read.")?;
        }
        Ok(())
    }
}
