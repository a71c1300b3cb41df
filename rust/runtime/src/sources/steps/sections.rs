//! Decides which holds become [`Section`]s.
//!
//! Long holds always do, and short ones until they come too fast. Then a thread adds up its short holds, and the one
//! in which a random amount of held time runs out stands for them all. That picks a hold in proportion to its length.
//! A replay must also know that the thread could have blocked in between. So now and then a skipped hold is kept as a
//! *touch*, which has no stack and stands for no time.

use evtrace_format::{Hold, Nanos, Section};

use super::Point;
use crate::manager::Site;
use crate::vm::JavaThread;
use crate::{LockHandle, Recorder};

const LONG: Nanos = Nanos::micros(100);

/// The bounds of the held time for which a sample stands.
const LEAST_MERGED: Nanos = Nanos::micros(100);
const MOST_MERGED: Nanos = Nanos::micros(300);

/// A thread touches a lock if its last section there is this old.
const TOUCH: Nanos = Nanos::micros(500);

const RECENT: usize = 8;

/// The holds since the last sample.
#[derive(Clone, Copy, Default)]
struct Merged {
    held: Nanos,
    count: u32,
    handoff: Nanos,
    enough: Nanos,
}

/// A lock's handle and its owner, with the end of their last section.
type Recent = ((u32, u32), Nanos);

/// What one recorder keeps.
#[derive(Default)]
pub(crate) struct Sections {
    merged: Merged,
    recent: [Recent; RECENT],
    /// The lock that the thread last waited for, and for how long that was free before the thread had it.
    handoff: Option<(LockHandle, Nanos)>,
    /// What the last release changed, since it may prove to be a nested one.
    undo: Option<(Merged, usize, Recent)>,
}

impl Sections {
    pub fn handed_over(&mut self, lock: LockHandle, free: Nanos) {
        self.handoff = Some((lock, free));
    }

    pub fn undo(&mut self) {
        if let Some((merged, place, recent)) = self.undo.take() {
            (self.merged, self.recent[place]) = (merged, recent);
        }
    }
}

impl Recorder {
    /// What is to be written of a hold that ends `now`, if anything. It has its length, and what sort it is.
    pub(crate) fn section(&mut self, (lock, owner): (LockHandle, u32), hold: Section, now: Nanos) -> Option<Section> {
        let (steps, own, key) = (&self.manager.sources.steps, &mut self.sections, (lock.0, owner));
        let place = lock.0.wrapping_add(owner) as usize % RECENT;
        own.undo = Some((own.merged, place, own.recent[place]));
        let handoff = own.handoff.take_if(|(awaited, _)| *awaited == lock).map_or(Nanos::ZERO, |(_, free)| free);
        let section = if hold.duration >= LONG || steps.stacks.take(now) {
            Section { held: hold.duration, count: 1, handoff, ..hold }
        } else {
            let merged = &mut own.merged;
            (merged.held, merged.handoff) = (merged.held + hold.duration, merged.handoff + handoff);
            merged.count = merged.count.saturating_add(1);
            let (recent, time) = own.recent[place];
            if merged.held >= merged.enough {
                let next = Merged { enough: self.random.between(LEAST_MERGED, MOST_MERGED), ..Merged::default() };
                let Merged { held, count, handoff, .. } = std::mem::replace(merged, next);
                Section { held, count, handoff, ..hold }
            } else if (recent != key || now - time >= TOUCH) && steps.touches.take(now) {
                hold
            } else {
                return None;
            }
        };
        own.recent[place] = (key, now);
        Some(section)
    }

    /// Writes a section that ended at `time`, now that the calling thread has let go. `hold` may have its stack.
    pub(crate) fn write_section(&mut self, owner: &dyn JavaThread, section: Section, hold: Option<Hold>, time: Nanos) {
        let (manager, mode) = (self.manager, self.mode());
        let Site { thread, stack } = match hold.filter(|hold| hold.stack.is_known()) {
            Some(Hold { thread, stack, .. }) => Site { thread, stack },
            None if section.count > 0 => self.site(owner, mode),
            None => Site { thread: manager.or_unknown(self.capture.thread(&manager.tables, owner)), ..Site::default() },
        };
        self.emit([Section { thread, stack, ..section }.at(time)]);
        self.step(mode, owner.id(), Point::Free);
    }
}
