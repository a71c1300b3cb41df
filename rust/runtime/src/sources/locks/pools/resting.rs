//! The rest of a very hot pool, in which its waits and loans are sampled.
//!
//! A stack costs as much as a very short loan itself. So during a rest, a wait or a loan counts from the first of the
//! ticker's visits that finds it, to the first that does not. Most fall between two visits, and are never recorded.
//! One is found in proportion to its length, so each is credited that length on average.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use evtrace_format::{Event, Hold, Nanos, Outcome, Sampling, WaitBegin, WaitEnd, WaitId, WaitLength};
use parking_lot::Mutex;

use super::borrowing::ATTEMPT;
use super::table::Pool;
use super::{Blocking, Books};
use crate::manager::Site;
use crate::sources::locks::holding::hold;
use crate::sources::locks::sampler::LONG_HOLD;
use crate::sources::locks::{LockState, OpenWait, Time, Wanted};
use crate::{Recorder, TraceManager, clock};

/// A pool is very hot once short loans for which others wait have come faster than one per `SPACING` for long enough
/// to run up `BURST`: 2,000 a second, after the first thousand.
const SPACING: Nanos = Nanos::micros(500);
const BURST: Nanos = Nanos::millis(500);

/// A rest goes on for at most this long once they have stopped.
const COOLING: Nanos = Nanos::millis(1000);

/// The least time between two visits that count.
const VISIT: Nanos = Nanos::millis(8);

/// So many of a pool's holders are asked for their stacks, and only if they have had their loans for this long.
const MOST_ASKED: usize = 16;
const YOUNGEST_ASKED: Nanos = LONG_HOLD;

/// A wait or a loan that a visit has found, and that has ended since. It truly lasted for `length`.
#[derive(Clone, Copy)]
pub(super) enum Ended {
    Wait { wait: WaitId, outcome: Outcome, length: Nanos },
    Hold { site: Site, start: Nanos, length: Nanos },
}

#[derive(Default)]
pub(super) struct Rest {
    /// A hook reads it with its thread's shard held, so a visit that follows a change finds all that went by the old value.
    is_on: AtomicBool,
    /// When the pool will have cooled down, if no more short loans come.
    cool_at: Time,
    visited_at: Time,
    /// What the next visit is to write. `None` unless the pool rests.
    ended: Mutex<Option<Vec<Ended>>>,
}

impl Rest {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    /// Leaves an end to the next visit, if the pool still rests.
    pub fn defer(&self, ended: Ended) -> bool {
        self.ended.lock().as_mut().map(|all| all.push(ended)).is_some()
    }

    pub fn deferred(&self) -> Vec<Ended> {
        self.ended.lock().clone().unwrap_or_default()
    }

    /// Notes so many loans of this length. A race loses one, which does no harm.
    fn warm(&self, count: u64, length: Nanos, now: Nanos) {
        if length < LONG_HOLD {
            self.cool_at.set((self.cool_at.get().max(now) + Nanos(SPACING.0 * count)).min(now + COOLING));
        }
    }

    fn is_hot(&self, now: Nanos) -> bool {
        self.cool_at.get() > if self.is_on() { now } else { now + BURST }
    }
}

impl Recorder {
    /// A loan for which others have waited has ended, outside a rest.
    pub(super) fn warm(&self, rest: &Rest, length: Nanos, now: Nanos) {
        rest.warm(1, length, now);
        if rest.is_hot(now) {
            self.manager.sources.pools.scribe.lock().get_or_insert_with(|| Recorder::new(self.manager, 0));
        }
    }
}

impl Ended {
    /// Its records, at the visit at `now`. `oldest` is the age of the oldest hold that may be recorded later.
    pub fn events(self, manager: &TraceManager, state: &LockState, oldest: Nanos, now: Nanos) -> [Event; 2] {
        match self {
            Self::Wait { wait, outcome, length } => {
                [WaitLength { wait, length }.at(now), WaitEnd { wait, outcome }.at(now)]
            }
            Self::Hold { site: Site { thread, stack }, start, length } => {
                let (lock, stretched) = (state.id(manager), hold(now - start, false, Sampling::Stackless));
                let hold = Hold { lock, thread, shared: true, oldest, length, ..stretched };
                let sample = Hold { stack, duration: Nanos::ZERO, sampling: Sampling::Sample, ..hold };
                [sample.at(now), hold.at(now)]
            }
        }
    }
}

impl TraceManager {
    /// The ticker visits a lock. If that is a pool, this adds the holders that are to be sampled, and says whether the
    /// visits must go on though nobody waits.
    pub(crate) fn visit_pool(&self, state: &LockState, wanted: &mut Wanted) -> bool {
        let Some((books, pool)) = self.pool_of(state) else { return false };
        let (rest, mut scribe) = (&pool.habits.rest, self.sources.pools.scribe.lock());
        let (mode, now) = (self.mode(), clock::now());
        if let Some(scribe) = scribe.as_mut().filter(|_| now - rest.visited_at.get() >= VISIT) {
            let rests = rest.is_hot(now) && mode.locks() && !mode.exact() && !mode.steps() && !mode.to_java();
            if rests || rest.is_on() {
                scribe.emit(self.sample_pool(books, pool, state, rests));
            }
        }
        drop(scribe);
        let (youngest, mut room) = (if rest.is_on() { VISIT } else { YOUNGEST_ASKED }, 0..MOST_ASKED);
        if mode.locks() && state.has_waiters() {
            books.for_each_loan(pool.key, |loan| {
                if now - loan.since >= youngest && room.next().is_some() {
                    wanted.add_owner(loan.thread);
                }
            });
        }
        rest.is_on()
    }

    /// Ends what has ended since the last visit, and begins what is new. From then on the pool `rests`, or does not.
    pub(super) fn sample_pool(&self, books: &Books, pool: Pool, state: &LockState, rests: bool) -> Vec<Event> {
        let (rest, waits) = (&pool.habits.rest, &self.sources.waits);
        rest.is_on.store(rests, Relaxed);
        let ended = std::mem::replace(&mut *rest.ended.lock(), rests.then(Vec::new)).unwrap_or_default();
        let (now, mut events) = (clock::now(), Vec::new());
        rest.visited_at.set(now);
        let mut oldest = now;
        for mut shard in books.shards() {
            for loan in shard.loans.iter_mut().filter(|loan| loan.pool == pool.key) {
                oldest = oldest.min(*loan.start.get_or_insert(now));
            }
            for (&thread, borrower) in shard.borrowers.iter_mut().filter(|(_, it)| it.pool == pool.key) {
                let Blocking::Unseen(since) = borrower.blocking else { continue };
                let Some((wait, entry)) = waits.take(&self.tables).and_then(|wait| Some((wait, waits.entry(wait)?)))
                else {
                    continue;
                };
                // With an age, it is not taken for a wait that a signal has begun.
                let failed_at = Some(since.min(now - Nanos(1)));
                let open = OpenWait::new(Ok(pool.lock), thread, crate::Attempt { failed_at, ..ATTEMPT }, false);
                state.add_waiter();
                *entry.lock() = Some(open);
                borrower.blocking = Blocking::Open(since, wait);
                if self.mode().locks() {
                    open.arm(self);
                    let (lock, age) = (state.id(self), now - open.since);
                    events.push(WaitBegin { wait, lock, timed: true, age, ..WaitBegin::default() }.at(now));
                }
            }
        }
        for &ended in &ended {
            match ended {
                Ended::Hold { start, length, .. } => {
                    oldest = oldest.min(start);
                    rest.warm((now - start).0 / length.0.max(1), length, now);
                }
                Ended::Wait { wait, .. } => {
                    waits.entry(wait).and_then(|entry| entry.lock().take()).inspect(|_| state.end_wait(now));
                    waits.give_back(wait);
                }
            }
        }
        let oldest = now - oldest.min(books.oldest(pool, now));
        events.extend(ended.into_iter().flat_map(|ended| ended.events(self, state, oldest, now)));
        events
    }
}
