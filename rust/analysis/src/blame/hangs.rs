//! Gathers what the end of a recording says of the waits that will never end.

use std::collections::BTreeMap;

use evtrace_format::{Body, Hold, Keeper, Leak, LockId, Mounted, ThreadId};
use foldhash::{HashMap, HashSet};

use super::deadlock::{self, Holders};
use super::{Leaked, Link, Observation, OpenWait, Output, Starvation};

#[derive(Default)]
pub(super) struct Hangs {
    holders: HashMap<LockId, Holders>,
    leaks: BTreeMap<LockId, Leaked>,
    leakers: HashSet<(LockId, ThreadId)>,
    starvation: Starvation,
    /// The locks that nobody holds, while their next owners get no carrier.
    free: HashSet<LockId>,
}

impl Hangs {
    pub fn note(&mut self, body: &Body) {
        match *body {
            Body::Leak(Leak { lock, thread, fate, shared }) => {
                let leak = Leaked { lock, shared, owners: Vec::new(), waiters: Vec::new() };
                let owners = &mut self.leaks.entry(lock).or_insert(leak).owners;
                owners.extend(self.leakers.insert((lock, thread)).then_some((thread, fate)));
            }
            Body::Keeper(Keeper { lock, thread }) => match self.holders.get_mut(&lock) {
                Some(Holders::Keepers(keepers)) => keepers.push(thread),
                _ => _ = self.holders.insert(lock, Holders::Keepers(vec![thread])),
            },
            Body::Starved(starved) => {
                self.free.extend((!starved.holds).then_some(starved.lock));
                self.starvation.starved.push(starved);
            }
            Body::Mounted(Mounted { thread, stack }) => {
                self.starvation.mounted.push(Link { thread, stack, lock: LockId::UNKNOWN });
            }
            _ => {}
        }
    }

    /// Takes a hold that has not ended, and returns it as the samples of its owner's activity are to see it. What
    /// the owner of a leaked lock does has nothing to do with that.
    #[cold]
    pub fn note_hold(&mut self, hold: Hold) -> Hold {
        if !hold.shared {
            self.holders.entry(hold.lock).or_insert(Holders::Exclusive(hold.thread));
        }
        if self.leakers.contains(&(hold.lock, hold.thread)) { Hold { thread: ThreadId::UNKNOWN, ..hold } } else { hold }
    }

    pub fn is_free(&self, lock: LockId) -> bool {
        self.free.contains(&lock)
    }

    /// Shows the observer each hang, given the waits that are still open.
    pub fn report(&mut self, mut waits: Vec<&OpenWait>, out: &mut Output) {
        waits.sort_by_key(|wait| wait.since);
        waits.iter().for_each(|wait| out.observer.observed(Observation::Stuck(wait.waiter(), wait.since), out.catalog));
        for cycle in deadlock::cycles(&waits, &self.holders, out.catalog) {
            out.observer.observed(Observation::Deadlock(&cycle), out.catalog);
        }

        let Starvation { starved, mounted, waiters } = &mut self.starvation;
        let (locks, threads): (HashSet<_>, HashSet<_>) = starved.iter().map(|it| (it.lock, it.thread)).unzip();
        let awaited: HashMap<_, _> = waits.iter().map(|wait| (wait.thread, wait.lock)).collect();
        mounted.iter_mut().for_each(|it| it.lock = awaited.get(&it.thread).copied().unwrap_or_default());
        for wait in waits.iter().map(|wait| wait.waiter()) {
            self.leaks.entry(wait.lock).and_modify(|leak| leak.waiters.push(wait));
            waiters.extend((locks.contains(&wait.lock) && !threads.contains(&wait.thread)).then_some(wait));
        }
        if !self.leaks.is_empty() {
            let leaks = Vec::from_iter(std::mem::take(&mut self.leaks).into_values());
            out.observer.observed(Observation::Leaks(&leaks), out.catalog);
        }
        if !self.starvation.starved.is_empty() {
            out.observer.observed(Observation::Starvation(&self.starvation), out.catalog);
        }
    }
}
