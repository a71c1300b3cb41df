//! Merges the events of overlapping chunks into time order.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::decoder::{BLOCK, LocalIds};
use crate::{Event, Nanos};

/// One chunk, of which some events are left.
struct Run {
    blocks: VecDeque<Vec<Event>>,
    /// How many events of the first block are gone.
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
    /// The events must be in time order, and no block empty.
    pub fn add(&mut self, blocks: Vec<Vec<Event>>, ids: LocalIds) {
        let Some(first) = blocks.iter().flatten().next() else { return };
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.runs.push(None);
            self.runs.len() - 1
        });
        self.added += 1;
        self.len += blocks.iter().map(Vec::len).sum::<usize>();
        self.order.push(Reverse((first.time, self.added, place)));
        self.runs[place] = Some(Run { blocks: blocks.into(), taken: 0, ids });
    }

    /// How many events are left.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Moves about a block of the earliest events from before `limit` to `out`, with the catalog's ids.
    pub fn take_before(&mut self, limit: Nanos, out: &mut Vec<Event>) {
        let mut ends_block = false;
        while out.len() < BLOCK
            && !ends_block
            && let Some(&Reverse((time, number, place))) = self.order.peek()
            && time < limit
            && let Some(run) = self.runs[place].as_mut()
        {
            self.order.pop();
            let rival =
                self.order.peek().map_or((limit, 0), |&Reverse((time, number, _))| (time, number).min((limit, 0)));
            let is_due = |event: &Event| (event.time, number) < rival;
            let (start, rest) = (out.len(), &run.blocks[0][run.taken..]);
            ends_block = rest.last().is_none_or(is_due);
            let count = if ends_block { rest.len() } else { rest.iter().take_while(|event| is_due(event)).count() };
            if ends_block && start == 0 && run.taken == 0 {
                std::mem::swap(out, &mut run.blocks[0]);
            } else {
                out.extend_from_slice(&rest[..count]);
            }
            out[start..].iter_mut().for_each(|event| event.body.remap(&mut run.ids));
            (run.taken, self.len) = (run.taken + count, self.len - count);
            if ends_block {
                run.blocks.pop_front();
                run.taken = 0;
            }
            if let Some(block) = run.blocks.front() {
                self.order.push(Reverse((block[run.taken].time, number, place)));
            } else {
                self.runs[place] = None;
                self.vacant.push(place);
            }
        }
    }
}
