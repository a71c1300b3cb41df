//! The earlier or the later traces of a comparison.

use std::collections::BTreeMap;

use evtrace_analysis::{Amounts, Aspect, Coverage, Error, Row, Run, Source, Traces};
use evtrace_format::{Catalog, Nanos};

use super::labels::comparable;
use crate::statistics::Mean;

/// The sums of one run, or of several.
pub struct Side {
    /// A side without time, or without the source, would look like a perfect fix.
    pub coverage: Coverage,
    /// Nanoseconds or bytes, by comparable labels.
    pub(super) amounts: BTreeMap<Vec<String>, u64>,
    /// The same for each recording that has any time.
    pub(super) runs: Vec<Run<BTreeMap<Vec<String>, u64>>>,
    /// The time on the locks of each name, and on those of each class.
    pub(super) locks: [BTreeMap<String, u64>; 2],
}

impl Side {
    /// Sums a source by some of its aspects.
    pub fn read(traces: &Traces, source: Source, aspects: &[Aspect]) -> Result<Self, Error> {
        let of_locks: &[_] = if source.has_waits() { &[Aspect::LockName, Aspect::LockClass] } else { &[] };
        let (mut amounts, mut locks) = (BTreeMap::new(), [BTreeMap::new(), BTreeMap::new()]);
        let add_run = |rows: Vec<Row<Amounts>>, catalog: &Catalog| {
            let mut own = BTreeMap::new();
            for Row { key, sums } in rows.into_iter().filter(|row| row.sums.amount > 0) {
                let add = |sum: &mut u64| *sum = sum.saturating_add(sums.amount);
                let mut key = Vec::from_iter(key.iter().map(|label| comparable(label, catalog)));
                key.drain(aspects.len()..).zip(&mut locks).for_each(|(lock, all)| add(all.entry(lock).or_default()));
                add(own.entry(key.clone()).or_default());
                add(amounts.entry(key).or_default());
            }
            own
        };
        let (mut runs, coverage) = traces.runs(source, &[aspects, of_locks].concat(), add_run)?;
        runs.retain(|run| run.coverage.duration > Nanos::ZERO);
        Ok(Self { coverage, amounts, runs, locks })
    }

    /// By how much its figures may be too low, if what was lost is like the rest. A wait needs both of its ends.
    pub(super) fn shortfall(&self) -> f64 {
        let Coverage { duration, lossy, events, dropped_events, .. } = self.coverage;
        let by_count = if dropped_events == 0 { 1.0 } else { (1.0 + dropped_events as f64 / events as f64).powi(2) };
        by_count.max(duration.0 as f64 / (duration - lossy).0 as f64)
    }

    pub(super) fn total(&self) -> u64 {
        self.amounts.values().fold(0, |total, &amount| total.saturating_add(amount))
    }

    pub(super) fn per_second(&self, amount: u64) -> u64 {
        (amount as f64 * 1e9 / self.coverage.duration.0 as f64).round() as u64
    }

    /// The rate of a row, or else of the total, with what the runs tell of its error.
    pub(super) fn mean(&self, key: Option<&[String]>) -> Mean {
        Mean::of_ratios(self.runs.iter().map(|Run { rows, coverage, .. }| {
            let total = || rows.values().map(|&amount| amount as f64).sum();
            let amount = key.map_or_else(total, |key| rows.get(key).map_or(0.0, |&amount| amount as f64));
            (amount, coverage.duration.0 as f64 / 1e9)
        }))
    }
}
