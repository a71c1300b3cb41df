//! The hooks on the owner's side. They are called only while the lock is armed.
//!
//! A release has two steps: the clock is read while the lock is held, and the stack is walked after
//! it has been let go.

use std::sync::atomic::Ordering::Relaxed;

use evtrace_format::{Hold, Nanos, Sampling, Section, ShortHolds};

use super::sampler::LONG_HOLD;
use super::shares::Habit;
use super::state::Owned;
use super::{LockHandle, LockState, SharedRelease};
use crate::vm::JavaThread;
use crate::{Recorder, TraceManager, clock};

/// A release that has had no second step for this long is taken never to get one.
const LONGEST_RELEASE: Nanos = Nanos::millis(1000);

/// What the first step of a release leaves to be written.
struct Pending {
    lock: LockHandle,
    time: Nanos,
    run: Option<ShortHolds>,
    hold: Option<Hold>,
    section: Option<Section>,
}

/// A lock as it was before an exclusive release, which may yet prove not to be final.
struct Undo {
    lock: LockHandle,
    owned: Owned,
    rested: bool,
}

/// One thread's releases in progress.
#[derive(Default)]
pub(crate) struct Releases {
    pending: Option<Pending>,
    /// The release within which `pending` began: waking a waiter can take another lock.
    outer: Option<Pending>,
    undo: Option<Undo>,
}

pub(super) fn hold(duration: Nanos, at_least: bool, sampling: Sampling) -> Hold {
    Hold { duration, at_least, sampling, ..Hold::default() }
}

impl TraceManager {
    /// A thread has taken the lock exclusively, without blocking. With its Java id, which may be zero, it can be
    /// sampled while it holds the lock.
    #[inline]
    pub fn acquired_by(&self, lock: LockHandle, java_id: u64) {
        if let Some(state) = self.sources.locks.get(lock) {
            self.step(java_id);
            state.stamp(java_id as u32);
        }
    }

    /// A thread has taken a read lock or permits, with or without blocking.
    pub fn acquired_shared(&self, lock: LockHandle, java_id: u64, permits: u32) {
        let Some(state) = self.sources.locks.get(lock) else { return };
        self.step(java_id);
        if let Some(details) = state.details.lock().as_mut() {
            details.shares.acquire(
                java_id,
                permits,
                clock::now(),
                state.armed_at.get(),
                &self.sources.locks.holder_room,
            );
        }
    }
}

impl Recorder {
    /// The exclusive owner is about to release. If this returns true, call [`Self::released`] afterwards.
    #[inline]
    pub fn releasing(&mut self, lock: LockHandle) -> bool {
        let Some(state) = self.manager.sources.locks.get(lock) else { return false };
        let (now, mode) = (clock::now(), self.mode());
        if !mode.locks() {
            self.releases.undo = None;
            state.force_disarm();
            return false;
        }
        let (mut owned, rested) = (state.owned(), state.is_resting());
        self.releases.undo = Some(Undo { lock, owned, rested });
        let (start, at_least) = state.hold_start();
        if rested {
            state.book_rest(&mut owned, now, true);
            state.set_owned(owned.released(owned.released_at));
            if owned.released_at == now && state.try_rest() {
                return false;
            }
            state.rearm(false);
            // The rest is over even if this release proves to be a nested one. Otherwise no watch would ever follow.
            self.releases.undo = Some(Undo { lock, owned: state.owned(), rested: false });
        }

        let start = start.max(owned.released_at);
        let duration = now - start;
        let mut verdict = state.was_contended_since(start).then(|| match mode.exact() {
            true => Sampling::Exact,
            false => owned.sampler.judge(duration, now, &mut self.random),
        });
        let last = !state.has_waiters();
        let rests = owned.sampler.is_skipping() && !last && !rested && self.pace(state, &owned, duration, now);
        if rests {
            verdict = Some(Sampling::Sample);
        }
        let skipped = verdict == Some(Sampling::Stackless);
        if skipped {
            owned.skip(start, now, duration, 1);
        }
        let run = if skipped && !last { None } else { owned.take_run(now) };
        state.set_owned(owned.released(now));
        let section = mode.steps().then(|| Section { duration, begun_unseen: at_least, ..Section::default() });
        let section = section.and_then(|section| self.section((lock, owned.owner), section, now));
        if last && !mode.steps() {
            state.try_disarm();
        } else if rests {
            state.try_rest();
        }
        let hold = verdict.filter(|_| !skipped).map(|sampling| hold(duration, at_least, sampling));
        (run.is_some() || hold.is_some() || section.is_some())
            && self.defer(Pending { lock, time: now, run, hold, section })
    }

    /// Shows a hot lock's pacer the hold that ends `now`. Says whether the lock should rest after it.
    #[inline]
    fn pace(&mut self, state: &LockState, owned: &Owned, held: Nanos, now: Nanos) -> bool {
        let cycle = now - owned.released_at.max(state.armed_at.get());
        if cycle >= LONG_HOLD {
            state.pacer.disturb(now, false);
            return false;
        }
        state.pacer.watch(held, cycle, now, &mut self.random) && state.is_on_watchlist()
    }

    /// The release announced by [`Self::releasing`] did not happen: it was nested, or it failed.
    pub fn retained(&mut self, lock: LockHandle) {
        let undo = self.releases.undo.take().filter(|undo| undo.lock == lock);
        if let Some((state, Undo { owned, rested, .. })) = self.manager.sources.locks.get(lock).zip(undo) {
            state.rearm(rested);
            state.set_owned(owned);
            self.sections.undo();
        }
        if self.releases.pending.take_if(|pending| pending.lock == lock).is_some() {
            self.resume_outer_release();
        }
    }

    /// A thread gives back a read lock or permits. If this returns true, call [`Self::released`]
    /// once it has.
    pub fn releasing_shared(&mut self, lock: LockHandle, java_id: u64, release: SharedRelease) -> bool {
        let Some(state) = self.manager.sources.locks.get(lock) else { return false };
        let mode = self.mode();
        if !mode.locks() {
            state.force_disarm();
            return false;
        }
        let mut details = state.details.lock();
        let Some(shares) = details.as_mut().map(|details| &mut details.shares) else { return false };
        let (time, armed_at) = (release.time, state.armed_at.get());
        let start = shares.release(java_id, release, armed_at, state.released_at.get());
        let oldest = shares.oldest_after(release, armed_at);
        state.forget_presumed_owner();
        state.released_at.raise(time);
        let hold = start.filter(|&(start, _)| state.was_contended_since(start)).map(|(start, at_least)| {
            let sampling = match mode.exact() {
                true => Sampling::Exact,
                false => shares.sampler.judge(time - start, time, &mut self.random),
            };
            Hold { shared: true, oldest: time - oldest.unwrap_or(time), ..hold(time - start, at_least, sampling) }
        });
        let section = start.filter(|_| mode.steps()).and_then(|(start, begun_unseen)| {
            let (SharedRelease { permits, taken, .. }, passed_on) = (release, shares.habit == Habit::PassedOn);
            let section =
                Section { duration: time - start, permits, taken, begun_unseen, passed_on, ..Section::default() };
            self.section((lock, java_id as u32), section, time)
        });
        // Holds that began after the last wait explain nothing, so the lock need not wait for them.
        if !mode.steps() && oldest.is_none_or(|oldest| oldest > state.last_wait_end.get()) {
            state.try_disarm();
        }
        drop(details);
        (hold.is_some() || section.is_some()) && self.defer(Pending { lock, time, run: None, hold, section })
    }

    /// Completes a release: walks the stack of the calling thread, and writes the record.
    pub fn released(&mut self, thread: &dyn JavaThread) {
        self.finish_release(Some(thread));
    }

    /// Both steps at once, for a hold of the calling thread's that ends at `time`.
    pub(super) fn record_hold(
        &mut self,
        thread: &dyn JavaThread,
        lock: LockHandle,
        (hold, section): (Option<Hold>, Option<Section>),
        time: Nanos,
    ) {
        self.defer(Pending { lock, time, run: None, hold, section });
        self.released(thread);
    }

    fn defer(&mut self, pending: Pending) -> bool {
        let is_dead = |earlier: &Pending| earlier.lock == pending.lock || pending.time - earlier.time > LONGEST_RELEASE;
        while self.releases.outer.is_some() || self.releases.pending.as_ref().is_some_and(is_dead) {
            self.finish_release(None);
        }
        let since = self.releases.pending.as_ref().unwrap_or(&pending).time;
        self.cell.pending_since.store(since.0, Relaxed);
        self.releases.outer = self.releases.pending.replace(pending);
        true
    }

    fn resume_outer_release(&mut self) {
        self.releases.pending = self.releases.outer.take();
        self.cell.pending_since.store(self.releases.pending.as_ref().map_or(0, |outer| outer.time.0), Relaxed);
    }

    /// The thread ends, so no second step will come.
    pub(crate) fn abandon_releases(&mut self) {
        while self.releases.pending.is_some() {
            self.finish_release(None);
        }
    }

    /// Without a thread, as when the second step never came, the hold's owner is unknown.
    fn finish_release(&mut self, thread: Option<&dyn JavaThread>) {
        let Some(Pending { lock, time, run, mut hold, section }) = self.releases.pending.take() else { return };
        let (manager, mode) = (self.manager, self.mode());
        if let Some(state) = manager.sources.locks.get(lock).filter(|_| mode.locks() && time >= manager.started()) {
            hold.take_if(|_| thread.is_some_and(|thread| manager.mutes(mode, thread.id())));
            if let Some((hold, thread)) = hold.as_mut().zip(thread) {
                self.read_after_hold(thread, lock, hold.duration, time);
                if hold.sampling == Sampling::Stackless {
                    hold.thread = manager.or_unknown(self.capture.thread(&manager.tables, thread));
                } else {
                    let (began, site) = (mode.exact().then(clock::now), self.site(thread, mode));
                    if let Some((began, now)) = began.map(|began| (began, clock::now())) {
                        manager.sources.tallies.walking.add(self.owner, (now - began).0, now);
                    }
                    (hold.thread, hold.stack) = (site.thread, site.stack);
                }
            }
            let lock = state.id(manager);
            if let Some((section, thread)) = section.zip(thread) {
                self.write_section(thread, Section { lock, ..section }, hold, time);
            }
            let run = run.map(|run| ShortHolds { lock, ..run }.at(time));
            self.emit(run.into_iter().chain(hold.map(|hold| Hold { lock, ..hold }.at(time))));
        }
        self.resume_outer_release();
    }
}
