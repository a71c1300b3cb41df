//! The hooks on the borrower's side.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use evtrace_format::{LockId, Nanos, Outcome, WaitId};

use super::resting::Ended;
use super::{Blocking, Books, Borrower, ItemKey, Loan, MOST_LOANS_PER_SHARD, PoolKey, Shard};
use crate::sources::locks::{Attempt, LockState};
use crate::vm::{JavaThread, Weak};
use crate::{LockHandle, Recorder, TraceManager, clock};

/// What is left to do at the end of a take, for [`Recorder::finish_take`].
#[must_use]
pub struct TakeEnd {
    /// The borrower's pool, when it blocked, and its wait.
    wait: Option<(PoolKey, Nanos, WaitId)>,
    outcome: Outcome,
    /// The taker of a loan that had to make room.
    forgotten: Option<Arc<Weak>>,
}

/// A pool may give up on a borrower after a time, and no hook can tell.
pub(super) const ATTEMPT: Attempt = Attempt { failed_at: None, timed: true, held_shared: true };

impl TraceManager {
    /// A thread begins to take from a pool. `None` if that is not [tracked](Self::track_pool), and false if this lies
    /// within a take from the same pool, and so needs no [end](Self::end_take). Any other outer pool has the wait.
    #[inline]
    pub fn begin_take(&self, thread: u64, pool: PoolKey) -> Option<bool> {
        let mut shard = self.pool(pool)?.0.shard(thread);
        let outer = shard.borrowers.get(&thread).map(|outer| outer.pool);
        if outer.is_none() {
            shard
                .borrowers
                .insert(thread, Borrower { pool, blocking: Blocking::No, is_in_lock: false, creating: None });
        }
        Some(outer != Some(pool))
    }

    /// A take ends, with a loan of `item` if the outcome is [`Outcome::AcquiredShared`]. `taker` is then the thread, if
    /// it is virtual. One that could not have waited need not have [begun](Self::begin_take).
    #[inline]
    pub fn end_take(
        &self,
        (thread, taker): (u64, Option<Weak>),
        pool: PoolKey,
        item: ItemKey,
        outcome: Outcome,
    ) -> Option<TakeEnd> {
        self.step(thread);
        let (books, now) = (self.sources.pools.books.get_or_init(Books::new), clock::now());
        let (mut shard, mut wait, mut forgotten) = (books.shard(thread), None, None);
        if shard.borrowers.get(&thread).is_some_and(|borrower| borrower.pool == pool)
            && let Some(Borrower { blocking: Blocking::Open(since, open), .. }) = shard.borrowers.remove(&thread)
        {
            wait = Some((pool, since, open));
        }
        if outcome == Outcome::AcquiredShared {
            let taker = taker.map(Arc::new);
            forgotten = self.lend(&mut shard, Loan { pool, item: Some(item), thread, since: now, start: None, taker });
        }
        (wait.is_some() || forgotten.is_some()).then_some(TakeEnd { wait, outcome, forgotten })
    }

    /// Notes a loan. If another has to make room, this gives that one's taker.
    #[inline]
    pub(super) fn lend(&self, shard: &mut Shard, loan: Loan) -> Option<Arc<Weak>> {
        let rests = self.pool(loan.pool).is_some_and(|(_, pool, _)| pool.habits.rest.is_on());
        let mut forgotten = None;
        if shard.loans.len() >= MOST_LOANS_PER_SHARD {
            // A pool that never gets its items back must not push out the loans of others.
            let own = shard.loans.iter().position(|old| old.pool == loan.pool);
            let old = shard.loans.remove(own.unwrap_or(0));
            self.pool(old.pool).inspect(|(_, pool, _)| pool.habits.has_unseen.store(true, Relaxed));
            self.statistics.loans_untracked.add(1);
            forgotten = old.taker;
        }
        shard.loans.push(Loan { start: (!rests).then_some(loan.since), ..loan });
        forgotten
    }

    pub(super) fn let_go_of(&self, taker: Option<Arc<Weak>>) {
        taker.and_then(Arc::into_inner).into_iter().for_each(|weak| self.vm.release_weak(weak));
    }

    /// A thread's wait for a lock has ended after this long.
    #[inline]
    pub(in crate::sources::locks) fn end_wait_of_borrower(&self, thread: u64, waited: Nanos) {
        let Some(books) = self.sources.pools.books.get() else { return };
        if let Some(borrower) = books.shard(thread).borrowers.get_mut(&thread) {
            borrower.is_in_lock = false;
            borrower.creating = borrower.creating.map(|blocked| blocked + waited);
        }
    }
}

impl Recorder {
    /// Completes what [`TraceManager::end_take`] has begun.
    pub fn finish_take(&mut self, thread: &dyn JavaThread, TakeEnd { wait, outcome, forgotten }: TakeEnd) {
        let manager = self.manager;
        manager.let_go_of(forgotten);
        let Some((pool, since, wait)) = wait else { return };
        let rest = manager.pool(pool).map(|(_, pool, _)| &pool.habits.rest).filter(|rest| rest.is_on());
        let length = clock::now() - since;
        let is_deferred = rest.is_some_and(|rest| {
            self.describe_wait(thread, wait);
            rest.defer(Ended::Wait { wait, outcome, length })
        });
        if is_deferred {
            return;
        }
        self.end_wait(thread, wait, outcome);
        // The new loan is no cause of its own taker's wait.
        if let Some((books, _, state)) = manager.pool(pool).filter(|_| outcome == Outcome::AcquiredShared) {
            let (id, ended_at) = (thread.id(), state.last_wait_end.get());
            let mut shard = books.shard(id);
            let new = shard.loans.iter_mut().rfind(|loan| (loan.pool, loan.thread) == (pool, id));
            new.into_iter().for_each(|loan| loan.start = loan.start.map(|start| start.max(ended_at)));
        }
    }

    /// The calling thread is about to park, wait or sleep. If it is a borrower, it is blocked from now on.
    ///
    /// `is_for_work` is asked only then. A virtual thread also parks to read a socket, as when a pool tests a connection.
    #[inline]
    pub fn stall(&mut self, thread: &dyn JavaThread, is_for_work: impl FnOnce() -> bool) {
        let (Some(books), id) = (self.manager.sources.pools.books.get(), thread.id()) else { return };
        let is_running = |it: &Borrower| it.blocking == Blocking::No && !it.is_in_lock && it.creating.is_none();
        let is_borrower = books.shard(id).borrowers.get(&id).is_some_and(is_running);
        if is_borrower && is_for_work() {
            self.block_on_pool(thread, id);
        }
    }

    fn block_on_pool(&mut self, thread: &dyn JavaThread, id: u64) -> Option<()> {
        let (manager, now) = (self.manager, clock::now());
        let mut shard = manager.sources.pools.books.get()?.shard(id);
        let borrower = shard.borrowers.get_mut(&id)?;
        let (books, pool, _) = manager.pool(borrower.pool)?;
        if pool.habits.rest.is_on() {
            borrower.blocking = Blocking::Unseen(now);
            return Some(());
        }
        borrower.blocking = Blocking::Opening;
        drop(shard);
        let wait = self.open_wait(id, Some(thread), Ok(pool.lock), Attempt { failed_at: Some(now), ..ATTEMPT });
        books.shard(id).borrowers.get_mut(&id).map(|borrower| borrower.blocking = Blocking::Open(now, wait))
    }

    /// A thread is about to block on a lock. Says whether that is part of its wait for a pool, and so no wait of its own.
    ///
    /// It is if the pool is exhausted, or counts its items with this semaphore. Otherwise the pool's own code is contended.
    #[inline]
    pub(in crate::sources::locks) fn waits_for_pool(
        &mut self,
        (id, thread): (u64, Option<&dyn JavaThread>),
        lock: Result<LockHandle, LockId>,
    ) -> bool {
        let manager = self.manager;
        let Some(mut shard) = manager.sources.pools.books.get().map(|books| books.shard(id)) else { return false };
        let Some(borrower) = shard.borrowers.get_mut(&id) else { return false };
        if borrower.blocking != Blocking::No {
            return true;
        }
        let is_exhausted = || {
            manager.pool(borrower.pool).is_some_and(|(_, pool, state)| state.has_waiters() || pool.habits.rest.is_on())
        };
        let counts = || lock.ok().and_then(|lock| manager.sources.locks.get(lock)).is_some_and(LockState::is_semaphore);
        let Some(thread) = thread.filter(|_| borrower.creating.is_none() && (is_exhausted() || counts())) else {
            borrower.is_in_lock = true;
            return false;
        };
        drop(shard);
        self.block_on_pool(thread, id).is_some()
    }
}
