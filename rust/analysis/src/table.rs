//! Sums waits by a list of aspects.

use evtrace_format::{Catalog, Nanos};

use crate::aspect::Needs;
use crate::keys::Keys;
use crate::share_map::ShareMap;
use crate::tally::Tally;
use crate::{Aspect, Blocked, Counted, Detail, Observer, Row, Waited, Whose};

/// Sums waits by a list of aspects. Its rows always add up to [`Table::total`].
pub struct Table {
    pub(crate) keys: Keys<Counted>,
    /// A faster way to the rows, unless they go by the root owner.
    known: Option<ShareMap>,
    pub(crate) tally: Tally,
}

impl Table {
    /// An empty table.
    pub fn new(aspects: &[Aspect]) -> Self {
        let known = Some(Needs::of(aspects)).filter(|needs| !needs.has_any(Whose::Root)).map(ShareMap::new);
        Self { keys: Keys::new(aspects), known, tally: Tally::default() }
    }

    /// The least that [`Blame::with`](crate::Blame::with) must give for this table's aspects.
    pub fn detail(&self) -> Detail {
        match self.known {
            None => Detail::Chains,
            Some(_) if Needs::of(&self.keys.aspects).has(Whose::Owner, Aspect::Thread) => Detail::Threads,
            Some(_) => Detail::Stacks,
        }
    }

    /// The time of all waits.
    pub fn total(&self) -> Nanos {
        self.tally.total()
    }

    /// Each key with its sums.
    pub fn rows(&self) -> Vec<Row<Waited>> {
        self.keys.rows(self.tally.rows.iter().map(|sums| sums.waited()))
    }
}

impl Observer for Table {
    #[inline]
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        for (index, share) in wait.shares_with_time() {
            let mut find = || self.keys.number(Counted::share(wait, index), catalog.current_process(), catalog);
            let row = if let Some(known) = &mut self.known { known.number(wait, index, catalog, find) } else { find() };
            self.tally.add(row, share.time);
        }
        self.tally.end_wait();
    }
}
