//! Counters, and the account of lost events.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use evtrace_format::Nanos;
use parking_lot::Mutex;

use crate::TraceManager;
use crate::buffers::BUFFER_BYTES;

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Relaxed);
    }

    pub fn subtract(&self, count: u64) {
        self.0.fetch_sub(count, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// Events that were lost, and of which the trace has yet to be told.
#[derive(Clone, Copy)]
pub(crate) struct Lost {
    pub since: Nanos,
    pub count: u64,
}

/// The sum of such losses.
#[derive(Default)]
pub(crate) struct Unreported(Mutex<Option<Lost>>);

impl Unreported {
    pub fn add(&self, lost: Lost) {
        let mut sum = self.0.lock();
        let merge = |earlier: Lost| Lost { since: earlier.since.min(lost.since), count: earlier.count + lost.count };
        *sum = Some(sum.map_or(lost, merge));
    }

    pub fn take(&self) -> Option<Lost> {
        self.0.lock().take()
    }
}

const COUNTERS: usize = 10;

#[derive(Default)]
pub(crate) struct Statistics {
    /// Events that come from the tracer itself, and so from no thread's count.
    pub produced: Counter,
    pub written: Counter,
    pub dropped: Counter,
    pub bytes_written: Counter,
    pub chunks_written: Counter,
    pub buffers_flushed: Counter,
    pub names_dropped: Counter,
    pub waits_untracked: Counter,
    pub objects_untracked: Counter,
    pub loans_untracked: Counter,
    unreported: Unreported,
    /// Events were lost for want of memory, as opposed to a failed write, which has its own warning.
    shortage: AtomicBool,
    /// The counters' values at the last reset.
    baseline: Mutex<[u64; COUNTERS]>,
}

impl Statistics {
    /// Counts events as dropped, and notes that the trace must say so.
    pub fn lose(&self, lost: Lost) {
        self.dropped.add(lost.count);
        self.report_later(lost);
    }

    pub fn report_later(&self, lost: Lost) {
        self.unreported.add(lost);
    }

    pub fn note_shortage(&self) {
        self.shortage.store(true, Relaxed);
    }

    pub fn take_shortage(&self) -> bool {
        self.shortage.swap(false, Relaxed)
    }

    pub fn take_unreported(&self) -> Option<Lost> {
        self.unreported.take()
    }
}

impl TraceManager {
    /// The counters since the last reset, then the current sizes, by name.
    pub fn statistics(&self) -> Vec<(&'static str, u64)> {
        let baseline = *self.statistics.baseline.lock();
        let counters =
            self.counters().into_iter().zip(baseline).map(|((name, now), then)| (name, now.saturating_sub(then)));
        let buffers = self.pool.allocated();
        let sources: usize = self.sources.engines().iter().map(|engine| engine.bytes(self)).sum();
        let sizes = [
            ("buffers_allocated", buffers),
            ("threads", self.threads.len()),
            ("locks", self.sources.locks.len()),
            ("memory_bytes", buffers * BUFFER_BYTES + self.tables.bytes() + sources),
        ];
        counters.chain(sizes.map(|(name, size)| (name, size as u64))).collect()
    }

    /// Zeroes the counters. The events that are still on their way count as produced afterwards.
    pub fn reset_statistics(&self) {
        let mut baseline = self.counters().map(|(_, value)| value);
        let [produced, written, dropped, ..] = &mut baseline;
        *produced = *written + *dropped;
        *self.statistics.baseline.lock() = baseline;
    }

    fn counters(&self) -> [(&'static str, u64); COUNTERS] {
        let statistics = &self.statistics;
        [
            ("events_produced", self.threads.produced() + statistics.produced.get()),
            ("events_written", statistics.written.get()),
            ("events_dropped", statistics.dropped.get()),
            ("bytes_written", statistics.bytes_written.get()),
            ("chunks_written", statistics.chunks_written.get()),
            ("buffers_flushed", statistics.buffers_flushed.get()),
            ("names_dropped", statistics.names_dropped.get()),
            ("waits_untracked", statistics.waits_untracked.get()),
            ("objects_untracked", statistics.objects_untracked.get()),
            ("loans_untracked", statistics.loans_untracked.get()),
        ]
    }
}
