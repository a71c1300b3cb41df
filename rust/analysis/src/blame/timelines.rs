//! The timelines of the locks that have waits, by the locks' ids.

use evtrace_format::{LockId, Nanos};

use super::timeline::Timeline;
use crate::keys::entry;

#[derive(Default)]
pub(super) struct Timelines {
    /// For each lock, its place in `active`. A catalog's ids are dense.
    places: Vec<Option<u32>>,
    active: Vec<(LockId, Box<Timeline>)>,
    /// A timeline whose lock has no more waits. The next lock takes over its memory.
    spare: Option<Box<Timeline>>,
}

impl Timelines {
    #[inline]
    pub fn get_mut(&mut self, lock: LockId) -> Option<&mut Timeline> {
        let place = (*self.places.get(lock.0 as usize)?)?;
        Some(&mut self.active[place as usize].1)
    }

    /// A lock's timeline, which starts at `time` if it has none.
    #[inline]
    pub fn get_or_start(&mut self, lock: LockId, time: Nanos) -> &mut Timeline {
        let place = *entry(&mut self.places, lock.0 as usize).get_or_insert_with(|| {
            let mut timeline = self.spare.take().unwrap_or_default();
            timeline.restart(time);
            self.active.push((lock, timeline));
            self.active.len() as u32 - 1
        });
        &mut self.active[place as usize].1
    }

    pub fn remove(&mut self, lock: LockId) {
        let Some(place) = self.places.get_mut(lock.0 as usize).and_then(Option::take) else { return };
        self.spare = Some(self.active.swap_remove(place as usize).1);
        if let Some((moved, _)) = self.active.get(place as usize) {
            self.places[moved.0 as usize] = Some(place);
        }
    }

    /// Nothing before this time is needed any more.
    pub fn oldest_unsettled(&self, now: Nanos) -> Nanos {
        self.iter().map(|(_, timeline)| timeline.settled).min().unwrap_or(now)
    }

    pub fn iter(&self) -> impl Iterator<Item = (LockId, &Timeline)> {
        self.active.iter().map(|(lock, timeline)| (*lock, &**timeline))
    }
}
