//! Charges each instant of a wait to whoever held the lock then.

mod activity;
mod cores;
mod crowd;
mod culprits;
mod deadlock;
mod division;
mod gaps;
mod groups;
mod hangs;
mod history;
mod locks;
mod machine;
mod observer;
mod open_waits;
mod output;
mod pasts;
mod portion;
mod recent;
mod roots;
mod series;
mod skipped;
mod states;
mod timeline;
mod timelines;

use division::{Division, Explained};
use evtrace_format::{Body, Catalog, Cause, Event, Item, LockId, Nanos, Outcome, StackId, ThreadId, Wait};
use groups::Groups;
use locks::Locks;
pub use observer::{Blocked, Held, Leaked, Link, Observation, Observer, Owner, Share, Starvation};
use output::{Output, Sieve, Stages};
use portion::Portion;
use roots::Roots;

use crate::filter::{ALL_TIME, Matcher};
use crate::{Doing, Filter, Source, Window};

/// How finely waits are divided. Each level includes those before it, and costs more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Detail {
    /// The owners of locks are told apart by stack alone. That is much faster where thousands of threads take turns.
    #[default]
    Stacks,
    /// They are told apart by thread too. Where very many wait for one lock, the threads are drawn from the owners.
    Threads,
    /// Shares are not summed, but come in time order, each with its [interval](Blocked::interval).
    Intervals,
    /// Shares of blocking on locks are split wherever their [root](Blocked::root) changes. Waits come later, in batches.
    Chains,
}

#[derive(Clone, Copy)]
struct OpenWait {
    lock: LockId,
    thread: ThreadId,
    stack: StackId,
    timed: bool,
    signalled: bool,
    /// When it really began. This tells a restated wait from a new one with the same id.
    since: Nanos,
    /// From when it counts.
    start: Nanos,
    /// When it was last said to be open.
    confirmed: Nanos,
    /// Its number among the waits of its lock's timeline.
    ticket: usize,
    /// How long it truly lasted, if it was sampled.
    length: Nanos,
}

impl OpenWait {
    #[inline]
    fn waiter(&self) -> Link {
        Link { thread: self.thread, stack: self.stack, lock: self.lock }
    }
}

/// Turns a trace's items into waits with their owners, in one pass.
pub struct Blame {
    source: Source,
    detail: Detail,
    filter: Filter,
    stages: Stages,
    recording_start: Nanos,
    window: Window,
    locks: Locks,
    groups: Groups,
    /// Scratch space for a wait that the trace has divided already.
    division: Division,
}

impl Blame {
    /// Its observer sees only the time that passes `filter`. Holds are filtered by lock and time alone, and
    /// hangs not at all. Chains also lead through the waits that do not pass.
    pub fn with(source: Source, detail: Detail, filter: &Filter) -> Self {
        let detail = if filter.owners.is_none() { detail } else { detail.max(Detail::Threads) };
        let roots = (detail == Detail::Chains && source == Source::Locks).then(Box::default);
        let sieve = filter.has_tests().then(|| Box::new(Sieve::new(Matcher::new(filter))));
        let (stages, locks) = (Stages { window: ALL_TIME, roots, sieve }, Locks::new(detail));
        let (recording_start, window, groups, division) = Default::default();
        Self { source, detail, filter: filter.clone(), stages, recording_start, window, locks, groups, division }
    }

    /// Takes the next item of a trace. After [`Item::End`], `observer` has seen every wait.
    #[inline]
    pub fn feed(&mut self, item: &Item, catalog: &Catalog, observer: &mut dyn Observer) {
        match item {
            Item::Start(info) => {
                (self.recording_start, self.window) = (info.start, self.filter.window(info));
                self.stages.window = self.window.at(info.start, catalog);
            }
            Item::Event(event) => self.feed_events(std::slice::from_ref(event), catalog, observer),
            Item::End(time) => self.finish(*time, catalog, observer),
        }
    }

    /// Takes the next events of a trace, faster than [`Self::feed`] would.
    pub fn feed_events(&mut self, events: &[Event], catalog: &Catalog, observer: &mut dyn Observer) {
        let (out, is_locks) =
            (&mut Output { observer, catalog, stages: &mut self.stages }, self.source == Source::Locks);
        for event in events {
            if self.window.has_dates() {
                out.stages.window = self.window.at(event.time, catalog);
            }
            match event.body {
                Body::Wait(wait) if (wait.cause == Cause::Lock) == is_locks => {
                    whole_wait(wait, self.recording_start, event.time, &mut self.division, out);
                }
                Body::GroupPart(part) if is_locks => {
                    self.groups.add(part, event.time);
                    if self.groups.is_full() {
                        std::mem::take(&mut self.groups).explain(self.detail, &self.locks, out);
                    }
                }
                _ if is_locks => self.locks.feed(event, out),
                _ => {}
            }
            if out.are_chains_due() {
                out.release_chains(self.locks.unexplained().chain(self.groups.unexplained(Nanos::ZERO)));
            }
        }
    }

    fn finish(&mut self, time: Nanos, catalog: &Catalog, observer: &mut dyn Observer) {
        self.stages.window = self.window.at(time, catalog);
        let out = &mut Output { observer, catalog, stages: &mut self.stages };
        std::mem::take(&mut self.groups).explain(self.detail, &self.locks, out);
        std::mem::replace(&mut self.locks, Locks::new(self.detail)).finish(time, out);
        out.release_chains(std::iter::empty());
        self.stages.roots.iter_mut().for_each(|roots| **roots = Roots::default());
        observer.ended(catalog);
    }
}

fn whole_wait(wait: Wait, recording_start: Nanos, end: Nanos, division: &mut Division, out: &mut Output) {
    let Wait { lock, thread, stack, cause, outcome, .. } = wait;
    let unwoken = cause != Cause::Lock && outcome != Outcome::Woken;
    let owner = if unwoken { Owner::Nobody } else { Owner::Thread(wait.waker, wait.waker_stack) };
    let Some((start, end)) = out.clip((end - wait.duration).max(recording_start).min(end), end) else { return };
    division.clear();
    division.push_in_order(owner, false, Doing::default(), Portion::whole(start, end));
    out.blocked(
        &Explained { waiter: Link { thread, stack, lock }, cause, outcome, signalled: false, count: 1, start, end },
        division,
    );
}
