//! The hooks on the blocked thread's side.

use evtrace_format::{Nanos, Outcome, ShortHolds, WaitEnd, WaitId, Waiter};

use super::{LockHandle, LockRole, OpenWait};
use crate::manager::Site;
use crate::vm::{JavaThread, Object};
use crate::{Recorder, clock};

/// The lock on which a thread blocks.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// A lock with a handle.
    Tracked(LockHandle),
    /// A lock for which there was no room. The wait is recorded, but not who caused it.
    Untracked(&'a dyn Object, LockRole),
}

/// The circumstances in which a thread blocks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempt {
    /// When its attempt failed, if that was a little before now.
    pub failed_at: Option<Nanos>,
    /// It will give up after a time.
    pub timed: bool,
    /// The lock is in the hands of readers or permit holders, not of one owner.
    pub held_shared: bool,
}

impl Recorder {
    /// The calling thread is about to block. Pass the result to [`Self::end_wait`].
    pub fn begin_wait(&mut self, thread: &dyn JavaThread, target: Target, attempt: Attempt) -> WaitId {
        self.open_wait(thread.id(), Some(thread), target, attempt)
    }

    /// The caller's `notify` or `signal` leaves another thread blocked. That one should call
    /// [`Self::describe_wait`] when it wakes, and must call [`Self::end_wait`].
    pub fn begin_wait_for(&mut self, java_id: u64, target: Target) -> WaitId {
        self.open_wait(java_id, None, target, Attempt::default())
    }

    fn open_wait(&mut self, java_id: u64, thread: Option<&dyn JavaThread>, target: Target, attempt: Attempt) -> WaitId {
        let manager = self.manager;
        let mode = manager.mode();
        if manager.mutes(mode, java_id) {
            return WaitId::UNKNOWN;
        }
        let lock = match target {
            Target::Tracked(lock) => Ok(lock),
            Target::Untracked(..) if !mode.locks() => return WaitId::UNKNOWN,
            Target::Untracked(object, role) => Err(manager.untracked_lock(object, role)),
        };
        let wait = Some(std::mem::take(&mut self.spare_wait)).filter(|spare| spare.is_known());
        let Some((wait, entry)) =
            wait.or_else(|| manager.waits.take()).and_then(|w| Some((w, manager.waits.entry(w)?)))
        else {
            if mode.locks() {
                self.lose(clock::now());
            }
            return WaitId::UNKNOWN;
        };

        // Arming comes before the stack walk, so that a release meanwhile is seen.
        let mut open = OpenWait::new(lock, java_id, attempt);
        open.state(manager).inspect(|state| state.add_waiter());
        if mode.locks() {
            open.arm(manager);
        }
        if let Some(thread) = thread.filter(|_| mode.locks()) {
            open.site = self.site(thread, mode);
        }
        *entry.lock() = Some(open);

        // A recording that starts meanwhile either finds the entry or is found here.
        let mode = manager.mode();
        if mode.locks() {
            open.arm(manager);
            if open.is_split(mode.to_java()) {
                self.emit([open.begin_event(manager, wait, open.since.max(manager.started()))]);
            }
        }
        wait
    }

    /// Supplies the name and stack of the calling thread, if its wait still lacks them.
    pub fn describe_wait(&mut self, thread: &dyn JavaThread, wait: WaitId) {
        let mode = self.manager.mode();
        let Some(entry) = self.manager.waits.entry(wait).filter(|_| mode.locks()) else { return };
        let Some(mut open) = entry.lock().filter(|open| open.site == Site::default()) else { return };
        open.site = self.site(thread, mode);
        *entry.lock() = Some(open);
        if open.is_split(mode.to_java()) {
            self.emit([Waiter { wait, thread: open.site.thread, stack: open.site.stack }.at(clock::now())]);
        }
    }

    /// The calling thread has the lock, or gives up.
    pub fn end_wait(&mut self, thread: &dyn JavaThread, wait: WaitId, outcome: Outcome) {
        let manager = self.manager;
        // Only a wait from before the recording is still undescribed, and so walks with the lock held.
        self.describe_wait(thread, wait);
        // The entry goes before the clock is read, so that no restatement is later than the end.
        let Some(open) = manager.waits.entry(wait).and_then(|entry| entry.lock().take()) else { return };
        let (now, mode) = (clock::now(), manager.mode());
        let mut run = None;
        if let Some(state) = open.state(manager) {
            if outcome == Outcome::Acquired && state.is_armed() {
                // All that this wait sat through must be in the trace by its end.
                let mut owned = state.owned();
                run = owned.take_run(now).map(|run| ShortHolds { lock: state.id(manager), ..run }.at(now));
                owned.acquired_at = now;
                state.set_owned(owned);
            }
            if outcome == Outcome::AcquiredShared {
                // A permit that nobody had taken was free until now, so its next releaser owes nothing before.
                state.released_at.raise(now);
            }
            state.remove_waiter(now);
        }
        if mode.locks() {
            let end = if open.is_split(mode.to_java()) {
                WaitEnd { wait, outcome }.at(now)
            } else {
                open.whole_event(manager, outcome, now)
            };
            self.emit(run.into_iter().chain([end]));
        }
        manager.waits.give_back(std::mem::replace(&mut self.spare_wait, wait));
    }
}
