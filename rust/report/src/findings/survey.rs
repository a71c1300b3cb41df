//! Collects what the findings need, and has the rules by which they are picked.

use evtrace_analysis::{
    Aspect, Blocked, Coverage, Detail, Distribution, Held, Label, Link, Observer, Paused, Row, Source, Tables, Waited,
};
use evtrace_format::{Catalog, Lock, LockId, Nanos};
use evtrace_text::{Name, ranked};
use foldhash::HashMap;

use super::{Contention, Findings, Line, Note, Rest, Side, Summary, Waiters};

/// The waits that agree in these are one finding.
const GROUP: [Aspect; 2] = [Aspect::Lock, Aspect::Kind];

/// At most this many locks are notable, of those with 1% of the time or more.
const LOCKS: usize = 5;
const LINES_PER_SIDE: usize = 4;
const NOTES_PER_LINE: usize = 2;

/// What has less than one in this many of the time of its line or lock gets no remark.
const NEGLIGIBLE: u64 = 20;

/// What the waits do not tell of a lock.
#[derive(Default)]
struct Holds {
    lengths: Distribution,
    begun_unseen: u64,
    chained: Nanos,
}

pub struct Survey {
    summary: Summary,
    detail: Detail,
    /// By the owners' lines and by the waiters' lines.
    code: Tables<3>,
    /// The JVM's mutexes have no stacks, so their owners and waiters go by thread.
    vm_threads: Tables<3>,
    /// By the lock's id.
    holds: Vec<Option<Box<Holds>>>,
}

impl Observer for Survey {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.summary.blocked(wait, catalog);
        self.code.blocked(wait, catalog);
        if !wait.stack.is_known() && catalog.lock(wait.lock).is_some_and(Lock::is_vm_lock) {
            self.vm_threads.blocked(wait, catalog);
        }
        if self.detail == Detail::Chains {
            for (_, share) in wait.shares_with_time().filter(|&(share, _)| !wait.chain(share).is_empty()) {
                self.holds_of(wait.lock).chained += share.time;
            }
        }
    }

    fn held(&mut self, hold: &Held, _: &Catalog) {
        let holds = self.holds_of(hold.lock);
        holds.lengths.add(hold.duration, hold.count);
        holds.begun_unseen += u64::from(hold.at_least);
    }

    fn paused(&mut self, pause: &Paused, catalog: &Catalog) {
        self.summary.paused(pause, catalog);
    }

    fn deadlock(&mut self, cycle: &[Link], catalog: &Catalog) {
        self.summary.deadlock(cycle, catalog);
    }
}

impl Survey {
    /// `detail` is that of the waits that it will get.
    pub fn new(source: Source, detail: Detail) -> Self {
        let mut further = vec![Aspect::OwnerMethod, Aspect::OwnerCaller, Aspect::OwnerActivityLine, Aspect::Caller];
        further.extend((detail >= Detail::Threads).then_some(Aspect::Thread));
        let code = Tables::new([&GROUP, &[Aspect::OwnerLine], &[Aspect::Line]], &further);
        let vm_threads = Tables::new([&GROUP, &[Aspect::Owner], &[Aspect::Thread]], &[]);
        Self { summary: Summary::new(source), detail, code, vm_threads, holds: Vec::new() }
    }

    #[inline]
    fn holds_of(&mut self, LockId(lock): LockId) -> &mut Holds {
        if lock as usize >= self.holds.len() {
            self.holds.resize_with(lock as usize + 1, Option::default);
        }
        self.holds[lock as usize].get_or_insert_default()
    }

    /// Explains the `top` worst locks, or else the notable ones.
    pub fn finish(self, coverage: Coverage, top: Option<usize>, catalog: &Catalog) -> Findings {
        let (table, total) = (self.code.groups(), self.code.groups().total());
        let groups = ranked(table.rows(), &GROUP, catalog, |sums| sums.time);
        let notable = groups.iter().take(LOCKS).take_while(|group| group.sums.time.0 >= total.0 / 100).count().max(1);
        let holds = (0..).zip(&self.holds).filter_map(|(id, holds)| Some((LockId(id), holds.as_deref()?)));
        let holds = holds.filter(|(id, _)| id.is_known()).map(|(id, holds)| (Label::lock(id, catalog), holds));
        let (holds, top) = (HashMap::from_iter(holds), top.unwrap_or(notable));
        let explain = |group: &Row<_, Name>| self.explain(group, holds.get(&group.key[0].label).copied(), catalog);
        let contention = groups.iter().take(top).map(explain).collect();
        Findings {
            summary: self.summary.complete(table, coverage),
            contention,
            notable,
            rest: Rest::after(top, &groups),
        }
    }

    fn explain(&self, Row { key, sums }: &Row<Waited, Name>, holds: Option<&Holds>, catalog: &Catalog) -> Contention {
        let (is_lock, is_vm) = (self.summary.source == Source::Locks, key[1].label == Label::VmMutex);
        let tables = if is_vm { &self.vm_threads } else { &self.code };
        let group = Group { tables, key: key.iter().map(|name| name.label.clone()).collect(), catalog };
        let sides = if is_vm {
            [group.side(1, "Holding thread", Aspect::Owner, &[]), group.side(2, "Waiting thread", Aspect::Thread, &[])]
        } else {
            let title = if is_lock { "Holding code (where it let go)" } else { "Waking code" };
            let notes = [("from", Aspect::OwnerCaller), ("doing", Aspect::OwnerActivityLine)];
            let owners = group.side(1, title, Aspect::OwnerLine, &notes);
            [owners, group.side(2, "Waiting code", Aspect::Line, &[("from", Aspect::Caller)])]
        };
        let owners = group.times(if is_vm { Aspect::Owner } else { Aspect::OwnerMethod }, None);
        let culprit = owners.iter().map(|(name, _)| name).find(|name| !name.label.is_placeholder()).cloned();
        Contention {
            name: key[0].clone(),
            kind: key[1].clone(),
            waited: *sums,
            holds: holds.map(|it| (it.lengths.spread(), it.begun_unseen)).filter(|(lengths, _)| lengths.count > 0),
            unowned: owners.into_iter().next().filter(|(name, _)| is_lock && name.label.is_placeholder()),
            waiters: (self.detail >= Detail::Threads).then(|| group.waiters(culprit.as_ref().filter(|_| is_lock))),
            culprit,
            chained: holds.map(|it| it.chained).filter(|time| time.0 >= (sums.time.0 / NEGLIGIBLE).max(1)),
            sides,
        }
    }
}

/// The waits of one finding.
struct Group<'a> {
    tables: &'a Tables<3>,
    key: Vec<Label>,
    catalog: &'a Catalog,
}

impl Group<'_> {
    /// The time of each label of an aspect, the largest first: of all the waits, or of the part that has a name.
    fn times(&self, aspect: Aspect, within: Option<&Name>) -> Vec<(Name, Nanos)> {
        let aspects: Vec<_> = [aspect].into_iter().chain(within.map(|name| name.aspect)).collect();
        let mut rows = self.tables.times(&self.key, &aspects, self.catalog);
        rows.retain(|row| row.key.get(1) == within.map(|name| &name.label));
        let rows = ranked(rows, &aspects, self.catalog, |&time| time);
        rows.into_iter().map(|mut row| (row.key.swap_remove(0), row.sums)).collect()
    }

    /// The largest rows of a table, each with its main labels for the aspects in `notes`.
    fn side(&self, table: usize, title: &'static str, aspect: Aspect, notes: &[(&'static str, Aspect)]) -> Side {
        let rows = ranked(self.tables.parts(&self.key, table), &[aspect], self.catalog, |sums| sums.time);
        let line = |row: Row<Waited, Name>| {
            let whole = row.sums.time;
            let notes = notes.iter().flat_map(|&(word, aspect)| {
                let parts = self.times(aspect, Some(&row.key[0])).into_iter();
                let notable =
                    parts.filter(move |(name, time)| !name.label.is_placeholder() && time.0 >= whole.0 / NEGLIGIBLE);
                notable.take(NOTES_PER_LINE).map(move |(name, time)| Note {
                    word,
                    name,
                    time: (time < whole).then_some(time),
                })
            });
            Line { notes: notes.collect(), row }
        };
        let rest = Rest::after(LINES_PER_SIDE, &rows);
        Side { title, aspect, lines: rows.into_iter().take(LINES_PER_SIDE).map(line).collect(), rest }
    }

    fn waiters(&self, behind: Option<&Name>) -> Waiters {
        let [threads, groups, places] =
            [Aspect::Thread, Aspect::ThreadGroup, Aspect::Method].map(|by| self.times(by, behind));
        let only = |names: &[(Name, Nanos)]| if let [(name, _)] = names { Some(name.clone()) } else { None };
        let place = places.first().filter(|(name, _)| !name.label.is_placeholder());
        Waiters {
            time: groups.iter().fold(Nanos::ZERO, |sum, &(_, time)| sum + time),
            count: threads.len() as u64,
            name: only(&threads).or_else(|| only(&groups)),
            place: place.map(|(name, _)| (name.clone(), places.len() > 1)),
        }
    }
}
