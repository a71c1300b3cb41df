//! Names what holds a program back in a replay, by following the longest wait from the threads that count.

use evtrace_format::Catalog;

use super::program::{Numbers, Program};
use super::replay::{Run, Spent, Tally};
use super::script::Need;
use crate::Label;

/// Threads that wait for less than this share of their time set their own pace.
const NOTABLE: f64 = 0.2;

/// Cores, a lock or a pool are full if this share of their time is used.
const FULL: f64 = 0.85;

/// What keeps the threads that count from getting more done.
#[derive(Clone, Debug, PartialEq)]
pub enum Limit {
    /// The locks of this name.
    Lock(Label),
    /// So many cores.
    Cores(usize),
    /// A quota of so many cores.
    Quota(f64),
    /// The threads' own work: they hardly wait.
    Themselves,
    /// The threads of this group, which do tasks for them.
    Pool(Label),
    /// The threads of this group, which give them work or take it from them.
    Feeder(Label),
    /// Deadlines for which they sleep, or the times at which they are started.
    Clock,
}

impl Tally {
    pub(super) fn own(&self) -> f64 {
        self.running + self.sleeping
    }

    pub(super) fn blocked(&self) -> f64 {
        self.waits.iter().filter(|(spent, _)| matches!(spent, Spent::Lock(_))).map(|(_, time)| time).sum()
    }
}

pub fn find(program: &Program, run: &Run, catalog: &Catalog) -> Limit {
    let counted = (0..run.groups.len()).filter(|&group| program.groups[group].counts);
    let Some(mut group) = counted.max_by_key(|&group| run.groups[group].marks) else { return Limit::Themselves };
    let (mut limit, mut seen, machine) = (Limit::Themselves, vec![group], &program.machine);
    let cores = machine.quota.map_or(Limit::Cores(machine.cores), Limit::Quota);
    loop {
        let tally = &run.groups[group];
        let (cause, time) = longest_wait(program, tally, &seen, catalog);
        let is_computing = tally.running >= tally.sleeping && tally.queued >= NOTABLE * tally.running;
        if run.used >= FULL * machine.capacity() * run.time
            && (tally.queued >= time.max(NOTABLE * tally.own()) || is_computing)
        {
            return cores;
        }
        let is_full = |cause: &Spent| matches!(*cause, Spent::Lock(lock) if run.held[lock as usize] >= FULL * run.time);
        match cause.filter(|cause| time >= NOTABLE * (tally.own() + time) || is_full(cause)) {
            Some(Spent::Lock(lock)) => return Limit::Lock(Label::lock_name(program.locks[lock as usize].id, catalog)),
            Some(Spent::Clock) => return Limit::Clock,
            Some(Spent::Group(other, _)) if is_idle(&run.groups[other], &seen) => seen.push(other),
            Some(Spent::Group(other, need)) => {
                let name = program.groups[other].name.clone();
                limit = if need == Need::Reply { Limit::Pool(name) } else { Limit::Feeder(name) };
                group = other;
                seen.push(other);
            }
            None => return limit,
        }
    }
}

/// Whether some threads have time to spare for the `seen` groups, and so are not what holds those back.
fn is_idle(tally: &Tally, seen: &[usize]) -> bool {
    let leads_back = |spent: &Spent| matches!(spent, Spent::Group(group, _) if seen.contains(group));
    let idle = tally.waits.iter().filter(|(spent, _)| leads_back(spent)).map(|(_, time)| time).sum::<f64>();
    idle > (1.0 - FULL) * (tally.own() + tally.queued + tally.waits.values().sum::<f64>())
}

/// Locks of one name count together. Waits for the `seen` groups lead back, and do not count.
fn longest_wait(program: &Program, tally: &Tally, seen: &[usize], catalog: &Catalog) -> (Option<Spent>, f64) {
    let mut waits = Vec::from_iter(tally.waits.iter().map(|(&spent, &time)| (spent, time)));
    waits.retain(|(spent, _)| !matches!(spent, Spent::Group(group, _) if seen.contains(group)));
    waits.sort_by(|one, other| other.1.total_cmp(&one.1));
    let (mut names, mut sums) = (Numbers::default(), Vec::new());
    for (spent, time) in waits {
        let name = match spent {
            Spent::Lock(lock) => Ok(Label::lock_name(program.locks[lock as usize].id, catalog)),
            other => Err(other),
        };
        match names.insert_full(name) {
            (_, true) => sums.push((Some(spent), time)),
            (place, false) => sums[place].1 += time,
        }
    }
    sums.into_iter().max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default()
}
