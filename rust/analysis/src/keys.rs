//! From the ids in an event to the number of its row.

use std::hash::Hash;
use std::rc::Rc;

use evtrace_format::{Catalog, ProcessId};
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
    /// The process that `row_of_facts` is for.
    process: ProcessId,
    row_of_facts: HashMap<F, usize>,
    row_of_key: HashMap<Rc<[Label]>, usize>,
    keys: Vec<Rc<[Label]>>,
    label_of_facts: HashMap<(Aspect, F), Label>,
    label_of_text: HashMap<Rc<str>, Label>,
    texts: Vec<Rc<str>>,
}

impl<F: Facts> Keys<F> {
    pub fn new(aspects: &[Aspect]) -> Self {
        let (process, row_of_facts, row_of_key, keys, label_of_facts, label_of_text, texts) = Default::default();
        let (set, aspects) = (AspectSet::of(aspects), aspects.into());
        Self { aspects, set, process, row_of_facts, row_of_key, keys, label_of_facts, label_of_text, texts }
    }

    pub fn aspects(&self) -> AspectSet {
        self.set
    }

    /// The number of the row, counting from zero.
    #[inline]
    pub fn number(&mut self, facts: F, process: ProcessId, catalog: &Catalog) -> usize {
        if self.set.has(AspectSet::PROCESS) && std::mem::replace(&mut self.process, process) != process {
            self.row_of_facts.clear();
        }
        let facts = facts.narrow(self.set);
        self.row_of_facts.get(&facts).copied().unwrap_or_else(|| self.find_row(facts, catalog))
    }

    /// The number of the row for the process being read, and its entry in `sums`.
    #[inline]
    pub fn row<'a, S: Default>(&mut self, facts: F, sums: &'a mut Vec<S>, catalog: &Catalog) -> (usize, &'a mut S) {
        let row = self.number(facts, catalog.current_process(), catalog);
        (row, entry(sums, row))
    }

    /// A row's label for each aspect.
    pub fn key(&self, row: usize) -> Vec<Rc<str>> {
        self.keys[row].iter().map(|&label| Rc::clone(&self.texts[label as usize])).collect()
    }

    /// Each row's label for each aspect, with its entry of `sums`. The largest come first, and ties go by key.
    pub fn ranked<S, N: Ord>(
        &self,
        sums: impl IntoIterator<Item = S>,
        size: impl Fn(&S) -> N,
    ) -> Vec<(Vec<Rc<str>>, S)> {
        let mut rows: Vec<_> = (0..self.keys.len()).map(|row| self.key(row)).zip(sums).collect();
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
        let mut intern = |text: Option<String>| {
            let text = Rc::<str>::from(text.as_deref().unwrap_or(names::UNKNOWN));
            *self.label_of_text.entry(Rc::clone(&text)).or_insert_with(|| {
                self.texts.push(text);
                self.texts.len() as Label - 1
            })
        };
        if aspect == Aspect::Process {
            return intern(names::process(catalog, self.process));
        }
        let facts = facts.narrow(AspectSet::of(&[aspect]));
        *self.label_of_facts.entry((aspect, facts)).or_insert_with(|| intern(facts.label(aspect, catalog)))
    }
}

/// An entry of `items`, which grows to fit.
#[inline]
pub(crate) fn entry<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        return grow_for(items, index);
    }
    &mut items[index]
}

#[cold]
fn grow_for<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    items.resize_with(index + 1, T::default);
    &mut items[index]
}

/// `value` if it is `needed`, and otherwise the default.
#[inline]
pub(crate) fn keep_if<T: Default>(needed: bool, value: T) -> T {
    if needed { value } else { T::default() }
}
