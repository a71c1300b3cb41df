//! Collects what the findings need, and has the rules by which they are picked.

use evtrace_analysis::{
    Aspect, Blocked, Coverage, Detail, Distribution, Label, Observation, Observer, Row, Source, Tables, Waited,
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

    fn observed(&mut self, observation: Observation, catalog: &Catalog) {
        let Observation::Held(hold) = observation else { return self.summary.observed(observation, catalog) };
        let holds = self.holds_of(hold.lock);
        holds.lengths.add(hold.duration, hold.count);
        holds.begun_unseen += u64::from(hold.at_least);
    }
}

impl Survey {
    /// `detail` is that of the waits that it will get. With threads, it also finds who waited.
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
        let (groups, total) = (ranked(self.code.groups(), &GROUP, catalog, |sums| sums.time), self.summary.total);
        let notable = groups.iter().take(LOCKS).take_while(|group| group.sums.time.0 >= total.0 / 100).count().max(1);
        let holds = (0..).zip(&self.holds).filter_map(|(id, holds)| Some((LockId(id), holds.as_deref()?)));
        let holds = holds.filter(|(id, _)| id.is_known()).map(|(id, holds)| (Label::lock(id, catalog), holds));
        let (holds, top) = (HashMap::from_iter(holds), top.unwrap_or(notable));
        let explain = |group: &Row<_, Name>| self.explain(group, holds.get(&group.key[0].label).copied(), catalog);
        let contention = groups.iter().take(top).map(explain).collect();
        let (summary, rest) = (Summary { coverage, ..self.summary }, Rest::after(top, &groups));
        Findings { summary, contention, notable, rest }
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
        let owners = group.times(&[if is_vm { Aspect::Owner } else { Aspect::OwnerMethod }]);
        let owners: Vec<_> = owners.into_iter().map(|row| (row.key[0].clone(), row.sums)).collect();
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
    /// The times by some aspects, the largest first.
    fn times(&self, aspects: &[Aspect]) -> Vec<Row<Nanos, Name>> {
        ranked(self.tables.times(&self.key, aspects, self.catalog), aspects, self.catalog, |&time| time)
    }

    /// The largest rows of a table, each with its main labels for the aspects in `notes`.
    fn side(&self, table: usize, title: &'static str, aspect: Aspect, notes: &[(&'static str, Aspect)]) -> Side {
        let rows = ranked(self.tables.parts(&self.key, table), &[aspect], self.catalog, |sums| sums.time);
        let rest = Rest::after(LINES_PER_SIDE, &rows);
        let mut lines: Vec<_> =
            rows.into_iter().take(LINES_PER_SIDE).map(|row| Line { row, notes: Vec::new() }).collect();
        for &(word, note) in notes {
            let parts = self.times(&[aspect, note]);
            for Line { row, notes } in &mut lines {
                let named =
                    parts.iter().filter(|part| part.key[0] == row.key[0] && !part.key[1].label.is_placeholder());
                let main = named.take(NOTES_PER_LINE).filter(|part| part.sums.0 >= row.sums.time.0 / NEGLIGIBLE);
                notes.extend(main.map(|part| Note { word, name: part.key[1].clone(), time: part.sums }));
            }
        }
        Side { title, aspect, lines, rest }
    }

    /// Those who waited behind an owner, or else all.
    fn waiters(&self, owner: Option<&Name>) -> Waiters {
        let [threads, groups, places] = [Aspect::Thread, Aspect::ThreadGroup, Aspect::Method].map(|aspect| {
            let rows = self.times(&Vec::from_iter([aspect].into_iter().chain(owner.map(|owner| owner.aspect))));
            Vec::from_iter(rows.into_iter().filter(|row| row.key.get(1) == owner))
        });
        let place = places.first().map(|row| &row.key[0]).filter(|place| !place.label.is_placeholder());
        Waiters {
            time: groups.iter().fold(Nanos::ZERO, |time, row| time + row.sums),
            count: threads.len() as u64,
            name: [&threads, &groups].into_iter().find(|rows| rows.len() == 1).map(|rows| rows[0].key[0].clone()),
            place: place.map(|place| (place.clone(), places.len() > 1)),
        }
    }
}
