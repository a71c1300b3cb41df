//! Collects what the findings need. Names and critical sections are known only at the end, so it keeps plain ids.

use evtrace_analysis::predict::Modeller;
use evtrace_analysis::{
    Blocked, Coverage, Detail, Distribution, Doing, Filter, Held, Observation, Observer, Owner, Source,
};
use evtrace_format::{Catalog, Cause, Event, Item, LockId, Nanos, StackId, ThreadId};
use foldhash::HashMap;

use super::group::Group;
use super::{Findings, Rest, Summary, grouping, idle};

/// At most this many groups are notable, of those with 1% of the contention or more.
const NOTABLE: usize = 5;

/// A place in the code or, for want of a stack, a thread.
pub(super) type Spot = (ThreadId, StackId);

#[inline]
fn spot(thread: ThreadId, stack: StackId) -> Spot {
    (if stack.is_known() { ThreadId::UNKNOWN } else { thread }, stack)
}

#[inline]
fn by_spot(owner: Owner) -> Owner {
    let Owner::Thread(thread, stack) = owner else { return owner };
    let (thread, stack) = spot(thread, stack);
    Owner::Thread(thread, stack)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub lock: LockId,
    pub cause: Cause,
    pub waiter: Spot,
    pub signalled: bool,
    /// A wait for work has only one.
    pub waker: Option<Owner>,
}

/// The waits at one place.
pub(super) struct Waiting {
    pub place: Place,
    pub time: Nanos,
    pub lengths: Distribution,
    /// The time in which the owner was blocked itself, if chains are followed.
    pub chained: Nanos,
    pub parts: Vec<(Part, Nanos)>,
}

/// What the shares of waits have in common that are summed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Part {
    /// The waiter, if threads are told apart.
    pub thread: ThreadId,
    pub owner: Owner,
    pub doing: Doing,
}

/// The holds of one lock that have the same two ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ends {
    pub lock: LockId,
    pub acquisition: StackId,
    pub release: Spot,
    pub unfinished: bool,
}

#[derive(Default)]
pub(super) struct Holds {
    pub count: u64,
    pub lengths: Distribution,
    pub begun_unseen: u64,
    pub estimated: u64,
    pub time: Nanos,
    /// The part of that in which the owner was blocked.
    pub blocked: Nanos,
}

pub struct Survey {
    summary: Summary,
    detail: Detail,
    places: HashMap<Place, usize>,
    waits: Vec<Waiting>,
    /// The index of the latest wait's place, which is often that of the next.
    latest: usize,
    /// By the index in `waits`.
    parts: HashMap<(u32, Part), Nanos>,
    holds: HashMap<Ends, Holds>,
    jvm_threads: HashMap<(ThreadId, StackId), bool>,
    modeller: Modeller,
}

impl Observer for Survey {
    fn read(&mut self, item: &Item, events: &[Event], filter: &Filter, catalog: &Catalog) {
        if self.summary.source == Source::Locks {
            self.modeller.read(item, events, filter, catalog);
        }
    }

    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.summary.blocked(wait, catalog);
        let Blocked { lock, cause, thread, stack, .. } = *wait;
        let time = wait.shares.iter().fold(Nanos::ZERO, |time, share| time + share.time);
        let is_jvms = || idle::is_jvms_own(thread, stack, catalog);
        if time == Nanos::ZERO
            || cause != Cause::Lock && *self.jvm_threads.entry((thread, stack)).or_insert_with(is_jvms)
        {
            return self.summary.idle += time;
        }
        let waker = (cause != Cause::Lock).then(|| by_spot(wait.shares[0].owner));
        let place = Place { lock, cause, waiter: spot(thread, stack), signalled: wait.signalled, waker };
        let index = self.index_of(place);
        let waiting = &mut self.waits[index];
        waiting.time += time;
        waiting.lengths.add(Nanos(time.0 / wait.count), wait.count);
        let thread = if self.detail >= Detail::Threads { thread } else { ThreadId::UNKNOWN };
        for (number, share) in wait.shares_with_time() {
            let part = Part { thread, owner: by_spot(share.owner), doing: wait.doing(number) };
            match self.parts.get_mut(&(index as u32, part)) {
                Some(time) => *time += share.time,
                None => _ = self.parts.insert((index as u32, part), share.time),
            }
            if !wait.chain(number).is_empty() {
                waiting.chained += share.time;
            }
        }
    }

    fn observed(&mut self, observation: Observation, catalog: &Catalog) {
        let Observation::Held(hold) = observation else { return self.summary.observed(observation, catalog) };
        let Held { lock, acquisition, owner: (thread, stack), unfinished, count, duration, .. } = *hold;
        let holds = self.holds.entry(Ends { lock, acquisition, release: spot(thread, stack), unfinished }).or_default();
        if count > 0 {
            holds.count += count;
            holds.lengths.add(duration, count);
            holds.begun_unseen += u64::from(hold.at_least);
            holds.estimated += if hold.is_estimate { count } else { 0 };
            holds.time += hold.time;
            holds.blocked += hold.blocked;
        }
    }
}

impl Survey {
    /// `detail` is that of the waits that it will get. With threads, it also finds who waited.
    pub fn new(source: Source, detail: Detail) -> Self {
        let (places, waits, latest, parts, holds, jvm_threads, modeller) = Default::default();
        Self { summary: Summary::new(source), detail, places, waits, latest, parts, holds, jvm_threads, modeller }
    }

    #[inline]
    fn index_of(&mut self, place: Place) -> usize {
        if self.waits.get(self.latest).is_none_or(|waiting| waiting.place != place) {
            self.latest = *self.places.entry(place).or_insert_with(|| {
                let (time, lengths, chained, parts) = Default::default();
                self.waits.push(Waiting { place, time, lengths, chained, parts });
                self.waits.len() - 1
            });
        }
        self.latest
    }

    /// Explains the `top` worst groups of locks, or else the notable ones.
    pub fn finish(mut self, coverage: Coverage, top: Option<usize>, catalog: &Catalog) -> Findings {
        self.parts.into_iter().for_each(|((index, part), time)| self.waits[index as usize].parts.push((part, time)));
        let (groups, mut summary) = (grouping::groups(&self.waits, &self.holds, catalog), self.summary);
        summary.coverage = coverage;
        groups.iter().for_each(|group| summary.idle += group.idle);

        let ranked = groups.iter().take_while(|group| group.contention() > Nanos::ZERO).count();
        let is_notable = |group: &&Group| group.contention().0 >= (summary.total - summary.idle).0 / 100;
        let notable = groups.iter().take(NOTABLE).take_while(is_notable).count().max(1);
        let (shown, others) = groups.split_at(top.unwrap_or(notable).min(ranked));
        let mut contention = Vec::from_iter(shown.iter().map(|group| group.explain(self.detail >= Detail::Threads)));
        crate::predict::add_gains(contention.iter_mut().take(notable), self.modeller, catalog);
        let rest = Rest {
            count: others.iter().map(|group| group.locks().len() as u64).sum(),
            time: others.iter().fold(Nanos::ZERO, |time, group| time + group.time),
        };
        let hung = if summary.hangs.is_empty() { HashMap::default() } else { grouping::by_lock(&groups, catalog) };
        Findings { summary, contention, notable, rest, hung }
    }
}
