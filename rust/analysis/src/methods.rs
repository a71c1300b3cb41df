//! Sums the samples of running methods into self and total time.

use std::collections::BTreeMap;
use std::rc::Rc;

use evtrace_format::{Body, Catalog, Frame, Item, Nanos, ProcessId};
use foldhash::HashMap;

use crate::aspect::{AspectSet, Subject};
use crate::keys::{Facts, Keys, entry, keep_if};
use crate::{Aspect, names};

/// A number of samples, and the time for which they stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampled {
    /// The number.
    pub samples: u64,
    /// The time.
    pub time: Nanos,
}

impl Sampled {
    fn add(&mut self, other: Self) {
        self.samples += other.samples;
        self.time += other.time;
    }
}

/// The samples that have one key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MethodRow {
    /// A label for each aspect.
    pub key: Vec<Rc<str>>,
    /// The samples in which the key's method or line was running itself.
    pub own: Sampled,
    /// Those in which it was anywhere on the stack.
    pub total: Sampled,
}

/// One of the frames of a sample.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    subject: Subject,
    frame: Option<Frame>,
}

const BY_FRAME: AspectSet = AspectSet::of(&[Aspect::Method, Aspect::Line]);
const BY_STACK: AspectSet = AspectSet::of(&[Aspect::Stack, Aspect::Caller]);

impl Facts for Place {
    fn narrow(self, aspects: AspectSet) -> Self {
        let subject =
            Subject { stack: keep_if(aspects.has(BY_STACK), self.subject.stack), ..self.subject.narrow(aspects) };
        Self { subject, frame: keep_if(aspects.has(BY_FRAME), self.frame) }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<String> {
        match aspect {
            Aspect::Method => names::method(catalog, self.frame?),
            Aspect::Line => names::line(catalog, self.frame?),
            _ => aspect.label_of_sample(self.subject, catalog),
        }
    }
}

/// Sums the samples of methods by a list of aspects.
pub struct Methods {
    aspects: Vec<Aspect>,
    set: AspectSet,
    samples: BTreeMap<ProcessId, HashMap<Subject, Sampled>>,
}

impl Methods {
    /// The aspects that it knows.
    pub const ASPECTS: &[Aspect] = &[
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
        Self { aspects: aspects.into(), set: AspectSet::of(aspects), samples: BTreeMap::new() }
    }

    /// Takes the next item of a trace, whose process stays unknown.
    pub fn feed(&mut self, item: &Item) {
        self.feed_from(item, ProcessId::UNKNOWN);
    }

    /// Takes the next item of a process's trace.
    pub fn feed_from(&mut self, item: &Item, process: ProcessId) {
        if let Item::Event(event) = item
            && let Body::MethodSample(sample) = event.body
        {
            let (samples, subject) = (u64::from(sample.count), Subject::of(sample.thread, sample.stack));
            let time = Nanos(sample.interval.0.saturating_mul(samples));
            let of_process = self.samples.entry(keep_if(self.set.has(AspectSet::PROCESS), process)).or_default();
            of_process.entry(subject.narrow(self.set)).or_default().add(Sampled { samples, time });
        }
    }

    /// All samples.
    pub fn total(&self) -> Sampled {
        let mut total = Sampled::default();
        self.samples.values().flat_map(HashMap::values).for_each(|&sampled| total.add(sampled));
        total
    }

    /// The rows, those with the most samples of their own first. By method or line, but not by stack or
    /// caller, there are also rows for those that only call others.
    pub fn rows(&self, catalog: &Catalog) -> Vec<MethodRow> {
        let (mut keys, mut sums) = (Keys::new(&self.aspects), Vec::<(Sampled, Sampled)>::new());
        let depth = if self.set.has(BY_FRAME) && !self.set.has(BY_STACK) { usize::MAX } else { 1 };
        let all = self.samples.iter().flat_map(|(&process, samples)| samples.iter().map(move |each| (process, each)));
        for (process, (&subject, &sampled)) in all {
            let frames = names::frames(catalog, subject.stack);
            let places =
                [frames.first().copied()].into_iter().chain(frames.iter().take(depth).skip(1).copied().map(Some));
            let mut rows: Vec<_> =
                places.map(|frame| keys.number(Place { subject, frame }, process, catalog)).collect();
            entry(&mut sums, rows[0]).0.add(sampled);
            // A recursive method counts once.
            rows.sort_unstable();
            rows.dedup();
            rows.into_iter().for_each(|row| entry(&mut sums, row).1.add(sampled));
        }
        let rows = keys.ranked(sums, |(own, total)| (own.samples, total.samples));
        rows.into_iter().map(|(key, (own, total))| MethodRow { key, own, total }).collect()
    }
}
