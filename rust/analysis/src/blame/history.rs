//! The settled past of one lock: who is to blame for each instant.

use std::ops::Range;

use evtrace_format::Nanos;

use super::culprits::{CulpritId, Sums};
use super::portion::{Portion, scale};
use crate::State;

/// Pieces are summed in blocks of this many, so that a long wait among many need not visit each.
const BLOCK: usize = 256;

#[derive(Clone, Copy)]
struct Piece {
    portion: Portion,
    culprit: CulpritId,
    /// What [`History::handoff`] was before this piece.
    handoff_before: u64,
    /// The same for the pieces of one holder and the plain handoffs among and after them.
    run: u32,
}

/// The index of the piece that ends the last stretch by `end` in which the first piece's holder has a part.
fn end_of_run(pieces: &[Piece], end: Nanos) -> usize {
    let length = pieces.partition_point(|piece| piece.run == pieces[0].run && piece.portion.end <= end);
    let ends_a_hold = |Piece { portion, culprit, .. }: &Piece| {
        portion.interval().end == portion.end && (!culprit.follows(pieces[0].culprit) || !portion.is_whole())
    };
    pieces[..length].iter().rposition(ends_a_hold).unwrap_or(0)
}

#[derive(Default)]
pub(super) struct History {
    /// In time order, without gaps.
    pieces: Vec<Piece>,
    /// How many pieces have been dropped from the front. It is a multiple of [`BLOCK`].
    forgotten: usize,
    /// The sums of the first blocks of `pieces`, made when first needed.
    blocks: Vec<Vec<(CulpritId, Nanos)>>,
    /// The time of all plain handoffs so far: those that took no longer than waking a thread does.
    handoff: u64,
    /// The latest culprit of another sort, and the number of the piece from which on it is the only one.
    holder: (CulpritId, usize),
}

impl History {
    /// The number of the next piece.
    pub fn position(&self) -> usize {
        self.forgotten + self.pieces.len()
    }

    /// Those of the pieces that it has.
    pub fn numbers(&self) -> Range<usize> {
        self.forgotten..self.position()
    }

    #[inline]
    pub fn piece(&self, number: usize) -> (CulpritId, Portion) {
        let piece = &self.pieces[number - self.forgotten];
        (piece.culprit, piece.portion)
    }

    /// The pieces, from the one numbered `first` on, of the stretch that has `time`. If there are none, where they would be.
    pub fn stretch_at(&self, first: usize, time: Nanos) -> Range<usize> {
        let pieces = &self.pieces[first - self.forgotten..];
        let before = pieces.partition_point(|piece| piece.portion.end <= time);
        first + before..first + before + pieces[before..].iter().take_while(|piece| piece.portion.start <= time).count()
    }

    /// The latest holder, or a handoff after it.
    #[inline]
    pub fn releaser(&self) -> CulpritId {
        self.holder.0
    }

    /// Appends a stretch of time that belongs to one culprit.
    #[inline]
    pub fn push(&mut self, start: Nanos, end: Nanos, culprit: CulpritId) {
        self.push_piece(Portion::whole(start, end), culprit);
    }

    /// Appends a stretch of time that the culprits share in proportion to their weights.
    #[inline]
    pub fn push_shared(&mut self, start: Nanos, end: Nanos, weights: &[(CulpritId, u64)]) {
        let (all, length) = (weights.iter().map(|&(_, weight)| weight).sum(), (end - start).0);
        let (mut low, mut weight_so_far) = (0, 0);
        for &(culprit, weight) in weights {
            weight_so_far += weight;
            let high = if length == all { weight_so_far } else { scale(length, weight_so_far, all) };
            if high > low {
                let portion = Portion { start, end, low: std::mem::replace(&mut low, high), high };
                self.push_piece(portion, culprit);
            }
        }
    }

    /// Adds the time from `start` to `end` to `sums`. No piece before the one numbered `first` reaches
    /// into it. `scratch` must be empty.
    #[inline]
    pub fn divide(&mut self, first: usize, start: Nanos, end: Nanos, sums: &mut Sums, scratch: &mut Sums) {
        let (mut index, (holder, holder_since)) = (first - self.forgotten, self.holder);
        let Some(last) = self.pieces.last().filter(|last| last.portion.end <= end && holder_since <= first) else {
            return self.divide_in_blocks(index, start, end, sums, scratch);
        };
        // On a hot lock, one sample stands for many holds. Then only the pieces that the start cuts need a visit.
        while let Some(cut) = self.pieces.get(index).filter(|piece| piece.portion.start < start) {
            sums.add(cut.culprit, cut.portion.within(start, end).time());
            index += 1;
        }
        if let Some(whole) = self.pieces.get(index) {
            let handoff = Nanos(self.handoff - whole.handoff_before);
            sums.add(holder, last.portion.end - whole.portion.start - handoff);
            sums.add(holder.then(State::Waking), handoff);
        }
    }

    #[inline(never)]
    fn divide_in_blocks(&mut self, mut index: usize, start: Nanos, end: Nanos, sums: &mut Sums, scratch: &mut Sums) {
        while self.pieces.get(index).is_some_and(|piece| piece.portion.start < end) {
            let next_block = (index + 1).next_multiple_of(BLOCK);
            let pieces = &self.pieces[index..next_block.min(self.pieces.len())];
            if pieces.len() == BLOCK && pieces[0].portion.start >= start && pieces[BLOCK - 1].portion.end <= end {
                self.block(index / BLOCK, scratch).iter().for_each(|&(culprit, time)| sums.add(culprit, time));
            } else {
                for piece in pieces.iter().take_while(|piece| piece.portion.start < end) {
                    sums.add(piece.culprit, piece.portion.within(start, end).time());
                }
            }
            index = next_block;
        }
    }

    /// Shows `visit` what [`Self::divide`] sums, in time order. Holds that one sample stands for, and the handoffs
    /// between them, come as one shared stretch: each of a thousand waiters would otherwise visit them all.
    pub fn walk(
        &self,
        first: usize,
        (start, end): (Nanos, Nanos),
        is_sampled: impl Fn(CulpritId) -> bool,
        mut visit: impl FnMut(CulpritId, Portion),
    ) {
        let mut visit = |culprit: CulpritId, portion: Portion| {
            if portion.time() > Nanos::ZERO {
                visit(culprit, portion);
            }
        };
        let mut rest = &self.pieces[first - self.forgotten..];
        while let Some(piece) = rest.first().filter(|piece| piece.portion.start < end) {
            let starts_run = is_sampled(piece.culprit) && piece.portion.low == 0 && piece.portion.start >= start;
            let last = if starts_run { end_of_run(rest, end) } else { 0 };
            if last == 0 {
                visit(piece.culprit, piece.portion.within(start, end));
            } else {
                let after = rest.get(last + 1).map_or(self.handoff, |next| next.handoff_before);
                let all = Portion::whole(piece.portion.start, rest[last].portion.end);
                let held = all.high - (after - piece.handoff_before);
                visit(piece.culprit, Portion { high: held, ..all });
                visit(piece.culprit.then(State::Waking), Portion { low: held, ..all });
            }
            rest = &rest[last + 1..];
        }
    }

    /// Lets go of the pieces before the one numbered `first`, once they are the greater part.
    #[inline]
    pub fn forget_before(&mut self, first: usize) {
        let blocks = (first - self.forgotten) / BLOCK;
        if blocks > 0 && blocks * BLOCK >= self.pieces.len() / 2 {
            self.pieces.drain(..blocks * BLOCK);
            self.blocks.drain(..blocks.min(self.blocks.len()));
            self.forgotten += blocks * BLOCK;
        }
    }

    pub fn clear(&mut self) {
        self.pieces.clear();
        self.blocks.clear();
        (self.forgotten, self.handoff, self.holder) = Default::default();
    }

    #[inline]
    fn push_piece(&mut self, portion: Portion, culprit: CulpritId) {
        let handoff_before = self.handoff;
        if culprit.follows(self.holder.0) {
            self.handoff += portion.time().0;
        } else if culprit != self.holder.0 {
            self.holder = (culprit, self.position());
        }
        self.pieces.push(Piece { portion, culprit, handoff_before, run: self.holder.1 as u32 });
    }

    fn block(&mut self, number: usize, scratch: &mut Sums) -> &[(CulpritId, Nanos)] {
        for missing in self.blocks.len()..=number {
            for piece in &self.pieces[missing * BLOCK..][..BLOCK] {
                scratch.add(piece.culprit, piece.portion.time());
            }
            self.blocks.push(scratch.drain().collect());
        }
        &self.blocks[number]
    }
}
