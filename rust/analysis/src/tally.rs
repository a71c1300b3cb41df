//! Sums the shares of waits in numbered rows.

use evtrace_format::Nanos;

use crate::keys::entry;
use crate::{Distribution, Spread};

/// The waits that have one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Waited {
    /// The time in this row.
    pub time: Nanos,
    /// Over the waits that have time in this row: the time that each has in it.
    pub waits: Spread,
}

#[derive(Default)]
pub(crate) struct Sums {
    time: Nanos,
    waits: Distribution,
    /// What the wait being added has in this row so far.
    current: Nanos,
}

impl Sums {
    pub fn waited(&self) -> Waited {
        Waited { time: self.time, waits: self.waits.spread() }
    }

    /// The two may have no wait in common.
    pub fn merge(&mut self, other: &Self) {
        self.time += other.time;
        self.waits.merge(&other.waits);
    }

    #[inline]
    fn add_wait(&mut self, time: Nanos, count: u64) {
        self.time += time;
        self.waits.add(if count > 1 { Nanos(time.0 / count) } else { time }, count);
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    pub rows: Vec<Sums>,
    /// The rows that the wait being added has time in.
    touched: Vec<usize>,
}

impl Tally {
    /// Adds some time, which may not be zero, of the current wait.
    #[inline]
    pub fn add(&mut self, row: usize, time: Nanos) {
        let sums = entry(&mut self.rows, row);
        if sums.current == Nanos::ZERO {
            self.touched.push(row);
        }
        sums.current += time;
    }

    #[inline]
    pub fn end_wait(&mut self, count: u64) {
        while let Some(row) = self.touched.pop() {
            let sums = &mut self.rows[row];
            let time = std::mem::take(&mut sums.current);
            sums.add_wait(time, count);
        }
    }

    pub fn total(&self) -> Nanos {
        self.rows.iter().fold(Nanos::ZERO, |total, sums| total + sums.time)
    }
}
