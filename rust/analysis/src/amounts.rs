//! The main figures of any source, for those who treat all sources alike.

use std::convert::Infallible;

use evtrace_format::{Catalog, ChunkInfo, Event, Item};

use crate::{
    Allocated, Allocations, Aspect, Blame, Compilations, Coverage, Error, Filter, Methods, Row, Selection, Source,
    Table, Traces,
};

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

/// One recording, with its own sums.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run<R = Vec<Row<Amounts>>> {
    /// The name of its trace.
    pub trace: String,
    /// What its first chunk says.
    pub info: ChunkInfo,
    /// What it covers. That of all runs says which traces are incomplete.
    pub coverage: Coverage,
    /// Its sums.
    pub rows: R,
}

fn convert<S>(rows: Vec<Row<S>>, figures: impl Fn(S) -> (u64, u64, [u64; 3])) -> Vec<Row<Amounts>> {
    let amounts = |(amount, count, uncollected)| Amounts { amount, count, uncollected };
    rows.into_iter().map(|Row { key, sums }| Row { key, sums: amounts(figures(sums)) }).collect()
}

enum Profile {
    Alloc(Allocations),
    Methods(Methods),
    Compiler(Compilations),
}

enum Sums {
    Waits(Box<(Blame, Table)>),
    Profile(Box<(Option<Selection>, Profile)>),
}

impl Sums {
    fn new(source: Source, by: &[Aspect], filter: &Filter) -> Self {
        let profile = match source {
            Source::Locks | Source::Waits => {
                let table = Table::new(by);
                return Self::Waits(Box::new((Blame::with(source, table.detail(), filter), table)));
            }
            Source::Alloc => Profile::Alloc(Allocations::new(by)),
            Source::Methods => Profile::Methods(Methods::new(by)),
            Source::Compiler => Profile::Compiler(Compilations::new(by)),
        };
        Self::Profile(Box::new(((!filter.is_empty()).then(|| Selection::new(filter)), profile)))
    }

    fn feed(&mut self, item: &Item, events: &[Event], catalog: &Catalog) {
        let (selection, profile) = match self {
            Self::Waits(both) => {
                both.0.feed(item, catalog, &mut both.1);
                return both.0.feed_events(events, catalog, &mut both.1);
            }
            Self::Profile(both) => &mut **both,
        };
        let mut add = |item: &Item| {
            match profile {
                Profile::Alloc(profile) => profile.feed(item, catalog),
                Profile::Methods(profile) => profile.feed(item, catalog),
                Profile::Compiler(profile) => profile.feed(item, catalog),
            }
            Ok::<_, Infallible>(())
        };
        for item in [item.clone()].into_iter().chain(events.iter().copied().map(Item::Event)) {
            let Ok(()) = if let Some(it) = selection { it.select(&item, catalog, &mut add) } else { add(&item) };
        }
    }

    fn rows(&self, catalog: &Catalog) -> Vec<Row<Amounts>> {
        let profile = match self {
            Self::Waits(both) => return convert(both.1.rows(), |sums| (sums.time.0, sums.waits.count, [0; 3])),
            Self::Profile(both) => &both.1,
        };
        match profile {
            Profile::Alloc(profile) => convert(profile.rows(), |sums: Allocated| {
                (sums.bytes, sums.objects.round() as u64, [sums.live_bytes, sums.survivor_bytes, sums.recent_bytes])
            }),
            Profile::Methods(profile) => {
                convert(profile.rows(catalog), |sums| (sums.own.time.0, sums.own.samples, [0; 3]))
            }
            Profile::Compiler(profile) => convert(profile.rows(), |sums| (sums.time.0, sums.count, [0; 3])),
        }
    }
}

impl Traces<'_> {
    /// Sums a source by a list of its aspects.
    pub fn sum(
        &self,
        source: Source,
        by: &[Aspect],
        catalog: &mut Catalog,
    ) -> Result<(Vec<Row<Amounts>>, Coverage), Error> {
        let mut sums = Sums::new(source, by, self.filter);
        let coverage = self.read_all(catalog, |item, events, catalog| {
            sums.feed(item, events, catalog);
            Ok(())
        })?;
        Ok((sums.rows(catalog), coverage))
    }

    /// The same for each recording by itself. `keep` makes of its rows what is wanted of them.
    pub fn runs<R>(
        &self,
        source: Source,
        by: &[Aspect],
        mut keep: impl FnMut(Vec<Row<Amounts>>, &Catalog) -> R,
    ) -> Result<(Vec<Run<R>>, Coverage), Error> {
        let (mut runs, mut current) = (Vec::new(), None);
        let coverage = self.read_all(&mut Catalog::default(), |item, events, catalog| {
            if let Item::Start(info) = item {
                current = Some((info.clone(), Coverage::default(), Sums::new(source, by, self.filter)));
            }
            if let Some((_, coverage, sums)) = &mut current {
                coverage.feed(item, events, self.filter, catalog);
                sums.feed(item, events, catalog);
            }
            if let Some((info, coverage, sums)) = current.take_if(|_| matches!(item, Item::End(_))) {
                let trace = catalog.process(catalog.current_process()).map(|it| it.trace.clone()).unwrap_or_default();
                runs.push(Run { trace, info: *info, coverage, rows: keep(sums.rows(catalog), catalog) });
            }
            Ok(())
        })?;
        Ok((runs, coverage))
    }
}
