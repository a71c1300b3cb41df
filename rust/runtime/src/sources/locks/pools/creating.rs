//! The time in which a pool makes a new item.
//!
//! It is a hold whose stack is [`Method::creating`], and which the analysis puts before all others. A borrower that
//! makes its own item waits for nobody, and needs no holds to explain that.

use evtrace_format::{Cause, Definition, Event, Frame, Method, MethodId, Nanos, Outcome, Stack, StackId, Wait};

use super::{Blocking, Given, Loan, PoolKey};
use crate::manager::Site;
use crate::vm::JavaThread;
use crate::{Recorder, TraceManager, clock};

/// A borrower whose own item takes less long to make has not waited. Else a pool of cheap objects would take stacks.
pub(super) const SHORTEST_WAIT: Nanos = Nanos::millis(1);

/// What is left to do once an item is made, for [`Recorder::finish_creating`].
#[must_use]
pub struct Creation {
    hold: Option<Given>,
    /// The pool, and how long the thread itself has waited.
    wait: Option<(PoolKey, Nanos)>,
}

impl TraceManager {
    /// A thread begins to make an item, unless it is at that already. `None` if the pool is not
    /// [tracked](Self::track_pool).
    pub fn begin_creating(&self, thread: u64, pool: PoolKey) -> Option<()> {
        let mut shard = self.pool(pool)?.0.shard(thread);
        let is_at_it = shard.loans.iter().any(|loan| (loan.pool, loan.thread, loan.item) == (pool, thread, None));
        // No other loan is to make room, since its taker could not be let go of here.
        if !is_at_it && shard.loans.len() < super::MOST_LOANS_PER_SHARD {
            self.lend(&mut shard, Loan { pool, item: None, thread, since: clock::now(), start: None, taker: None });
            let borrower = shard.borrowers.get_mut(&thread).filter(|borrower| borrower.pool == pool);
            borrower.into_iter().for_each(|borrower| borrower.creating = Some(Nanos::ZERO));
        }
        Some(())
    }

    /// The thread has made the item or given up, if it was making one.
    pub fn end_creating(&self, thread: u64) -> Option<Creation> {
        let books = self.sources.pools.books.get()?;
        let loan = books.take_own(thread, |loan| loan.thread == thread && loan.item.is_none())?;
        let mut shard = books.shard(thread);
        let borrower = shard.borrowers.get_mut(&thread).filter(|borrower| borrower.pool == loan.pool);
        let in_locks = borrower.and_then(|it| it.creating.take().filter(|_| it.blocking == Blocking::No));
        drop(shard);
        let waited = in_locks.map(|in_locks| clock::now() - loan.since.max(self.started()) - in_locks);
        let wait = waited.filter(|&time| time >= SHORTEST_WAIT && self.mode().locks()).map(|time| (loan.pool, time));
        let hold = self.end_loan(loan);
        (hold.is_some() || wait.is_some()).then_some(Creation { hold, wait })
    }

    pub(super) fn creating_stack(&self) -> StackId {
        let stack = self.tables.intern(Definition::Method(Method::creating())).and_then(|method| {
            let frames = vec![Frame { method: MethodId(method), line: 0 }];
            self.tables.intern(Definition::Stack(Stack { frames, truncated: false })).map(StackId)
        });
        self.or_unknown(stack)
    }

    /// The wait of a borrower that has been making its own item for `duration`.
    pub(super) fn wait_for_own(&self, pool: PoolKey, site: Site, duration: Nanos, outcome: Outcome) -> Option<Wait> {
        let (lock, Site { thread, stack }, waker_stack) = (self.pool(pool)?.2.id(self), site, self.creating_stack());
        Some(Wait { lock, thread, stack, duration, cause: Cause::Lock, outcome, waker: thread, waker_stack })
    }
}

impl Recorder {
    /// Completes what [`TraceManager::end_creating`] has begun.
    pub fn finish_creating(&mut self, thread: &dyn JavaThread, Creation { hold, wait }: Creation) {
        hold.into_iter().for_each(|given| self.finish_give(thread, given));
        let event = wait.and_then(|(pool, duration)| self.own_wait(thread, pool, duration));
        self.emit(event);
    }

    fn own_wait(&mut self, thread: &dyn JavaThread, pool: PoolKey, duration: Nanos) -> Option<Event> {
        let (manager, now, mode) = (self.manager, clock::now(), self.mode());
        let (.., state) = manager.pool(pool).filter(|_| mode.locks() && !manager.mutes(mode, thread.id()))?;
        let site = self.site(thread, mode);
        manager.name_lock(state, &mut self.capture, thread, mode, || true);
        Some(manager.wait_for_own(pool, site, duration, Outcome::AcquiredShared)?.at(now))
    }

    pub(super) fn creating_site(&mut self, thread: &dyn JavaThread) -> Site {
        let manager = self.manager;
        Site {
            thread: manager.or_unknown(self.capture.thread(&manager.tables, thread)),
            stack: manager.creating_stack(),
        }
    }
}
