//! Charges each instant of a wait to whoever held the lock then.

mod activity;
mod culprits;
mod deadlock;
mod history;
mod locks;
mod observer;
mod open_waits;
mod timeline;

use evtrace_format::{Body, Catalog, Cause, GroupPart, Item, LockId, Nanos, Outcome, StackId, ThreadId, Wait};
use foldhash::HashMap;
use locks::Locks;
pub use observer::{Blocked, DeadlockLink, Held, Observer, Owner, Paused, Share};

/// Which waits to look at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// Blocking on locks. The owner is the thread that held the lock.
    Locks,
    /// Waits for work. The owner is the thread that ended the wait.
    Waits,
}

#[derive(Clone, Copy)]
struct OpenWait {
    lock: LockId,
    thread: ThreadId,
    stack: StackId,
    timed: bool,
    /// When it really began. This tells a restated wait from a new one with the same id.
    since: Nanos,
    /// From when it counts.
    start: Nanos,
    /// When it was last said to be open.
    confirmed: Nanos,
    /// Its number among the waits of its lock's timeline.
    ticket: usize,
}

struct Output<'a> {
    observer: &'a mut dyn Observer,
    catalog: &'a Catalog,
}

/// Turns a trace's items into waits with their owners, in one pass.
pub struct Blame {
    source: Source,
    owner_threads: bool,
    recording_start: Nanos,
    locks: Locks,
    /// The parts so far of each thread's group of parks.
    groups: HashMap<ThreadId, Vec<Share>>,
}

impl Blame {
    /// Without `owner_threads`, the owners of locks are told apart by stack alone. That is much
    /// faster where thousands of threads take turns.
    pub fn new(source: Source, owner_threads: bool) -> Self {
        let locks = Locks::new(owner_threads);
        Self { source, owner_threads, recording_start: Nanos::ZERO, locks, groups: HashMap::default() }
    }

    /// Takes the next item of a trace. After [`Item::End`], `observer` has seen every wait.
    #[inline]
    pub fn feed(&mut self, item: &Item, catalog: &Catalog, observer: &mut dyn Observer) {
        let out = &mut Output { observer, catalog };
        match (item, self.source) {
            (Item::Start(info), _) => self.recording_start = info.start,
            (Item::End(time), _) => {
                std::mem::replace(&mut self.locks, Locks::new(self.owner_threads)).finish(*time, out);
                self.groups.clear();
            }
            (Item::Event(event), source) => match event.body {
                Body::Wait(wait) if (wait.cause == Cause::Lock) == (source == Source::Locks) => {
                    self.whole_wait(wait, event.time, out);
                }
                Body::GroupPart(part) if source == Source::Locks => self.group_part(part, event.time, out),
                _ if source == Source::Locks => self.locks.feed(event, out),
                _ => {}
            },
        }
    }

    fn whole_wait(&self, wait: Wait, end: Nanos, out: &mut Output) {
        let Wait { lock, thread, stack, cause, outcome, .. } = wait;
        let unwoken = cause != Cause::Lock && outcome != Outcome::Woken;
        let owner = if unwoken { Owner::Nobody } else { Owner::Thread(wait.waker, wait.waker_stack) };
        let start = (end - wait.duration).max(self.recording_start);
        let shares = &[Share { owner, time: end - start, sampled: false }];
        out.observer
            .blocked(&Blocked { lock, thread, stack, cause, start, outcome, shares, activities: &[] }, out.catalog);
    }

    fn group_part(&mut self, part: GroupPart, end: Nanos, out: &mut Output) {
        let GroupPart { lock, thread, stack, .. } = part;
        let owner = if part.handoff { Owner::Handoff } else { Owner::Thread(part.owner, part.owner_stack) };
        self.groups.entry(thread).or_default().push(Share { owner, time: part.duration, sampled: false });
        if let Some(shares) = part.last.then(|| self.groups.remove(&thread)).flatten() {
            let start = shares.iter().fold(end, |start, share| start - share.time);
            let (cause, outcome) = (Cause::Lock, Outcome::Acquired);
            out.observer.blocked(
                &Blocked { lock, thread, stack, cause, start, outcome, shares: &shares, activities: &[] },
                out.catalog,
            );
        }
    }
}
