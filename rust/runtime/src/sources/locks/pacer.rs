//! Decides when a very hot lock may go unwatched.
//!
//! Timing a hold costs about as much as a very short hold itself. So such a lock is *watched* for a
//! moment, and then *rests*, disarmed, until the ticker comes by. A watch ends with the hold in which
//! a random amount of held time runs out. That picks a hold in proportion to its length, so its
//! stack can stand for the rest.
//!
//! The hooks lengthen the gaps between watched holds, so a watch cannot tell how much of a rest is held.
//! The ticker's visits can: each comes at a random moment, and finds the lock held or free. But without
//! real-time priority, the ticker finds it free too often: probably it gets a core most easily as the lock changes
//! hands. So the number of holds bounds what the visits say.

use std::sync::atomic::{AtomicU16, AtomicU32, Ordering::Relaxed};

use evtrace_format::Nanos;

use super::Time;
use crate::random::Random;

/// A lock is very hot if it is taken more often than this, on average.
const LONGEST_CYCLE: Nanos = Nanos::micros(3);

/// The bounds of the held time in a watch.
const SHORTEST_WATCH: Nanos = Nanos::micros(20);
const LONGEST_WATCH: Nanos = Nanos::micros(100);

/// So many holds after a rest are no part of a watch. The visit that ends the rest takes a core from the owner, or
/// lets a woken waiter have one. So these are often tens of microseconds long, whatever their code.
const UNSETTLED_HOLDS: u16 = 8;

/// So many watches come before the first rest, so that a short burst has samples enough.
const WATCHES_BEFORE_RESTING: u16 = 2000;

/// A rest sees a long hold only from a waiter's probe on. To keep that error to a few percent, each
/// long hold or gap forbids rests for a while: a long while, if no waiter noticed it.
const PENALTY: Nanos = Nanos::millis(2);
const PENALTY_IF_UNNOTICED: Nanos = Nanos::millis(50);
/// A quiet past excuses this much of the penalties, and no more than this much is held against the future.
const GRACE: Nanos = Nanos::millis(500);

/// The hooks add at most about this much to a watched hold. It is relied on only for holds several times as long.
const HOOKS: Nanos = Nanos(100);
const SHORTEST_TRUSTED: Nanos = Nanos(500);

/// The mean of fewer holds may be far from that of the watches.
const FEWEST_FOR_BOUNDS: u32 = 8;

/// All of the time, as a fixed-point share.
const WHOLE: u32 = 1 << 24;

/// One lock's pacer. Only the lock's exclusive owner changes it.
#[derive(Default)]
pub(super) struct Pacer {
    wary_until: Time,
    /// Sums over the watched holds, which fade with each watch.
    held: AtomicU32,
    span: AtomicU32,
    count: AtomicU32,
    /// The held time that is left of this watch.
    watch_left: AtomicU32,
    /// Goes up with each watch that finds the lock very hot.
    streak: AtomicU16,
    /// The holds that are left before the watch begins.
    unsettled: AtomicU16,
    /// The share of the visits that found the lock held, which fades with each. Zero before the first.
    busy: AtomicU32,
}

fn change(number: &AtomicU32, how: impl FnOnce(u32) -> u32) -> u32 {
    let changed = how(number.load(Relaxed));
    number.store(changed, Relaxed);
    changed
}

impl Pacer {
    /// Notes a short hold, which ends `now` and a `cycle` after the one before. Says whether a rest may follow it.
    #[inline]
    pub fn watch(&self, held: Nanos, cycle: Nanos, now: Nanos, random: &mut Random) -> bool {
        if let Some(left) = self.unsettled.load(Relaxed).checked_sub(1) {
            self.unsettled.store(left, Relaxed);
            return false;
        }
        change(&self.held, |sum| sum.saturating_add(held.0 as u32));
        let span = change(&self.span, |sum| sum.saturating_add(cycle.0 as u32));
        let count = change(&self.count, |sum| sum.saturating_add(1));
        if change(&self.watch_left, |left| left.saturating_sub(held.0 as u32)) > 0 {
            return false;
        }
        self.watch_left.store(random.between(SHORTEST_WATCH, LONGEST_WATCH).0 as u32, Relaxed);
        for sum in [&self.held, &self.span, &self.count] {
            change(sum, |sum| sum - sum / 32);
        }
        let very_hot = u64::from(span) < u64::from(count) * LONGEST_CYCLE.0;
        let streak = self.streak.load(Relaxed);
        let streak = if very_hot { (streak + 1).min(2 * WATCHES_BEFORE_RESTING) } else { streak - streak / 8 };
        self.streak.store(streak, Relaxed);
        let may_rest = very_hot && streak >= WATCHES_BEFORE_RESTING && self.wary_until.get() <= now;
        self.unsettled.store(if may_rest { UNSETTLED_HOLDS } else { 0 }, Relaxed);
        may_rest
    }

    /// Notes a long hold or gap. It is `unnoticed` if only the ticker's visit brought it to light.
    pub fn disturb(&self, now: Nanos, unnoticed: bool) {
        let penalty = if unnoticed { PENALTY_IF_UNNOTICED } else { PENALTY };
        self.wary_until.set((self.wary_until.get().max(now - GRACE) + penalty).min(now + GRACE));
    }

    /// Notes how the ticker found the resting lock.
    pub fn visit(&self, held: bool) {
        let busy = self.busy();
        self.busy.store((busy - busy / 32 + u32::from(held) * (WHOLE / 32)).clamp(1, WHOLE), Relaxed);
    }

    /// The share of a rest in which the lock is held. Until the first visit, that of the watches has to do.
    fn busy(&self) -> u32 {
        match self.busy.load(Relaxed) {
            0 => (self.per_watched_nano(&self.held).min(1.0) * f64::from(WHOLE)) as u32,
            busy => busy,
        }
    }

    fn per_watched_nano(&self, sum: &AtomicU32) -> f64 {
        f64::from(sum.load(Relaxed)) / f64::from(self.span.load(Relaxed).max(1))
    }

    /// The held time and the number of holds to expect in an unwatched time, whose holds may have been `counted`.
    pub fn estimate(&self, unwatched: Nanos, counted: Option<u32>) -> (Nanos, u32) {
        let mut held = Nanos((unwatched.0 as f64 * f64::from(self.busy()) / f64::from(WHOLE)) as u64);
        if let Some(count) = counted.filter(|&count| count >= FEWEST_FOR_BOUNDS) {
            let longest = Nanos((self.held.load(Relaxed) / self.count.load(Relaxed).max(1)).into());
            let shortest = if longest < SHORTEST_TRUSTED { Nanos::ZERO } else { longest - HOOKS };
            held = Nanos(held.0.clamp(shortest.0 * u64::from(count), longest.0 * u64::from(count)));
        }
        let guess = || ((unwatched.0 as f64 * self.per_watched_nano(&self.count)).round() as u32).max(1);
        (held.min(unwatched), counted.unwrap_or_else(guess))
    }

    pub fn reset(&self) {
        self.wary_until.set(Nanos::ZERO);
        for number in [&self.held, &self.span, &self.count, &self.watch_left, &self.busy] {
            number.store(0, Relaxed);
        }
        self.streak.store(0, Relaxed);
        self.unsettled.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Repeats a pattern of holds, with `gap` before each. Returns how often each was followed by a rest.
    fn rests(pacer: &Pacer, pattern: &[u64], gap: u64, rounds: usize, mut each_round: impl FnMut(Nanos)) -> Vec<u32> {
        let (mut random, mut now, mut rests) = (Random::new(1), GRACE, vec![0; pattern.len()]);
        for _ in 0..rounds {
            for (rests, &held) in rests.iter_mut().zip(pattern) {
                now += Nanos(held + gap);
                *rests += u32::from(pacer.watch(Nanos(held), Nanos(held + gap), now, &mut random));
            }
            each_round(now);
        }
        rests
    }

    #[test]
    fn a_hold_stands_for_rests_in_proportion_to_its_length() {
        let pacer = Pacer::default();
        let rests = rests(&pacer, &[100, 300, 1600], 500, 400_000, |_| {});
        let total: u32 = rests.iter().sum();
        // 11,000 rests give a standard error of 0.4 points at most.
        for (count, share) in rests.into_iter().zip([0.05, 0.15, 0.80]) {
            assert!((f64::from(count) / f64::from(total) - share).abs() < 0.015, "{count} of {total}, not {share}");
        }
        let (held, count) = pacer.estimate(Nanos::micros(3500), None);
        assert!(held.0.abs_diff(2_000_000) < 20_000 && count.abs_diff(3000) < 60, "{held:?} in {count}");
    }

    #[test]
    fn a_hold_that_the_visit_has_lengthened_stands_for_no_rest() {
        let (pacer, mut random) = (Pacer::default(), Random::new(1));
        let mut watch = |held: u64| pacer.watch(Nanos(held), Nanos(held + 500), GRACE, &mut random);
        for _ in 0..100 {
            while !watch(1000) {}
            assert!(!watch(1000) && !watch(90_000));
        }
    }

    #[test]
    fn the_visits_overrule_the_watches_on_how_much_of_a_rest_is_held() {
        let pacer = Pacer::default();
        rests(&pacer, &[500], 500, 1000, |_| {});
        let held_after = |visit: u32| {
            pacer.visit(!visit.is_multiple_of(10));
            pacer.estimate(Nanos::millis(1), None).0.0
        };
        let mean = (0..1200).map(held_after).skip(200).sum::<u64>() / 1000;
        assert!(mean.abs_diff(900_000) < 2000, "{mean}");
    }

    #[test]
    fn the_number_of_holds_bounds_what_the_visits_say() {
        let cases = [
            (1000, 200, 0.2),
            (1000, 520, 0.5),
            (1000, 800, 0.72),
            (1000, 2000, 1.0),
            (200, 200, 0.2),
            (200, 800, 0.5),
        ];
        for (each, count, share) in cases {
            // The watches find the lock held for half of the time.
            let pacer = Pacer::default();
            rests(&pacer, &[each], each, 10_000, |_| {});
            let found = pacer.estimate(Nanos(1000 * each), Some(count)).0.0 as f64 / (1000 * each) as f64;
            assert!((found - share).abs() < 0.01, "{count} holds of {each} ns have {found}, not {share}");
        }
    }

    #[test]
    fn a_lock_that_is_merely_hot_or_only_briefly_so_never_rests() {
        assert_eq!(rests(&Pacer::default(), &[2000], 1500, 200_000, |_| {}), [0]);
        assert_eq!(rests(&Pacer::default(), &[500], 500, 200_000, |_| {}), [0]);
    }

    #[test]
    fn frequent_long_holds_forbid_rests_and_rare_ones_do_not() {
        for (period, expected) in [(Nanos::micros(200), false), (Nanos::millis(20), true)] {
            let pacer = Pacer::default();
            let disturb = |now: Nanos| {
                if now.0.is_multiple_of(period.0) {
                    pacer.disturb(now, false);
                }
            };
            assert_eq!(rests(&pacer, &[500], 500, 500_000, disturb)[0] > 0, expected);
        }
    }
}
