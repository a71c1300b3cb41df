//! One lock, for as long as it has waits that are not yet explained.
//!
//! A hold is recorded when it ends, so the past stays open until something shows that no further
//! hold can reach back into it. Then it is *settled*, and the waits within it can be divided.

use std::collections::BTreeMap;

use evtrace_format::{Nanos, Outcome};

use super::history::{Culprit, History};
use super::{OpenWait, Owner};

/// Shared holds settle the past in batches, since those of concurrent releases can be out of step.
const BATCH: usize = 256;

/// Permits that never come back would keep the past open for ever.
const MOST_UNSETTLED: usize = 1 << 18;

/// A hold, or a run of short ones.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: Nanos,
    pub end: Nanos,
    pub culprit: Culprit,
    /// For a run, the time in which the lock was held.
    pub held: Option<Nanos>,
}

pub(super) struct EndedWait {
    pub wait: OpenWait,
    pub end: Nanos,
    pub outcome: Outcome,
}

#[derive(Default)]
pub(super) struct Timeline {
    pub settled: Nanos,
    pub history: History,
    unsettled: Vec<Span>,
    /// How many of the unexplained waits began at each time.
    starts: BTreeMap<Nanos, u32>,
    pub ended: Vec<EndedWait>,
    /// The number of shared holds in the current batch, and the earliest time that they leave open.
    batch: (usize, Nanos),
}

impl Timeline {
    pub fn new(start: Nanos) -> Self {
        Self { settled: start, ..Self::default() }
    }

    pub fn add_wait(&mut self, start: Nanos) {
        *self.starts.entry(start).or_default() += 1;
    }

    pub fn remove_wait(&mut self, start: Nanos) {
        if let Some(count) = self.starts.remove(&start).filter(|&count| count > 1) {
            self.starts.insert(start, count - 1);
        }
    }

    /// When the oldest unexplained wait began.
    pub fn oldest_wait(&self) -> Option<Nanos> {
        self.starts.keys().next().copied()
    }

    pub fn add_span(&mut self, span: Span) {
        self.unsettled.push(span);
    }

    /// Notes that no later shared hold starts before `open_from`. Gives a time to settle to, now and then.
    pub fn shared_hold_ended(&mut self, open_from: Nanos, now: Nanos) -> Option<Nanos> {
        let (count, earliest) = self.batch;
        let earliest = if count == 0 { open_from } else { earliest.min(open_from) };
        self.batch = ((count + 1) % BATCH, earliest);
        if self.unsettled.len() > MOST_UNSETTLED {
            return Some(now);
        }
        (self.batch.0 == 0).then_some(earliest)
    }

    /// Settles the past up to `until`. `free` gives the owner of time that begins with no holder.
    pub fn settle(&mut self, until: Nanos, free: impl Fn(Nanos) -> Owner) {
        if until <= self.settled {
            return;
        }
        let (mut time, mut active) = (self.settled, Active::default());
        let mut edges: Vec<(Nanos, bool, &Span)> = Vec::with_capacity(2 * self.unsettled.len());
        for span in self.unsettled.iter().filter(|span| span.start.max(time) < span.end.min(until)) {
            edges.extend([(span.start.max(time), true, span), (span.end.min(until), false, span)]);
        }
        edges.sort_unstable_by_key(|&(time, begins, _)| (time, begins));
        for (edge, begins, span) in edges {
            if edge > time {
                active.record(time, edge, free(time), &mut self.history);
                time = edge;
            }
            active.change(span, begins);
        }
        if until > time {
            active.record(time, until, free(time), &mut self.history);
        }
        self.unsettled.retain(|span| span.end > until);
        self.settled = until;
    }
}

/// The spans that cover the instant which a sweep has reached.
#[derive(Default)]
struct Active {
    holders: Vec<(Culprit, u64)>,
    /// The held time and the length of the run among them, if there is one.
    run: Option<(Nanos, Nanos)>,
}

impl Active {
    fn change(&mut self, span: &Span, begins: bool) {
        match (self.holders.iter().position(|&(culprit, _)| culprit == span.culprit), begins) {
            (Some(index), true) => self.holders[index].1 += 1,
            (None, true) => self.holders.push((span.culprit, 1)),
            (Some(index), false) if self.holders[index].1 > 1 => self.holders[index].1 -= 1,
            (Some(index), false) => _ = self.holders.swap_remove(index),
            (None, false) => {}
        }
        if let Some(held) = span.held {
            self.run = begins.then_some((held, span.end - span.start));
        }
    }

    fn record(&self, start: Nanos, end: Nanos, free: Owner, history: &mut History) {
        match (self.holders.as_slice(), self.run) {
            ([], _) => history.push(start, end, [((free, false), 1)].into_iter()),
            (&[(culprit, 1)], Some((held, length))) => {
                history.push(
                    start,
                    end,
                    [(culprit, held.min(length).0), ((free, false), (length - held).0)].into_iter(),
                );
            }
            (holders, _) => history.push(start, end, holders.iter().copied()),
        }
    }
}
