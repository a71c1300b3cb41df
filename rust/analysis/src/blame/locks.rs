//! Follows the waits and holds of all locks through one recording.

use std::ops::Range;

use evtrace_format::{
    Body, Cause, Event, Hold, LockId, Nanos, Outcome, Pause, Sampling, ShortHolds, StackId, ThreadId, WaitBegin, WaitId,
};

use super::activity::Activities;
use super::cores::Cores;
use super::culprits::{Culprit, CulpritId, Culprits, Sums};
use super::division::{Division, Explained};
use super::gaps::Gaps;
use super::hangs::Hangs;
use super::machine::Machine;
use super::open_waits::OpenWaits;
use super::recent::Recent;
use super::skipped::Skipped;
use super::states::{States, Witnesses};
use super::timeline::{EndedWait, Span};
use super::timelines::Timelines;
use super::{Detail, Held, Observation, OpenWait, Output, Owner, Share};
use crate::keys::entry;
use crate::pools;

/// From this many waiters on, a wait through more than [`MANY_PIECES`] of history is divided as a [crowd's](super::crowd).
/// The first is for sums, and the second for shares in time order.
const CROWDS: [usize; 2] = [256, 32];
const MANY_PIECES: usize = 64;

#[derive(Default)]
pub(super) struct Locks {
    detail: Detail,
    open: OpenWaits,
    recent: Recent,
    timelines: Timelines,
    culprits: Culprits,
    activities: Activities,
    cores: Cores,
    machine: Machine,
    states: States,
    /// By lock: the latest sample of its exclusive holds, and of its shared ones.
    samples: Vec<[Option<(StackId, CulpritId)>; 2]>,
    skipped: Skipped,
    hangs: Hangs,
    /// The start and end of a loss that the events have not yet passed.
    loss: Option<(Nanos, Nanos)>,
    /// A hold that was lost may have covered any unsettled time before this.
    lossy_until: Nanos,
    // Scratch space for one hold or wait.
    blocked: Vec<Range<Nanos>>,
    sums: (Sums, Sums),
    division: Division,
}

impl Locks {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    #[inline]
    pub fn feed(&mut self, &Event { time, ref body }: &Event, out: &mut Output) {
        self.pass_loss(time);
        match *body {
            Body::WaitBegin(begin) => self.begin(begin, time),
            Body::Waiter(waiter) => {
                if let Some(open) = self.open.get_mut(waiter.wait) {
                    (open.thread, open.stack) = (waiter.thread, waiter.stack);
                }
            }
            Body::WaitEnd(end) => {
                // An exclusive acquisition shows that every earlier hold is over.
                if let Some(lock) = self.end(end.wait, time, end.outcome).filter(|_| end.outcome == Outcome::Acquired) {
                    self.settle(lock, time, false, out);
                    self.timelines.get_mut(lock).into_iter().for_each(|timeline| timeline.waiter_has_run());
                }
            }
            Body::WaitLength(sampled) => {
                self.open.get_mut(sampled.wait).into_iter().for_each(|open| open.length = sampled.length);
            }
            Body::Hold(hold) => self.hold(hold, time, out),
            Body::ShortHolds(run) => self.short_holds(run, time, out),
            Body::Activity(activity) => self.activities.add(activity, time, || self.timelines.oldest_unsettled(time)),
            Body::Scheduled(times) => {
                self.machine.add_scheduled(times, time);
                self.cores.add(times, time, || self.timelines.oldest_unsettled(time));
            }
            Body::Throttled(_) => self.machine.add_throttling(time),
            Body::Pause(pause) => self.pause(pause, time, out),
            Body::Loss(loss) => {
                self.lossy_until = self.lossy_until.max(time + loss.span);
                self.loss = Some((self.loss.map_or(time, |(start, _)| start), self.lossy_until));
            }
            _ => self.hangs.note(body),
        }
    }

    /// Ends the recording at `time`.
    pub fn finish(mut self, time: Nanos, out: &mut Output) {
        self.pass_loss(Nanos(u64::MAX));
        std::mem::take(&mut self.skipped).finish(out);
        self.hangs.report(self.open.iter().map(|(_, open)| open).collect(), out);
        for wait in self.open.iter().map(|(wait, _)| wait).collect::<Vec<_>>() {
            self.end(wait, time, Outcome::Unfinished);
        }
        for lock in self.timelines.iter().map(|(lock, _)| lock).collect::<Vec<_>>() {
            self.settle(lock, time, true, out);
        }
    }

    /// The thread and time of each wait that has begun, and has not been reported.
    pub fn unexplained(&self) -> impl Iterator<Item = (ThreadId, Range<Nanos>)> {
        let open = self.open.iter().map(|(_, open)| (open.thread, open.start..Nanos(u64::MAX)));
        let ended = self.timelines.iter().flat_map(|(_, timeline)| &timeline.ended);
        open.chain(ended.map(|ended| (ended.wait.thread, ended.wait.start..ended.end)))
    }

    fn pause(&mut self, pause: Pause, time: Nanos, out: &mut Output) {
        self.machine.add_pause(time - pause.duration..time);
        let Some((start, end)) = out.clip(time - pause.duration, time) else { return };
        let waits = self.open.iter().filter(|(_, open)| out.passes_whole(open.waiter()));
        let blocked = waits.fold(Nanos::ZERO, |sum, (_, open)| sum + (end - open.start.max(start)));
        out.observer.observed(Observation::Paused(&pause, blocked), out.catalog);
    }

    #[inline]
    fn begin(&mut self, WaitBegin { wait, lock, thread, stack, timed, age }: WaitBegin, time: Nanos) {
        let since = time - age;
        match self.open.get_mut(wait) {
            Some(open) if open.since == since => {
                open.confirmed = time;
                if stack.is_known() {
                    (open.thread, open.stack) = (thread, stack);
                }
                return;
            }
            Some(_) => self.abandon(wait),
            None => {}
        }
        let timeline = self.timelines.get_or_start(lock, time);
        let (start, ticket) = (time.max(timeline.settled), timeline.add_wait(thread));
        // Only a wait that another thread begins, or one from before the recording, does not name its thread.
        let signalled = !thread.is_known() && age == Nanos::ZERO;
        self.recent.begin(thread, start);
        self.open.insert(wait, || OpenWait {
            lock,
            thread,
            stack,
            timed,
            signalled,
            since,
            start,
            confirmed: time,
            ticket,
            length: Nanos::ZERO,
        });
    }

    #[inline]
    fn end(&mut self, wait: WaitId, end: Nanos, outcome: Outcome) -> Option<LockId> {
        let wait = self.open.remove(wait)?;
        self.recent.end(&wait, end, outcome);
        self.timelines.get_mut(wait.lock)?.ended.push(EndedWait { wait, end: end.max(wait.start), outcome });
        Some(wait.lock)
    }

    /// Ends a wait whose end was lost, at the last time at which it is known to have been open.
    #[cold]
    fn abandon(&mut self, wait: WaitId) {
        if let Some(open) = self.open.get_mut(wait) {
            let end = self.loss.map_or(open.confirmed, |(start, _)| start.max(open.confirmed));
            self.end(wait, end, Outcome::Unfinished);
        }
    }

    /// The waits that are really open at the end of a loss are restated there. The others have ended.
    #[inline]
    fn pass_loss(&mut self, time: Nanos) {
        if let Some((_, end)) = self.loss.filter(|&(_, end)| time > end) {
            let stale = self.open.iter().filter(|(_, open)| open.confirmed < end);
            for wait in stale.map(|(wait, _)| wait).collect::<Vec<_>>() {
                self.abandon(wait);
            }
            self.loss = None;
        }
    }

    /// An owner without a stack, such as that of a mutex in the JVM, can only be told by its thread.
    fn owner(&self, thread: ThreadId, stack: StackId) -> Owner {
        let by_thread = self.detail >= Detail::Threads || !stack.is_known();
        Owner::Thread(if by_thread { thread } else { ThreadId::UNKNOWN }, stack)
    }

    #[inline]
    fn sample(&self, lock: LockId, shared: bool) -> (StackId, CulpritId) {
        let latest = self.samples.get(lock.0 as usize).and_then(|samples| samples[usize::from(shared)]);
        latest.unwrap_or((StackId::UNKNOWN, CulpritId::UNSAMPLED))
    }

    fn hold(&mut self, hold: Hold, time: Nanos, out: &mut Output) {
        let Hold { lock, thread, duration, shared, .. } = hold;
        if hold.sampling == Sampling::Sample {
            let culprit = Culprit::sample(self.owner(thread, hold.stack));
            entry(&mut self.samples, lock.0 as usize)[usize::from(shared)] =
                Some((hold.stack, self.culprits.id(culprit)));
            // It only names the stack of the hold that follows, which began before it.
            if duration == Nanos::ZERO {
                return;
            }
            if !shared {
                self.skipped.sample(lock, duration);
            }
        }
        let sampled = hold.sampling == Sampling::Stackless;
        let owner = self.owner(thread, if sampled { self.sample(lock, shared).0 } else { hold.stack });
        let (acquisition, unfinished) = (self.recent.during(&hold, time, &mut self.blocked), hold.unfinished);
        let blocked = self.blocked.iter().fold(Nanos::ZERO, |sum, wait| sum + (wait.end - wait.start));
        // A borrowed stack is of another call, and would not meet this one's.
        let acquisition = if sampled { StackId::UNKNOWN } else { acquisition };
        let at_least = hold.at_least || unfinished;
        let count = pools::stands_for(duration, hold.length);
        let creates = shared && pools::is_creation(out.catalog, owner);
        let held = Held { lock, count, at_least, unfinished, acquisition, blocked, ..Held::default() };
        let (each, is_estimate) = (Nanos(duration.0 / count), sampled || hold.length != Nanos::ZERO);
        out.held(&Held { duration: each, time: duration, owner: owner.ids(), is_estimate, ..held }, time);
        let hold = if unfinished { self.hangs.note_hold(hold) } else { hold };
        let is_unusually_long = self.sample(lock, shared).0 == hold.stack;
        let Some(timeline) = self.timelines.get_mut(lock) else { return };
        let (mut start, parts) = (time - duration, self.activities.divide(&hold, time));
        let (cores, machine, catalog) = (&self.cores, &self.machine, out.catalog);
        let seen = Witnesses { hold: &hold, end: time, parts, is_unusually_long, cores, machine, catalog };
        for &(end, doing) in self.states.divide(&seen, self.blocked.iter().cloned()) {
            let culprit = self.culprits.id(Culprit { owner, sampled, doing });
            timeline.add_span(Span { start: std::mem::replace(&mut start, end), end, culprit, held: None, creates });
        }
        if let Some(until) = if shared { timeline.shared_hold_ended(time - hold.oldest, time) } else { Some(time) } {
            self.settle(lock, until, false, out);
        }
    }

    #[inline]
    fn short_holds(&mut self, run: ShortHolds, time: Nanos, out: &mut Output) {
        let ShortHolds { lock, age, span, held, .. } = run;
        let (start, culprit) = (time - age, self.sample(lock, false).1);
        if out.admits_holds(lock, time) {
            self.skipped.add(run, self.culprits.get(culprit).owner.ids(), out);
        }
        if let Some(timeline) = self.timelines.get_mut(lock) {
            timeline.add_span(Span { start, end: start + span, culprit, held: Some(held), creates: false });
        }
    }

    /// Settles a lock's past, and reports the waits that lie within it.
    fn settle(&mut self, lock: LockId, until: Nanos, is_final: bool, out: &mut Output) {
        let Some(timeline) = self.timelines.get_mut(lock) else { return };
        // At the end, time without a holder may be that of one who never released. `Nobody` marks it.
        let (may_be_held, lossy_until) = (is_final && !self.hangs.is_free(lock), self.lossy_until);
        timeline.settle(until, &Gaps { machine: &self.machine, catalog: out.catalog, lossy_until, may_be_held });

        let mut index = 0;
        while let Some(&EndedWait { wait, end, outcome }) = timeline.ended.get(index) {
            if !is_final && end > timeline.settled {
                index += 1;
                continue;
            }
            timeline.ended.swap_remove(index);
            let first = timeline.remove_wait(wait.ticket);
            let Some((start, end)) = out.clip(wait.start, end) else { continue };
            self.division.clear();
            let is_crowd = timeline.waiters >= CROWDS[usize::from(self.detail >= Detail::Intervals)];
            let has_threads = self.detail >= Detail::Threads;
            if is_crowd && timeline.history.position() - first > MANY_PIECES {
                timeline.crowd.divide(
                    &timeline.history,
                    first,
                    start..end,
                    &self.culprits,
                    &mut |culprit, portion, witness| {
                        let culprit @ Culprit { sampled, doing, .. } = self.culprits.get(culprit);
                        let owner = owner_in(&wait, outcome, culprit);
                        match witness.filter(|_| !sampled && has_threads && owner.ids().0.is_known()) {
                            Some(witness) => self.division.push_drawn(owner, doing, portion, witness),
                            None => self.division.push_in_order(owner, sampled, doing, portion),
                        }
                    },
                );
            } else if self.detail >= Detail::Intervals {
                let is_sampled = |culprit: CulpritId| self.culprits.get(culprit).sampled;
                timeline.history.walk(first, (start, end), is_sampled, |culprit, portion| {
                    let culprit @ Culprit { sampled, doing, .. } = self.culprits.get(culprit);
                    self.division.push_in_order(owner_in(&wait, outcome, culprit), sampled, doing, portion);
                });
            } else {
                let (sums, scratch) = &mut self.sums;
                timeline.history.divide(first, start, end, sums, scratch);
                for (culprit, time) in sums.drain() {
                    let culprit @ Culprit { sampled, doing, .. } = self.culprits.get(culprit);
                    self.division.push(Share { owner: owner_in(&wait, outcome, culprit), time, sampled }, doing);
                }
            }
            out.blocked(
                &Explained {
                    waiter: wait.waiter(),
                    cause: Cause::Lock,
                    outcome,
                    signalled: wait.signalled,
                    count: pools::stands_for(end - start, wait.length),
                    start,
                    end,
                },
                &self.division,
            );
        }
        if !timeline.forget_explained() {
            self.timelines.remove(lock);
        }
    }
}

/// What a culprit of the lock's history means to one wait.
#[inline]
fn owner_in(wait: &OpenWait, outcome: Outcome, culprit: Culprit) -> Owner {
    match culprit.owner {
        Owner::Nobody if matches!(outcome, Outcome::Acquired | Outcome::AcquiredShared) => Owner::Handoff,
        Owner::Nobody => Owner::UNKNOWN,
        // A sample taken before the wait may be of the waiter itself.
        Owner::Thread(thread, stack) if culprit.sampled && thread == wait.thread => {
            Owner::Thread(ThreadId::UNKNOWN, stack)
        }
        owner => owner,
    }
}
