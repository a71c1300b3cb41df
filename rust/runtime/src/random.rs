//! Random numbers of the tracer's own, so that the program's are untouched.

use evtrace_format::Nanos;

use crate::clock;

/// A xorshift generator.
pub(crate) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    /// One that differs from run to run, and from those with another `salt`.
    pub fn fresh(salt: u64) -> Self {
        Self::new(salt.rotate_left(32) ^ clock::now().0)
    }

    #[inline]
    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    /// A number below `bound`.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(bound)) >> 64) as u64
    }

    /// A time from `least` up to `most`.
    pub fn between(&mut self, least: Nanos, most: Nanos) -> Nanos {
        least + Nanos(self.below((most - least).0))
    }

    /// An exponentially distributed number, rounded down.
    pub fn exponential(&mut self, mean: u64) -> u64 {
        let uniform = ((self.next() >> 11) + 1) as f64 / (1u64 << 53) as f64;
        (-uniform.ln() * mean as f64) as u64
    }
}
