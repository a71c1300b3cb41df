//! Samples of the threads that run Java code. The ticker asks for them.

use evtrace_format::MethodSample;

use crate::vm::JavaThread;
use crate::{Recorder, clock};

impl Recorder {
    /// The calling thread answers the requests of `ticks` ticks, each of which found it in Java code.
    pub fn sample_method(&mut self, thread: &dyn JavaThread, ticks: u32) {
        let (now, mode) = (clock::now(), self.mode());
        if mode.methods() && !self.manager.mutes(mode, thread.id()) {
            let (site, interval) = (self.site(thread, mode), self.manager.ticker.method_interval());
            self.emit([MethodSample { thread: site.thread, stack: site.stack, count: ticks, interval }.at(now)]);
        }
    }
}
