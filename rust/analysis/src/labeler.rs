//! The keys of reports, for those who keep their own rows.

use evtrace_format::Catalog;

use crate::keys::Keys;
use crate::{Aspect, Counted, Label};

/// Thousands of threads that wait for each other make millions of keys. Beyond this many, they are forgotten.
const MOST_KEYS: usize = 1 << 18;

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
