//! From the ids in an event to the number of its row.

use std::hash::Hash;

use evtrace_format::{Catalog, ProcessId};
use foldhash::HashMap;

use crate::aspect::Needs;
use crate::{Aspect, Label};

/// Numbers distinct things from zero.
pub type Numbering<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// What has one key. Rows come in the order in which their keys first appeared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row<S, L = Label> {
    /// A label for each aspect.
    pub key: Vec<L>,
    /// The figures.
    pub sums: S,
}

/// What is known of something that is to be counted.
pub(crate) trait Facts: Copy + Eq + Hash {
    /// Keeps only what is needed.
    fn narrow(self, needs: Needs) -> Self;

    /// `None` is unknown.
    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<Label>;
}

/// Numbers the distinct keys. Facts that have the same labels get the same row.
pub(crate) struct Keys<F> {
    pub aspects: Vec<Aspect>,
    /// Those of all aspects, and those of each.
    needs: (Needs, Vec<Needs>),
    /// The process that `row_of_facts` is for.
    process: ProcessId,
    pub row_of_facts: HashMap<F, usize>,
    /// Each has the numbers of its labels.
    pub keys: Numbering<Box<[u32]>>,
    label_of_facts: HashMap<(Aspect, F), u32>,
    pub labels: Numbering<Label>,
}

impl<F: Facts> Keys<F> {
    pub fn new(aspects: &[Aspect]) -> Self {
        let (process, row_of_facts, keys, label_of_facts, labels) = Default::default();
        let needs = (Needs::of(aspects), aspects.chunks(1).map(Needs::of).collect());
        Self { aspects: aspects.into(), needs, process, row_of_facts, keys, label_of_facts, labels }
    }

    /// The number of the row, counting from zero.
    #[inline]
    pub fn number(&mut self, facts: F, process: ProcessId, catalog: &Catalog) -> usize {
        if self.needs.0.has_process() && std::mem::replace(&mut self.process, process) != process {
            self.row_of_facts.clear();
        }
        let facts = facts.narrow(self.needs.0);
        self.row_of_facts.get(&facts).copied().unwrap_or_else(|| self.find_row(facts, catalog))
    }

    /// The number of the row for the process being read, and its entry in `sums`.
    #[inline]
    pub fn row<'a, S: Default>(&mut self, facts: F, sums: &'a mut Vec<S>, catalog: &Catalog) -> (usize, &'a mut S) {
        let row = self.number(facts, catalog.current_process(), catalog);
        (row, entry(sums, row))
    }

    /// A row's label for each aspect.
    pub fn key(&self, row: usize) -> Vec<Label> {
        self.keys[row].iter().map(|&label| self.labels[label as usize].clone()).collect()
    }

    /// Each key, with its entry of `sums`.
    pub fn rows<S>(&self, sums: impl IntoIterator<Item = S>) -> Vec<Row<S>> {
        sums.into_iter().enumerate().map(|(row, sums)| Row { key: self.key(row), sums }).collect()
    }

    #[cold]
    fn find_row(&mut self, facts: F, catalog: &Catalog) -> usize {
        let label = |(&aspect, &needs): (&Aspect, &Needs)| {
            let mut number = |label: Option<Label>| self.labels.insert_full(label.unwrap_or(Label::Unknown)).0 as u32;
            if aspect == Aspect::Process {
                return number(self.process.is_known().then_some(Label::Process(self.process)));
            }
            if let Aspect::RunLabel(key) = aspect {
                let found = catalog.process(self.process).and_then(|it| it.labels.iter().find(|label| label.0 == key));
                return number(found.map(|(_, value)| Label::Name(value.as_str().into())));
            }
            let facts = facts.narrow(needs);
            *self.label_of_facts.entry((aspect, facts)).or_insert_with(|| number(facts.label(aspect, catalog)))
        };
        let row = self.keys.insert_full(self.aspects.iter().zip(&self.needs.1).map(label).collect()).0;
        self.row_of_facts.insert(facts, row);
        row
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
