//! Merges the parts of a crowd's waits before they become rows.
//!
//! Where thousands of threads wait for each other, hardly two parts have the same pair of threads, and thinning would
//! only merge the rows again. So small parts that differ in nothing else are summed here, and each sum takes the
//! threads of one of its parts, drawn in proportion to their times.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use evtrace_analysis::{Counted, Label, Numbering};
use evtrace_format::{Catalog, ThreadId};
use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::cube::Cell;
use super::labels::LabelId;

/// The aspects whose sums become estimates.
pub const DRAWN: [&str; 3] = ["thread", "owner", "root-owner"];

/// Merging begins once there are this many waiting threads, and this many rows.
const LEAST_THREADS: usize = 1000;
const LEAST_ROWS: usize = 1 << 16;

/// A sum is complete when it has one in this many of all time so far.
const SUMS: u64 = 1 << 14;

/// Bounds the memory.
const MOST_OPEN: usize = 1 << 16;

/// A cell of the waits' cube, before its labels are known.
#[derive(Clone, Copy)]
pub struct Part {
    pub counted: Counted,
    pub length: LabelId,
    pub chain: LabelId,
    pub slice: u64,
    pub cell: Cell,
}

/// All of a part but its threads: the last number is the waiter's group.
type Sort = (Counted, [LabelId; 2], u64, usize);

#[derive(Default)]
pub struct Crowd {
    /// Whether any sum has had different threads.
    pub has_merged: bool,
    is_on: bool,
    group_of: HashMap<ThreadId, usize>,
    groups: Numbering<Label>,
    /// The group of the current wait's thread.
    group: usize,
    total: u64,
    open: HashMap<Sort, Part>,
}

impl Crowd {
    /// The next parts are of this thread. `rows` is how many the cube has.
    #[inline]
    pub fn begin_wait(&mut self, thread: ThreadId, rows: usize, catalog: &Catalog) {
        let number = || self.groups.insert_full(Label::thread_group(thread, catalog)).0;
        self.group = *self.group_of.entry(thread).or_insert_with(number);
        self.is_on |= rows >= LEAST_ROWS && self.group_of.len() >= LEAST_THREADS;
    }

    /// Returns the part itself, a sum that it completes, or nothing.
    #[inline]
    pub fn add(&mut self, part: Part) -> Option<Part> {
        self.total = self.total.saturating_add(part.cell.figures[0]);
        let large = self.total / SUMS;
        if !self.is_on || part.cell.figures[0] >= large {
            return Some(part);
        }
        let mut open = match self.open.entry((
            part.counted.without_threads(),
            [part.length, part.chain],
            part.slice,
            self.group,
        )) {
            Entry::Occupied(open) => open,
            Entry::Vacant(vacant) => {
                vacant.insert(part);
                return None;
            }
        };
        let sum = open.get_mut();
        let is_mixed = sum.counted != part.counted || sum.cell.merged > 0;
        if sum.cell.merge(part.cell, FixedState::default().hash_one(self.total)) {
            sum.counted = part.counted;
        }
        sum.cell.merged *= u64::from(is_mixed);
        self.has_merged |= is_mixed;
        (sum.cell.figures[0] >= large).then(|| open.remove())
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.open.len() > MOST_OPEN
    }

    /// The sums that are not complete, in an order that is the same in each run.
    pub fn drain(&mut self) -> Vec<Part> {
        let mut parts = Vec::from_iter(self.open.drain().map(|(_, part)| part));
        parts.sort_by_cached_key(|it| (it.slice, it.length, it.chain, FixedState::default().hash_one(it.counted)));
        parts
    }
}
