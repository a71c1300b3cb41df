//! Estimates from the samples of allocations what was allocated, and how much of it lives.

use evtrace_format::{Allocation, Body, Catalog, Event, Item, Nanos, Survived};
use foldhash::HashMap;

use crate::keys::{Keys, entry, keep_if};
use crate::{Aspect, Counted, Distribution, Row, Spread};

/// A sample stands for a fraction of an object too. Distributions count in these parts of one.
const PARTS: f64 = 16.0;

/// Estimates for the objects that have one key.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Allocated {
    /// How many samples there are.
    pub samples: u64,
    /// The bytes allocated.
    pub bytes: u64,
    /// The number of objects.
    pub objects: f64,
    /// The bytes that are [`Fate::Live`].
    pub live_bytes: u64,
    /// Those that are [`Fate::Survivor`].
    pub survivor_bytes: u64,
    /// Those that are [`Fate::Recent`].
    pub recent_bytes: u64,
    /// Those that are [`Fate::Untracked`].
    pub untracked_bytes: u64,
    /// Of the objects that were collected: the time from the allocation to that collection.
    pub lifetimes: Spread,
    /// Of those that were not: their age at the end of the recording.
    pub ages: Spread,
}

/// What is known of a sampled object at the end of its recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is gone.
    Collected,
    /// It has survived a collection of the whole heap; or any collection, if the trace does not tell them apart.
    Live,
    /// It has survived only young collections. Those pass over an object once it is old, so it may be garbage.
    Survivor,
    /// No collection has met it, so it may well be garbage.
    Recent,
    /// The tracer had no room to follow it.
    Untracked,
}

/// A sample with its time, and what became of it.
pub type Settled = (Nanos, Allocation, Fate);

/// Sums the samples of allocations by a list of aspects.
pub struct Allocations {
    keys: Keys<Counted>,
    sums: Vec<Allocated>,
    /// Each row's lifetimes and ages.
    times: Vec<[Distribution; 2]>,
    survivors: Survivors,
    has_unsure_live: bool,
}

impl Allocations {
    /// An empty profile.
    pub fn new(aspects: &[Aspect]) -> Self {
        let (sums, times, survivors) = Default::default();
        Self { keys: Keys::new(aspects), sums, times, survivors, has_unsure_live: false }
    }

    /// Takes the next item of a trace.
    pub fn feed(&mut self, item: &Item, catalog: &Catalog) {
        let now = match *item {
            Item::Event(Event { time, body: Body::Collected(collected) }) => time - collected.age,
            Item::Event(Event { time, .. }) | Item::End(time) => time,
            Item::Start(_) => return,
        };
        let add = |(born, sample, fate): Settled| {
            let (counted, own) =
                (Counted::sample(sample.thread, sample.stack, sample.class), Allocated::of(&sample, fate));
            let (row, sums) = self.keys.row(counted, &mut self.sums, catalog);
            sums.add(&own);
            let times = &mut entry(&mut self.times, row)[usize::from(fate != Fate::Collected)];
            if fate != Fate::Untracked {
                times.add(now - born, (own.objects * PARTS).round().min(u32::MAX.into()) as u64);
            }
            self.has_unsure_live |= fate == Fate::Live && sample.cohort == 0;
        };
        match item {
            Item::Event(event) => self.survivors.feed(event.time, &event.body).into_iter().for_each(add),
            Item::End(_) => self.survivors.finish().into_iter().for_each(add),
            Item::Start(_) => {}
        }
    }

    /// Whether some live bytes are from a trace that does not tell young collections from the others.
    pub fn has_unsure_live(&self) -> bool {
        self.has_unsure_live
    }

    /// The sum of all rows, without lifetimes and ages.
    pub fn total(&self) -> Allocated {
        let mut total = Allocated::default();
        self.sums.iter().for_each(|row| total.add(row));
        total
    }

    /// Each key with its sums.
    pub fn rows(&self) -> Vec<Row<Allocated>> {
        let spread = |times: &Distribution| {
            let spread = times.spread();
            Spread { count: (spread.count as f64 / PARTS).round() as u64, ..spread }
        };
        let with_times = |(&sums, [lifetimes, ages]): (&Allocated, &[Distribution; 2])| Allocated {
            lifetimes: spread(lifetimes),
            ages: spread(ages),
            ..sums
        };
        self.keys.rows(self.sums.iter().zip(&self.times).map(with_times))
    }
}

impl Allocated {
    /// What one sample stands for: as many objects as the inverse of its chance of being one.
    pub fn of(&Allocation { size, interval, .. }: &Allocation, fate: Fate) -> Self {
        let objects = if interval == 0 || size == 0 { 1.0 } else { -1.0 / (-(size as f64) / interval as f64).exp_m1() };
        let bytes = (objects * size as f64).round() as u64;
        Self {
            samples: 1,
            bytes,
            objects,
            live_bytes: keep_if(fate == Fate::Live, bytes),
            survivor_bytes: keep_if(fate == Fate::Survivor, bytes),
            recent_bytes: keep_if(fate == Fate::Recent, bytes),
            untracked_bytes: keep_if(fate == Fate::Untracked, bytes),
            ..Self::default()
        }
    }

    fn add(&mut self, other: &Self) {
        self.samples += other.samples;
        self.objects += other.objects;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.live_bytes = self.live_bytes.saturating_add(other.live_bytes);
        self.survivor_bytes = self.survivor_bytes.saturating_add(other.survivor_bytes);
        self.recent_bytes = self.recent_bytes.saturating_add(other.recent_bytes);
        self.untracked_bytes = self.untracked_bytes.saturating_add(other.untracked_bytes);
    }
}

/// Holds the samples of allocations back until it is known what becomes of them.
#[derive(Default)]
pub struct Survivors {
    samples: HashMap<u32, (Nanos, Allocation)>,
    survived: Survived,
    /// For samples without a cohort, a death is the only sign of a collection.
    last_death: Nanos,
}

impl Survivors {
    /// Takes any event. Gives the sample that it shows to be collected, or that is not tracked.
    #[inline]
    pub fn feed(&mut self, time: Nanos, body: &Body) -> Option<Settled> {
        let gone = match *body {
            Body::Allocation(sample) if sample.object == 0 => return Some((time, sample, Fate::Untracked)),
            Body::Allocation(sample) => self.samples.insert(sample.object, (time, sample)),
            Body::Collected(collected) => {
                self.last_death = time;
                self.samples.remove(&collected.object)
            }
            Body::Survived(Survived { cohort, whole_heap_cohort }) => {
                // Threads may write these in another order than they learnt them.
                self.survived.cohort = self.survived.cohort.max(cohort);
                self.survived.whole_heap_cohort = self.survived.whole_heap_cohort.max(whole_heap_cohort);
                None
            }
            _ => None,
        };
        gone.map(|(time, sample)| (time, sample, Fate::Collected))
    }

    /// At a recording's end, gives the samples that have not been collected, in time order.
    pub fn finish(&mut self) -> Vec<Settled> {
        let Self { samples, survived, last_death } = std::mem::take(self);
        let fate = |time, cohort| match cohort {
            0 if time < last_death => Fate::Live,
            0 => Fate::Recent,
            _ if cohort <= survived.whole_heap_cohort => Fate::Live,
            _ if cohort <= survived.cohort => Fate::Survivor,
            _ => Fate::Recent,
        };
        let mut left: Vec<_> =
            samples.into_values().map(|(time, sample)| (time, sample, fate(time, sample.cohort))).collect();
        left.sort_unstable_by_key(|(time, sample, _)| (*time, sample.object));
        left
    }
}
