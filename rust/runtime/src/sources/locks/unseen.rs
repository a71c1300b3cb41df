//! For a front end that sees only some of a lock's releases. Each of these is for the lock's owner.

use evtrace_format::{Hold, Nanos, Sampling, ShortHolds};

use super::LockHandle;
use super::holding::hold;
use crate::vm::JavaThread;
use crate::{Recorder, TraceManager, clock};

impl TraceManager {
    /// Disarms a lock that has no waiters, since its release will not be reported.
    pub fn stop_watching(&self, lock: LockHandle) {
        if let Some(state) = self.sources.locks.get(lock).filter(|state| !state.has_waiters()) {
            let mut owned = state.owned();
            owned.owner = 0;
            state.set_owned(owned);
            state.try_close();
        }
    }
}

impl Recorder {
    /// The calling thread has the lock, though its last owner's release was not reported. That hold is
    /// recorded as ending now. It is blamed on `sample`, if one was taken during it.
    pub fn released_unseen(&mut self, lock: LockHandle, sample: Option<&dyn JavaThread>) {
        let (manager, now, mode) = (self.manager, clock::now(), self.mode());
        let Some(state) = manager.sources.locks.get(lock).filter(|state| mode.locks() && state.is_armed()) else {
            return;
        };
        if state.is_resting() {
            return;
        }
        let (mut owned, (start, at_least), lock) = (state.owned(), state.hold_start(), state.id(manager));
        let run = owned.take_run(now).map(|run| ShortHolds { lock, ..run }.at(now));
        state.set_owned(owned.released(now));

        let unknown = Hold { lock, ..hold(now - start, at_least, Sampling::Exact) };
        let holds = match sample.map(|thread| self.site(thread, mode)) {
            None => [None, Some(unknown)],
            Some(site) => {
                let owned = Hold { thread: site.thread, sampling: Sampling::Stackless, ..unknown };
                [
                    Some(Hold { stack: site.stack, duration: Nanos::ZERO, sampling: Sampling::Sample, ..owned }),
                    Some(owned),
                ]
            }
        };
        self.emit(run.into_iter().chain(holds.into_iter().flatten().map(|hold| hold.at(now))));
    }
}
