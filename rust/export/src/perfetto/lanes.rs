//! Slices on one track must nest, but a thread's holds can cross. So those that overlap get tracks of their own.

use std::collections::VecDeque;
use std::ops::Range;

use evtrace_format::Nanos;

/// Slices come roughly in time order. The gaps between all but the latest of a lane are given up.
const REMEMBERED: usize = 512;

/// For each lane, the times that are taken, in order.
#[derive(Default)]
pub struct Lanes(Vec<VecDeque<Range<Nanos>>>);

impl Lanes {
    /// The number of the first lane that has room. Lanes are opened one by one.
    pub fn place(&mut self, slice: Range<Nanos>) -> usize {
        // An end is written after the start of a later slice, so at the same instant it would close that one.
        let room = |lane: &VecDeque<Range<Nanos>>| {
            let index = lane.partition_point(|taken| taken.end <= slice.start);
            lane.get(index).is_none_or(|next| slice.end < next.start).then_some(index)
        };
        let found = self.0.iter().enumerate().find_map(|(number, lane)| Some((number, room(lane)?)));
        let (number, index) = found.unwrap_or_else(|| {
            self.0.push(VecDeque::new());
            (self.0.len() - 1, 0)
        });
        let lane = &mut self.0[number];
        lane.insert(index, slice);
        if lane.len() > REMEMBERED
            && let Some(oldest) = lane.pop_front()
        {
            lane[0].start = oldest.start;
        }
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(lanes: &mut Lanes, (start, end): (u64, u64)) -> usize {
        lanes.place(Nanos(start)..Nanos(end))
    }

    #[test]
    fn only_slices_that_clash_get_another_lane() {
        let lanes = &mut Lanes::default();
        let slices = [(10, 20), (20, 30), (25, 40), (2, 5), (6, 10), (0, 50), (50, 60)];
        assert_eq!(slices.map(|slice| place(lanes, slice)), [0, 0, 1, 0, 1, 2, 0]);
    }

    #[test]
    fn forgotten_slices_keep_their_room() {
        let lanes = &mut Lanes::default();
        assert!((0..2000).all(|number| place(lanes, (10 * number, 10 * number + 5)) == 0));
        assert_eq!((lanes.0[0].len(), place(lanes, (1, 2)), place(lanes, (19_986, 19_988))), (REMEMBERED, 1, 0));
    }
}
