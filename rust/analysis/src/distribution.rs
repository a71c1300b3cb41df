//! Percentiles in bounded memory.

use evtrace_format::Nanos;

/// Up to this many values are kept as they are.
const MOST_EXACT: usize = 4096;

/// Beyond that, each doubling has 2^7 buckets, which puts a percentile within 0.4% of the truth.
const PRECISION: u32 = 7;

/// The summary of a [`Distribution`]. A percentile is the value of that rank, rounded up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spread {
    /// How many values there are.
    pub count: u64,
    /// The median.
    pub p50: Nanos,
    /// The 99th percentile.
    pub p99: Nanos,
    /// The largest, exactly.
    pub max: Nanos,
}

/// A collection of durations.
#[derive(Clone, Debug, Default)]
pub struct Distribution {
    /// Each value and how often it was added, until there are too many.
    exact: Vec<(Nanos, u64)>,
    buckets: Vec<u64>,
    count: u64,
    max: Nanos,
}

impl Distribution {
    /// Adds a value `times` times.
    #[inline]
    pub fn add(&mut self, value: Nanos, times: u64) {
        self.count += times;
        self.max = self.max.max(value);
        match self.buckets.get_mut(bucket_of(value.0)) {
            Some(bucket) => *bucket += times,
            None => self.add_new(value, times),
        }
    }

    #[cold]
    fn add_new(&mut self, value: Nanos, times: u64) {
        if self.buckets.is_empty() && self.exact.len() < MOST_EXACT {
            self.exact.push((value, times));
            return;
        }
        for (value, times) in std::mem::take(&mut self.exact).into_iter().chain([(value, times)]) {
            let bucket = bucket_of(value.0);
            self.buckets.resize(self.buckets.len().max(bucket + 1), 0);
            self.buckets[bucket] += times;
        }
    }

    /// Adds all values of another.
    pub fn merge(&mut self, other: &Self) {
        let max = self.max.max(other.max);
        other.exact.iter().for_each(|&(value, times)| self.add(value, times));
        for (bucket, &times) in other.buckets.iter().enumerate().filter(|&(_, &times)| times > 0) {
            self.add(middle_of(bucket), times);
        }
        self.max = max;
    }

    /// The count, percentiles and maximum.
    pub fn spread(&self) -> Spread {
        let mut sorted = self.exact.clone();
        sorted.sort_unstable();
        sorted.extend(self.buckets.iter().enumerate().map(|(bucket, &times)| (middle_of(bucket), times)));
        let percentile = |percent: u64| {
            let mut rank = (u128::from(self.count) * u128::from(percent)).div_ceil(100) as u64;
            let found = sorted.iter().find(|&&(_, times)| {
                rank = rank.saturating_sub(times);
                rank == 0
            });
            found.map_or(Nanos::ZERO, |&(value, _)| value.min(self.max))
        };
        Spread { count: self.count, p50: percentile(50), p99: percentile(99), max: self.max }
    }
}

#[inline]
fn bucket_of(value: u64) -> usize {
    let shift = (u64::BITS - value.leading_zeros()).saturating_sub(PRECISION + 1);
    ((u64::from(shift) << PRECISION) + (value >> shift)) as usize
}

fn middle_of(bucket: usize) -> Nanos {
    let shift = (bucket as u64 >> PRECISION).saturating_sub(1);
    let start = (bucket as u64 - (shift << PRECISION)) << shift;
    Nanos(start + (1 << shift >> 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_values_give_exact_ranks() {
        let mut distribution = Distribution::default();
        distribution.add(Nanos(70), 1);
        distribution.add(Nanos(50), 1);
        assert_eq!(distribution.spread(), Spread { count: 2, p50: Nanos(50), p99: Nanos(70), max: Nanos(70) });
    }

    #[test]
    fn many_values_stay_within_the_stated_error() {
        let mut distribution = Distribution::default();
        (1..=100_000).for_each(|value| distribution.add(Nanos(value * 1_000), 1));
        let Spread { count, p50, p99, max } = distribution.spread();
        assert_eq!((count, max), (100_000, Nanos(100_000_000)));
        assert!(p50.0.abs_diff(50_000_000) < 200_000 && p99.0.abs_diff(99_000_000) < 396_000, "{p50:?} {p99:?}");
    }
}
