//! Sums the shares of waits in numbered rows.

use evtrace_format::Nanos;

use crate::keys::{entry, keep_if};
use crate::{Distribution, Share, Spread};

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

    #[inline]
    fn add_wait(&mut self, time: Nanos) {
        self.time += time;
        self.waits.add(time, 1);
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    pub rows: Vec<Sums>,
    /// The time whose owner is estimated from samples.
    pub sampled: Nanos,
    /// The rows that the wait being added has time in.
    touched: Vec<usize>,
}

impl Tally {
    /// Adds a share, which must have some time, of the current wait.
    #[inline]
    pub fn add(&mut self, row: usize, share: &Share) {
        let sums = entry(&mut self.rows, row);
        if sums.current == Nanos::ZERO {
            self.touched.push(row);
        }
        sums.current += share.time;
        self.sampled += keep_if(share.sampled, share.time);
    }

    /// Adds a wait that lies in one row. `sampled` is a part of its `time`.
    #[inline]
    pub fn add_wait(&mut self, row: usize, time: Nanos, sampled: Nanos) {
        entry(&mut self.rows, row).add_wait(time);
        self.sampled += sampled;
    }

    #[inline]
    pub fn end_wait(&mut self) {
        while let Some(row) = self.touched.pop() {
            let sums = &mut self.rows[row];
            let time = std::mem::take(&mut sums.current);
            sums.add_wait(time);
        }
    }

    pub fn total(&self) -> Nanos {
        self.rows.iter().fold(Nanos::ZERO, |total, sums| total + sums.time)
    }
}
