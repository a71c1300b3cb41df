//! The queues of a replay.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Things by a time that is not negative, so that its bits sort as it does. Those of one time keep their order.
pub struct Agenda<T> {
    /// Each time, with a serial number and the thing's place.
    times: BinaryHeap<Reverse<(u64, u64, usize)>>,
    things: Vec<Option<T>>,
    free: Vec<usize>,
    added: u64,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self { times: BinaryHeap::new(), things: Vec::new(), free: Vec::new(), added: 0 }
    }
}

impl<T> Agenda<T> {
    pub fn add(&mut self, time: f64, thing: T) {
        let place = self.free.pop().unwrap_or_else(|| {
            self.things.push(None);
            self.things.len() - 1
        });
        (self.things[place], self.added) = (Some(thing), self.added + 1);
        self.times.push(Reverse((time.to_bits(), self.added, place)));
    }

    pub fn take(&mut self) -> Option<(f64, T)> {
        let Reverse((time, _, place)) = self.times.pop()?;
        self.free.push(place);
        Some((f64::from_bits(time), self.things[place].take()?))
    }
}

/// A thread, and how many steps it had made when it began to wait.
pub type Watcher = (u32, u64);

/// A number that only grows.
#[derive(Default)]
pub struct Counter {
    pub count: u64,
    /// Each after the count that it needs.
    watchers: BinaryHeap<Reverse<(u64, Watcher)>>,
}

impl Counter {
    /// Returns those who can then go on.
    pub fn raise(&mut self) -> Vec<Watcher> {
        self.count += 1;
        let next = || {
            self.watchers.peek().filter(|&&Reverse((needed, _))| needed <= self.count)?;
            self.watchers.pop().map(|Reverse((_, watcher))| watcher)
        };
        std::iter::from_fn(next).collect()
    }

    /// `None` if there is no need to wait.
    pub fn watch(&mut self, needed: u64, watcher: Watcher) -> Option<()> {
        (self.count < needed).then(|| self.watchers.push(Reverse((needed, watcher))))
    }
}
