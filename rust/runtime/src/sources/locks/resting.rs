//! The rest of a very hot lock: a time in which it has waiters, but is not armed.
//!
//! A thread that fails to get the lock *probes*: it arms the lock for one release. If that hold proves
//! long, it is recorded and the rest is over. So long holds are seen, though short ones are not.

use evtrace_format::Nanos;

use super::LockState;
use super::sampler::LONG_HOLD;
use super::state::Owned;

impl LockState {
    /// For the owner. Books the unwatched time, which reaches to `now` unless the probe found something
    /// long or ends the rest. An owner that is not `releasing` has only just taken the lock.
    pub(super) fn book_rest(&self, owned: &mut Owned, now: Nanos, releasing: bool) {
        // A prober sets the bit before the time, so the time may still be that of an earlier probe.
        let probed = Some(self.armed_at.get()).filter(|&time| self.is_armed() && time >= owned.released_at);
        let probed = probed.unwrap_or(now).min(now);
        let long = now - probed >= LONG_HOLD;
        if long {
            self.pacer.disturb(now, owned.acquired_at != probed);
        }
        let due = self.is_due();
        // A hold without a stamp began before the visit. One that a waiter has probed was not found by chance.
        if due && !long && owned.acquired_at != probed {
            self.pacer.visit(releasing && owned.acquired_at == Nanos::ZERO);
        }
        let (end, includes_own) = if long || due { (probed, false) } else { (now, releasing) };
        self.estimate_until(owned, end, includes_own);
    }

    /// Extends the run of skipped holds over the unwatched time up to `end`, and perhaps over a hold that ends there.
    ///
    /// Their number is estimated only for a front end that does not count them. That comes out too low, since watched
    /// holds are slower.
    pub(super) fn estimate_until(&self, owned: &mut Owned, end: Nanos, includes_own: bool) {
        if end > owned.released_at {
            let counted = owned.take_unseen().map(|count| count + u32::from(includes_own));
            let (held, count) = self.pacer.estimate(end - owned.released_at, counted);
            owned.skip(owned.released_at, end, held, count);
        }
    }
}
