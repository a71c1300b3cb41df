//! Decides which holds are worth a stack walk.
//!
//! On a hot lock, a short hold of length `d` becomes a sample with probability `d / (d + T)`, and
//! stands for the skipped holds that follow it. Whatever their order, those last `T` on average, so
//! a hold is credited `d / (d + T) * (d + T) = d`: the totals are unbiased.

use evtrace_format::{Nanos, Sampling};

use crate::random::Random;

/// `T`: the held time that a sample stands for, on average.
const INTERVAL: Nanos = Nanos::micros(500);

/// A hold this long is always recorded. It leaves the current sample standing.
pub(super) const LONG_HOLD: Nanos = Nanos::micros(100);

/// A lock is hot once its short holds have come faster than one per `SPACING` for long enough to
/// run up `BURST`: 2,000 a second, after the first thousand.
const SPACING: Nanos = Nanos::micros(500);
const BURST: Nanos = Nanos::millis(500);

/// One lock's sampler.
#[derive(Clone, Copy, Default)]
pub(super) struct Sampler {
    /// When the lock will have cooled down, if no more short holds come.
    cool_at: Nanos,
    skipping: bool,
}

impl Sampler {
    /// What to make of a hold that ends `now`. [`Sampling::Stackless`] means that it is skipped.
    #[inline]
    pub fn judge(&mut self, duration: Nanos, now: Nanos, random: &mut Random) -> Sampling {
        if duration >= LONG_HOLD {
            return Sampling::Exact;
        }
        self.skipping &= self.cool_at > now;
        self.cool_at = (self.cool_at.max(now) + SPACING).min(now + BURST);
        let hot = self.skipping || self.cool_at == now + BURST;
        // Skipping begins only at a sample, so that every skipped hold has one that stands for it.
        if hot && random.below((duration + INTERVAL).0) < duration.0 {
            self.skipping = true;
            Sampling::Sample
        } else if self.skipping {
            Sampling::Stackless
        } else {
            Sampling::Exact
        }
    }

    /// Whether a sample stands for the short holds that follow.
    pub fn is_skipping(self) -> bool {
        self.skipping
    }

    pub fn to_bits(self) -> u64 {
        self.cool_at.0 << 1 | u64::from(self.skipping)
    }

    pub fn from_bits(bits: u64) -> Self {
        Self { cool_at: Nanos(bits >> 1), skipping: bits & 1 != 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a repeating pattern of holds. Returns the time credited to each, and the stacks taken.
    fn credit(pattern: &[u64], gap: u64, rounds: u64) -> (Vec<u64>, u64) {
        let (mut sampler, mut random, mut now) = (Sampler::default(), Random::new(1), Nanos(1));
        let (mut credited, mut sample, mut stacks) = (vec![0; pattern.len()], usize::MAX, 0);
        for (index, &duration) in (0..rounds).flat_map(|_| pattern.iter().enumerate()) {
            now += Nanos(duration + gap);
            let verdict = sampler.judge(Nanos(duration), now, &mut random);
            sample = if verdict == Sampling::Sample { index } else { sample };
            credited[if verdict == Sampling::Stackless { sample } else { index }] += duration;
            stacks += u64::from(verdict != Sampling::Stackless);
        }
        (credited, stacks)
    }

    #[test]
    fn a_periodic_mix_of_lengths_is_credited_without_bias() {
        let (pattern, rounds) = ([2_000, 90_000, 150_000, 5_000, 30_000], 2_500_000);
        let (credited, _) = credit(&pattern, 100, rounds);
        for (credited, duration) in credited.into_iter().zip(pattern) {
            // The shortest has 10,000 samples of spread-out weight: a standard error of 1.4%.
            let ratio = credited as f64 / (duration * rounds) as f64;
            assert!((ratio - 1.0).abs() < 0.05, "{duration} ns holds are credited {ratio} times their time");
        }
    }

    #[test]
    fn a_hot_lock_takes_few_stacks() {
        assert!(credit(&[300], 300, 1_000_000).1 < 3_000);
    }

    #[test]
    fn a_cool_lock_and_long_holds_are_exact() {
        assert_eq!(credit(&[300], 600_000, 10_000).1, 10_000);
        assert_eq!(credit(&[100_000], 0, 10_000).1, 10_000);
    }
}
