//! The keys of reports, for those who keep their own rows.

use evtrace_format::{Catalog, StackId, TextId, ThreadId};

use crate::allocations::Sample;
use crate::aspect::{Needs, Subject};
use crate::charge::RootedCharge;
use crate::keys::{Facts, Keys};
use crate::{Aspect, Blocked, Label};

/// Thousands of threads that wait for each other make millions of keys. Beyond this many, they are forgotten.
const MOST_KEYS: usize = 1 << 18;

/// Something that has a key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Counted(Either);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Either {
    Share(RootedCharge),
    Sample(Sample),
}

impl Counted {
    /// The share of a wait with this index.
    pub fn share(wait: &Blocked, share: usize) -> Self {
        Self(Either::Share(RootedCharge::of(wait, share)))
    }

    /// A sample. For one of a method, `class` is unknown.
    pub fn sample(thread: ThreadId, stack: StackId, class: TextId) -> Self {
        Self(Either::Sample(Sample { subject: Subject::of(thread, stack), class }))
    }
}

impl Facts for Counted {
    #[inline]
    fn narrow(self, needs: Needs) -> Self {
        Self(match self.0 {
            Either::Share(share) => Either::Share(share.narrow(needs)),
            Either::Sample(sample) => Either::Sample(sample.narrow(needs)),
        })
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<Label> {
        match self.0 {
            Either::Share(share) => share.label(aspect, catalog),
            Either::Sample(sample) => sample.label(aspect, catalog),
        }
    }
}

/// Numbers the keys that reports would have, and has each distinct label turned into a `T` once.
pub struct Labeler<T> {
    keys: Keys<Counted>,
    made: Vec<T>,
}

impl<T: Clone> Labeler<T> {
    /// For keys with these aspects.
    pub fn new(aspects: &[Aspect]) -> Self {
        Self { keys: Keys::new(aspects), made: Vec::new() }
    }

    /// The number of a key, from zero. `make` gets the labels that are new.
    #[inline]
    pub fn number(&mut self, counted: Counted, catalog: &Catalog, mut make: impl FnMut(&Label) -> T) -> usize {
        let number = self.keys.number(counted, catalog.current_process(), catalog);
        while let Some(label) = self.keys.labels.get_index(self.made.len()) {
            self.made.push(make(label));
        }
        number
    }

    /// What was made of each label of the key with this number.
    pub fn key(&self, number: usize) -> impl Iterator<Item = T> {
        self.keys.keys[number].iter().map(|&label| self.made[label as usize].clone())
    }

    /// Bounds the memory. The numbers that were given before no longer hold.
    pub fn trim(&mut self) {
        if self.keys.row_of_facts.len() > MOST_KEYS {
            *self = Self::new(&self.keys.aspects);
        }
    }
}
