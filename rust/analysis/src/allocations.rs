//! Estimates from the samples of allocations what was allocated, and how much of it lives.

use std::rc::Rc;

use evtrace_format::{Allocation, Body, Catalog, Item, TextId};
use foldhash::HashMap;

use crate::Aspect;
use crate::aspect::{AspectSet, Subject};
use crate::keys::{Facts, Keys, keep_if};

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
    fn narrow(self, aspects: AspectSet) -> Self {
        let class = keep_if(aspects.has(AspectSet::of(&[Aspect::Class])), self.class);
        Self { subject: self.subject.narrow(aspects), class }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<String> {
        match aspect {
            Aspect::Class => catalog.text(self.class).map(String::from),
            _ => aspect.label_of_sample(self.subject, catalog),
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

/// For how many objects a sample stands: the inverse of its chance of being one.
pub fn allocation_weight(&Allocation { size, interval, .. }: &Allocation) -> f64 {
    if interval == 0 || size == 0 { 1.0 } else { -1.0 / (-(size as f64) / interval as f64).exp_m1() }
}

impl Allocations {
    /// The aspects that it knows.
    pub const ASPECTS: &[Aspect] = &[
        Aspect::Class,
        Aspect::Thread,
        Aspect::ThreadGroup,
        Aspect::Method,
        Aspect::Line,
        Aspect::Caller,
        Aspect::Stack,
        Aspect::Process,
    ];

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
        let ((row, sums), estimate) = (self.keys.row(facts, &mut self.sums, catalog), Allocated::of(sample));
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

    /// Each key with its sums, those with the most bytes first.
    pub fn rows(&self) -> Vec<(Vec<Rc<str>>, Allocated)> {
        self.keys.ranked(self.sums.iter().copied(), |sums| sums.bytes)
    }
}

impl Allocated {
    /// What one sample stands for. Whether it lives is not yet known.
    pub fn of(sample: &Allocation) -> Self {
        let objects = allocation_weight(sample);
        let bytes = (objects * sample.size as f64).round() as u64;
        Self { samples: 1, bytes, objects, live_bytes: 0, untracked_bytes: keep_if(sample.object == 0, bytes) }
    }

    fn add(&mut self, other: &Self) {
        self.samples += other.samples;
        self.objects += other.objects;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.live_bytes = self.live_bytes.saturating_add(other.live_bytes);
        self.untracked_bytes = self.untracked_bytes.saturating_add(other.untracked_bytes);
    }
}
