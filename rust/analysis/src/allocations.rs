//! Estimates from the samples of allocations what was allocated, and how much of it lives.

use evtrace_format::{Allocation, Body, Catalog, Item, Nanos, TextId};
use foldhash::HashMap;

use crate::aspect::{Needs, Subject, What};
use crate::keys::{Facts, Keys, keep_if};
use crate::{Aspect, Label, Row, Whose};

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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Sample {
    pub subject: Subject,
    pub class: TextId,
}

impl Facts for Sample {
    fn narrow(self, needs: Needs) -> Self {
        let class = keep_if(needs.has(Whose::Own, What::Class), self.class);
        Self { subject: self.subject.narrow(needs, Whose::Own), class }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<Label> {
        match aspect.what() {
            What::Class => Some(Label::Class(catalog.text(self.class)?.into())),
            what => self.subject.label_of_sample(what, catalog),
        }
    }
}

/// Sums the samples of allocations by a list of aspects.
pub struct Allocations {
    keys: Keys<Sample>,
    sums: Vec<Allocated>,
    /// The row and the weight of each sample that is not known to have been collected.
    live: HashMap<u32, (usize, u64)>,
}

impl Allocations {
    /// An empty profile.
    pub fn new(aspects: &[Aspect]) -> Self {
        Self { keys: Keys::new(aspects), sums: Vec::new(), live: HashMap::default() }
    }

    /// Takes the next item of a trace.
    pub fn feed(&mut self, item: &Item, catalog: &Catalog) {
        match item {
            Item::Event(event) => match &event.body {
                Body::Allocation(sample) => self.allocated(sample, catalog),
                Body::Collected(collected) => _ = self.live.remove(&collected.object),
                _ => {}
            },
            Item::End(_) => {
                for (_, (row, bytes)) in self.live.drain() {
                    self.sums[row].live_bytes = self.sums[row].live_bytes.saturating_add(bytes);
                }
            }
            Item::Start(_) => {}
        }
    }

    fn allocated(&mut self, sample: &Allocation, catalog: &Catalog) {
        let facts = Sample { subject: Subject::of(sample.thread, sample.stack), class: sample.class };
        let ((row, sums), estimate) = (self.keys.row(facts, &mut self.sums, catalog), Allocated::of(sample, false));
        sums.add(&estimate);
        if sample.object != 0 {
            self.live.insert(sample.object, (row, estimate.bytes));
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
