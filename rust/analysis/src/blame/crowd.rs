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

use super::culprits::{Culprit, CulpritId, Culprits};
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
        // A wait is divided as it ends, so that end is nearly always the last.
        if self.pieces.back().is_none_or(|&(last, _)| last < piece) {
            return self.total;
        }
        self.pieces.get(self.pieces.partition_point(|&(number, _)| number < piece)).map_or(self.total, |it| it.1)
    }

    fn piece_at(&self, time: u64) -> usize {
        self.pieces[self.pieces.partition_point(|&(_, before)| before <= time) - 1].0
    }
}

/// A culprit, its part of a wait, and the hold that stands for that part if it is a sum.
pub(super) type Visit<'a> = dyn FnMut(CulpritId, Portion, Option<Portion>) + 'a;

#[derive(Default)]
pub(super) struct Crowd {
    sorts: IndexMap<Culprit, Sort, foldhash::fast::RandomState>,
    /// The numbers of the pieces in them.
    indexed: Range<usize>,
    /// No stretch among those is longer.
    longest: Nanos,
    /// Scratch space for one sum: the sort, culprit and remaining part of each piece that an end of the wait cuts.
    cut: Vec<(Culprit, CulpritId, Portion)>,
}

impl Crowd {
    /// Shows `visit` the time of a wait, in order. No piece before the one numbered `first` reaches into it.
    pub fn divide(
        &mut self,
        history: &History,
        first: usize,
        wait: Range<Nanos>,
        culprits: &Culprits,
        visit: &mut Visit,
    ) {
        self.catch_up(history, culprits);
        let (mut next, step) = (history.stretch_at(first, wait.start).start, Nanos((wait.end - wait.start).0 / LARGE));
        let end = history.stretch_at(next, wait.end - Nanos(1)).end;
        let probes = if self.longest > step { 1..LARGE } else { 0..0 };
        for time in probes.map(|probe| wait.start + Nanos(step.0 * probe)) {
            let stretch = history.stretch_at(next, time);
            if !stretch.is_empty() && history.piece(stretch.start).1.length() > step {
                self.sum(history, (next..stretch.start, &wait), culprits, visit);
                for (culprit, piece) in stretch.clone().map(|number| history.piece(number)) {
                    let part = piece.within(wait.start, wait.end);
                    (part.time() > Nanos::ZERO).then(|| visit(culprit, part, None));
                }
                next = stretch.end;
            }
        }
        self.sum(history, (next..end, &wait), culprits, visit);
    }

    /// Shows as one what some stretches have of a wait.
    fn sum(
        &mut self,
        history: &History,
        (pieces, wait): (Range<usize>, &Range<Nanos>),
        culprits: &Culprits,
        visit: &mut Visit,
    ) {
        if pieces.is_empty() {
            return;
        }
        let is_cut = |&number: &usize| {
            let Portion { start, end, .. } = history.piece(number).1;
            start < wait.start || end > wait.end
        };
        let leading = pieces.start + pieces.clone().take_while(is_cut).count();
        let whole = leading..pieces.end - (leading..pieces.end).rev().take_while(is_cut).count();
        self.cut.clear();
        for (culprit, piece) in (pieces.start..whole.start).chain(whole.end..pieces.end).map(|it| history.piece(it)) {
            self.cut.push((culprits.get(culprit).sort(), culprit, piece.within(wait.start, wait.end)));
        }
        let start = history.piece(pieces.start).1.start.max(wait.start);
        let (end, mut low) = (history.piece(pieces.end - 1).1.end.min(wait.end), 0);
        // No sort may always come first, or it would seem to be the earlier one.
        let draw = FixedState::default().hash_one((pieces.start, pieces.end));
        for (key, sort) in self.sorts.iter().cycle().skip(draw as usize % self.sorts.len()).take(self.sorts.len()) {
            let cut = self.cut.iter().filter(|(own, ..)| own == key).map(|&(_, culprit, part)| (culprit, part));
            let (before, of_cut) = (sort.time_before(whole.start), cut.clone().map(|it| it.1.time().0).sum::<u64>());
            if let time @ 1.. = of_cut + sort.time_before(whole.end) - before {
                let drawn = (draw >> 16) % time;
                let among_whole = || history.piece(sort.piece_at(before + drawn - of_cut));
                let (culprit, hold) = find_end_to_end(cut, drawn).unwrap_or_else(among_whole);
                visit(culprit, Portion { start, end, low, high: low + time }, Some(hold));
                low += time;
            }
        }
    }

    fn catch_up(&mut self, history: &History, culprits: &Culprits) {
        let kept = history.numbers();
        let new = self.indexed.end.max(kept.start)..kept.end;
        let longest_in = |pieces: Range<usize>| pieces.map(|it| history.piece(it).1.length()).max().unwrap_or_default();
        if kept.start > self.indexed.start {
            self.sorts.retain(|_, Sort { pieces, .. }| {
                pieces.drain(..pieces.partition_point(|&(number, _)| number < kept.start));
                !pieces.is_empty()
            });
            self.longest = longest_in(kept.start..new.start);
        }
        self.longest = self.longest.max(longest_in(new.clone()));
        for number in new {
            let (culprit, portion) = history.piece(number);
            let sort = self.sorts.entry(culprits.get(culprit).sort()).or_default();
            sort.pieces.push_back((number, sort.total));
            sort.total += portion.time().0;
        }
        self.indexed = kept;
    }
}

/// The piece that has `time`, if all are laid end to end.
fn find_end_to_end(mut pieces: impl Iterator<Item = (CulpritId, Portion)>, time: u64) -> Option<(CulpritId, Portion)> {
    let mut passed = 0;
    pieces.find(|(_, part)| {
        passed += part.time().0;
        time < passed
    })
}
