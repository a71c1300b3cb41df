//! Estimates from the samples of allocations what was allocated, and how much of it lives.

use evtrace_format::{Allocation, Body, Catalog, Item, Nanos};
use foldhash::HashMap;

use crate::keys::{Keys, keep_if};
use crate::{Aspect, Counted, Row};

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
    /// The bytes that had not been collected when their recording ended.
    pub live_bytes: u64,
    /// The bytes of which that is not known, because their samples could not be tracked.
    pub untracked_bytes: u64,
}

/// Sums the samples of allocations by a list of aspects.
pub struct Allocations {
    keys: Keys<Counted>,
    sums: Vec<Allocated>,
    survivors: Survivors,
}

impl Allocations {
    /// An empty profile.
    pub fn new(aspects: &[Aspect]) -> Self {
        Self { keys: Keys::new(aspects), sums: Vec::new(), survivors: Survivors::default() }
    }

    /// Takes the next item of a trace.
    pub fn feed(&mut self, item: &Item, catalog: &Catalog) {
        let mut add = |(_, sample): (Nanos, Allocation), lives: bool| {
            let counted = Counted::sample(sample.thread, sample.stack, sample.class);
            self.keys.row(counted, &mut self.sums, catalog).1.add(&Allocated::of(&sample, lives));
        };
        match item {
            Item::Event(event) => {
                self.survivors.feed(event.time, &event.body).into_iter().for_each(|dead| add(dead, false))
            }
            Item::End(_) => self.survivors.finish().into_iter().for_each(|live| add(live, true)),
            Item::Start(_) => {}
        }
    }

    /// The sum of all rows.
    pub fn total(&self) -> Allocated {
        let mut total = Allocated::default();
        self.sums.iter().for_each(|row| total.add(row));
        total
    }

    /// Each key with its sums.
    pub fn rows(&self) -> Vec<Row<Allocated>> {
        self.keys.rows(self.sums.iter().copied())
    }
}

impl Allocated {
    /// What one sample stands for: as many objects as the inverse of its chance of being one. `lives` is whether it
    /// had not been collected at the end.
    pub fn of(&Allocation { size, interval, object, .. }: &Allocation, lives: bool) -> Self {
        let objects = if interval == 0 || size == 0 { 1.0 } else { -1.0 / (-(size as f64) / interval as f64).exp_m1() };
        let bytes = (objects * size as f64).round() as u64;
        Self {
            samples: 1,
            bytes,
            objects,
            live_bytes: keep_if(lives, bytes),
            untracked_bytes: keep_if(object == 0, bytes),
        }
    }

    fn add(&mut self, other: &Self) {
        self.samples += other.samples;
        self.objects += other.objects;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.live_bytes = self.live_bytes.saturating_add(other.live_bytes);
        self.untracked_bytes = self.untracked_bytes.saturating_add(other.untracked_bytes);
    }
}

/// Holds the samples of allocations back, each with its time, until it is known whether the object lives.
#[derive(Default)]
pub struct Survivors(HashMap<u32, (Nanos, Allocation)>);

impl Survivors {
    /// Takes any event. Gives the sample that it shows to be collected, or that is not tracked.
    #[inline]
    pub fn feed(&mut self, time: Nanos, body: &Body) -> Option<(Nanos, Allocation)> {
        match *body {
            Body::Allocation(sample) if sample.object == 0 => Some((time, sample)),
            Body::Allocation(sample) => self.0.insert(sample.object, (time, sample)),
            Body::Collected(collected) => self.0.remove(&collected.object),
            _ => None,
        }
    }

    /// At a recording's end, gives the samples that live, in time order.
    pub fn finish(&mut self) -> Vec<(Nanos, Allocation)> {
        let mut live: Vec<_> = self.0.drain().map(|(_, sample)| sample).collect();
        live.sort_unstable_by_key(|(time, sample)| (*time, sample.object));
        live
    }
}
