//! For a front end that sees only some of a lock's releases. Each of these is for the lock's owner.

use evtrace_format::{Hold, Nanos, Sampling, ShortHolds};

use super::LockHandle;
use super::holding::hold;
use crate::vm::JavaThread;
use crate::{Recorder, TraceManager};

/// A hold whose release was not reported when it happened.
#[derive(Clone, Copy, Default)]
pub struct UnseenHold<'a> {
    /// Its start. It is taken to begin no earlier than the runtime knows the lock to be held.
    pub start: Nanos,
    /// Its end.
    pub end: Nanos,
    /// Its owner, if that was looked at during it.
    pub owner: Option<&'a dyn JavaThread>,
    /// The owner was looked at as it let go, and so is no mere sample.
    pub is_exact: bool,
}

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
    /// The calling thread has the lock, though its last owner's release was not reported. It tells of the holds
    /// since the last one that was, in their order.
    pub fn released_unseen(&mut self, lock: LockHandle, UnseenHold { start, end, owner, is_exact }: UnseenHold) {
        let (manager, mode) = (self.manager, self.mode());
        let Some(state) = manager.sources.locks.get(lock).filter(|state| mode.locks() && state.is_armed()) else {
            return;
        };
        let (earliest, at_least) = state.hold_start();
        if state.is_resting() || end < earliest {
            return;
        }
        let (mut owned, lock) = (state.owned(), state.id(manager));
        let run = owned.take_run(end).map(|run| ShortHolds { lock, ..run }.at(end));
        state.set_owned(owned.released(end));

        let unknown = Hold { lock, ..hold(end - start.max(earliest), at_least && start <= earliest, Sampling::Exact) };
        let holds = match owner.map(|thread| self.site(thread, mode)) {
            None => [None, Some(unknown)],
            Some(site) if is_exact => [None, Some(Hold { thread: site.thread, stack: site.stack, ..unknown })],
            Some(site) => {
                let owned = Hold { thread: site.thread, sampling: Sampling::Stackless, ..unknown };
                [
                    Some(Hold { stack: site.stack, duration: Nanos::ZERO, sampling: Sampling::Sample, ..owned }),
                    Some(owned),
                ]
            }
        };
        self.emit(run.into_iter().chain(holds.into_iter().flatten().map(|hold| hold.at(end))));
    }
}
