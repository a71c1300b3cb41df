//! Splits a wait into rows: one for each owner, place and root that it waited behind.

use std::rc::Rc;

use evtrace_analysis::{Blocked, Counted, Labeler, Source};
use evtrace_format::{Catalog, Nanos};
use foldhash::HashMap;

use super::{Cell, Table, text};

struct Part {
    key: usize,
    time: Nanos,
    sampled: Nanos,
}

pub struct Splitter {
    labels: Labeler<Cell>,
    /// In the order in which they first came in the wait.
    parts: Vec<Part>,
    /// For each key, its place in `parts`, if it has one.
    places: Vec<Option<usize>>,
    outcomes: HashMap<&'static str, Rc<str>>,
}

impl Splitter {
    pub fn new() -> Self {
        let (parts, places, outcomes) = Default::default();
        Self { labels: Labeler::new(&Table::Of(Source::Locks).aspects()), parts, places, outcomes }
    }

    /// Splits the wait from `start` on, and says into how many parts.
    pub fn split(&mut self, wait: &Blocked, start: Nanos, catalog: &Catalog) -> usize {
        self.parts.drain(..).for_each(|part| self.places[part.key] = None);
        self.labels.trim();
        for (index, share) in wait.shares_with_time() {
            let time = share.time.min(wait.interval(index).end - start);
            if time == Nanos::ZERO {
                continue;
            }
            let key = self.labels.number(Counted::share(wait, index), catalog, |label| text(label, catalog));
            self.places.resize(self.places.len().max(key + 1), None);
            let place = *self.places[key].get_or_insert_with(|| {
                self.parts.push(Part { key, time: Nanos::ZERO, sampled: Nanos::ZERO });
                self.parts.len() - 1
            });
            self.parts[place].time += time;
            self.parts[place].sampled += if share.sampled { time } else { Nanos::ZERO };
        }
        self.parts.len()
    }

    pub fn outcome(&mut self, wait: &Blocked) -> Cell {
        let name = wait.outcome.name();
        Cell::Text(Rc::clone(self.outcomes.entry(name).or_insert_with(|| name.into())))
    }

    /// A part's times and labels.
    pub fn cells(&self, part: usize) -> impl Iterator<Item = Cell> {
        let Part { key, time, sampled } = self.parts[part];
        [time.0, sampled.0].map(Cell::Integer).into_iter().chain(self.labels.key(key))
    }
}
