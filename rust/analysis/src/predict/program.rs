//! One recording as a program that can be run again: a script for each thread, the locks, and the machine.

use std::ops::Range;

use evtrace_format::{Catalog, Cause, LockId, Nanos, StackId};
use foldhash::HashMap;
use indexmap::IndexSet;

use super::log::{Log, Usage};
use super::machine::Machine;
use super::script::{Draft, Script, Writer};
use super::{births, links, pacing};
use crate::{Label, Test};

/// Numbers things in the order in which they are met.
pub type Numbers<T> = IndexSet<T, foldhash::fast::RandomState>;

/// A lock that is taken this often in a second is slowed down by its hooks as much as by its holds.
const VERY_HOT: f64 = 200_000.0;

/// The time that a waiter takes to get a free lock, if the trace has no example.
const HANDOFF: Nanos = Nanos::micros(50);

/// The threads whose names differ only in numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Group {
    pub name: Label,
    /// Whether their progress is asked for.
    pub counts: bool,
}

/// Who may take a lock ahead of its waiters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overtakers {
    Nobody,
    /// But no reader gets past a writer.
    Most,
    All,
}

pub struct Lock {
    pub id: LockId,
    /// How many permits it has. Readers have no limit.
    pub permits: u32,
    pub overtakers: Overtakers,
    /// How long the first waiter takes to get it, in nanoseconds.
    pub handoff: f64,
}

/// The holds of one lock that have one stack.
#[derive(Clone, Copy, Default)]
pub struct Held {
    pub count: u64,
    /// How many of them were seen only from a waiter on.
    pub begun_unseen: u64,
    pub time: Nanos,
    /// The part of that which is known only from samples, on a very hot lock.
    pub blurred: Nanos,
}

pub struct Program {
    pub scripts: Vec<Script>,
    pub groups: Numbers<Group>,
    pub locks: Vec<Lock>,
    /// How many wakes each has in one round of the scripts.
    pub channels: Vec<u32>,
    /// The holds that work can lie in: each as the number of the nest around it, and its stack. The first is none.
    pub nests: Numbers<(u32, StackId)>,
    pub held: HashMap<(LockId, StackId), Held>,
    pub machine: Machine,
    /// From the first step to the last.
    pub length: Nanos,
    /// For how long the threads that count were blocked on locks.
    pub blocked: Nanos,
}

impl Program {
    /// The progress of the threads that pass `counts` is asked for.
    pub fn new(mut log: Log, counts: Option<&Test>, catalog: &Catalog) -> Self {
        log.range = active(&log);
        let (mut groups, length) = (Numbers::default(), log.range.end - log.range.start);
        let group = |thread| {
            let counts = counts.is_none_or(|test| test(&Label::thread(thread, catalog), catalog));
            Group { name: Label::thread_group(thread, catalog), counts }
        };
        let members = Vec::from_iter(log.lives.values().map(|life| groups.insert_full(group(life.thread)).0));
        let (links, channels) = links::find(&log, &members, catalog);
        let mut writer = Writer::new(&log, &links);
        let lives = log.lives.values().zip(&links).zip(&members);
        let mut drafts = Vec::from_iter(lives.map(|((life, links), &group)| match life.is_carrier() {
            true => Draft::default(),
            false => writer.write(life, links, group),
        }));
        births::add(&mut drafts, &links, &log.range);
        pacing::add(&mut drafts);

        let scripts = Draft::finish_all(drafts);
        let locks = Vec::from_iter(writer.locks.iter().map(|&id| Lock::new(id, &log.locks[&id], catalog)));
        let counted = log.lives.values().zip(&members).filter(|&(_, &group)| groups[group].counts);
        let blocks = counted.flat_map(|(life, _)| &life.pauses).filter(|pause| pause.cause == Cause::Lock);
        let blocked = blocks.fold(Nanos::ZERO, |sum, pause| sum + (pause.time.end - pause.time.start));
        let (machine, held) = (Machine::new(&log, &scripts), held(&log));
        Self { scripts, groups, locks, channels, nests: writer.nests, held, machine, length, blocked }
    }

    pub fn counted(&self) -> impl Iterator<Item = &Script> {
        self.scripts.iter().filter(|script| self.groups[script.group].counts)
    }

    /// How much the threads that count got done.
    pub fn marks(&self) -> u64 {
        self.counted().map(|script| script.marks).sum()
    }

    /// How long that took them, in nanoseconds.
    pub fn recorded_time(&self) -> f64 {
        self.counted().map(|script| script.marks as f64 * script.length).sum::<f64>() / self.marks().max(1) as f64
    }
}

/// The part of the time range from the first hold to the last.
fn active(log: &Log) -> Range<Nanos> {
    let holds = log.lives.values().flat_map(|life| &life.holds).map(|hold| hold.time.clone());
    holds.reduce(|all, hold| all.start.min(hold.start)..all.end.max(hold.end)).unwrap_or_default()
}

fn is_very_hot(usage: &Usage, length: Nanos) -> bool {
    usage.count[0].max(usage.count[1]) as f64 >= VERY_HOT * length.0 as f64 / 1e9
}

fn held(log: &Log) -> HashMap<(LockId, StackId), Held> {
    let mut all = HashMap::<_, Held>::default();
    for hold in log.lives.values().flat_map(|life| &life.holds).filter(|hold| hold.stack.is_known()) {
        let (held, time) = (all.entry((hold.lock, hold.stack)).or_default(), hold.time.end - hold.time.start);
        (held.count, held.time) = (held.count + 1, held.time + time + hold.merged);
        held.begun_unseen += u64::from(hold.begun_unseen && !log.locks[&hold.lock].is_passed_on);
        if is_very_hot(&log.locks[&hold.lock], log.range.end - log.range.start) {
            held.blurred += hold.merged;
        }
    }
    all
}

impl Lock {
    fn new(id: LockId, usage: &Usage, catalog: &Catalog) -> Self {
        let overtakers = match catalog.lock(id).map_or("", |lock| &lock.class) {
            class if class.ends_with("$FairSync") => Overtakers::Nobody,
            class if class.ends_with("StampedLock") => Overtakers::All,
            _ => Overtakers::Most,
        };
        // A semaphore has had a waiter, so all of its permits have been out.
        let permits = if usage.is_ever_exclusive || usage.most_taken == 0 { u32::MAX } else { usage.most_taken };
        let handoff = usage.handoff.0.0.checked_div(usage.handoff.1).unwrap_or(HANDOFF.0) as f64;
        Self { id, permits, overtakers, handoff }
    }
}
