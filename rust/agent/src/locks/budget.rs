//! Bounds the time for which the agent pauses the JVM.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use evtrace_runtime::{Nanos, clock};

/// How far ahead of its earnings a budget may spend.
const CREDIT: Nanos = Nanos::millis(10_000);

pub(crate) struct Budget {
    /// Each nanosecond of a pause must be earned by this many.
    price: u64,
    /// When the pauses so far will have been earned.
    earned_at: AtomicU64,
}

impl Budget {
    pub const fn new(price: u64) -> Self {
        Self { price, earned_at: AtomicU64::new(0) }
    }

    pub fn is_spent(&self, now: Nanos) -> bool {
        self.earned_at.fetch_max(now.0, Relaxed) > (now + CREDIT).0
    }

    /// Runs `pause`, unless the budget is spent.
    pub fn spend<R>(&self, pause: impl FnOnce() -> R) -> Option<R> {
        let start = clock::now();
        if self.is_spent(start) {
            return None;
        }
        let result = pause();
        self.earned_at.fetch_add((clock::now() - start).0 * self.price, Relaxed);
        Some(result)
    }
}
