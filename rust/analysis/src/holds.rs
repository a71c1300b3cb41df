//! Sums the holds that had waiters, by a list of aspects.

use evtrace_format::{Catalog, LockId, Nanos, StackId, ThreadId};
use foldhash::HashMap;

use crate::keys::Keys;
use crate::{Aspect, Counted, Detail, Distribution, Observation, Observer, Owner, Row, Spread, Whose};

/// The holds that have one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holding {
    /// For how long they held their locks.
    pub time: Nanos,
    /// Their number and lengths.
    pub lengths: Spread,
    /// How many were timed only from the first waiter on.
    pub begun_unseen: u64,
    /// How many are estimated from samples.
    pub estimated: u64,
}

#[derive(Default)]
struct Sums {
    figures: Holding,
    lengths: Distribution,
}

/// Sums the holds that had waiters.
pub struct Holds {
    keys: Keys<Counted>,
    rows: Vec<Sums>,
    /// Those of the recording being read, whose locks may yet be named.
    recent: HashMap<(LockId, (ThreadId, StackId)), Sums>,
}

impl Holds {
    /// An empty table. Holds must [have](Self::has) the aspects.
    pub fn new(aspects: &[Aspect]) -> Self {
        Self { keys: Keys::new(aspects), rows: Vec::new(), recent: HashMap::default() }
    }

    /// Whether an aspect describes a hold: its lock, its owner or its process.
    pub fn has(aspect: Aspect) -> bool {
        use Aspect::{Kind, Lock, LockClass, LockName, Process};
        aspect.whose() == Whose::Owner || matches!(aspect.what(), Lock | LockName | LockClass | Kind | Process)
    }

    /// The least that [`Blame::with`](crate::Blame::with) must give for this table's aspects.
    pub fn detail(&self) -> Detail {
        if self.keys.aspects.contains(&Aspect::Owner) { Detail::Threads } else { Detail::Stacks }
    }

    /// Each key with its sums.
    pub fn rows(&self) -> Vec<Row<Holding>> {
        self.keys.rows(self.rows.iter().map(|sums| Holding { lengths: sums.lengths.spread(), ..sums.figures }))
    }
}

impl Observer for Holds {
    fn observed(&mut self, observation: Observation, _: &Catalog) {
        let Observation::Held(hold) = observation else { return };
        if hold.count > 0 {
            let Sums { figures, lengths } = self.recent.entry((hold.lock, hold.owner)).or_default();
            lengths.add(hold.duration, hold.count);
            figures.time += hold.time;
            figures.begun_unseen += u64::from(hold.at_least);
            figures.estimated += if hold.is_estimate { hold.count } else { 0 };
        }
    }

    fn ended(&mut self, catalog: &Catalog) {
        for ((lock, (thread, stack)), Sums { figures, lengths }) in self.recent.drain() {
            let (_, sums) = self.keys.row(Counted::hold(lock, Owner::Thread(thread, stack)), &mut self.rows, catalog);
            sums.lengths.merge(&lengths);
            sums.figures.time += figures.time;
            sums.figures.begun_unseen += figures.begun_unseen;
            sums.figures.estimated += figures.estimated;
        }
    }
}
