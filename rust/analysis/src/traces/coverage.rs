//! What is known of some traces as a whole.

use evtrace_format::{Body, Catalog, Event, Item, Nanos, Summary};

use crate::{Filter, Source, Trace, Window};

/// Walks that take more than one in this many of the time move the shares of a report by as many points.
const DISTURBING: u64 = 50;

/// How much the traces cover, and what they lack.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// When the earliest recording began, in nanoseconds since 1970.
    pub start: Option<i64>,
    /// The time that the recordings have within the filter's range.
    pub duration: Nanos,
    /// The events that the tracer could not write.
    pub dropped_events: u64,
    /// Those that it wrote.
    pub events: u64,
    /// The part of `duration` from which events are missing.
    pub lossy: Nanos,
    /// The threads, stacks and other names that the tracer had no room for.
    pub dropped_names: u64,
    /// Whether a trace is of a format from before locks had names.
    pub lacks_lock_names: bool,
    /// Whether a trace is cut off or damaged.
    pub truncated: bool,
    /// The names of those, and of the traces that have dropped events.
    pub incomplete: Vec<String>,
    /// What the programs say they have done in `duration`.
    pub operations: f64,
    /// The time in which owners took their stacks for `precision=exact`, where that was enough to disturb the program;
    /// and the length of those stretches.
    pub disturbance: Option<(Nanos, Nanos)>,
    /// How many recordings there are, and how many of them tell of operations.
    recordings: [u64; 2],
    /// Whether the one being read does.
    counts_operations: bool,
    /// The filter's [description](Filter::description).
    pub filters: Option<String>,
    /// Whether a recording sampled methods in a JVM whose compiled loops have no polls.
    pub unpolled_loops: bool,
    recorded: [bool; Source::ALL.len()],
    /// What counts of the recording being read.
    window: Window,
    /// Its start, and the end of its latest loss.
    since: (Nanos, Nanos),
}

impl Coverage {
    pub(crate) fn feed(&mut self, item: &Item, events: &[Event], filter: &Filter, catalog: &Catalog) {
        match item {
            Item::Start(info) => {
                (self.window, self.since) = (filter.window(info), (info.start, info.start));
                let start = info.wall_offset.saturating_add_unsigned(info.start.0);
                self.start = Some(start.min(self.start.unwrap_or(start)));
                self.unpolled_loops |= info.unpolled_loops;
                let events = info.settings.split(',').find_map(|setting| setting.strip_prefix("events="));
                for source in Source::ALL {
                    let is_it = |name: &str| name.trim_start_matches("vm-") == source.name();
                    self.recorded[source as usize] |= events.is_none_or(|events| events.split('+').any(is_it));
                }
            }
            Item::End(end) => {
                self.duration += self.window.part_of(self.since.0..*end, catalog);
                self.recordings[0] += 1;
                self.recordings[1] += u64::from(std::mem::take(&mut self.counts_operations));
            }
            Item::Event(event) => self.count(event, catalog),
        }
        events.iter().for_each(|event| self.count(event, catalog));
    }

    #[inline]
    fn count(&mut self, event: &Event, catalog: &Catalog) {
        if let Body::Operations(done) = &event.body {
            self.operations += done.count as f64 * self.share_of(event.time, done.span, catalog);
            self.counts_operations = true;
        }
        if let Body::Walked(walks) = &event.body
            && walks.walking > Nanos::millis(1).max(Nanos(walks.span.0 / DISTURBING))
        {
            let share = self.share_of(event.time, walks.span, catalog);
            let (walking, span) = self.disturbance.unwrap_or_default();
            let part = |time: Nanos| Nanos((time.0 as f64 * share) as u64);
            self.disturbance = Some((walking + part(walks.walking), span + part(walks.span))).filter(|it| it.1.0 > 0);
        }
        let Body::Loss(loss) = &event.body else { return self.events += 1 };
        let (start, end) = (event.time.max(self.since.1), (event.time + loss.span).max(self.since.1));
        self.lossy += self.window.part_of(start..end, catalog);
        self.since.1 = end;
    }

    /// How much counts of the `span` that ends at `end`.
    fn share_of(&mut self, end: Nanos, span: Nanos, catalog: &Catalog) -> f64 {
        if span == Nanos::ZERO {
            return self.window.at(end, catalog).contains(&end).into();
        }
        self.window.part_of((end - span).max(self.since.0)..end, catalog).0 as f64 / span.0 as f64
    }

    /// Whether there are operations, and no recording has failed to count its own.
    pub fn has_operations(&self) -> bool {
        self.operations > 0.0 && self.recordings[0] == self.recordings[1]
    }

    pub(super) fn add(&mut self, Trace { name, .. }: &Trace, trace: &Summary) {
        self.incomplete.extend((trace.truncated() || trace.dropped_events > 0).then(|| name.display().to_string()));
        self.dropped_events += trace.dropped_events;
        self.dropped_names = self.dropped_names.saturating_add(trace.dropped_names);
        self.lacks_lock_names |= trace.chunks > 0 && trace.version < (1, 2);
        self.truncated |= trace.truncated();
    }

    /// Whether any of the traces was recorded with this source on.
    pub fn has(&self, source: Source) -> bool {
        self.recorded[source as usize]
    }
}
