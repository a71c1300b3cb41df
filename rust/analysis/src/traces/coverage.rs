//! What is known of some traces as a whole.

use std::ops::Range;

use evtrace_format::{Item, Nanos};

use crate::{Filter, Source};

/// How much the traces cover, and what they lack.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// When the earliest recording began, in nanoseconds since 1970.
    pub start: Option<i64>,
    /// The time that the recordings have within the filter's range.
    pub duration: Nanos,
    /// The events that the tracer could not write.
    pub dropped_events: u64,
    /// Whether a trace is cut off or damaged.
    pub truncated: bool,
    /// The filter's [description](Filter::description).
    pub filters: Option<String>,
    recorded: [bool; Source::ALL.len()],
    /// What counts of the recording being read.
    window: Range<Nanos>,
}

impl Coverage {
    pub(super) fn feed(&mut self, item: &Item, filter: &Filter) {
        match item {
            Item::Start(info) => {
                let (window, start) = (filter.window(info), info.wall_offset.saturating_add_unsigned(info.start.0));
                self.window = window.start.max(info.start)..window.end;
                self.start = Some(start.min(self.start.unwrap_or(start)));
                let events = info.settings.split(',').find_map(|setting| setting.strip_prefix("events="));
                for source in Source::ALL {
                    let is_it = |name: &str| name.trim_start_matches("vm-") == source.name();
                    self.recorded[source as usize] |= events.is_none_or(|events| events.split('+').any(is_it));
                }
            }
            Item::End(end) => self.duration += self.window.end.min(*end) - self.window.start,
            Item::Event(_) => {}
        }
    }

    /// Whether any of the traces was recorded with this source on.
    pub fn has(&self, source: Source) -> bool {
        self.recorded[source as usize]
    }
}
