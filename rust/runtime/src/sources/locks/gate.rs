//! Decides whether the VM reports a lock's acquisitions and releases. Waiters, owners and the ticker all change
//! this at once, and none waits for another; `tests/loom.rs` checks each interleaving.
//!
//! While a lock has waiters, it is armed or it rests. Whoever finds it armed after a time
//! without waiters finds the times of that arming too.

use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use evtrace_format::Nanos;

use crate::sync::{AtomicU32, AtomicU64};

/// The VM reports acquisitions and releases.
pub(crate) const ARMED: u32 = 1;
/// While the lock is not armed, its holds go unseen although it has waiters.
pub(crate) const RESTING: u32 = 2;
/// The next release ends the rest.
const DUE: u32 = 4;
/// The lock has had shared holders, so it may not rest.
const SHARED: u32 = 8;
/// The lock is on the ticker's list.
const WATCHED: u32 = 16;
pub(crate) const ONE_WAITER: u32 = 32;

/// A time that is shared without ordering anything.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Time(AtomicU64);

impl Time {
    pub fn get(&self) -> Nanos {
        Nanos(self.0.load(Relaxed))
    }

    pub fn set(&self, time: Nanos) {
        self.0.store(time.0, Relaxed);
    }

    pub fn raise(&self, time: Nanos) {
        self.0.fetch_max(time.0, Relaxed);
    }
}

/// The start of a lock's state. Front ends read the first three fields directly.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Gate {
    /// The flags, plus [`ONE_WAITER`] for each blocked thread. Waiters count even between recordings.
    pub word: AtomicU32,
    pub handle: u32,
    /// When the exclusive owner took the lock; `armed_at` if that was earlier; zero if there is none.
    pub acquired_at: Time,
    pub armed_at: Time,
}

impl Gate {
    #[inline]
    fn has(&self, flag: u32) -> bool {
        self.word.load(Acquire) & flag != 0
    }

    /// Changes the word if `change` gives a new one, and says whether it did.
    fn update(&self, change: impl FnMut(u32) -> Option<u32>) -> bool {
        self.word.fetch_update(SeqCst, SeqCst, change).is_ok()
    }

    pub fn is_armed(&self) -> bool {
        self.has(ARMED)
    }

    #[inline]
    pub fn is_resting(&self) -> bool {
        self.has(RESTING)
    }

    pub fn is_due(&self) -> bool {
        self.has(DUE)
    }

    /// Whether the ticker visits the lock.
    #[inline]
    pub fn is_on_watchlist(&self) -> bool {
        self.word.load(SeqCst) & WATCHED != 0
    }

    /// Returns whether that changed anything.
    pub fn set_on_watchlist(&self, on: bool) -> bool {
        let before = if on { self.word.fetch_or(WATCHED, SeqCst) } else { self.word.fetch_and(!WATCHED, SeqCst) };
        (before & WATCHED != 0) != on
    }

    pub fn has_waiters(&self) -> bool {
        self.word.load(SeqCst) >= ONE_WAITER
    }

    pub fn add_waiter(&self) {
        self.word.fetch_add(ONE_WAITER, SeqCst);
    }

    pub fn remove_waiter(&self) {
        self.word.fetch_sub(ONE_WAITER, SeqCst);
    }

    /// Arms a lock that has waiters. Whoever holds it is taken to begin at `since`.
    pub fn arm(&self, since: Nanos, held_shared: bool, now: impl Fn() -> Nanos) {
        self.probe(!held_shared, now);
        self.update(|word| {
            (word & (ARMED | RESTING) == 0 && word >= ONE_WAITER).then(|| {
                // Before the bit, so that a release that follows at once is not undone.
                self.armed_at.set(since);
                self.acquired_at.set(if held_shared { Nanos::ZERO } else { since });
                word | ARMED
            })
        });
    }

    /// Arms a resting lock. Unless it is known to be `held`, the next acquisition is timed too.
    pub fn probe(&self, held: bool, now: impl Fn() -> Nanos) {
        if self.word.load(Relaxed) & (ARMED | RESTING) != RESTING {
            return;
        }
        // Before the bit, so that the stamp of an acquisition that follows at once is not lost.
        self.acquired_at.set(Nanos::ZERO);
        if self.word.fetch_or(ARMED, SeqCst) & ARMED == 0 {
            // After the bit, or a prober that loses its core in between would invent a long hold.
            let now = now();
            self.armed_at.set(now);
            if held {
                self.acquired_at.set(now);
            }
        }
    }

    /// Disarms the lock unless a thread is blocked on it, and says whether it did.
    pub fn try_disarm(&self) -> bool {
        self.update(|word| (word < ONE_WAITER && word & ARMED != 0).then_some(word & !ARMED))
    }

    /// Disarms the lock and ends its rest, unless a thread is blocked on it.
    pub fn try_close(&self) {
        self.update(|word| (word < ONE_WAITER).then_some(word & !(ARMED | RESTING | DUE)));
    }

    /// The same whoever waits, as nothing is being recorded. With `forget`, the next lock may rest again.
    pub fn close(&self, forget: bool) {
        self.word.fetch_and(!(ARMED | RESTING | DUE | if forget { SHARED } else { 0 }), SeqCst);
    }

    /// Arms the lock, as one that `rests` or as one that does not.
    pub fn rearm(&self, rests: bool) {
        self.update(|word| Some(if rests { word | ARMED | RESTING } else { word & !(RESTING | DUE) | ARMED }));
    }

    /// For the owner, as it releases. Says whether the lock rests from now on.
    pub fn try_rest(&self) -> bool {
        self.update(|word| {
            (word >= ONE_WAITER && word & (DUE | SHARED | WATCHED) == WATCHED).then_some(word & !ARMED | RESTING)
        })
    }

    /// Makes the next release end the rest, if there is one.
    pub fn interrupt_rest(&self, now: impl Fn() -> Nanos) {
        if self.update(|word| (word & RESTING != 0).then_some(word | DUE)) {
            self.probe(false, now);
        }
    }

    /// Forgets the exclusive owner that [`Self::arm`] presumed, as the holders turn out to share.
    pub fn forget_presumed_owner(&self) {
        if !self.has(SHARED) && self.word.fetch_or(SHARED, SeqCst) & RESTING != 0 {
            self.rearm(false);
        }
        let _ = self.acquired_at.0.compare_exchange(self.armed_at.get().0, 0, Relaxed, Relaxed);
    }
}
