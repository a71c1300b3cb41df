//! What the blame algorithm finds.

use std::ops::Range;

use evtrace_format::{Catalog, Cause, Event, Fate, Item, LockId, Nanos, Outcome, Pause, StackId, Starved, ThreadId};

use super::division::Division;
use crate::Doing;
use crate::Filter;

/// To whom some time is charged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    /// The lock was free, and the waiter not yet running.
    Handoff,
    /// No thread ended this wait for work.
    Nobody,
    /// A thread and its stack. Either may be unknown.
    Thread(ThreadId, StackId),
}

impl Owner {
    /// The trace does not tell who held the lock, or whether anyone did.
    pub const UNKNOWN: Self = Self::Thread(ThreadId::UNKNOWN, StackId::UNKNOWN);

    /// Its thread and stack, which are unknown if it is no thread.
    #[inline]
    pub(crate) fn ids(self) -> (ThreadId, StackId) {
        if let Self::Thread(thread, stack) = self { (thread, stack) } else { Default::default() }
    }
}

/// The part of a wait that is charged to one owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// The owner.
    pub owner: Owner,
    /// The time.
    pub time: Nanos,
    /// Whether the owner is estimated from a sample.
    pub sampled: bool,
}

/// One wait, with its time divided among the owners.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Blocked<'a> {
    /// The lock, or the blocker.
    pub lock: LockId,
    /// The waiting thread.
    pub thread: ThreadId,
    /// Its stack.
    pub stack: StackId,
    /// What it waited in.
    pub cause: Cause,
    /// When the wait began, or the recording or the filter's time range if that was later.
    pub start: Nanos,
    /// When the first of them ended.
    pub end: Nanos,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether it began with another thread's `notify` or `signal`.
    pub signalled: bool,
    /// For how many waits of equal length it stands. That is one, unless it was sampled on a very hot pool.
    pub count: u64,
    /// These add up to the length of the wait, unless a filter has taken some out. An owner may appear more than once.
    pub shares: &'a [Share],
    /// What else is known of the shares.
    pub(super) division: &'a Division,
}

impl Blocked<'_> {
    /// What the owner of the share with this index was doing in it, or how that handoff came about.
    #[inline]
    pub fn doing(&self, share: usize) -> Doing {
        self.division.doings.get(share).copied().unwrap_or_default()
    }

    /// When that share was, from [`Detail::Intervals`](super::Detail::Intervals) on. Where holders
    /// share a stretch of time, their intervals are laid end to end in it; so are the holds that one
    /// sample stands for and the handoffs between them. With less detail, it is the whole wait.
    pub fn interval(&self, share: usize) -> Range<Nanos> {
        self.division.portions.get(share).map_or(self.start..self.end, |portion| portion.interval())
    }

    /// The end of that share's chain, with [`Detail::Chains`](super::Detail::Chains). It is the
    /// share's owner, unless that was blocked.
    pub fn root(&self, share: usize) -> Owner {
        self.division.roots.get(share).map_or(self.shares[share].owner, |root| root.owner)
    }

    /// The blocked threads between the waiter and that share's root, the share's owner first.
    pub fn chain(&self, share: usize) -> &[Link] {
        self.division.roots.get(share).map_or(&[], |root| &self.division.links[root.links.clone()])
    }

    /// The lock that the root of that share held.
    pub fn root_lock(&self, share: usize) -> LockId {
        self.chain(share).last().map_or(self.lock, |link| link.lock)
    }

    /// The shares that have any time, each with its index.
    #[inline]
    pub fn shares_with_time(&self) -> impl Iterator<Item = (usize, &Share)> {
        self.shares.iter().enumerate().filter(|(_, share)| share.time > Nanos::ZERO)
    }
}

/// A blocked thread in a chain or a deadlock. It holds the lock that the one before it waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Link {
    /// The thread.
    pub thread: ThreadId,
    /// Where it waits.
    pub stack: StackId,
    /// What it waits for.
    pub lock: LockId,
}

/// Holds of one length, during which some thread was blocked.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Held {
    /// The lock.
    pub lock: LockId,
    /// The length of the hold, or of the sample that stands for skipped ones.
    pub duration: Nanos,
    /// The time of them all.
    pub time: Nanos,
    /// Whether their number, length or owner is estimated from a sample.
    pub is_estimate: bool,
    /// How many holds. It is zero for an unfinished one beyond the filter's time range.
    pub count: u64,
    /// Whether the hold began, unseen, before anyone waited.
    pub at_least: bool,
    /// The owner and its stack at the release, as its [`Share`]s have them.
    pub owner: (ThreadId, StackId),
    /// Whether it has not ended, so that this stack is from somewhere within it.
    pub unfinished: bool,
    /// The owner's stack at the acquisition, if it had to wait there and the other stack is no sample's.
    pub acquisition: StackId,
    /// For how long, at least, the owner was blocked on other locks meanwhile.
    pub blocked: Nanos,
}

/// A lock that was never given back.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leaked {
    /// The lock.
    pub lock: LockId,
    /// Whether read locks or permits are leaked.
    pub shared: bool,
    /// The threads that took it, and what has become of them.
    pub owners: Vec<(ThreadId, Fate)>,
    /// The threads that still wait for it, the earliest first.
    pub waiters: Vec<Link>,
}

/// Virtual threads that get no carrier.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Starvation {
    /// Each, with the lock whose waiters depend on it.
    pub starved: Vec<Starved>,
    /// The virtual threads that occupy the carriers, each with the lock that it is blocked on, if it is.
    pub mounted: Vec<Link>,
    /// The other threads that wait for those locks, the earliest first.
    pub waiters: Vec<Link>,
}

/// What [`Blame`](super::Blame) finds beside the waits.
#[derive(Clone, Copy, Debug)]
pub enum Observation<'a> {
    /// A lock was held while a thread was blocked on it.
    Held(&'a Held),
    /// The JVM paused. The blocked time that fell in that is charged to the locks' owners all the same.
    Paused(&'a Pause, Nanos),
    /// A recording ended with this thread blocked, since this time. Whatever the filter, each comes before the hangs.
    Stuck(Link, Nanos),
    /// A recording ended with these threads in a deadlock.
    Deadlock(&'a [Link]),
    /// A recording ended with these locks leaked.
    Leaks(&'a [Leaked]),
    /// A recording ended with these threads starved.
    Starvation(&'a Starvation),
}

/// Receives the results of [`Blame`](super::Blame).
pub trait Observer {
    /// An item and the events that follow it, whatever the filter. They come before what is made of them.
    fn read(&mut self, _item: &Item, _events: &[Event], _filter: &Filter, _catalog: &Catalog) {}

    /// A wait is fully explained. Waits do not come in the order of their times.
    fn blocked(&mut self, _wait: &Blocked, _catalog: &Catalog) {}

    /// Anything else.
    fn observed(&mut self, _observation: Observation, _catalog: &Catalog) {}

    /// A recording has nothing more.
    fn ended(&mut self, _catalog: &Catalog) {}
}

impl Observer for () {}

/// Both see everything.
impl<A: Observer, B: Observer> Observer for (A, B) {
    fn read(&mut self, item: &Item, events: &[Event], filter: &Filter, catalog: &Catalog) {
        self.0.read(item, events, filter, catalog);
        self.1.read(item, events, filter, catalog);
    }

    #[inline]
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.0.blocked(wait, catalog);
        self.1.blocked(wait, catalog);
    }

    fn observed(&mut self, observation: Observation, catalog: &Catalog) {
        self.0.observed(observation, catalog);
        self.1.observed(observation, catalog);
    }

    fn ended(&mut self, catalog: &Catalog) {
        self.0.ended(catalog);
        self.1.ended(catalog);
    }
}
