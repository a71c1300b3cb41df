//! Sums times by a label.

use evtrace_analysis::{Aspect, Label, Row};
use evtrace_format::{Catalog, Nanos};
use evtrace_text::{Name, ranked};
use foldhash::HashMap;

#[derive(Default)]
pub struct Times(pub HashMap<Label, Nanos>);

impl Times {
    pub fn add(&mut self, label: Label, time: Nanos) {
        *self.0.entry(label).or_default() += time;
    }

    /// The largest first.
    pub fn ranked(self, aspect: Aspect, catalog: &Catalog) -> impl Iterator<Item = (Name, Nanos)> + use<> {
        let rows = self.0.into_iter().map(|(label, sums)| Row { key: vec![label], sums }).collect();
        ranked(rows, &[aspect], catalog, |&time| time).into_iter().map(|mut row| (row.key.remove(0), row.sums))
    }
}
