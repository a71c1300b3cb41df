//! The part of pools in a census, and in the life of a recording.

use std::sync::Arc;

use evtrace_format::{Event, Hold, LockKind, Nanos, Outcome, Sampling};
use foldhash::{HashMap, HashSet};

use super::creating::SHORTEST_WAIT;
use super::resting::Ended;
use super::table::Table;
use super::{Blocking, Borrower, Loan, Pools};
use crate::TraceManager;
use crate::intern::Capture;
use crate::mode::Mode;
use crate::sources::locks::LockState;
use crate::sources::locks::holding::hold;
use crate::sources::locks::holdings::{Bond, Holding};
use crate::sources::{Engine, LASTING};
use crate::vm::World;

/// Where loans go from thread to thread, one has leaked only if it has lasted this many times as long as any of those.
const PATIENCE: u64 = 10;

impl LockState {
    pub(crate) fn is_pool(&self) -> bool {
        self.details.lock().as_ref().is_some_and(|details| details.lock.kind == LockKind::Pool)
    }

    pub(super) fn is_semaphore(&self) -> bool {
        let details = self.details.lock();
        details.as_ref().is_some_and(|details| details.lock.class.starts_with("java.util.concurrent.Semaphore$"))
    }
}

impl TraceManager {
    /// A pool's loans for which someone has waited, each like `like`. It makes their virtual takers known to the world,
    /// and adds those that are gone to `collected`.
    pub(in crate::sources::locks) fn loans_of(
        &self,
        state: &LockState,
        world: &dyn World,
        like: Holding,
        collected: &mut HashSet<u64>,
    ) -> Vec<Holding> {
        let (Some((books, pool)), mut loans) = (self.pool_of(state), Vec::new()) else { return Vec::new() };
        books.for_each_loan(pool.key, |loan| {
            let start = loan.start.filter(|&start| loan.item.is_some() && state.was_contended_since(start));
            loans.extend(start.map(|start| (loan.thread, start, loan.taker.as_ref().map(Arc::clone))));
        });
        let holding = |(owner, start, taker): (u64, Nanos, Option<Arc<_>>)| {
            match taker.as_ref().map(|weak| world.resolve(weak)) {
                Some(Some(thread)) => world.meet(thread),
                Some(None) => _ = collected.insert(owner),
                None => {}
            }
            self.let_go_of(taker);
            Holding { owner, since: start, at_least: false, shared: true, bond: Bond::Loose, ..like }
        };
        loans.into_iter().map(holding).collect()
    }

    /// Whether the loan of a census is still out.
    pub(in crate::sources::locks) fn is_still_lent(&self, holding: &Holding) -> bool {
        let is_it = |loan: &Loan| loan.thread == holding.owner && loan.start == Some(holding.since);
        self.sources.pools.books.get().is_some_and(|books| books.shard(holding.owner).loans.iter().any(is_it))
    }

    /// Whether a loan of this age has leaked if its taker will never give it back.
    pub(in crate::sources::locks) fn is_up_to_taker(&self, state: &LockState, age: Nanos) -> bool {
        self.pool_of(state).is_some_and(|(_, pool)| age.0 / PATIENCE >= pool.habits.longest_passed_on.get().0)
    }

    /// The holds of the items that have been in the making since `latest` or before.
    fn creations(&self, latest: Nanos, time: Nanos) -> Vec<Event> {
        let mut making = Vec::new();
        for shard in self.sources.pools.books.get().iter().flat_map(|books| books.shards()) {
            making
                .extend(shard.loans.iter().filter(|it| it.item.is_none()).filter_map(|it| Some((it.pool, it.start?))));
        }
        let event = |(pool, start): (_, Nanos)| {
            let (.., state) =
                self.pool(pool).filter(|(.., state)| start <= latest && state.was_contended_since(start))?;
            let (lock, stack, oldest) = (state.id(self), self.creating_stack(), time - self.started());
            let hold = hold(time - start.max(self.started()), false, Sampling::Exact);
            Some(Hold { lock, stack, shared: true, unfinished: true, oldest, ..hold }.at(time))
        };
        making.into_iter().filter_map(event).collect()
    }

    /// The waits of the borrowers that are still making their own items.
    fn waits_for_own(&self, world: &dyn World, mode: Mode, time: Nanos) -> Vec<Event> {
        let (mut makers, mut events, mut capture) = (HashMap::default(), Vec::new(), Capture::default());
        for shard in self.sources.pools.books.get().iter().flat_map(|books| books.shards()) {
            for loan in shard.loans.iter().filter(|loan| loan.item.is_none()) {
                if let Some(&Borrower { blocking: Blocking::No, is_in_lock: false, creating: Some(in_locks), .. }) =
                    shard.borrowers.get(&loan.thread)
                {
                    makers.insert(loan.thread, (loan.pool, time - loan.since.max(self.started()) - in_locks));
                }
            }
        }
        makers.retain(|&thread, &mut (_, waited)| waited >= SHORTEST_WAIT && !self.mutes(mode, thread));
        let mut sites = HashMap::default();
        if !makers.is_empty() {
            world.for_each_thread(&mut |thread, _| {
                if makers.contains_key(&thread.id()) {
                    sites.insert(thread.id(), self.site(&mut capture, thread, mode));
                }
            });
        }
        for (thread, (pool, waited)) in makers {
            let site = sites.get(&thread).copied().unwrap_or_default();
            events.extend(self.wait_for_own(pool, site, waited, Outcome::Unfinished).map(|wait| wait.at(time)));
        }
        events
    }
}

impl Engine for Pools {
    fn stop(&self, manager: &TraceManager, world: Option<&dyn World>) {
        world.inspect(|_| manager.warn_of_missing_pools());
        let (Some(books), _visiting) = (self.books.get(), self.scribe.lock()) else { return };
        for pool in books.table.all().filter(|pool| pool.habits.rest.is_on()) {
            manager.sources.locks.get(pool.lock).map(|state| manager.sample_pool(books, pool, state, false));
        }
    }

    fn unfinished(&self, manager: &TraceManager, world: &dyn World, mode: Mode, time: Nanos) -> Vec<Event> {
        let Some(books) = self.books.get().filter(|_| mode.locks()) else { return Vec::new() };
        let mut events = [manager.creations(time, time), manager.waits_for_own(world, mode, time)].concat();
        for (pool, state) in books.table.all().filter_map(|pool| Some((pool, manager.sources.locks.get(pool.lock)?))) {
            let deferred = pool.habits.rest.deferred().into_iter();
            events.extend(deferred.flat_map(|ended| ended.events(manager, state, time - manager.started(), time)));
        }
        events
    }

    fn pending(&self, manager: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
        if mode.locks() { manager.creations(time - LASTING, time) } else { Vec::new() }
    }

    fn add_ids(&self, _: &TraceManager, ids: &mut Vec<u32>) {
        let pools = self.books.get().into_iter().flat_map(|books| books.table.all());
        for ended in pools.flat_map(|pool| pool.habits.rest.deferred()) {
            if let Ended::Hold { site, .. } = ended {
                ids.extend([site.thread.0, site.stack.0]);
            }
        }
    }

    fn bytes(&self, _: &TraceManager) -> usize {
        let Some(books) = self.books.get() else { return 0 };
        let shards = books.shards().map(|shard| {
            shard.loans.capacity() * size_of::<Loan>() + shard.borrowers.capacity() * size_of::<(u64, Borrower)>()
        });
        Table::BYTES + shards.sum::<usize>()
    }
}
