//! The threads that have recorded something, as other threads see them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use evtrace_format::Nanos;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::buffers::{Buffer, Pool, Slot};
use crate::clock;

/// How long a thread's unwritten event may hold back the time that chunks call settled.
const LONGEST_HOLD_BACK: Nanos = Nanos::millis(30_000);

/// A thread is in its slot for nanoseconds, unless it was descheduled there.
const STEAL_ATTEMPTS: u32 = 20;
const STEAL_PAUSE: Duration = Duration::from_micros(500);

/// The part of a recorder that is shared. Only its own thread writes the counters.
pub(crate) struct ThreadCell {
    pub slot: Slot<Buffer>,
    pub produced: AtomicU64,
    /// The time of an event that is yet to be written, or zero. A pause can fall in between.
    pub pending_since: AtomicU64,
}

#[derive(Default)]
struct Registry {
    cells: HashMap<usize, Arc<ThreadCell>>,
    produced_by_the_dead: u64,
}

#[derive(Default)]
pub(crate) struct Threads(Mutex<Registry>);

impl Threads {
    pub fn add(&self) -> Arc<ThreadCell> {
        let cell = Arc::new(ThreadCell { slot: Slot::new(), produced: 0.into(), pending_since: 0.into() });
        self.0.lock().cells.insert(Arc::as_ptr(&cell).addr(), Arc::clone(&cell));
        cell
    }

    pub fn remove(&self, cell: &Arc<ThreadCell>) {
        let mut registry = self.0.lock();
        registry.cells.remove(&Arc::as_ptr(cell).addr());
        registry.produced_by_the_dead += cell.produced.load(Relaxed);
    }

    /// Moves every part-filled buffer to the filled queue. Returns the time before which no event
    /// is left behind.
    pub fn reclaim(&self, pool: &Pool) -> Nanos {
        let now = clock::now();
        let mut settled = now;
        let cells: Vec<_> = self.0.lock().cells.values().cloned().collect();
        for cell in cells {
            let pending_since = cell.pending_since.load(Relaxed);
            if pending_since != 0 {
                settled = settled.min(Nanos(pending_since));
            }
            let stolen = (0..STEAL_ATTEMPTS)
                .find_map(|_| cell.slot.steal().inspect_err(|_| std::thread::sleep(STEAL_PAUSE)).ok());
            match stolen {
                Some(Some(buffer)) => pool.filled.push(buffer),
                Some(None) => {}
                None => settled = Nanos::ZERO,
            }
        }
        settled.max(now - LONGEST_HOLD_BACK)
    }

    /// How many events all threads, living and dead, have produced.
    pub fn produced(&self) -> u64 {
        let registry = self.0.lock();
        registry.produced_by_the_dead + registry.cells.values().map(|cell| cell.produced.load(Relaxed)).sum::<u64>()
    }

    pub fn len(&self) -> usize {
        self.0.lock().cells.len()
    }
}
