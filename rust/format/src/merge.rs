//! Merges the events of overlapping chunks into time order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::vec;

use crate::decoder::LocalIds;
use crate::{Event, Nanos};

/// The rest of one chunk. It is never empty.
struct Run {
    events: vec::IntoIter<Event>,
    ids: LocalIds,
}

/// Of two events with the same time, that of the earlier chunk comes first.
#[derive(Default)]
pub(crate) struct Merge {
    /// For each run: the time of its next event, its number, and its place in `runs`.
    order: BinaryHeap<Reverse<(Nanos, u64, usize)>>,
    runs: Vec<Option<Run>>,
    vacant: Vec<usize>,
    added: u64,
    len: usize,
}

impl Merge {
    /// The events must be in time order.
    pub fn add(&mut self, events: Vec<Event>, ids: LocalIds) {
        let Some(first) = events.first() else { return };
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.runs.push(None);
            self.runs.len() - 1
        });
        self.added += 1;
        self.len += events.len();
        self.order.push(Reverse((first.time, self.added, place)));
        self.runs[place] = Some(Run { events: events.into_iter(), ids });
    }

    /// How many events are left.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Takes the earliest event, with the catalog's ids, if it is from before `limit`.
    #[inline]
    pub fn pop_before(&mut self, limit: Nanos) -> Option<Event> {
        let mut earliest = self.order.peek_mut().filter(|earliest| earliest.0.0 < limit)?;
        let place = earliest.0.2;
        let run = self.runs[place].as_mut()?;
        let mut event = run.events.next()?;
        event.body.remap(&mut run.ids);
        self.len -= 1;
        if let Some(next) = run.events.as_slice().first() {
            earliest.0.0 = next.time;
        } else {
            PeekMut::pop(earliest);
            self.runs[place] = None;
            self.vacant.push(place);
        }
        Some(event)
    }
}
