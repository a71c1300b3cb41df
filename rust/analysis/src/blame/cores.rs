//! What the kernel's figures say of one hold: for how long its owner was ready to run, and how much of that it had no core.

use evtrace_format::{Nanos, Scheduled, ThreadId};

use super::series::{Series, Timed};

/// Bounds on a time.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub least: Nanos,
    pub most: Nanos,
}

impl Bounds {
    /// Adds what can lie in the part `inside` of a stretch that has `amount` somewhere.
    fn add(&mut self, amount: Nanos, inside: Nanos, outside: Nanos) {
        self.least += (amount - outside).min(inside);
        self.most += amount.min(inside);
    }

    pub fn clamp(self, time: Nanos) -> Nanos {
        time.min(self.most).max(self.least)
    }
}

#[derive(Default)]
pub(super) struct Evidence {
    /// Running or queued.
    pub ready: Bounds,
    pub queued: Bounds,
    /// The part of the ready time that was queued, in and around the hold.
    pub queued_share: Option<f64>,
}

#[derive(Default)]
pub(super) struct Cores {
    readings: Series<Scheduled>,
    /// The [`Evidence::queued_share`] of the latest reading of any thread.
    pub latest_share: Option<f64>,
}

fn share(queued: f64, ready: f64) -> Option<f64> {
    (ready > 0.0).then(|| queued / ready)
}

impl Cores {
    pub fn add(&mut self, times: Scheduled, time: Nanos, needed_from: impl FnOnce() -> Nanos) {
        self.latest_share = share(times.queued.0 as f64, (times.running + times.queued).0 as f64).or(self.latest_share);
        self.readings.add(times.thread, Timed { from: time - times.duration, to: time, value: times }, needed_from);
    }

    /// A reading that lies within the hold gives amounts. One that reaches out of it only bounds them.
    pub fn during(&self, thread: ThreadId, start: Nanos, end: Nanos) -> Evidence {
        let (mut evidence, mut unread, mut timed, mut untimed) = (Evidence::default(), end - start, [0.0; 2], [0.0; 2]);
        for Timed { from, to, value: Scheduled { duration, running, queued, .. } } in
            self.readings.ending_in(thread, start, end)
        {
            let (inside, ready) = (to - from.max(start), running + queued);
            evidence.ready.add(ready, inside, duration - inside);
            evidence.queued.add(queued, inside, duration - inside);
            unread = unread - inside;
            let (sums, weight) = if duration == Nanos::ZERO {
                (&mut untimed, 1.0)
            } else {
                (&mut timed, inside.0 as f64 / duration.0 as f64)
            };
            *sums = [sums[0] + weight * queued.0 as f64, sums[1] + weight * ready.0 as f64];
        }
        evidence.ready.most += unread;
        evidence.queued.most += unread;
        Evidence { queued_share: share(timed[0], timed[1]).or(share(untimed[0], untimed[1])), ..evidence }
    }
}
