//! Sums waits by a list of aspects.

use evtrace_format::{Catalog, LockId, Nanos};

use crate::aspect::Needs;
use crate::keys::{Keys, entry};
use crate::share_map::ShareMap;
use crate::tally::{Sums, Tally};
use crate::{Aspect, Blocked, Counted, Detail, Label, Numbering, Observer, Row, Waited, Whose};

/// Sums waits by a list of aspects. Its rows always add up to [`Table::total`].
pub struct Table {
    /// With the lock's name, they have the lock itself as a last aspect, since a lock may be named only later.
    keys: Keys<Counted>,
    /// A faster way to the rows, unless they go by the root owner.
    known: Option<ShareMap>,
    tally: Tally,
    /// Each row's lock, and for the rows of the recordings that have ended, its name.
    locks: Vec<LockId>,
    names: Vec<Label>,
}

impl Table {
    /// An empty table.
    pub fn new(aspects: &[Aspect]) -> Self {
        let aspects = [aspects, if aspects.contains(&Aspect::LockName) { &[Aspect::Lock] } else { &[] }].concat();
        let known = Some(Needs::of(&aspects)).filter(|needs| !needs.has_any(Whose::Root)).map(ShareMap::new);
        Self { keys: Keys::new(&aspects), known, tally: Tally::default(), locks: Vec::new(), names: Vec::new() }
    }

    fn has_names(&self) -> bool {
        self.keys.aspects.contains(&Aspect::LockName)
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
        if !self.has_names() {
            return self.keys.rows(self.tally.rows.iter().map(Sums::waited));
        }
        let (mut keys, mut merged) = (Numbering::default(), Vec::<Sums>::new());
        for (row, sums) in self.tally.rows.iter().enumerate() {
            let mut key = self.keys.key(row);
            key.pop();
            let names = key.iter_mut().zip(&self.keys.aspects).filter(|&(_, &aspect)| aspect == Aspect::LockName);
            names.for_each(|(label, _)| *label = self.names.get(row).unwrap_or(label).clone());
            entry(&mut merged, keys.insert_full(key).0).merge(sums);
        }
        keys.into_iter().zip(merged).map(|(key, sums)| Row { key, sums: sums.waited() }).collect()
    }
}

impl Observer for Table {
    #[inline]
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        for (index, share) in wait.shares_with_time() {
            let mut find = || {
                let row = self.keys.number(Counted::share(wait, index), catalog.current_process(), catalog);
                *entry(&mut self.locks, row) = wait.lock;
                row
            };
            let row = if let Some(known) = &mut self.known { known.number(wait, index, catalog, find) } else { find() };
            self.tally.add(row, share.time);
        }
        self.tally.end_wait(wait.count);
    }

    fn ended(&mut self, catalog: &Catalog) {
        if self.has_names() {
            self.names.extend(self.locks[self.names.len()..].iter().map(|&lock| Label::lock_name(lock, catalog)));
        }
    }
}
