//! Samples of the threads that run Java code. The ticker asks for them.

use evtrace_format::MethodSample;

use super::{Engine, Source};
use crate::config::Config;
use crate::vm::JavaThread;
use crate::{Recorder, TraceManager, clock};

pub(super) struct Methods;

impl Engine for Methods {
    fn reset(&self, manager: &TraceManager, config: &Config) {
        manager.ticker.method_interval.set(config.method_interval);
    }

    fn start(&self, manager: &TraceManager, config: &Config) -> Result<(), &'static str> {
        let started = !config.events.has(Source::Methods) || manager.start_ticker();
        started.then_some(()).ok_or("cannot start the thread that samples methods")
    }
}

impl TraceManager {
    /// Whether the settings of the launch ask for samples of methods, be it at once or later. The JVM should then
    /// compile its loops with polls, which it can be told only as it starts.
    pub fn wants_polls_in_loops(&self) -> bool {
        self.launch.events.has(Source::Methods)
    }
}

impl Recorder {
    /// The calling thread answers the requests of `ticks` ticks, each of which found it in Java code.
    pub fn sample_method(&mut self, thread: &dyn JavaThread, ticks: u32) {
        let (now, mode) = (clock::now(), self.mode());
        if mode.has(Source::Methods) && !self.manager.mutes(mode, thread.id()) {
            let (site, interval) = (self.site(thread, mode), self.manager.ticker.method_interval.get());
            self.emit([MethodSample { thread: site.thread, stack: site.stack, count: ticks, interval }.at(now)]);
        }
    }
}
