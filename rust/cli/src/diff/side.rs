//! The earlier or the later traces of a comparison.

use std::collections::BTreeMap;
use std::rc::Rc;

use evtrace_analysis::{Allocations, Aspect, Compilations, Methods, Source, Table};
use evtrace_format::{Catalog, Nanos};

use super::labels::comparable;
use crate::args::{Event, Input};
use crate::failure::Failure;
use crate::report::Findings;
use crate::traces::{self, Coverage};

pub struct Side {
    pub coverage: Coverage,
    /// Nanoseconds or bytes, by comparable labels.
    amounts: BTreeMap<Vec<String>, u64>,
}

impl Side {
    pub fn read(input: &Input, event: Event, aspects: &[Aspect]) -> Result<Self, Failure> {
        let (coverage, rows) = measure(input, event, aspects)?;
        // Nothing would look like a perfect fix.
        if coverage.duration == Nanos::ZERO || !coverage.has(event) {
            let names: Vec<_> = input.traces.iter().map(|path| path.display().to_string()).collect();
            let lack =
                if coverage.duration == Nanos::ZERO { "time".into() } else { format!("events={}", event.name()) };
            return Err(Failure::Input(format!("{}: no recorded {lack} to compare", names.join(", "))));
        }
        let mut amounts = BTreeMap::<_, u64>::new();
        for (key, amount) in rows.into_iter().filter(|&(_, amount)| amount > 0) {
            let key = aspects.iter().zip(&key).map(|(&aspect, label)| comparable(aspect, label)).collect();
            let sum = amounts.entry(key).or_default();
            *sum = sum.saturating_add(amount);
        }
        Ok(Self { coverage, amounts })
    }

    pub fn keys(&self) -> impl Iterator<Item = &Vec<String>> {
        self.amounts.keys()
    }

    pub fn total(&self) -> u64 {
        self.amounts.values().fold(0, |total, &amount| total.saturating_add(amount))
    }

    /// The total, per second.
    pub fn rate(&self) -> u64 {
        self.per_second(self.total())
    }

    pub fn rate_of(&self, key: &[String]) -> u64 {
        self.per_second(self.amounts.get(key).copied().unwrap_or(0))
    }

    fn per_second(&self, amount: u64) -> u64 {
        (amount as f64 * 1e9 / self.coverage.duration.0 as f64).round() as u64
    }
}

/// A report's keys, each with its main figure.
type Amounts = Vec<(Vec<Rc<str>>, u64)>;

fn measure(input: &Input, event: Event, aspects: &[Aspect]) -> Result<(Coverage, Amounts), Failure> {
    let catalog = &mut Catalog::default();
    Ok(match event {
        Event::Locks | Event::Waits => {
            let (mut table, source) =
                (Table::new(aspects), if event == Event::Locks { Source::Locks } else { Source::Waits });
            let findings = Findings::read(input, source, table.detail(), catalog, &mut table)?;
            (findings.coverage, table.rows().into_iter().map(|row| (row.key, row.time.0)).collect())
        }
        Event::Alloc => {
            let mut profile = Allocations::new(aspects);
            let coverage = traces::profile(input, event, catalog, |item, catalog| profile.feed(item, catalog))?;
            (coverage, profile.rows().into_iter().map(|(key, row)| (key, row.bytes)).collect())
        }
        Event::Methods => {
            let mut profile = Methods::new(aspects);
            let coverage = traces::profile(input, event, catalog, |item, catalog| {
                profile.feed_from(item, catalog.current_process())
            })?;
            (coverage, profile.rows(catalog).into_iter().map(|row| (row.key, row.own.time.0)).collect())
        }
        Event::Compiler => {
            let mut profile = Compilations::new(aspects);
            let coverage = traces::profile(input, event, catalog, |item, catalog| profile.feed(item, catalog))?;
            (coverage, profile.rows().into_iter().map(|(key, row)| (key, row.time.0)).collect())
        }
    })
}
