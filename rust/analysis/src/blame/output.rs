//! The way from the blame algorithm to its observer: through the chains, if they are asked for, and the filter.

use std::ops::Range;

use evtrace_format::{Catalog, Cause, LockId, Nanos, ThreadId};

use super::division::{Division, Explained};
use super::roots::Roots;
use super::{Held, Link, Observation, Observer};
use crate::filter::Matcher;

/// What lasts from one item to the next.
pub(super) struct Stages {
    /// The filter's time range in this recording.
    pub window: Range<Nanos>,
    pub roots: Option<Box<Roots>>,
    pub sieve: Option<Box<Sieve>>,
}

/// Applies the filter's tests.
pub(super) struct Sieve {
    matcher: Matcher,
    /// Scratch space for one wait.
    kept: Division,
}

impl Sieve {
    pub fn new(matcher: Matcher) -> Self {
        Self { matcher, kept: Division::default() }
    }

    fn pick(&mut self, wait: &Explained, all: &Division, catalog: &Catalog) -> Option<&Division> {
        let (matcher, Link { thread, stack, lock }) = (&mut self.matcher, wait.waiter);
        if !matcher.thread(thread, catalog) || !matcher.lock(lock, wait.cause, catalog) {
            return None;
        }
        let waiter_has_frame = matcher.stack(stack, catalog);
        self.kept.pick(all, |share| {
            let (owner, owner_stack) = share.owner.ids();
            matcher.owner(owner, catalog) && (waiter_has_frame || matcher.stack(owner_stack, catalog))
        });
        (!self.kept.shares.is_empty()).then_some(&self.kept)
    }
}

pub(super) struct Output<'a> {
    pub observer: &'a mut dyn Observer,
    pub catalog: &'a Catalog,
    pub stages: &'a mut Stages,
}

impl Output<'_> {
    /// The part of a wait that lies in the time range, if any does.
    #[inline]
    pub fn clip(&self, start: Nanos, end: Nanos) -> Option<(Nanos, Nanos)> {
        let (from, to) = (start.max(self.stages.window.start), end.min(self.stages.window.end));
        (from < to || (from, to) == (start, end)).then_some((from, to))
    }

    /// Whether all of a wait passes the tests, whoever its owners are.
    pub fn passes_whole(&mut self, Link { thread, stack, lock }: Link) -> bool {
        let (Some(Sieve { matcher, .. }), catalog) = (self.stages.sieve.as_deref_mut(), self.catalog) else {
            return true;
        };
        matcher.thread(thread, catalog)
            && matcher.lock(lock, Cause::Lock, catalog)
            && matcher.stack(stack, catalog)
            && matcher.owner(ThreadId::UNKNOWN, catalog)
    }

    /// Whether the holds count that a lock has at this time.
    pub fn admits_holds(&mut self, lock: LockId, time: Nanos) -> bool {
        let passes = |sieve: &mut Sieve| sieve.matcher.lock(lock, Cause::Lock, self.catalog);
        self.stages.window.contains(&time) && self.stages.sieve.as_deref_mut().is_none_or(passes)
    }

    #[inline]
    pub fn held(&mut self, hold: &Held, time: Nanos) {
        let is_in_range = self.stages.window.contains(&time);
        let sieve = self.stages.sieve.as_mut();
        if (is_in_range || hold.unfinished)
            && sieve.is_none_or(|sieve| sieve.matcher.lock(hold.lock, Cause::Lock, self.catalog))
        {
            let hold = Held { count: if is_in_range { hold.count } else { 0 }, ..*hold };
            self.observer.observed(Observation::Held(&hold), self.catalog);
        }
    }

    #[inline]
    pub fn blocked(&mut self, wait: &Explained, division: &Division) {
        match &mut self.stages.roots {
            Some(roots) => roots.add(wait, division, self.catalog),
            None => self.deliver(wait, division),
        }
    }

    #[inline]
    pub fn are_chains_due(&self) -> bool {
        self.stages.roots.as_ref().is_some_and(|roots| roots.is_due())
    }

    /// Passes on the waits whose chains are known. `unexplained` are the waits that are still to come here.
    pub fn release_chains(&mut self, unexplained: impl Iterator<Item = (ThreadId, Range<Nanos>)>) {
        if let Some(mut roots) = self.stages.roots.take() {
            roots.release(unexplained, self.catalog, |wait, division| self.deliver(wait, division));
            self.stages.roots = Some(roots);
        }
    }

    #[inline]
    fn deliver(&mut self, wait: &Explained, division: &Division) {
        let kept = match &mut self.stages.sieve {
            Some(sieve) => sieve.pick(wait, division, self.catalog),
            None => Some(division),
        };
        if let Some(division) = kept {
            self.observer.blocked(&wait.with(division), self.catalog);
        }
    }
}
