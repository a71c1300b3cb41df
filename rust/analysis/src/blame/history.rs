//! The settled past of one lock: who is to blame for each instant.

use evtrace_format::Nanos;

use super::culprits::{CulpritId, Sums};
use super::portion::{Portion, scale};

/// Pieces are summed in blocks of this many, so that a long wait among many need not visit each.
const BLOCK: usize = 256;

#[derive(Clone, Copy)]
struct Piece {
    portion: Portion,
    culprit: CulpritId,
    /// What [`History::handoff`] was before this piece.
    handoff_before: u64,
}

#[derive(Default)]
pub(super) struct History {
    /// In time order, without gaps.
    pieces: Vec<Piece>,
    /// How many pieces have been dropped from the front. It is a multiple of [`BLOCK`].
    forgotten: usize,
    /// The sums of the first blocks of `pieces`, made when first needed.
    blocks: Vec<Vec<(CulpritId, Nanos)>>,
    /// The time of all handoffs so far.
    handoff: u64,
    /// The latest culprit of another sort, and the number of the piece from which on it is the only one.
    holder: (CulpritId, usize),
}

impl History {
    /// The number of the next piece.
    pub fn position(&self) -> usize {
        self.forgotten + self.pieces.len()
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
            sums.add(CulpritId::HANDOFF, handoff);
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
                // Most pieces are handoffs, and a sum in a register need not wait for the one before.
                let mut handoff = Nanos::ZERO;
                for piece in pieces.iter().take_while(|piece| piece.portion.start < end) {
                    let time = piece.portion.within(start, end).time();
                    match piece.culprit {
                        CulpritId::HANDOFF => handoff += time,
                        culprit => sums.add(culprit, time),
                    }
                }
                sums.add(CulpritId::HANDOFF, handoff);
            }
            index = next_block;
        }
    }

    /// What [`Self::divide`] sums, piece by piece.
    pub fn pieces(&self, first: usize, start: Nanos, end: Nanos) -> impl Iterator<Item = (CulpritId, Portion)> {
        let pieces = self.pieces[first - self.forgotten..].iter().take_while(move |piece| piece.portion.start < end);
        let clipped = pieces.map(move |piece| (piece.culprit, piece.portion.within(start, end)));
        clipped.filter(|(_, portion)| portion.time() > Nanos::ZERO)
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
        if culprit == CulpritId::HANDOFF {
            self.handoff += portion.time().0;
        } else if culprit != self.holder.0 {
            self.holder = (culprit, self.position());
        }
        self.pieces.push(Piece { portion, culprit, handoff_before });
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
