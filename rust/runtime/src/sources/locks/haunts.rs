//! Spares a thread the walk of its stack, where it blocks over a thousand times a second in the same place.
//!
//! A *haunt* is a lock, and the exact depth of the thread's stack as it blocks there. Once enough walks in a row have
//! found the same stack at a haunt, that stack is presumed, and only checked now and then. A check that fails makes the
//! thread four times as wary. So a rare second stack of the same depth loses a few dozen waits, and no more.

use evtrace_format::{Nanos, StackId};

use super::LockHandle;
use crate::random::Random;

/// A wait that begins later than this after the one before is worth a walk.
const LONGEST_SPACING: Nanos = Nanos::millis(1);

/// So many walks must agree at first.
const FIRST_PROOF: u32 = 64;

/// One in so many presumptions is checked.
const CHECK: u64 = 16;

const HAUNTS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub lock: LockHandle,
    /// An address in the hook's frame.
    pub depth: usize,
    /// That of the tables in which the stack has its id.
    pub cycle: u32,
}

#[derive(Clone, Copy)]
struct Haunt {
    place: Place,
    stack: StackId,
    /// How many walks in a row have found it.
    streak: u32,
    visited_at: Nanos,
}

/// Those of one platform thread.
#[derive(Default)]
pub(crate) struct Haunts {
    known: [Option<Haunt>; HAUNTS],
    /// How often a presumption has proved wrong.
    mistakes: u32,
}

impl Haunts {
    fn proof(&self) -> u32 {
        FIRST_PROOF.saturating_mul(4_u32.saturating_pow(self.mistakes))
    }

    /// The stack of a wait that begins `now`, unless it is to be walked and [noted](Self::note).
    pub(super) fn presume(&mut self, place: Place, now: Nanos, random: &mut Random) -> Option<StackId> {
        let proof = self.proof();
        let haunt = self.known.iter_mut().flatten().find(|haunt| haunt.place == place)?;
        let is_hot = now - std::mem::replace(&mut haunt.visited_at, now) < LONGEST_SPACING;
        (is_hot && haunt.streak >= proof && random.below(CHECK) > 0).then_some(haunt.stack)
    }

    pub(super) fn note(&mut self, place: Place, stack: StackId, now: Nanos) {
        let (proof, new) = (self.proof(), Haunt { place, stack, streak: 1, visited_at: now });
        match self.known.iter_mut().flatten().find(|haunt| haunt.place == place) {
            Some(haunt) if haunt.stack == stack && stack.is_known() => haunt.streak = haunt.streak.saturating_add(1),
            Some(haunt) => self.mistakes += u32::from(std::mem::replace(haunt, new).streak >= proof),
            None => {
                let stalest = self.known.iter_mut().min_by_key(|haunt| haunt.map(|haunt| haunt.visited_at));
                stalest.into_iter().for_each(|slot| *slot = Some(new));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Blocks a million times, at the depth and with the stack that `site` gives. Returns the walks and the wrong stacks.
    fn block(spacing: Nanos, mut site: impl FnMut(&mut Random) -> (usize, u32)) -> (u32, u32) {
        let (mut haunts, mut random, mut walks, mut wrong) = (Haunts::default(), Random::new(1), 0, 0);
        for now in (0..1_000_000).map(|wait| Nanos(wait * spacing.0)) {
            let (depth, stack) = site(&mut random);
            let (place, stack) = (Place { lock: LockHandle(1), depth, cycle: 0 }, StackId(stack));
            match haunts.presume(place, now, &mut random) {
                Some(presumed) => wrong += u32::from(presumed != stack),
                None => {
                    haunts.note(place, stack, now);
                    walks += 1;
                }
            }
        }
        (walks, wrong)
    }

    #[test]
    fn only_a_thread_that_blocks_very_often_is_spared_its_walks() {
        let three_places = |random: &mut Random| [(100, 1), (200, 2), (300, 3)][random.below(3) as usize];
        let (walks, wrong) = block(Nanos::micros(20), three_places);
        assert!((60_000..65_000).contains(&walks) && wrong == 0, "{walks} walks, {wrong} wrong");
        assert_eq!(block(LONGEST_SPACING, three_places), (1_000_000, 0));
    }

    #[test]
    fn a_second_stack_of_the_same_depth_loses_few_waits_however_rare_it_is() {
        for one_in in [2, 10, 100, 1000, 10_000] {
            let (_, wrong) = block(Nanos::micros(20), |random| (100, 1 + u32::from(random.below(one_in) == 0)));
            assert!(wrong < 100, "{wrong} wrong at one in {one_in}");
        }
    }
}
