//! The safepoints in which blocked threads could not have gone on, whoever held their locks.

use evtrace_format::{Nanos, Pause};

use crate::{Recorder, clock};

impl Recorder {
    /// A safepoint that was asked for at `start` is about to end.
    pub fn pause(&mut self, start: Nanos, operation: Option<&[u8]>, gc: bool) {
        let (manager, now) = (self.manager, clock::now());
        if self.mode().locks() && manager.ticker.sees_contention() {
            let operation = operation.map(|name| manager.text(name)).unwrap_or_default();
            let duration = now - start.max(manager.started());
            self.emit([Pause { operation, duration, gc }.at(now)]);
        }
    }
}
