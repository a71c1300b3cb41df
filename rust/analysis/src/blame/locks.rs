//! Follows the waits and holds of all locks through one recording.

use evtrace_format::{
    Body, Cause, Event, Hold, LockId, Nanos, Outcome, Sampling, ShortHolds, StackId, ThreadId, WaitBegin, WaitId,
};
use foldhash::HashMap;

use super::history::Culprit;
use super::timeline::{EndedWait, Span, Timeline};
use super::{Blocked, Held, OpenWait, Output, Owner, Share, deadlock};

#[derive(Default)]
pub(super) struct Locks {
    owner_threads: bool,
    open: HashMap<WaitId, OpenWait>,
    timelines: HashMap<LockId, Timeline>,
    /// The latest sample of each lock's exclusive holds, and of its shared ones.
    samples: HashMap<(LockId, bool), (ThreadId, StackId)>,
    /// Who holds each lock at the end.
    final_owners: HashMap<LockId, ThreadId>,
    /// The start and end of a loss that the events have not yet passed.
    loss: Option<(Nanos, Nanos)>,
    /// A hold that was lost may have covered any unsettled time before this.
    lossy_until: Nanos,
    sums: HashMap<Culprit, Nanos>,
    shares: Vec<Share>,
}

impl Locks {
    pub fn new(owner_threads: bool) -> Self {
        Self { owner_threads, ..Self::default() }
    }

    pub fn feed(&mut self, &Event { time, body }: &Event, out: &mut Output) {
        self.pass_loss(time);
        match body {
            Body::WaitBegin(begin) => self.begin(begin, time),
            Body::Waiter(waiter) => {
                if let Some(open) = self.open.get_mut(&waiter.wait) {
                    (open.thread, open.stack) = (waiter.thread, waiter.stack);
                }
            }
            Body::WaitEnd(end) => {
                // An exclusive acquisition shows that every earlier hold is over.
                if let Some(lock) = self.end(end.wait, time, end.outcome).filter(|_| end.outcome == Outcome::Acquired) {
                    self.settle(lock, time, false, out);
                }
            }
            Body::Hold(hold) => self.hold(hold, time, out),
            Body::ShortHolds(run) => self.short_holds(run, time, out),
            Body::Loss(loss) => {
                self.lossy_until = self.lossy_until.max(time + loss.span);
                self.loss = Some((self.loss.map_or(time, |(start, _)| start), self.lossy_until));
            }
            _ => {}
        }
    }

    /// Ends the recording at `time`.
    pub fn finish(mut self, time: Nanos, out: &mut Output) {
        self.pass_loss(Nanos(u64::MAX));
        for cycle in deadlock::cycles(self.open.values(), &self.final_owners, out.catalog) {
            out.observer.deadlock(&cycle, out.catalog);
        }
        for wait in self.open.keys().copied().collect::<Vec<_>>() {
            self.end(wait, time, Outcome::Unfinished);
        }
        for lock in self.timelines.keys().copied().collect::<Vec<_>>() {
            self.settle(lock, time, true, out);
        }
    }

    fn begin(&mut self, WaitBegin { wait, lock, thread, stack, timed, age }: WaitBegin, time: Nanos) {
        let since = time - age;
        if let Some(open) = self.open.get_mut(&wait).filter(|open| open.since == since) {
            open.confirmed = time;
            if stack.is_known() {
                (open.thread, open.stack) = (thread, stack);
            }
            return;
        }
        self.abandon(wait);
        let timeline = self.timelines.entry(lock).or_insert_with(|| Timeline::new(time));
        let start = time.max(timeline.settled);
        timeline.add_wait(start);
        self.open.insert(wait, OpenWait { lock, thread, stack, timed, since, start, confirmed: time });
    }

    fn end(&mut self, wait: WaitId, end: Nanos, outcome: Outcome) -> Option<LockId> {
        let wait = self.open.remove(&wait)?;
        self.timelines.get_mut(&wait.lock)?.ended.push(EndedWait { wait, end: end.max(wait.start), outcome });
        Some(wait.lock)
    }

    /// Ends a wait whose end was lost, at the last time at which it is known to have been open.
    fn abandon(&mut self, wait: WaitId) {
        if let Some(open) = self.open.get(&wait) {
            let end = self.loss.map_or(open.confirmed, |(start, _)| start.max(open.confirmed));
            self.end(wait, end, Outcome::Unfinished);
        }
    }

    /// The waits that are really open at the end of a loss are restated there. The others have ended.
    fn pass_loss(&mut self, time: Nanos) {
        if let Some((_, end)) = self.loss.filter(|&(_, end)| time > end) {
            let stale = self.open.iter().filter(|(_, open)| open.confirmed < end);
            for wait in stale.map(|(&wait, _)| wait).collect::<Vec<_>>() {
                self.abandon(wait);
            }
            self.loss = None;
        }
    }

    fn culprit(&self, thread: ThreadId, stack: StackId, sampled: bool) -> Culprit {
        (Owner::Thread(if self.owner_threads { thread } else { ThreadId::UNKNOWN }, stack), sampled)
    }

    fn sample(&self, lock: LockId, shared: bool) -> (ThreadId, StackId) {
        self.samples.get(&(lock, shared)).copied().unwrap_or_default()
    }

    fn hold(&mut self, hold: Hold, time: Nanos, out: &mut Output) {
        let Hold { lock, thread, duration, shared, .. } = hold;
        out.observer.held(&Held { lock, duration, count: 1, at_least: hold.at_least || hold.unfinished }, out.catalog);
        if hold.sampling == Sampling::Sample {
            self.samples.insert((lock, shared), (thread, hold.stack));
        }
        if hold.unfinished && !shared {
            self.final_owners.insert(lock, thread);
        }
        let culprit = match hold.sampling {
            Sampling::Stackless => self.culprit(thread, self.sample(lock, shared).1, true),
            _ => self.culprit(thread, hold.stack, false),
        };
        let Some(timeline) = self.timelines.get_mut(&lock) else { return };
        timeline.add_span(Span { start: time - duration, end: time, culprit, held: None });
        if let Some(until) = if shared { timeline.shared_hold_ended(time - hold.oldest, time) } else { Some(time) } {
            self.settle(lock, until, false, out);
        }
    }

    fn short_holds(&mut self, ShortHolds { lock, age, span, held, count }: ShortHolds, time: Nanos, out: &mut Output) {
        let count = u64::from(count.max(1));
        out.observer.held(&Held { lock, duration: Nanos(held.0 / count), count, at_least: false }, out.catalog);
        let (thread, stack) = self.sample(lock, false);
        let (start, culprit) = (time - age, self.culprit(thread, stack, true));
        if let Some(timeline) = self.timelines.get_mut(&lock) {
            timeline.add_span(Span { start, end: start + span, culprit, held: Some(held) });
        }
    }

    /// Settles a lock's past, and reports the waits that lie within it.
    fn settle(&mut self, lock: LockId, until: Nanos, is_final: bool, out: &mut Output) {
        let Some(timeline) = self.timelines.get_mut(&lock) else { return };
        // At the end, time without a holder may be that of one who never released. `Nobody` marks it.
        let free = if is_final { Owner::Nobody } else { Owner::Handoff };
        timeline.settle(until, |time| if time < self.lossy_until { Owner::UNKNOWN } else { free });

        let mut ended = std::mem::take(&mut timeline.ended);
        let settled = timeline.settled;
        for EndedWait { wait, end, outcome } in ended.extract_if(.., |ended| is_final || ended.end <= settled) {
            self.shares.clear();
            timeline.history.divide(wait.start, end, &mut self.sums, &mut self.shares);
            timeline.remove_wait(wait.start);
            let acquired = matches!(outcome, Outcome::Acquired | Outcome::AcquiredShared);
            for share in &mut self.shares {
                share.owner = match share.owner {
                    Owner::Nobody if acquired => Owner::Handoff,
                    Owner::Nobody => Owner::UNKNOWN,
                    // A sample taken before the wait may be of the waiter itself.
                    Owner::Thread(thread, stack) if share.sampled && thread == wait.thread => {
                        Owner::Thread(ThreadId::UNKNOWN, stack)
                    }
                    owner => owner,
                };
            }
            let OpenWait { thread, stack, start, .. } = wait;
            let blocked = Blocked { lock, thread, stack, cause: Cause::Lock, start, outcome, shares: &self.shares };
            out.observer.blocked(&blocked, out.catalog);
        }
        timeline.ended = ended;
        match timeline.oldest_wait() {
            Some(oldest) => timeline.history.forget_before(oldest),
            None => _ = self.timelines.remove(&lock),
        }
    }
}
