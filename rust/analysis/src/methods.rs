//! Sums the samples of running methods into self and total time.

use std::collections::BTreeMap;

use evtrace_format::{Body, Catalog, Frame, Item, MethodSample, Nanos, ProcessId};
use foldhash::HashMap;

use crate::aspect::{Needs, Subject};
use crate::keys::{Facts, Keys, entry, keep_if};
use crate::{Aspect, Label, Row, Whose, frames};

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
    /// What one event stands for.
    pub fn of(&MethodSample { count, interval, .. }: &MethodSample) -> Self {
        Self { samples: count.into(), time: Nanos(interval.0.saturating_mul(count.into())) }
    }

    fn add(&mut self, other: Self) {
        self.samples += other.samples;
        self.time += other.time;
    }
}

/// The samples that have one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ran {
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

impl Facts for Place {
    fn narrow(self, needs: Needs) -> Self {
        let stack = keep_if(needs.has(Whose::Own, Aspect::Stack), self.subject.stack);
        let frame = keep_if(needs.has(Whose::Own, Aspect::Method), self.frame);
        Self { subject: Subject { stack, ..self.subject.narrow(needs, Whose::Own) }, frame }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<Label> {
        let by_frame = matches!(aspect, Aspect::Method | Aspect::Line);
        let frames = if by_frame { self.frame.as_slice() } else { frames::all(catalog, self.subject.stack) };
        self.subject.label(aspect, frames, catalog)
    }
}

/// Sums the samples of methods by a list of aspects.
pub struct Methods {
    aspects: Vec<Aspect>,
    needs: Needs,
    samples: BTreeMap<ProcessId, HashMap<Subject, Sampled>>,
}

impl Methods {
    /// An empty profile.
    pub fn new(aspects: &[Aspect]) -> Self {
        Self { aspects: aspects.into(), needs: Needs::of(aspects), samples: BTreeMap::new() }
    }

    /// Takes the next item of a trace.
    #[inline]
    pub fn feed(&mut self, item: &Item, catalog: &Catalog) {
        if let Item::Event(event) = item
            && let Body::MethodSample(sample) = event.body
        {
            let subject = Subject::of(sample.thread, sample.stack).narrow(self.needs, Whose::Own);
            let of_process = self.samples.entry(keep_if(self.needs.has_process(), catalog.current_process()));
            of_process.or_default().entry(subject).or_default().add(Sampled::of(&sample));
        }
    }

    /// All samples.
    pub fn total(&self) -> Sampled {
        let mut total = Sampled::default();
        self.samples.values().flat_map(HashMap::values).for_each(|&sampled| total.add(sampled));
        total
    }

    /// Each key with its sums. By method or line, but not by stack or caller, there are also rows for those that only
    /// call others.
    pub fn rows(&self, catalog: &Catalog) -> Vec<Row<Ran>> {
        let (mut keys, mut sums) = (Keys::new(&self.aspects), Vec::<Ran>::new());
        let [by_frame, by_stack] = [Aspect::Method, Aspect::Stack].map(|what| self.needs.has(Whose::Own, what));
        let depth = if by_frame && !by_stack { usize::MAX } else { 1 };
        let all = self.samples.iter().flat_map(|(&process, samples)| samples.iter().map(move |each| (process, each)));
        for (process, (&subject, &sampled)) in all {
            let frames = frames::all(catalog, subject.stack);
            let places =
                [frames.first().copied()].into_iter().chain(frames.iter().take(depth).skip(1).copied().map(Some));
            let mut rows: Vec<_> =
                places.map(|frame| keys.number(Place { subject, frame }, process, catalog)).collect();
            entry(&mut sums, rows[0]).own.add(sampled);
            // A recursive method counts once.
            rows.sort_unstable();
            rows.dedup();
            rows.into_iter().for_each(|row| entry(&mut sums, row).total.add(sampled));
        }
        keys.rows(sums)
    }
}
