//! The end of a loan.

use std::sync::atomic::Ordering::Relaxed;

use evtrace_format::{Hold, Nanos, Sampling, Section};

use super::resting::Ended;
use super::table::{Habits, Pool};
use super::{Books, ItemKey, Loan, PoolKey};
use crate::manager::Site;
use crate::sources::locks::holding::hold;
use crate::vm::JavaThread;
use crate::{Recorder, TraceManager, clock};

/// The search for a pool's oldest loan goes through all threads' loans, so its result serves for this long.
const OLDEST_KEEPS: Nanos = Nanos::millis(2);

/// What was out before a pool got its hooks is expected back for this long. Until then, the past is left open.
const UNSEEN_EXPECTED: Nanos = Nanos::millis(60_000);

/// What is known of an item that a pool gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// It was out, but may have gone out under another key, as within a wrapper.
    Given,
    /// It was out, under this key.
    Returned,
    /// It is thrown away, and need not have been out.
    Discarded,
}

/// A loan that has ended and leaves something to do, for [`Recorder::finish_give`].
#[must_use]
pub struct Given {
    pub(super) loan: Loan,
    pub(super) time: Nanos,
    /// It began before it was seen.
    pub(super) at_least: bool,
}

impl Books {
    /// Takes out the latest loan that passes a test, in the shard of `thread`.
    #[inline]
    pub(super) fn take_own(&self, thread: u64, test: impl Fn(&Loan) -> bool) -> Option<Loan> {
        let mut shard = self.shard(thread);
        let place = shard.loans.iter().rposition(test)?;
        Some(shard.loans.remove(place))
    }

    fn take_any(&self, test: impl Fn(&Loan) -> bool) -> Option<Loan> {
        (0..self.shards.len() as u64).find_map(|shard| self.take_own(shard, &test))
    }

    /// The loan that an item ends.
    #[inline]
    fn take_loan(&self, thread: u64, (key, habits): (PoolKey, &Habits), item: ItemKey, way: Way) -> Option<Loan> {
        if item.0 != 0 {
            let is_it = |loan: &Loan| loan.pool == key && loan.item == Some(item);
            if let Some(loan) = self.take_own(thread, is_it).or_else(|| self.take_any(is_it)) {
                if !habits.keeps_keys.load(Relaxed) {
                    habits.keeps_keys.store(true, Relaxed);
                }
                return Some(loan);
            }
        }
        // Where keys do come back, one that was not out is given back twice, or fills the pool.
        if way != Way::Given || item.0 != 0 && habits.keeps_keys.load(Relaxed) {
            return None;
        }
        let is_out = |loan: &Loan| loan.pool == key && loan.item.is_some();
        self.take_own(thread, |loan| is_out(loan) && loan.thread == thread).or_else(|| {
            let mut oldest = Nanos(u64::MAX);
            self.for_each_loan(key, |loan| oldest = if is_out(loan) { oldest.min(loan.since) } else { oldest });
            // Another thread may have ended that one meanwhile.
            self.take_any(|loan| is_out(loan) && loan.since == oldest).or_else(|| self.take_any(is_out))
        })
    }

    /// A time before which no hold begins that is yet to be recorded.
    pub(super) fn oldest(&self, Pool { key, habits, .. }: Pool, now: Nanos) -> Nanos {
        let (oldest, found_at) = &habits.oldest;
        if habits.has_unseen.load(Relaxed) && now - habits.first_seen.get() < UNSEEN_EXPECTED {
            return habits.first_seen.get();
        }
        if now - found_at.get() >= OLDEST_KEEPS {
            found_at.set(now);
            let mut earliest = now;
            self.for_each_loan(key, |loan| earliest = earliest.min(loan.start.unwrap_or(now)));
            oldest.set(earliest);
        }
        oldest.get()
    }
}

impl TraceManager {
    /// A thread is about to give an item back to a pool.
    #[inline]
    pub fn give(&self, thread: u64, key: PoolKey, item: ItemKey, way: Way) -> Option<Given> {
        let Some((books, pool, state)) = self.pool(key) else {
            // A pool that has never been exhausted need not be tracked yet, and one may have lost its slot.
            let (books, habits) = (self.sources.pools.books.get()?, Habits::default());
            return self.end_loan(books.take_loan(thread, (key, &habits), item, way)?);
        };
        let Some(loan) = books.take_loan(thread, (key, pool.habits), item, way) else {
            let (since, is_unseen) = (pool.habits.first_seen.get(), pool.habits.has_unseen.load(Relaxed));
            let loan = Loan { pool: key, item: Some(item), thread, since, start: Some(since), taker: None };
            let counts = is_unseen && way != Way::Discarded && state.was_contended_since(since);
            return counts.then(|| Given { loan, time: clock::now(), at_least: true });
        };
        if loan.thread != thread {
            pool.habits.longest_passed_on.raise(clock::now() - loan.since);
        }
        self.end_loan(loan)
    }

    /// Says what is left to do for a loan that has been taken out.
    #[inline]
    pub(super) fn end_loan(&self, loan: Loan) -> Option<Given> {
        let is_wanted = loan.start.zip(self.pool(loan.pool)).is_some_and(|(start, (books, pool, state))| {
            if !state.is_armed() {
                return false;
            }
            let (now, was_contended) = (clock::now(), state.was_contended_since(start));
            state.released_at.raise(now);
            // Loans that began after the last wait explain nothing, so the pool need not stay armed for them.
            if !state.has_waiters() && books.oldest(pool, now) > state.last_wait_end.get() {
                state.try_disarm();
            }
            was_contended
        });
        let loan = Loan { start: loan.start.filter(|_| is_wanted), ..loan };
        (is_wanted || loan.taker.is_some() || self.mode().steps()).then(|| Given {
            loan,
            time: clock::now(),
            at_least: false,
        })
    }
}

impl Recorder {
    /// Completes what [`TraceManager::give`] has begun: walks the stack of the calling thread, and writes the record.
    pub fn finish_give(&mut self, thread: &dyn JavaThread, Given { loan, time, at_least }: Given) {
        let (manager, mode) = (self.manager, self.mode());
        manager.let_go_of(loan.taker);
        let Some((books, pool, state)) = manager.pool(loan.pool) else { return };
        if !mode.locks() || time < manager.started() || manager.mutes(mode, thread.id()) {
            return;
        }
        let (rest, length) = (&pool.habits.rest, time - loan.since);
        let mut section = None;
        if mode.steps() && loan.item.is_some() && state.was_contended_since(manager.started()) {
            let passed_on = loan.thread != thread.id();
            let own = Section { duration: length, permits: 1, begun_unseen: at_least, passed_on, ..Section::default() };
            section = self.section((pool.lock, thread.id() as u32), own, time);
        }
        let Some(start) = loan.start else {
            return section.into_iter().for_each(|it| self.record_hold(thread, pool.lock, (None, Some(it)), time));
        };
        let (start, at_least) = (start.max(manager.started()), at_least || start < manager.started());
        let oldest = time - books.oldest(pool, time);
        let hold = Hold { shared: true, oldest, ..hold(time - start, at_least, Sampling::Exact) };
        if loan.item.is_some() && !rest.is_on() {
            self.warm(rest, length, time);
            return self.record_hold(thread, pool.lock, (Some(hold), section), time);
        }
        let site = if loan.item.is_some() { self.site(thread, mode) } else { self.creating_site(thread) };
        if !rest.defer(Ended::Hold { site, start, length }) {
            let Site { thread, stack } = site;
            self.emit([Hold { lock: state.id(manager), thread, stack, ..hold }.at(time)]);
        }
    }
}
