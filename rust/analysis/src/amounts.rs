//! The main figures of any source, for those who treat all sources alike.

use evtrace_format::Catalog;

use crate::{Allocated, Allocations, Aspect, Compilations, Coverage, Error, Methods, Row, Source, Table, Traces};

/// The sums of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amounts {
    /// Bytes of allocations, and nanoseconds of all else. Those of a method leave out its callees.
    pub amount: u64,
    /// The waits, objects, samples of methods, or compilations.
    pub count: u64,
    /// The bytes that had not been collected at the end: the live ones, the survivors, and the recent ones.
    pub uncollected: [u64; 3],
}

fn convert<S>(rows: Vec<Row<S>>, figures: impl Fn(S) -> (u64, u64, [u64; 3])) -> Vec<Row<Amounts>> {
    let amounts = |(amount, count, uncollected)| Amounts { amount, count, uncollected };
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
                (convert(table.rows(), |sums| (sums.time.0, sums.waits.count, [0; 3])), coverage)
            }
            Source::Alloc => {
                let mut profile = Allocations::new(by);
                let coverage = self.items(catalog, |item, catalog| profile.feed(item, catalog))?;
                let figures = |sums: Allocated| {
                    (sums.bytes, sums.objects.round() as u64, [sums.live_bytes, sums.survivor_bytes, sums.recent_bytes])
                };
                (convert(profile.rows(), figures), coverage)
            }
            Source::Methods => {
                let mut profile = Methods::new(by);
                let coverage = self.items(catalog, |item, catalog| profile.feed(item, catalog))?;
                (convert(profile.rows(catalog), |sums| (sums.own.time.0, sums.own.samples, [0; 3])), coverage)
            }
            Source::Compiler => {
                let mut profile = Compilations::new(by);
                let coverage = self.items(catalog, |item, catalog| profile.feed(item, catalog))?;
                (convert(profile.rows(), |sums| (sums.time.0, sums.count, [0; 3])), coverage)
            }
        })
    }
}
