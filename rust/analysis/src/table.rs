//! Sums waits by a list of aspects.

use std::rc::Rc;

use evtrace_format::{Catalog, Cause, Nanos};
use foldhash::HashMap;

use crate::aspect::Subject;
use crate::{Aspect, Blocked, Distribution, Observer, Owner, Spread, names};

/// The waits that have one key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// A label for each of the table's aspects.
    pub key: Vec<Rc<str>>,
    /// The time in this row.
    pub time: Nanos,
    /// Over the waits that have time in this row: the time that each has in it.
    pub waits: Spread,
}

/// An index into [`Labels::texts`].
type Label = u32;

/// Each distinct label once, so that keys are compared as numbers.
#[derive(Default)]
struct Labels {
    texts: Vec<Rc<str>>,
    by_text: HashMap<Rc<str>, Label>,
    by_subject: HashMap<(Aspect, Subject), Label>,
}

impl Labels {
    fn of_text(&mut self, text: &str) -> Label {
        self.by_text.get(text).copied().unwrap_or_else(|| {
            let (label, text) = (self.texts.len() as Label, Rc::<str>::from(text));
            self.texts.push(Rc::clone(&text));
            self.by_text.insert(text, label);
            label
        })
    }

    fn of(&mut self, aspect: Aspect, subject: Subject, catalog: &Catalog) -> Label {
        let subject = aspect.narrow(subject);
        self.by_subject.get(&(aspect, subject)).copied().unwrap_or_else(|| {
            let label = self.of_text(aspect.label(subject, catalog).as_deref().unwrap_or(names::UNKNOWN));
            self.by_subject.insert((aspect, subject), label);
            label
        })
    }
}

#[derive(Default)]
struct Sums {
    time: Nanos,
    waits: Distribution,
    /// What the wait being added has in this row so far.
    current: Nanos,
}

/// Sums waits by a list of aspects. Its rows always add up to [`Table::total`].
pub struct Table {
    aspects: Vec<Aspect>,
    labels: Labels,
    index: HashMap<Box<[Label]>, usize>,
    sums: Vec<Sums>,
    total: Nanos,
    sampled: Nanos,
    /// Scratch space for one wait: the key being built, and the rows touched.
    key: Vec<Label>,
    touched: Vec<usize>,
}

impl Table {
    /// An empty table.
    pub fn new(aspects: &[Aspect]) -> Self {
        let (labels, index, sums, total, sampled, touched) = Default::default();
        Self { aspects: aspects.into(), labels, index, sums, total, sampled, key: vec![0; aspects.len()], touched }
    }

    /// The argument for [`Blame::new`](crate::Blame::new).
    pub fn needs_owner_threads(&self) -> bool {
        self.aspects.contains(&Aspect::Owner)
    }

    /// The time of all waits.
    pub fn total(&self) -> Nanos {
        self.total
    }

    /// The part of the total whose owner is estimated from samples.
    pub fn sampled(&self) -> Nanos {
        self.sampled
    }

    /// The rows, largest first.
    pub fn rows(&self) -> Vec<Row> {
        let row = |(key, &index): (&[Label], &usize)| Row {
            key: key.iter().map(|&label| Rc::clone(&self.labels.texts[label as usize])).collect(),
            time: self.sums[index].time,
            waits: self.sums[index].waits.spread(),
        };
        let mut rows: Vec<_> = self.index.iter().map(|(key, index)| row((key, index))).collect();
        rows.sort_unstable_by(|a, b| b.time.cmp(&a.time).then_with(|| a.key.cmp(&b.key)));
        rows
    }
}

impl Observer for Table {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        let waiter = Subject { lock: wait.lock, thread: wait.thread, stack: wait.stack };
        for (label, &aspect) in self.key.iter_mut().zip(&self.aspects).filter(|(_, aspect)| !aspect.is_about_owner()) {
            *label = match aspect {
                Aspect::Kind if wait.cause != Cause::Lock => self.labels.of_text(wait.cause.name()),
                _ => self.labels.of(aspect, waiter, catalog),
            };
        }
        for share in wait.shares.iter().filter(|share| share.time > Nanos::ZERO) {
            for (label, &aspect) in self.key.iter_mut().zip(&self.aspects).filter(|(_, aspect)| aspect.is_about_owner())
            {
                *label = match share.owner {
                    Owner::Handoff => self.labels.of_text(names::HANDOFF),
                    Owner::Nobody => self.labels.of_text(names::NOBODY),
                    Owner::Thread(thread, stack) => {
                        self.labels.of(aspect, Subject { thread, stack, ..waiter }, catalog)
                    }
                };
            }
            let row = self.index.get(self.key.as_slice()).copied().unwrap_or_else(|| {
                self.index.insert(self.key.as_slice().into(), self.sums.len());
                self.sums.push(Sums::default());
                self.sums.len() - 1
            });
            if self.sums[row].current == Nanos::ZERO {
                self.touched.push(row);
            }
            self.sums[row].current += share.time;
            self.total += share.time;
            self.sampled += if share.sampled { share.time } else { Nanos::ZERO };
        }
        for row in self.touched.drain(..) {
            let sums = &mut self.sums[row];
            sums.time += sums.current;
            sums.waits.add(std::mem::take(&mut sums.current), 1);
        }
    }
}
