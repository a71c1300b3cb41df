//! One thread's way into the trace. The hooks for each source add their methods to it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use evtrace_format::{Event, Nanos, limits};

use crate::intern::Capture;
use crate::manager::Site;
use crate::mode::Mode;
use crate::random::Random;
use crate::sources::locks::{Haunts, Reading, Releases};
use crate::sources::steps::Sections;
use crate::statistics::Lost;
use crate::threads::ThreadCell;
use crate::vm::JavaThread;
use crate::{TraceManager, WaitId};

/// Belongs to one operating-system thread, and serves every virtual thread that runs on it.
pub struct Recorder {
    pub(crate) manager: &'static TraceManager,
    pub(crate) cell: Arc<ThreadCell>,
    /// The Java id of the platform thread.
    pub(crate) owner: u64,
    pub(crate) capture: Capture,
    pub(crate) haunts: Haunts,
    /// A free entry of the wait table, which saves the next wait a trip to the shared list.
    pub(crate) spare_wait: WaitId,
    pub(crate) releases: Releases,
    pub(crate) reading: Reading,
    pub(crate) sections: Sections,
    pub(crate) random: Random,
    /// Its locks are the JVM's mutexes, and not the program's.
    pub(crate) for_vm_locks: bool,
}

impl Recorder {
    /// A recorder for the platform thread with this Java id. It takes a buffer when it first needs one.
    pub fn new(manager: &'static TraceManager, owner: u64) -> Self {
        let (capture, haunts, spare_wait, releases, reading, sections, for_vm_locks) = Default::default();
        let (cell, random) = (manager.threads.add(), Random::fresh(owner));
        Self { manager, cell, owner, capture, haunts, spare_wait, releases, reading, sections, random, for_vm_locks }
    }

    /// A thread's second recorder, for the JVM's mutexes alone.
    pub fn for_vm_locks(manager: &'static TraceManager, owner: u64) -> Self {
        let mut recorder = Self::new(manager, owner);
        recorder.for_vm_locks = true;
        recorder
    }

    #[inline]
    pub(crate) fn mode(&self) -> Mode {
        self.manager.mode().for_lock(self.for_vm_locks)
    }

    /// The tracer that this records for.
    pub fn manager(&self) -> &'static TraceManager {
        self.manager
    }

    pub(crate) fn site(&mut self, thread: &dyn JavaThread, mode: Mode) -> Site {
        self.manager.site(&mut self.capture, thread, mode)
    }

    /// Writes events, which stay in this order. With no buffer to be had, they are counted as lost.
    pub(crate) fn emit(&mut self, events: impl IntoIterator<Item = Event>) {
        let pool = &self.manager.pool;
        self.cell.slot.with(|current| {
            for event in events {
                if current.as_ref().is_none_or(|buffer| buffer.room() < limits::EVENT_BYTES) {
                    current.take().into_iter().for_each(|full| pool.filled.push(full));
                    *current = pool.take(self.owner);
                    if current.is_none() || pool.is_low() {
                        self.manager.mailbox.hurry();
                    }
                }
                let Some(buffer) = current else {
                    self.lose(event.time);
                    continue;
                };
                self.count_event();
                event.write(Nanos::ZERO, &mut **buffer);
                buffer.events += 1;
            }
        });
    }

    /// Counts an event for which there was no room.
    pub(crate) fn lose(&self, time: Nanos) {
        self.count_event();
        self.manager.statistics.note_shortage();
        self.manager.statistics.lose(Lost { since: time, count: 1 });
    }

    fn count_event(&self) {
        self.cell.produced.store(self.cell.produced.load(Relaxed) + 1, Relaxed);
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.abandon_releases();
        self.manager.sources.waits.give_back(self.spare_wait);
        // The buffer is queued while the slot is busy, so that a reclaim cannot pass it by.
        self.cell.slot.with(|current| current.take().into_iter().for_each(|last| self.manager.pool.filled.push(last)));
        self.manager.threads.remove(&self.cell);
    }
}
