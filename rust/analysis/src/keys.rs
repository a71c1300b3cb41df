//! From the ids in an event to the number of its row.

use std::hash::Hash;
use std::rc::Rc;

use evtrace_format::Catalog;
use foldhash::HashMap;

use crate::aspect::AspectSet;
use crate::{Aspect, names};

/// What is known of something that is to be counted.
pub(crate) trait Facts: Copy + Eq + Hash {
    /// Keeps only what the labels of these aspects depend on.
    fn narrow(self, aspects: AspectSet) -> Self;

    /// `None` is unknown.
    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<String>;
}

/// An index into [`Keys::texts`].
type Label = u32;

/// Numbers the distinct keys. Facts that have the same labels get the same row.
pub(crate) struct Keys<F> {
    aspects: Vec<Aspect>,
    set: AspectSet,
    row_of_facts: HashMap<F, usize>,
    row_of_key: HashMap<Rc<[Label]>, usize>,
    keys: Vec<Rc<[Label]>>,
    label_of_facts: HashMap<(Aspect, F), Label>,
    label_of_text: HashMap<Rc<str>, Label>,
    texts: Vec<Rc<str>>,
}

impl<F: Facts> Keys<F> {
    pub fn new(aspects: &[Aspect]) -> Self {
        let (row_of_facts, row_of_key, keys, label_of_facts, label_of_text, texts) = Default::default();
        let set = AspectSet::of(aspects);
        Self { aspects: aspects.into(), set, row_of_facts, row_of_key, keys, label_of_facts, label_of_text, texts }
    }

    pub fn aspects(&self) -> AspectSet {
        self.set
    }

    /// The number of the row, counting from zero, and its entry in `sums`, which grows to fit.
    #[inline]
    pub fn row<'a, S: Default>(&mut self, facts: F, sums: &'a mut Vec<S>, catalog: &Catalog) -> (usize, &'a mut S) {
        let facts = facts.narrow(self.set);
        let row = self.row_of_facts.get(&facts).copied().unwrap_or_else(|| self.find_row(facts, catalog));
        if row >= sums.len() {
            sums.resize_with(row + 1, S::default);
        }
        (row, &mut sums[row])
    }

    /// Each row's label for each aspect, with its entry of `sums`. The largest come first, and ties go by key.
    pub fn ranked<S, N: Ord>(
        &self,
        sums: impl IntoIterator<Item = S>,
        size: impl Fn(&S) -> N,
    ) -> Vec<(Vec<Rc<str>>, S)> {
        let text = |&label: &Label| Rc::clone(&self.texts[label as usize]);
        let mut rows: Vec<(Vec<_>, S)> = self.keys.iter().map(|key| key.iter().map(text).collect()).zip(sums).collect();
        rows.sort_unstable_by(|a, b| size(&b.1).cmp(&size(&a.1)).then_with(|| a.0.cmp(&b.0)));
        rows
    }

    #[cold]
    fn find_row(&mut self, facts: F, catalog: &Catalog) -> usize {
        let key: Rc<[Label]> = (0..self.aspects.len()).map(|i| self.label(self.aspects[i], facts, catalog)).collect();
        let row = *self.row_of_key.entry(Rc::clone(&key)).or_insert(self.keys.len());
        if row == self.keys.len() {
            self.keys.push(key);
        }
        self.row_of_facts.insert(facts, row);
        row
    }

    fn label(&mut self, aspect: Aspect, facts: F, catalog: &Catalog) -> Label {
        let facts = facts.narrow(AspectSet::of(&[aspect]));
        *self.label_of_facts.entry((aspect, facts)).or_insert_with(|| {
            let text = Rc::<str>::from(facts.label(aspect, catalog).as_deref().unwrap_or(names::UNKNOWN));
            *self.label_of_text.entry(Rc::clone(&text)).or_insert_with(|| {
                self.texts.push(text);
                self.texts.len() as Label - 1
            })
        })
    }
}

/// `value` if it is `needed`, and otherwise the default.
#[inline]
pub(crate) fn keep_if<T: Default>(needed: bool, value: T) -> T {
    if needed { value } else { T::default() }
}
