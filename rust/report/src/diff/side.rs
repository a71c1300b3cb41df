//! The earlier or the later traces of a comparison.

use std::collections::BTreeMap;

use evtrace_analysis::{Aspect, Coverage, Error, Row, Source, Traces};
use evtrace_format::Catalog;

use super::labels::comparable;

/// The sums of one run.
pub struct Side {
    /// A side without time, or without the source, would look like a perfect fix.
    pub coverage: Coverage,
    /// Nanoseconds or bytes, by comparable labels.
    pub(super) amounts: BTreeMap<Vec<String>, u64>,
}

impl Side {
    /// Sums a source by some of its aspects.
    pub fn read(traces: &Traces, source: Source, aspects: &[Aspect]) -> Result<Self, Error> {
        let catalog = &mut Catalog::default();
        let (rows, coverage) = traces.sum(source, aspects, catalog)?;
        let mut amounts = BTreeMap::<_, u64>::new();
        for Row { key, sums } in rows.into_iter().filter(|row| row.sums.amount > 0) {
            let sum = amounts.entry(key.iter().map(|label| comparable(label, catalog)).collect()).or_default();
            *sum = sum.saturating_add(sums.amount);
        }
        Ok(Self { coverage, amounts })
    }

    pub(super) fn total(&self) -> u64 {
        self.amounts.values().fold(0, |total, &amount| total.saturating_add(amount))
    }

    pub(super) fn per_second(&self, amount: u64) -> u64 {
        (amount as f64 * 1e9 / self.coverage.duration.0 as f64).round() as u64
    }
}
