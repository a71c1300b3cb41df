//! The hooks on the blocked thread's side.

use evtrace_format::{LockId, Nanos, Outcome, ShortHolds, WaitEnd, WaitId};

use super::haunts::Place;
use super::{LockHandle, LockRole, LockState, OpenWait};
use crate::manager::Site;
use crate::mode::Mode;
use crate::sources::steps::Point;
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
        let lock = self.resolve(target, Some(thread));
        let lock = lock.filter(|&lock| !self.waits_for_pool((thread.id(), Some(thread)), lock));
        lock.map_or(WaitId::UNKNOWN, |lock| self.open_wait(thread.id(), Some(thread), lock, attempt))
    }

    /// The caller's `notify` or `signal` leaves another thread blocked. That one should call
    /// [`Self::describe_wait`] when it wakes, and must call [`Self::end_wait`].
    pub fn begin_wait_for(&mut self, java_id: u64, target: Target) -> WaitId {
        let lock = self.resolve(target, None).filter(|&lock| !self.waits_for_pool((java_id, None), lock));
        lock.map_or(WaitId::UNKNOWN, |lock| self.open_wait(java_id, None, lock, Attempt::default()))
    }

    /// The handle of a tracked lock or the id of another. `None` if a wait for it is of no interest.
    fn resolve(&mut self, target: Target, waiter: Option<&dyn JavaThread>) -> Option<Result<LockHandle, LockId>> {
        let (manager, mode) = (self.manager, self.mode());
        match target {
            Target::Tracked(lock) => Some(Ok(lock)),
            Target::Untracked(object, role) => {
                let name = |role| manager.sources.locks.names.find(&mut self.capture, false, waiter?, role, mode);
                mode.locks().then(|| Err(manager.untracked_lock_named(object, role, name)))
            }
        }
    }

    pub(super) fn open_wait(
        &mut self,
        java_id: u64,
        thread: Option<&dyn JavaThread>,
        lock: Result<LockHandle, LockId>,
        attempt: Attempt,
    ) -> WaitId {
        let (manager, mode) = (self.manager, self.mode());
        if manager.mutes(mode, java_id) {
            return WaitId::UNKNOWN;
        }
        let wait = Some(std::mem::take(&mut self.spare_wait)).filter(|spare| spare.is_known());
        let Some((wait, entry)) = wait
            .or_else(|| manager.sources.waits.take(&manager.tables))
            .and_then(|w| Some((w, manager.sources.waits.entry(w)?)))
        else {
            if mode.locks() {
                self.lose(clock::now());
            }
            return WaitId::UNKNOWN;
        };

        // Arming comes before the stack walk, so that a release meanwhile is seen.
        let mut open = OpenWait::new(lock, java_id, attempt, self.for_vm_locks);
        open.state(manager).inspect(|state| state.add_waiter());
        if mode.locks() {
            open.arm(manager);
        }
        if let Some(thread) = thread.filter(|_| mode.locks()) {
            self.locate_or_presume(thread, &mut open, mode);
            self.step(mode, java_id, Point::Bound);
        }
        *entry.lock() = Some(open);

        // A recording that starts meanwhile either finds the entry or is found here.
        let mode = self.mode();
        if mode.locks() {
            open.arm(manager);
            if open.is_split(mode) {
                self.emit([open.begin_event(manager, wait, open.since.max(manager.started()))]);
            }
        }
        wait
    }

    /// Leaves out the walk at one of the thread's [haunts](super::haunts).
    fn locate_or_presume(&mut self, thread: &dyn JavaThread, open: &mut OpenWait, mode: Mode) {
        let (manager, frame) = (self.manager, 0_u8);
        // How deep a virtual thread's stack seems depends on how much of it is in the heap.
        let may_presume = !mode.exact() && !self.for_vm_locks && thread.id() == self.owner;
        let Some(state) = open.state(manager).filter(|_| may_presume) else { return self.locate(thread, open, mode) };
        let place = Place { lock: state.handle(), depth: (&raw const frame).addr(), cycle: manager.tables.cycle() };
        if let Some(stack) = self.haunts.presume(place, open.since, &mut self.random) {
            let thread = manager.or_unknown(self.capture.thread(&manager.tables, thread));
            (open.site, open.is_presumed) = (Site { thread, stack }, true);
        } else {
            self.locate(thread, open, mode);
            self.haunts.note(place, open.site.stack, open.since);
        }
    }

    /// Takes the waiter's stack, which may also tell what its lock is called.
    fn locate(&mut self, thread: &dyn JavaThread, open: &mut OpenWait, mode: Mode) {
        open.site = self.site(thread, mode);
        if let Some(state) = open.state(self.manager) {
            self.manager.name_lock(state, &mut self.capture, thread, mode, || true);
        }
    }

    /// Supplies the name and stack of the calling thread, if its wait still lacks them.
    pub fn describe_wait(&mut self, thread: &dyn JavaThread, wait: WaitId) {
        let Some(entry) = self.manager.sources.waits.entry(wait).filter(|_| self.mode().locks()) else { return };
        let Some(mut open) = *entry.lock() else { return };
        if self.describe(thread, wait, &mut open) {
            *entry.lock() = Some(open);
        }
    }

    /// Says whether there was anything to supply.
    fn describe(&mut self, thread: &dyn JavaThread, wait: WaitId, open: &mut OpenWait) -> bool {
        let mode = self.mode();
        if !mode.locks() || open.site != Site::default() {
            return false;
        }
        self.locate(thread, open, mode);
        if open.is_split(mode) {
            self.emit([open.waiter_event(self.manager, wait, open.site, clock::now())]);
        }
        true
    }

    /// The calling thread has the lock, or gives up.
    pub fn end_wait(&mut self, thread: &dyn JavaThread, wait: WaitId, outcome: Outcome) {
        let manager = self.manager;
        let Some(entry) = manager.sources.waits.entry(wait) else { return };
        // The entry goes before the clock is read, so that no restatement is later than the end.
        let Some(mut open) = entry.lock().take() else { return };
        // Only a wait from before the recording is still undescribed, and so walks with the lock held.
        self.describe(thread, wait, &mut open);
        self.step(self.mode(), open.java_id, Point::Bound);
        let (now, mode) = (clock::now(), self.mode());
        if !open.vm_lock {
            manager.end_wait_of_borrower(open.java_id, now - open.since);
        }
        let mut run = None;
        if let Some(state) = open.state(manager) {
            self.sections.handed_over(state.handle(), now - state.released_at.get().max(open.since));
            match outcome {
                // All that this wait sat through must be in the trace by its end.
                Outcome::Acquired => run = take_over(state, open.java_id, now),
                // A permit that nobody had taken was free until now, so its next releaser owes nothing before.
                Outcome::AcquiredShared => state.released_at.raise(now),
                _ => state.probe(true, clock::now),
            }
            state.end_wait(now);
        }
        let run =
            run.zip(open.state(manager)).map(|(run, state)| ShortHolds { lock: state.id(manager), ..run }.at(now));
        if mode.locks() {
            if let Some(state) = open.state(manager) {
                self.read_after_wait(thread, state, open.since, now);
            }
            let end = open.is_split(mode).then(|| WaitEnd { wait, outcome }.at(now));
            self.emit(run.into_iter().chain(end).chain(open.whole_event(manager, (mode, wait), outcome, now)));
        }
        manager.sources.waits.give_back(std::mem::replace(&mut self.spare_wait, wait));
    }
}

/// Makes a waiter the exclusive owner. Returns the skipped holds before it.
fn take_over(state: &LockState, java_id: u64, now: Nanos) -> Option<ShortHolds> {
    let rested = state.is_resting();
    if !rested && !state.is_armed() {
        return None;
    }
    let mut owned = state.owned();
    if rested {
        state.book_rest(&mut owned, now, false);
    }
    let run = owned.take_run(now);
    if rested {
        // The other waiters are asleep, so none of them would probe this hold.
        state.rearm(true);
        state.armed_at.set(now);
        owned.released_at = now;
    }
    (owned.acquired_at, owned.owner) = (now, java_id as u32);
    state.set_owned(owned);
    run
}
