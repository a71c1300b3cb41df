//! Sums waits by a list of aspects.

use std::rc::Rc;

use evtrace_format::{Catalog, Nanos};

use crate::aspect::AspectSet;
use crate::charge::{Charge, RootedCharge};
use crate::keys::Keys;
use crate::share_map::ShareMap;
use crate::tally::Tally;
use crate::{Aspect, Blocked, Detail, Observer, Spread};

/// The waits that have one key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// A label for each of the table's aspects.
    pub key: Vec<Rc<str>>,
    /// The time in this row.
    pub time: Nanos,
    /// Over the waits that have time in this row: the time that each has in it.
    pub waits: Spread,
}

enum TableKeys {
    Direct(Keys<Charge>, ShareMap),
    Rooted(Keys<RootedCharge>),
}

/// Sums waits by a list of aspects. Its rows always add up to [`Table::total`].
pub struct Table {
    keys: TableKeys,
    pub(crate) tally: Tally,
}

impl Table {
    /// An empty table.
    pub fn new(aspects: &[Aspect]) -> Self {
        let set = AspectSet::of(aspects);
        let keys = if set.has(AspectSet::ROOT) {
            TableKeys::Rooted(Keys::new(aspects))
        } else {
            TableKeys::Direct(Keys::new(aspects), ShareMap::new(set))
        };
        Self { keys, tally: Tally::default() }
    }

    /// The argument for [`Blame::new`](crate::Blame::new).
    pub fn needs_owner_threads(&self) -> bool {
        self.detail() >= Detail::Threads
    }

    /// The least that [`Blame::with`](crate::Blame::with) must give for this table's aspects.
    pub fn detail(&self) -> Detail {
        match &self.keys {
            TableKeys::Rooted(_) => Detail::Chains,
            TableKeys::Direct(keys, _) if keys.aspects().has(AspectSet::BY_OWNER_THREAD) => Detail::Threads,
            TableKeys::Direct(..) => Detail::Stacks,
        }
    }

    /// The time of all waits.
    pub fn total(&self) -> Nanos {
        self.tally.total()
    }

    /// The part of the total whose owner is estimated from samples.
    pub fn sampled(&self) -> Nanos {
        self.tally.sampled
    }

    /// The rows, largest first.
    pub fn rows(&self) -> Vec<Row> {
        let rows = match &self.keys {
            TableKeys::Direct(keys, _) => keys.ranked(&self.tally.rows, |sums| sums.time),
            TableKeys::Rooted(keys) => keys.ranked(&self.tally.rows, |sums| sums.time),
        };
        rows.into_iter().map(|(key, sums)| Row { key, time: sums.time, waits: sums.waits.spread() }).collect()
    }

    /// The number of the row that a share belongs in.
    #[inline]
    pub(crate) fn row_of(&mut self, wait: &Blocked, share: usize, catalog: &Catalog) -> usize {
        match &mut self.keys {
            TableKeys::Direct(keys, known) => known.number(wait, share, catalog, || {
                keys.number(Charge::of(wait, share), catalog.current_process(), catalog)
            }),
            TableKeys::Rooted(keys) => keys.number(RootedCharge::of(wait, share), catalog.current_process(), catalog),
        }
    }
}

impl Observer for Table {
    #[inline]
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        for (index, share) in wait.shares_with_time() {
            let row = self.row_of(wait, index, catalog);
            self.tally.add(row, share);
        }
        self.tally.end_wait();
    }
}
