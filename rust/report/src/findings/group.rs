//! One group of locks, and what is worth saying of it.

use std::cmp::Reverse;

use evtrace_analysis::{Aspect, Distribution, Label, Owner, Row};
use evtrace_format::{Catalog, Cause, Frame, LockId, Nanos};
use evtrace_text::{Name, ranked};
use foldhash::HashMap;

use super::places::Places;
use super::survey::{Ends, Holds, Waiting};
use super::times::Times;
use super::{Contention, Culprit, HoldCounts, Line, Members, Note, Rest, Side, Waiters, Why, idle};

const LINES_PER_SIDE: usize = 4;
const NOTES_PER_LINE: usize = 2;

/// What has less than one in this many of the time of its line or group gets no remark.
const NEGLIGIBLE: u64 = 20;

/// An owner is no culprit if the unknown ones have over this many times its time.
const GLIMPSE: u64 = 4;

/// What goes before the three callers, and before an activity.
const NOTES: [&str; 4] = ["from", "through", "on behalf of", "doing"];

pub struct Group<'a> {
    pub name: Name,
    kind: Name,
    site: Option<Name>,
    pub time: Nanos,
    /// The part of that which the scheduler took to wake threads.
    pub idle: Nanos,
    waits: Vec<&'a Waiting>,
    holds: Vec<(&'a Ends, &'a Holds)>,
    catalog: &'a Catalog,
}

/// What becomes a [`Line`].
#[derive(Default)]
struct Sums {
    time: Nanos,
    lengths: Distribution,
    is_estimate: bool,
    notes: [Times; NOTES.len()],
}

impl Sums {
    fn add(&mut self, time: Nanos, notes: impl IntoIterator<Item = Option<Label>>) {
        self.time += time;
        for (times, label) in self.notes.iter_mut().zip(notes) {
            label.filter(|label| !label.is_placeholder()).into_iter().for_each(|label| times.add(label, time));
        }
    }
}

impl<'a> Group<'a> {
    pub fn new(
        [name, kind]: [Name; 2],
        site: Option<Name>,
        holds: Vec<(&'a Ends, &'a Holds)>,
        waits: Vec<&'a Waiting>,
        catalog: &'a Catalog,
    ) -> Self {
        let time = waits.iter().fold(Nanos::ZERO, |time, waiting| time + waiting.time);
        Self { name, kind, site, time, idle: idle::waking(&waits, catalog), waits, holds, catalog }
    }

    /// The time that ranks it.
    pub fn contention(&self) -> Nanos {
        self.time - self.idle
    }

    /// Each lock with its time, the largest first.
    pub fn locks(&self) -> Vec<(LockId, Nanos)> {
        let mut times = HashMap::<_, Nanos>::default();
        self.waits.iter().for_each(|waiting| *times.entry(waiting.place.lock).or_default() += waiting.time);
        let mut locks = Vec::from_iter(times);
        locks.sort_unstable_by_key(|&(lock, time)| (Reverse(time), lock));
        locks
    }

    pub fn explain(&self, has_threads: bool) -> Contention {
        let (places, catalog) = (&Places::new(&self.waits, &self.holds, self.catalog), self.catalog);
        let (mut waits, mut lengths, mut all) = (Distribution::default(), Distribution::default(), Holds::default());
        self.waits.iter().for_each(|waiting| waits.merge(&waiting.lengths));
        for (_, holds) in &self.holds {
            lengths.merge(&holds.lengths);
            (all.time, all.blocked) = (all.time + holds.time, all.blocked + holds.blocked);
            (all.begun_unseen, all.estimated) =
                (all.begun_unseen + holds.begun_unseen, all.estimated + holds.estimated);
        }
        let mut owners = Times::default();
        self.shares().for_each(|(lock, owner, time)| owners.add(self.method(places, lock, owner), time));
        let aspect = if self.is_vm() { Aspect::Owner } else { Aspect::OwnerMethod };
        let free = owners.0.get(&Label::Handoff).copied().unwrap_or_default();
        owners.0.entry(Label::Handoff).and_modify(|time| *time = *time - self.idle);
        let owners = Vec::from_iter(owners.ranked(aspect, catalog));
        // What is seen of a few holds says nothing of all the others.
        let unknown = owners.iter().find(|(name, _)| name.label == Label::Unknown).map_or(0, |(_, time)| time.0);
        let culprit = owners.iter().find(|(name, time)| !name.label.is_placeholder() && time.0 >= unknown / GLIMPSE);
        let culprit = culprit.map(|(name, time)| self.culprit(places, name, *time));
        // The time in which threads woke ranks no lock, but it can still be the largest cause.
        let behind = owners.first().map(|(name, time)| if free > *time { Label::Handoff } else { name.label.clone() });
        let behind = behind.as_ref().filter(|_| self.is_lock());
        let chained = self.waits.iter().fold(Nanos::ZERO, |time, waiting| time + waiting.chained);
        let is_notable = |part: Nanos, whole: Nanos| part.0 >= (whole.0 / NEGLIGIBLE).max(1);
        Contention {
            name: self.name.clone(),
            kind: self.kind.clone(),
            site: self.site.clone(),
            members: self.members(),
            time: self.time,
            waking: Some(self.idle).filter(|&time| is_notable(time, self.time)),
            waits: waits.spread(),
            holds: Some(HoldCounts {
                lengths: lengths.spread(),
                begun_unseen: all.begun_unseen,
                estimated: all.estimated,
            })
            .filter(|holds| holds.lengths.count > 0),
            unowned: owners.into_iter().next().filter(|(name, _)| self.is_lock() && name.label.is_placeholder()),
            is_fair: self.waits.iter().any(|waiting| idle::is_fair(waiting.place.lock, catalog)),
            is_limit: self.waits.iter().all(|waiting| idle::is_limit(waiting.place.lock, catalog)),
            why: match self.is_lock() && !self.is_vm() {
                true => Why::of(&self.waits, |lock, owner| self.method(places, lock, owner), catalog),
                false => Why::default(),
            },
            waiters: has_threads.then(|| self.waiters(places, behind)),
            culprit,
            gain: None,
            no_gain: None,
            chained: Some(chained).filter(|&time| is_notable(time, self.time)),
            owners_blocked: is_notable(all.blocked, all.time).then_some((all.blocked.min(all.time), all.time)),
            sides: [self.owners(places), self.waiting(places)],
        }
    }

    fn is_lock(&self) -> bool {
        self.waits[0].place.cause == Cause::Lock
    }

    /// The JVM's mutexes have no stacks, so their owners and waiters go by thread.
    fn is_vm(&self) -> bool {
        self.kind.label == Label::VmMutex
    }

    fn shares(&self) -> impl Iterator<Item = (LockId, Owner, Nanos)> {
        self.waits.iter().flat_map(|it| it.parts.iter().map(|&(part, time)| (it.place.lock, part.owner, time)))
    }

    /// The line of a thread's critical section, or what stands in its place.
    fn line(&self, section: &[Frame], who: Owner) -> Label {
        match section.first() {
            Some(&frame) => Label::line(frame, self.catalog),
            None => who.label(LockId::UNKNOWN, if self.is_vm() { Aspect::Thread } else { Aspect::Line }, self.catalog),
        }
    }

    fn method(&self, places: &Places, lock: LockId, owner: Owner) -> Label {
        match self.line(places.of_owner(lock, owner), owner) {
            Label::Line(frame) => Label::method(frame.method, self.catalog),
            other => other,
        }
    }

    fn culprit(&self, places: &Places, name: &Name, time: Nanos) -> Culprit {
        let (mut clients, mut open) = (Times::default(), [Nanos::ZERO; 2]);
        for (lock, owner, time) in self.shares().filter(|it| self.method(places, it.0, it.1) == name.label) {
            let callers = places.callers(places.of_owner(lock, owner));
            callers.client(self.catalog).into_iter().for_each(|label| clients.add(label, time));
            places.is_open_and_sure(lock, owner).into_iter().for_each(|is_sure| open[usize::from(is_sure)] += time);
        }
        let client = clients.ranked(Aspect::OwnerCaller, self.catalog).next();
        let (holds_on, is_guess) = ((open[0] + open[1]).0 > time.0 / 2, open[0].0 > time.0 / 2);
        Culprit { name: name.clone(), time, client, holds_on, is_guess }
    }

    fn members(&self) -> Members {
        let locks = self.locks();
        // A hot lock has several times its even share, and a notable one; or else most of the time.
        let least = (self.time.0 / locks.len() as u64).saturating_mul(4).max(self.time.0 / NEGLIGIBLE);
        let hot = locks.iter().take_while(|(_, time)| time.0 > least.min(self.time.0 / 3 * 2));
        let hot = hot.fold((0, Nanos::ZERO), |(count, sum), &(_, time)| (count + 1, sum + time));
        let is_untracked = |&(lock, _): &(LockId, _)| self.catalog.lock(lock).is_none_or(|lock| lock.serial == 0);
        Members {
            count: locks.len() as u64,
            has_untracked: self.is_lock() && locks.iter().any(is_untracked),
            hottest: (Name::new(Aspect::Lock, Label::lock(locks[0].0, self.catalog), self.catalog), locks[0].1),
            hot: Some(hot).filter(|&(count, _)| count > 0),
            all: locks,
        }
    }

    fn owners(&self, places: &Places) -> Side {
        let mut lines = HashMap::<Label, Sums>::default();
        for Waiting { place, parts, lengths, .. } in &self.waits {
            for &(part, time) in parts {
                let section = places.of_owner(place.lock, part.owner);
                let notes = places.callers(section).labels(self.catalog).into_iter();
                let activity = (part.owner != Owner::Handoff).then(|| Label::activity(part.doing.stack, self.catalog));
                let notes = notes.chain([activity]);
                lines.entry(self.line(section, part.owner)).or_default().add(time, notes);
            }
            let waker = place.waker.map(|waker| self.line(places.of_owner(place.lock, waker), waker));
            waker.into_iter().for_each(|line| lines.entry(line).or_default().lengths.merge(lengths));
        }
        for (Ends { lock, release: (thread, stack), .. }, holds) in &self.holds {
            let owner = Owner::Thread(*thread, *stack);
            let line = self.line(places.of_owner(*lock, owner), owner);
            lines.entry(line).and_modify(|sums| {
                sums.lengths.merge(&holds.lengths);
                sums.is_estimate |= holds.estimated > 0;
            });
        }
        match (self.is_vm(), self.is_lock()) {
            (true, _) => self.side(["Holding thread", "Holds"], [Aspect::Owner, Aspect::OwnerCaller], lines),
            (_, true) => self.side(["Holding code", "Holds"], [Aspect::OwnerLine, Aspect::OwnerCaller], lines),
            _ => self.side(["Waking code", "Waits"], [Aspect::OwnerLine, Aspect::OwnerCaller], lines),
        }
    }

    fn waiting(&self, places: &Places) -> Side {
        let mut lines = HashMap::<Label, Sums>::default();
        for Waiting { place, time, lengths, .. } in &self.waits {
            let section = places.of_waiter(place);
            let sums = lines.entry(self.line(section, Owner::Thread(place.waiter.0, place.waiter.1))).or_default();
            sums.add(*time, places.callers(section).labels(self.catalog));
            sums.lengths.merge(lengths);
        }
        let (title, aspect) =
            if self.is_vm() { ("Waiting thread", Aspect::Thread) } else { ("Waiting code", Aspect::Line) };
        self.side([title, "Waits"], [aspect, Aspect::Caller], lines)
    }

    /// The largest lines, each with its main notes.
    fn side(
        &self,
        [title, things]: [&'static str; 2],
        [aspect, caller]: [Aspect; 2],
        lines: HashMap<Label, Sums>,
    ) -> Side {
        let rows = lines.into_iter().map(|(label, sums)| Row { key: vec![label], sums }).collect();
        let mut rows = ranked(rows, &[aspect], self.catalog, |sums| sums.time);
        let others = rows.split_off(LINES_PER_SIDE.min(rows.len()));
        let time = others.iter().fold(Nanos::ZERO, |time, row| time + row.sums.time);
        let line = |Row { mut key, sums: Sums { time, lengths, is_estimate, notes } }: Row<Sums, Name>| {
            let notes = notes.into_iter().zip(NOTES).zip([caller, caller, caller, Aspect::OwnerActivityLine]);
            let notes = notes.flat_map(|((times, word), aspect)| {
                let main = times.ranked(aspect, self.catalog).take(NOTES_PER_LINE);
                main.filter(|note| note.1.0 >= time.0 / NEGLIGIBLE).map(move |(name, time)| Note { word, name, time })
            });
            Line { name: key.remove(0), time, lengths: lengths.spread(), is_estimate, notes: notes.collect() }
        };
        let rest = Rest { count: others.len() as u64, time };
        Side { title, things, aspect, lines: rows.into_iter().map(line).collect(), rest }
    }

    /// Those who waited behind the owners in a method, or else all.
    fn waiters(&self, places: &Places, behind: Option<&Label>) -> Waiters {
        let ([mut threads, mut groups, mut methods], mut all) = (<[Times; 3]>::default(), Nanos::ZERO);
        for Waiting { place, parts, .. } in &self.waits {
            let is_behind = |owner| behind.is_none_or(|method| self.method(places, place.lock, owner) == *method);
            let method = places.of_waiter(place).first().map(|frame| Label::method(frame.method, self.catalog));
            for &(part, time) in parts.iter().filter(|(part, _)| is_behind(part.owner)) {
                threads.add(Label::thread(part.thread, self.catalog), time);
                groups.add(Label::thread_group(part.thread, self.catalog), time);
                methods.add(method.clone().unwrap_or(Label::Unknown), time);
                all += time;
            }
        }
        let (count, has_others) = (threads.0.len() as u64, methods.0.len() > 1);
        let only = [(threads, Aspect::Thread), (groups, Aspect::ThreadGroup)].into_iter().find(|it| it.0.0.len() == 1);
        let name = only.and_then(|(times, aspect)| times.ranked(aspect, self.catalog).next()).map(|(name, _)| name);
        let place = methods.ranked(Aspect::Method, self.catalog).next().filter(|it| !it.0.label.is_placeholder());
        let place = place.map(|(method, _)| (method, has_others));
        Waiters { behind: behind.cloned(), time: all, count, name, place }
    }
}
