//! Divides the waits for a lock that has a crowd of waiters, without visiting each hold for each of them.
//!
//! Holds that differ only in their thread are of one *sort*, and each sort has a running sum. So a wait gets each
//! sort's time exactly, by a subtraction. One of those holds, drawn by its length, stands for their threads.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::ops::Range;

use evtrace_format::Nanos;
use foldhash::quality::FixedState;
use indexmap::IndexMap;

use super::culprits::{CulpritId, Culprits};
use super::history::History;
use super::portion::Portion;

/// A hold with more than one in this many of a wait's time keeps its place and its thread.
const LARGE: u64 = 8;

#[derive(Default)]
struct Sort {
    /// The number of each of its pieces of history, and the time of the sort before that.
    pieces: VecDeque<(usize, u64)>,
    total: u64,
}

impl Sort {
    fn time_before(&self, piece: usize) -> u64 {
        self.pieces.get(self.pieces.partition_point(|&(number, _)| number < piece)).map_or(self.total, |it| it.1)
    }

    fn piece_at(&self, time: u64) -> usize {
        self.pieces[self.pieces.partition_point(|&(_, before)| before <= time) - 1].0
    }
}

/// A culprit, its part of a wait, and the hold that stands for that part if it is of several.
pub(super) type Visit<'a> = dyn FnMut(CulpritId, Portion, Option<Range<Nanos>>) + 'a;

#[derive(Default)]
pub(super) struct Crowd {
    sorts: IndexMap<CulpritId, Sort, foldhash::fast::RandomState>,
    /// The numbers of the pieces in them.
    indexed: Range<usize>,
}

impl Crowd {
    /// Shows `visit` the time from `start` to `end`, in order. No piece before the one numbered `first` reaches into it.
    pub fn divide(
        &mut self,
        history: &History,
        first: usize,
        wait: Range<Nanos>,
        culprits: &Culprits,
        visit: &mut Visit,
    ) {
        self.catch_up(history, culprits);
        let singly = |pieces: Range<usize>, visit: &mut Visit| {
            let parts = pieces
                .map(|number| history.piece(number))
                .map(|(culprit, it)| (culprit, it.within(wait.start, wait.end)));
            parts.filter(|(_, part)| part.time() > Nanos::ZERO).for_each(|(culprit, part)| visit(culprit, part, None));
        };
        let (mut next, step) = (history.stretch_at(first, wait.start).start, Nanos((wait.end - wait.start).0 / LARGE));
        let inner = (1..LARGE).map(|probe| wait.start + Nanos(step.0 * probe));
        for time in [wait.start].into_iter().chain(inner).chain([wait.end - Nanos(1)]) {
            let stretch = history.stretch_at(next, time);
            let is_cut_or_large =
                |Portion { start, end, .. }| start <= wait.start || end >= wait.end || end - start > step;
            if !stretch.is_empty() && is_cut_or_large(history.piece(stretch.start).1) {
                self.sum(history, next..stretch.start, visit);
                singly(stretch.clone(), visit);
                next = stretch.end;
            }
        }
    }

    /// Shows some whole stretches as one.
    fn sum(&self, history: &History, pieces: Range<usize>, visit: &mut Visit) {
        if pieces.is_empty() {
            return;
        }
        let (start, end, mut low) = (history.piece(pieces.start).1.start, history.piece(pieces.end - 1).1.end, 0);
        // No sort may always come first, or it would seem to be the earlier one.
        let draw = FixedState::default().hash_one((pieces.start, pieces.end));
        for sort in self.sorts.values().cycle().skip(draw as usize % self.sorts.len()).take(self.sorts.len()) {
            let before = sort.time_before(pieces.start);
            if let time @ 1.. = sort.time_before(pieces.end) - before {
                let (culprit, hold) = history.piece(sort.piece_at(before + (draw >> 16) % time));
                let witness = (hold.time().0 < time).then_some(hold.start..hold.end);
                visit(culprit, Portion { start, end, low, high: low + time }, witness);
                low += time;
            }
        }
    }

    fn catch_up(&mut self, history: &History, culprits: &Culprits) {
        let kept = history.numbers();
        if kept.start > self.indexed.start {
            self.sorts.retain(|_, Sort { pieces, .. }| {
                pieces.drain(..pieces.partition_point(|&(number, _)| number < kept.start));
                !pieces.is_empty()
            });
        }
        for number in self.indexed.end.max(kept.start)..kept.end {
            let (culprit, portion) = history.piece(number);
            let sort = self.sorts.entry(culprits.sort(culprit)).or_default();
            sort.pieces.push_back((number, sort.total));
            sort.total += portion.time().0;
        }
        self.indexed = kept;
    }
}
