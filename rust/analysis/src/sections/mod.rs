//! Finds the frame whose critical section a wait or a hold was, past the methods that only wrap the lock.
//!
//! A wrapper takes or releases the lock for its caller, or holds it while it runs its caller's code. The first sort
//! is not on the stack for all of a hold; the second calls back. Names count only where the trace shows neither.

mod names;

use evtrace_format::{Catalog, Frame, LockId, LockKind, Method, MethodId, Nanos, StackId};
use foldhash::HashMap;
pub(crate) use names::is_lambda;

use crate::{entry, frames};

/// No more than this many frames lie between a lock and its critical section.
const MOST_WRAPPERS: usize = 10;

/// Stacks that were cut are taken to be in the same call if this many of its callers agree.
const COMPARED: usize = 32;

/// A lambda's body may be called through this many adapters of its language.
const MOST_ADAPTERS: usize = 3;

/// How much speaks for something, and how much against.
#[derive(Clone, Copy, Default)]
struct Vote(u64, u64);

impl Vote {
    fn add(&mut self, is_for: bool, weight: u64) {
        let side = if is_for { &mut self.0 } else { &mut self.1 };
        *side = side.saturating_add(weight);
    }

    fn result(self) -> Option<bool> {
        (self.0 > 0 || self.1 > 0).then_some(self.0 > self.1)
    }
}

/// What has been seen of a method near the top of the stacks.
#[derive(Clone, Copy, Default)]
struct Seen {
    acquires: bool,
    releases: bool,
    /// It is a critical section, or a wrapper within one.
    locks: bool,
    /// By holds: it was at only one end of them.
    at_one_end: Vote,
    /// By time: it ended a hold, but was not on the stack during it.
    came_late: Vote,
    /// By time: it ran its caller's code with the lock held.
    calls_back: Vote,
    /// By time: it ran only its own class's code or the JDK's, and no lambda, with the lock held.
    works_itself: Vote,
}

/// The evidence on some locks that are used alike. Ask only once all of it has been given.
pub struct Sections<'a> {
    catalog: &'a Catalog,
    seen: HashMap<MethodId, Seen>,
}

impl<'a> Sections<'a> {
    /// One that has seen nothing.
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, seen: HashMap::default() }
    }

    /// A thread was blocked here.
    pub fn add_wait(&mut self, lock: LockId, stack: StackId) {
        self.note(self.top(lock, stack), |seen| seen.acquires = true);
    }

    /// A thread let go here.
    pub fn add_release(&mut self, lock: LockId, stack: StackId) {
        self.note(self.top(lock, stack), |seen| seen.releases = true);
    }

    /// So many holds began at one stack and ended at the other.
    pub fn add_holds(&mut self, lock: LockId, acquisition: StackId, release: StackId, count: u64) {
        let taking = frames::locking(self.catalog, acquisition, lock);
        let Some((taken, given)) = self.meeting(lock, (acquisition, taking), release) else { return };
        for (stack, depth) in [(acquisition, taken), (release, given)] {
            let frames = frames::locking(self.catalog, stack, lock);
            // One that awaits a condition before it returns with the lock is at both ends of some holds too.
            self.note(&frames[..depth], |seen| seen.at_one_end.add(true, count.saturating_mul(4)));
            self.note(&frames[depth..=depth], |seen| seen.at_one_end.add(false, count));
        }
    }

    /// For this long, holds that ended at `release` were at `activity`.
    pub fn add_activity(&mut self, lock: LockId, activity: StackId, release: StackId, time: Nanos) {
        let frames = frames::holding(self.catalog, activity, lock);
        let Some((during, given)) = self.meeting(lock, (activity, frames), release) else { return };
        let giving = frames::locking(self.catalog, release, lock);
        self.note(&giving[..given], |seen| seen.came_late.add(true, time.0));
        self.note(&giving[given..=given], |seen| seen.came_late.add(false, time.0));
        let wrappers = self.callers_of_callback(frames, during);
        self.note(&frames[during..during + wrappers.max(1)], |seen| seen.calls_back.add(wrappers > 0, time.0));
        let class = |method: &'a Method| names::outermost_class(&method.class);
        let is_own = frames[..during].last().and_then(|callee| self.method(callee)).is_none_or(|callee| {
            let is_kin = self.method(&frames[during]).map(class) == Some(class(callee));
            !names::is_lambda(callee) && (is_kin || frames::is_of_jdk(&callee.class))
        });
        self.note(&frames[during..=during], |seen| seen.works_itself.add(is_own, time.0));
    }

    /// Remembers the critical section of a wait or a release for [`Self::open_section`]. This comes after all else.
    pub fn remember(&mut self, lock: LockId, stack: StackId) {
        let frames = frames::locking(self.catalog, stack, lock);
        let wrappers = frames.len() - self.section(lock, stack).len();
        self.note(frames.get(..=wrappers).unwrap_or_default(), |seen| seen.locks = true);
    }

    /// The frames of a wait or a release, from that of the critical section outwards.
    pub fn section(&self, lock: LockId, stack: StackId) -> &'a [Frame] {
        self.past_wrappers(lock, frames::locking(self.catalog, stack, lock))
    }

    /// The same for a hold that has not ended, given where its owner is now.
    pub fn open_section(&self, lock: LockId, stack: StackId, acquisition: StackId) -> &'a [Frame] {
        let frames = frames::holding(self.catalog, stack, lock);
        let depth =
            self.seen_holder(lock, stack, acquisition).or_else(|| self.likely_holder(lock, frames)).unwrap_or(0);
        self.past_wrappers(lock, &frames[depth + self.callers_of_callback(frames, depth)..])
    }

    /// The depth of that hold's frame, if the trace shows it: the call in which it began, or else the outermost that is
    /// seen to take the lock at other times.
    pub fn seen_holder(&self, lock: LockId, stack: StackId, acquisition: StackId) -> Option<usize> {
        let takes_it = |frame: &Frame| self.seen.get(&frame.method).is_some_and(|seen| seen.locks);
        let frames = frames::holding(self.catalog, stack, lock);
        let began_in = self.meeting(lock, (stack, frames), acquisition).map(|(depth, _)| depth);
        began_in.or_else(|| frames.iter().rposition(takes_it))
    }

    /// Of the innermost run of frames in a class that has to do with the lock, or else in any class outside the JDK,
    /// the outermost that is no lambda or entry point.
    fn likely_holder(&self, lock: LockId, frames: &[Frame]) -> Option<usize> {
        let class = |frame: &Frame| self.method(frame).map_or("", |method| names::outermost_class(&method.class));
        let named = self.catalog.lock(lock).map(|lock| [&lock.class, &lock.name]).into_iter().flatten();
        let is_related = |frame: &Frame| named.clone().any(|name| entry::is_in(name, class(frame)));
        let is_own = |frame: &Frame| !frames::is_in_jdk(self.catalog, *frame);
        let first = frames.iter().position(is_related).or_else(|| frames.iter().position(is_own))?;
        let run = frames[first..].iter().take_while(|frame| class(frame) == class(&frames[first])).count();
        let is_entry = |method: &Method| names::is_lambda(method) || ["main", "run"].contains(&&*method.name);
        let is_plain = |frame: &Frame| !self.method(frame).is_some_and(is_entry);
        Some(first + frames[first..first + run].iter().rposition(is_plain).unwrap_or(0))
    }

    fn past_wrappers(&self, lock: LockId, frames: &'a [Frame]) -> &'a [Frame] {
        let is_monitor =
            self.catalog.lock(lock).is_none_or(|lock| !matches!(lock.kind, LockKind::Lock | LockKind::Pool));
        let wrappers = frames.iter().take(MOST_WRAPPERS).take_while(|frame| self.is_wrapper(frame, is_monitor));
        &frames[wrappers.count().min(frames.len().saturating_sub(1))..]
    }

    fn is_wrapper(&self, frame: &Frame, is_monitor: bool) -> bool {
        let Some(method) = self.method(frame) else { return false };
        let seen = self.seen.get(&frame.method).copied().unwrap_or_default();
        // A monitor is let go by the method that took it.
        let is_half = || {
            !(is_monitor || seen.acquires && seen.releases)
                && seen.came_late.result().unwrap_or_else(|| names::locks_or_unlocks(&method.name))
        };
        seen.calls_back.result() == Some(true)
            || names::runs_under_lock(&method.name) && seen.works_itself.result() != Some(true)
            || seen.at_one_end.result().unwrap_or_else(is_half)
    }

    /// If the frame at `depth` runs code that one of its callers gave it, how many frames lie inside that caller.
    fn callers_of_callback(&self, frames: &[Frame], depth: usize) -> usize {
        let call = |frame: &Frame| Some((self.method(frame)?, frame.line));
        let outer = Vec::from_iter(frames[depth..].iter().take(MOST_WRAPPERS).map_while(call));
        let mut callees = frames[..depth].iter().rev().take(1 + MOST_ADAPTERS).filter_map(call);
        let callee = callees.find(|(callee, _)| !names::is_adapter(callee));
        callee.and_then(|callee| names::origin_among(callee, &outer)).unwrap_or(0)
    }

    /// The depth in each of two stacks of one thread of the innermost call that both are in. That in the second is
    /// near its top. The first comes with those of its frames that count.
    fn meeting(&self, lock: LockId, (id, first): (StackId, &[Frame]), second: StackId) -> Option<(usize, usize)> {
        let is_cut = [id, second].iter().any(|&id| self.catalog.stack(id).is_some_and(|stack| stack.truncated));
        let second = frames::locking(self.catalog, second, lock);
        let meet = |at: usize, depth: usize| {
            let callers = first[at + 1..].iter().zip(&second[depth + 1..]);
            first[at].method == second[depth].method && callers.take(COMPARED).all(|(one, other)| one == other)
        };
        let shared = first.iter().rev().zip(second.iter().rev()).take_while(|(one, other)| one == other).count();
        if is_cut {
            let mut depths = 0..second.len().min(MOST_WRAPPERS);
            return depths.find_map(|depth| Some(((0..first.len()).find(|&at| meet(at, depth))?, depth)));
        }
        // The call itself may be at different lines.
        let inner = |shared: usize| first.len().checked_sub(shared).zip(second.len().checked_sub(shared));
        let same_call = inner(shared + 1).filter(|&(at, depth)| meet(at, depth));
        same_call.or(inner(shared).filter(|_| shared > 0)).filter(|&(_, depth)| depth < MOST_WRAPPERS)
    }

    fn top(&self, lock: LockId, stack: StackId) -> &'a [Frame] {
        let frames = frames::locking(self.catalog, stack, lock);
        &frames[..frames.len().min(MOST_WRAPPERS)]
    }

    fn note(&mut self, frames: &[Frame], change: impl Fn(&mut Seen)) {
        frames.iter().take(MOST_WRAPPERS).for_each(|frame| change(self.seen.entry(frame.method).or_default()));
    }

    fn method(&self, frame: &Frame) -> Option<&'a Method> {
        self.catalog.method(frame.method)
    }
}
