//! Measures a thread's own work between two instants.

use std::ops::Range;

use evtrace_format::Nanos;

use super::log::Life;

/// A set of instants: stretches that lie apart, each with the length of all before it.
struct Spans(Vec<(Range<Nanos>, Nanos)>);

impl Spans {
    fn union(parts: [&[Range<Nanos>]; 2]) -> Self {
        let (mut all, mut spans) = (parts.concat(), Vec::<(Range<Nanos>, Nanos)>::new());
        all.sort_by_key(|span| span.start);
        for span in all {
            match spans.last_mut() {
                Some((last, _)) if span.start <= last.end => last.end = last.end.max(span.end),
                last => {
                    let before = last.map_or(Nanos::ZERO, |(last, before)| *before + (last.end - last.start));
                    spans.push((span, before));
                }
            }
        }
        Self(spans)
    }

    fn before(&self, time: Nanos) -> Nanos {
        let begun = &self.0[..self.0.partition_point(|(span, _)| span.start < time)];
        begun.last().map_or(Nanos::ZERO, |(span, before)| *before + (span.end.min(time) - span.start))
    }

    fn within(&self, time: &Range<Nanos>) -> Nanos {
        self.before(time.end) - self.before(time.start)
    }
}

/// What is left of a thread's time without the waits that a replay works out anew.
pub struct OwnTime {
    idle: Spans,
    idle_or_running: Spans,
    idle_or_queued: Spans,
}

impl OwnTime {
    pub fn new(life: &Life, idle: &[Range<Nanos>]) -> Self {
        let [idle, idle_or_running, idle_or_queued] =
            [&[][..], &life.running, &life.queued].map(|other| Spans::union([idle, other]));
        Self { idle, idle_or_running, idle_or_queued }
    }

    /// The time on a core, that in which the thread slept or read, and that in which it waited for a core.
    pub fn within(&self, time: Range<Nanos>) -> [Nanos; 3] {
        let idle = self.idle.within(&time);
        let [running, queued] = [&self.idle_or_running, &self.idle_or_queued].map(|spans| spans.within(&time) - idle);
        [running, time.end - time.start - idle - running - queued, queued]
    }
}
