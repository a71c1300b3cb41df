//! One lock, for as long as it has waits that are not yet explained.
//!
//! A hold is recorded when it ends, so the past stays open until something shows that no further
//! hold can reach back into it. Then it is *settled*, and the waits within it can be divided.

use std::collections::VecDeque;

use evtrace_format::{Nanos, Outcome, ThreadId};

use super::OpenWait;
use super::crowd::Crowd;
use super::culprits::CulpritId;
use super::gaps::{Gaps, Successor};
use super::history::History;
use super::portion::scale;

/// Shared holds settle the past in batches, since those of concurrent releases can be out of step.
const BATCH: usize = 256;

/// Permits that never come back would keep the past open for ever.
const MOST_UNSETTLED: usize = 1 << 18;

/// A hold, or a run of short ones.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: Nanos,
    pub end: Nanos,
    pub culprit: CulpritId,
    /// For a run, the time in which the lock was held.
    pub held: Option<Nanos>,
    /// A pool makes a new item. Meanwhile nobody else is to blame.
    pub creates: bool,
}

impl Span {
    /// Records a part of this span in which it is the only one.
    #[inline]
    fn record(&self, start: Nanos, end: Nanos, gaps: &Gaps, next: &mut Successor, history: &mut History) {
        let length = self.end - self.start;
        match self.held {
            Some(held) if held < length => {
                let held = scale((end - start).0, held.0, length.0);
                let [prompt, paused, late] = gaps.divide((start, end), end - start - Nanos(held), next, self.culprit);
                history.push_shared(start, end, &[(self.culprit, held), prompt, paused, late])
            }
            _ => history.push(start, end, self.culprit),
        }
    }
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
    pub crowd: Crowd,
    /// How many waits have begun, and are not yet explained.
    pub waiters: usize,
    unsettled: Vec<Span>,
    /// For each wait from the oldest unexplained one on: where the history stood when it began, or
    /// `None` if it has been explained.
    waits: VecDeque<Option<usize>>,
    /// The ticket of the first of those.
    first_ticket: usize,
    pub ended: Vec<EndedWait>,
    /// The number of shared holds in the current batch, and the earliest time that they leave open.
    batch: (usize, Nanos),
    next: Successor,
    /// Shared acquisitions are not followed, so each hold is taken to be a waiter's.
    has_shared: bool,
}

impl Timeline {
    /// Makes a timeline that has no waits ready for another lock.
    pub fn restart(&mut self, start: Nanos) {
        self.history.clear();
        self.unsettled.clear();
        (self.batch, self.next, self.has_shared, self.crowd) = Default::default();
        self.settled = start;
    }

    /// Returns the wait's ticket. It may not begin in the settled past.
    #[inline]
    pub fn add_wait(&mut self, thread: ThreadId) -> usize {
        if thread.is_known() {
            self.next.thread = thread;
        }
        self.waiters += 1;
        self.waits.push_back(Some(self.history.position()));
        self.first_ticket + self.waits.len() - 1
    }

    /// Returns the number of the first piece of history that can reach into the wait.
    #[inline]
    pub fn remove_wait(&mut self, ticket: usize) -> usize {
        self.waiters -= 1;
        let first = self.waits[ticket - self.first_ticket].take();
        while self.waits.front() == Some(&None) {
            self.waits.pop_front();
            self.first_ticket += 1;
        }
        first.unwrap_or(self.history.position())
    }

    /// Forgets the history that no wait needs. Says whether there are waits left.
    #[inline]
    pub fn forget_explained(&mut self) -> bool {
        self.waits.front().copied().flatten().map(|first| self.history.forget_before(first)).is_some()
    }

    #[inline]
    pub fn add_span(&mut self, span: Span) {
        self.unsettled.push(span);
    }

    /// A waiter has taken the lock, at the end of the settled past.
    #[inline]
    pub fn waiter_has_run(&mut self) {
        self.next.missed = Nanos::ZERO;
    }

    /// Notes that no later shared hold starts before `open_from`. Gives a time to settle to, now and then.
    pub fn shared_hold_ended(&mut self, open_from: Nanos, now: Nanos) -> Option<Nanos> {
        let (count, earliest) = self.batch;
        let earliest = if count == 0 { open_from } else { earliest.min(open_from) };
        (self.batch, self.has_shared) = (((count + 1) % BATCH, earliest), true);
        if self.unsettled.len() > MOST_UNSETTLED {
            return Some(now);
        }
        (self.batch.0 == 0).then_some(earliest)
    }

    /// Settles the past up to `until`.
    #[inline]
    pub fn settle(&mut self, until: Nanos, gaps: &Gaps) {
        if until <= self.settled {
            return;
        }
        if self.unsettled.is_sorted_by(|earlier, later| earlier.end <= later.start) {
            self.settle_one_by_one(until, gaps);
        } else {
            self.sweep(until, gaps);
        }
        self.unsettled.retain(|span| span.end > until);
        self.settled = until;
    }

    /// For spans that follow each other, as those of an exclusive lock do.
    #[inline]
    fn settle_one_by_one(&mut self, until: Nanos, gaps: &Gaps) {
        let mut time = self.settled;
        for span in &self.unsettled {
            let (start, end) = (span.start.max(time), span.end.min(until));
            if start >= end {
                continue;
            }
            if start > time {
                gaps.record(time, start, &mut self.next, &mut self.history);
            }
            span.record(start, end, gaps, &mut self.next, &mut self.history);
            if self.has_shared {
                self.next.missed = Nanos::ZERO;
            }
            time = end;
        }
        if until > time {
            gaps.record(time, until, &mut self.next, &mut self.history);
        }
    }

    #[inline(never)]
    fn sweep(&mut self, until: Nanos, gaps: &Gaps) {
        let (mut time, mut active) = (self.settled, Active::default());
        let mut edges: Vec<(Nanos, bool, &Span)> = Vec::with_capacity(2 * self.unsettled.len());
        for span in self.unsettled.iter().filter(|span| span.start.max(time) < span.end.min(until)) {
            edges.extend([(span.start.max(time), true, span), (span.end.min(until), false, span)]);
        }
        edges.sort_unstable_by_key(|&(time, begins, _)| (time, begins));
        for (edge, begins, span) in edges {
            if edge > time {
                active.record(time, edge, gaps, &mut self.next, &mut self.history);
                time = edge;
            }
            active.change(span, begins);
            if self.has_shared {
                self.next.missed = Nanos::ZERO;
            }
        }
        if until > time {
            active.record(time, until, gaps, &mut self.next, &mut self.history);
        }
    }
}

/// The spans that cover the instant which a sweep has reached.
#[derive(Default)]
struct Active {
    holders: Vec<(CulpritId, u64)>,
    creators: Vec<(CulpritId, u64)>,
    /// The run among them, if there is one.
    run: Option<Span>,
}

impl Active {
    fn change(&mut self, span: &Span, begins: bool) {
        let holders = if span.creates { &mut self.creators } else { &mut self.holders };
        match (holders.iter().position(|&(culprit, _)| culprit == span.culprit), begins) {
            (Some(index), true) => holders[index].1 += 1,
            (None, true) => holders.push((span.culprit, 1)),
            (Some(index), false) if holders[index].1 > 1 => holders[index].1 -= 1,
            (Some(index), false) => _ = holders.swap_remove(index),
            (None, false) => {}
        }
        if span.held.is_some() {
            self.run = begins.then_some(*span);
        }
    }

    fn record(&self, start: Nanos, end: Nanos, gaps: &Gaps, next: &mut Successor, history: &mut History) {
        match (if self.creators.is_empty() { &self.holders[..] } else { &self.creators }, self.run) {
            ([], _) => gaps.record(start, end, next, history),
            ([(_, 1)], Some(run)) => run.record(start, end, gaps, next, history),
            (holders, _) => history.push_shared(start, end, holders),
        }
    }
}
