//! The part of a stretch of time that goes to one owner.

use std::ops::Range;

use evtrace_format::Nanos;

/// The fraction from `low` to `high` of the length of the stretch from `start` to `end`. The portions of a
/// stretch cover all of it, so that their rounded parts of any length add up to that length.
#[derive(Clone, Copy, Debug)]
pub(super) struct Portion {
    pub start: Nanos,
    pub end: Nanos,
    pub low: u64,
    pub high: u64,
}

/// `value * numerator / denominator`, rounded down.
#[inline]
pub(super) fn scale(value: u64, numerator: u64, denominator: u64) -> u64 {
    match value.checked_mul(numerator) {
        _ if numerator == denominator => value,
        Some(0) => 0,
        Some(product) => product / denominator,
        None => (u128::from(value) * u128::from(numerator) / u128::from(denominator)) as u64,
    }
}

impl Portion {
    /// All of a stretch.
    #[inline]
    pub fn whole(start: Nanos, end: Nanos) -> Self {
        Self { start, end, low: 0, high: (end - start).0 }
    }

    pub fn is_whole(&self) -> bool {
        self.time() == self.length()
    }

    /// That of its stretch.
    #[inline]
    pub fn length(&self) -> Nanos {
        self.end - self.start
    }

    #[inline]
    pub fn time(&self) -> Nanos {
        Nanos(self.high - self.low)
    }

    /// The same fraction of what the stretch has from `start` to `end`.
    #[inline]
    pub fn within(&self, start: Nanos, end: Nanos) -> Self {
        if start <= self.start && self.end <= end {
            return *self;
        }
        let (start, end) = (self.start.max(start), self.end.min(end));
        let (part, whole) = ((end - start).0, self.length().0);
        Self { start, end, low: scale(part, self.low, whole), high: scale(part, self.high, whole) }
    }

    /// Its place, if the portions of its stretch are laid end to end.
    pub fn interval(&self) -> Range<Nanos> {
        self.start + Nanos(self.low)..self.start + Nanos(self.high)
    }
}
