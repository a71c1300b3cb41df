//! The pools that the settings have named so far. Their classes keep their hooks for good.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::RwLock;

use crate::TraceManager;
use crate::config::NamedPool;
use crate::intern::names;

/// Each with whether its class has been seen.
#[derive(Default)]
pub(super) struct Named(RwLock<Vec<(NamedPool, AtomicBool)>>);

impl TraceManager {
    /// Those of `pools` that have not been named yet.
    pub fn new_pools(&self, pools: &[NamedPool]) -> Vec<NamedPool> {
        let named = self.sources.pools.named.0.read();
        pools.iter().filter(|&pool| named.iter().all(|(old, _)| old != pool)).cloned().collect()
    }

    /// Adds to the named pools. Those of the launch are named already.
    pub fn name_pools(&self, pools: &[NamedPool]) {
        let new = self.new_pools(pools).into_iter().map(|pool| (pool, false.into()));
        self.sources.pools.named.0.write().extend(new);
    }

    /// The methods that take and that give back, if a class that the JVM has is a named pool's.
    pub fn methods_of_pool(&self, class: &[u8]) -> Vec<(String, String)> {
        let named = self.sources.pools.named.0.read();
        let own = named.iter().filter(|(pool, _)| pool.is_of(class)).inspect(|(_, seen)| seen.store(true, Relaxed));
        own.map(|(pool, _)| (pool.take.clone(), pool.give.clone())).collect()
    }

    /// Tells the user why a pool's class has no hooks.
    pub fn warn_of_pool(&self, class: &[u8], reason: &str) {
        self.vm.warn(&format!("{} is not traced as a pool: {reason}", names::class(class)));
    }

    /// A class that was in use already is being given the hooks of a pool.
    pub fn pool_comes_late(&self) {
        self.sources.pools.came_late.store(true, Relaxed);
    }

    /// A name that is misspelt shows only in that no such class ever comes. This says so once.
    pub(super) fn warn_of_missing_pools(&self) {
        for (pool, _) in self.sources.pools.named.0.read().iter().filter(|(_, seen)| !seen.swap(true, Relaxed)) {
            self.vm.warn(&format!("pools= names {}, but the program has loaded no such class", pool.class));
        }
    }
}
