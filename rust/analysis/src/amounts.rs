//! The main figures of any source, for those who treat all sources alike.

use evtrace_format::Catalog;

use crate::{Allocations, Aspect, Compilations, Coverage, Error, Methods, Row, Source, Table, Traces};

/// The sums of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amounts {
    /// Bytes of allocations, and nanoseconds of all else. Those of a method leave out its callees.
    pub amount: u64,
    /// The waits, objects, samples of methods, or compilations.
    pub count: u64,
    /// The bytes that had not been collected at the end.
    pub live: u64,
}

fn convert<S>(rows: Vec<Row<S>>, figures: impl Fn(S) -> (u64, u64, u64)) -> Vec<Row<Amounts>> {
    let amounts = |(amount, count, live)| Amounts { amount, count, live };
    rows.into_iter().map(|Row { key, sums }| Row { key, sums: amounts(figures(sums)) }).collect()
}

impl Traces<'_> {
    /// Sums a source by a list of its aspects.
    pub fn sum(
        &self,
        source: Source,
        by: &[Aspect],
        catalog: &mut Catalog,
    ) -> Result<(Vec<Row<Amounts>>, Coverage), Error> {
        Ok(match source {
            Source::Locks | Source::Waits => {
                let mut table = Table::new(by);
                let coverage = self.waits(source, table.detail(), catalog, &mut table)?;
                (convert(table.rows(), |sums| (sums.time.0, sums.waits.count, 0)), coverage)
            }
            Source::Alloc => {
                let mut profile = Allocations::new(by);
                let coverage = self.items(catalog, |item, catalog| profile.feed(item, catalog))?;
                (convert(profile.rows(), |sums| (sums.bytes, sums.objects.round() as u64, sums.live_bytes)), coverage)
            }
            Source::Methods => {
                let mut profile = Methods::new(by);
                let coverage = self.items(catalog, |item, catalog| profile.feed(item, catalog))?;
                (convert(profile.rows(catalog), |sums| (sums.own.time.0, sums.own.samples, 0)), coverage)
            }
            Source::Compiler => {
                let mut profile = Compilations::new(by);
                let coverage = self.items(catalog, |item, catalog| profile.feed(item, catalog))?;
                (convert(profile.rows(), |sums| (sums.time.0, sums.count, 0)), coverage)
            }
        })
    }
}
