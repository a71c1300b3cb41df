//! Merges the events of overlapping chunks into time order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::decoder::LocalIds;
use crate::{Event, Nanos};

/// One chunk, of which some events are left.
struct Run {
    events: Vec<Event>,
    taken: usize,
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
        self.runs[place] = Some(Run { events, taken: 0, ids });
    }

    /// How many events are left.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Moves the earliest events from before `limit` to `out`, with the catalog's ids, until that has `most`.
    pub fn take_before(&mut self, limit: Nanos, most: usize, out: &mut Vec<Event>) {
        while out.len() < most
            && let Some(&Reverse((time, number, place))) = self.order.peek()
            && time < limit
            && let Some(run) = self.runs[place].as_mut()
        {
            self.order.pop();
            let rival =
                self.order.peek().map_or((limit, 0), |&Reverse((time, number, _))| (time, number).min((limit, 0)));
            let rest = &run.events[run.taken..];
            let count = rest.iter().take(most - out.len()).take_while(|event| (event.time, number) < rival).count();
            let start = out.len();
            out.extend_from_slice(&rest[..count]);
            out[start..].iter_mut().for_each(|event| event.body.remap(&mut run.ids));
            (run.taken, self.len) = (run.taken + count, self.len - count);
            if let Some(next) = run.events.get(run.taken) {
                self.order.push(Reverse((next.time, number, place)));
            } else {
                self.runs[place] = None;
                self.vacant.push(place);
            }
        }
    }
}
