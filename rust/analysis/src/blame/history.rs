//! The settled past of one lock: who is to blame for each instant.

use std::collections::VecDeque;

use evtrace_format::Nanos;
use foldhash::HashMap;

use super::{Owner, Share};

/// Pieces are summed in blocks of this many, so that a long wait among many need not visit each.
const BLOCK: usize = 256;

/// An owner, and whether it is estimated from a sample.
pub(super) type Culprit = (Owner, bool);

/// Gives the fraction from `low / of` to `high / of` of a stretch of time to one culprit. The
/// pieces of a stretch cover 0 to 1, so that their rounded parts of any length add up to that length.
#[derive(Clone, Copy)]
struct Piece {
    start: Nanos,
    end: Nanos,
    culprit: Culprit,
    low: u64,
    high: u64,
    of: u64,
}

impl Piece {
    fn part_of(&self, start: Nanos, end: Nanos) -> Nanos {
        let length = self.end.min(end) - self.start.max(start);
        if self.of == 1 {
            return length;
        }
        let scale = |numerator: u64| (u128::from(length.0) * u128::from(numerator) / u128::from(self.of)) as u64;
        Nanos(scale(self.high) - scale(self.low))
    }
}

#[derive(Default)]
pub(super) struct History {
    /// In time order, without gaps.
    pieces: VecDeque<Piece>,
    /// The sums of the first blocks of `pieces`, made when first needed.
    blocks: VecDeque<Vec<(Culprit, Nanos)>>,
}

impl History {
    /// Appends a stretch of time that the culprits share in proportion to their weights.
    pub fn push(&mut self, start: Nanos, end: Nanos, weights: impl Iterator<Item = (Culprit, u64)> + Clone) {
        let of = weights.clone().map(|(_, weight)| weight).sum();
        let mut low = 0;
        for (culprit, weight) in weights.filter(|&(_, weight)| weight > 0) {
            self.pieces.push_back(Piece { start, end, culprit, low, high: low + weight, of });
            low += weight;
        }
    }

    /// Divides the time from `start` to `end`. `sums` is scratch space.
    pub fn divide(&mut self, start: Nanos, end: Nanos, sums: &mut HashMap<Culprit, Nanos>, shares: &mut Vec<Share>) {
        let mut index = self.pieces.partition_point(|piece| piece.end <= start);
        while let Some(&piece) = self.pieces.get(index).filter(|piece| piece.start < end) {
            let starts_block = index.is_multiple_of(BLOCK) && piece.start >= start;
            if starts_block && self.pieces.get(index + BLOCK - 1).is_some_and(|last| last.end <= end) {
                self.block(index / BLOCK).iter().for_each(|&(culprit, time)| *sums.entry(culprit).or_default() += time);
                index += BLOCK;
            } else {
                *sums.entry(piece.culprit).or_default() += piece.part_of(start, end);
                index += 1;
            }
        }
        shares.extend(sums.drain().map(|((owner, sampled), time)| Share { owner, time, sampled }));
        // Draining takes as long as the map is large, so one long wait must not leave it so.
        sums.shrink_to(4 * shares.len().max(4));
    }

    /// Drops whole blocks that end by `time`.
    pub fn forget_before(&mut self, time: Nanos) {
        while self.pieces.get(BLOCK - 1).is_some_and(|last| last.end <= time) {
            self.pieces.drain(..BLOCK);
            self.blocks.pop_front();
        }
    }

    fn block(&mut self, number: usize) -> &[(Culprit, Nanos)] {
        for missing in self.blocks.len()..=number {
            let mut sums: HashMap<Culprit, Nanos> = HashMap::default();
            for piece in self.pieces.range(missing * BLOCK..(missing + 1) * BLOCK) {
                *sums.entry(piece.culprit).or_default() += piece.part_of(piece.start, piece.end);
            }
            self.blocks.push_back(sums.into_iter().collect());
        }
        &self.blocks[number]
    }
}
