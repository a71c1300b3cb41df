//! Sums waits by a list of aspects.

use evtrace_format::{Catalog, Nanos};

use crate::aspect::{Needs, What};
use crate::charge::{Charge, RootedCharge};
use crate::keys::Keys;
use crate::share_map::ShareMap;
use crate::tally::Tally;
use crate::{Aspect, Blocked, Detail, Label, Observer, Row, Waited, Whose};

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
        let needs = Needs::of(aspects);
        let keys = if needs.has_any(Whose::Root) {
            TableKeys::Rooted(Keys::new(aspects))
        } else {
            TableKeys::Direct(Keys::new(aspects), ShareMap::new(needs))
        };
        Self { keys, tally: Tally::default() }
    }

    /// The least that [`Blame::with`](crate::Blame::with) must give for this table's aspects.
    pub fn detail(&self) -> Detail {
        match &self.keys {
            TableKeys::Rooted(_) => Detail::Chains,
            TableKeys::Direct(keys, _) if Needs::of(&keys.aspects).has(Whose::Owner, What::Thread) => Detail::Threads,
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

    /// Each key with its sums.
    pub fn rows(&self) -> Vec<Row<Waited>> {
        self.tally.rows.iter().enumerate().map(|(row, sums)| Row { key: self.key(row), sums: sums.waited() }).collect()
    }

    pub(crate) fn key(&self, row: usize) -> Vec<Label> {
        match &self.keys {
            TableKeys::Direct(keys, _) => keys.key(row),
            TableKeys::Rooted(keys) => keys.key(row),
        }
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
