//! Gives locks the names that the source has for them.
//!
//! The front end reads the code on a waiter's stack. Its answer is kept under the innermost frames from which it
//! follows, so a site is read once, however many locks and callers it has. A lock keeps the first name that it gets.

use std::sync::Arc;

use evtrace_format::{Nanos, WaitId};
use foldhash::HashMap;
use parking_lot::RwLock;

use super::gate::Time;
use super::{LockRole, LockState, OpenWait};
use crate::intern::{Capture, names};
use crate::mode::Mode;
use crate::vm::{JavaThread, Naming, RawFrame};
use crate::{TraceManager, clock};

/// The source frames that a walk must have, and the physical ones that are looked at.
const DEPTH: usize = 16;
const MOST_FRAMES: usize = 32;

/// At this many, all are forgotten. That is under a megabyte.
const MOST_NODES: usize = 7000;

/// Reading code may take a second at once, and one part in this many of the time after that.
const THRIFT: u64 = 50;
const CREDIT: Nanos = Nanos(THRIFT * 1_000_000_000);
/// However long threads were kept off the cores as they read, none has to wait longer than this to read again.
const LONGEST_BAN: Nanos = Nanos(1_000_000_000);

struct Answer {
    name: Option<Arc<str>>,
    premises: Vec<(u64, u64)>,
}

enum Node {
    /// The answer depends on the next frame, which is found under this number.
    Inner(u32),
    Leaf(Arc<Answer>),
}

/// A tree of stacks for each role.
#[derive(Default)]
struct Sites {
    nodes: HashMap<(u32, RawFrame), Node>,
    last_number: u32,
    epoch: u64,
}

/// The roots' numbers are beyond those of the inner nodes.
fn root(role: LockRole) -> u32 {
    u32::MAX - role as u32
}

impl Sites {
    fn find(&self, role: LockRole, frames: &[RawFrame], epoch: u64) -> Option<Arc<Answer>> {
        let mut parent = root(role);
        for &frame in frames.iter().filter(|_| epoch == self.epoch) {
            match self.nodes.get(&(parent, frame))? {
                Node::Inner(number) => parent = *number,
                Node::Leaf(answer) => return Some(Arc::clone(answer)),
            }
        }
        None
    }

    fn add(&mut self, role: LockRole, frames: &[RawFrame], epoch: u64, answer: Answer) {
        let Some((&last, inner)) = frames.split_last() else { return };
        if epoch != self.epoch || self.nodes.len().max(self.last_number as usize) >= MOST_NODES {
            *self = Self { epoch, ..Self::default() };
        }
        let mut parent = root(role);
        for &frame in inner {
            parent = match self.nodes.get(&(parent, frame)) {
                Some(Node::Inner(number)) => *number,
                _ => {
                    self.last_number += 1;
                    self.nodes.insert((parent, frame), Node::Inner(self.last_number));
                    self.last_number
                }
            };
        }
        self.nodes.insert((parent, last), Node::Leaf(answer.into()));
    }
}

#[derive(Default)]
pub(crate) struct LockNames {
    sites: RwLock<Sites>,
    /// When the reading so far will have been paid for.
    paid_at: Time,
}

impl LockNames {
    /// The name of the lock for which `thread` waits. `is_walked` says that `capture` has just taken its stack.
    pub fn find(
        &self,
        capture: &mut Capture,
        is_walked: bool,
        thread: &dyn JavaThread,
        role: LockRole,
        mode: Mode,
    ) -> Option<Arc<str>> {
        if !is_walked || mode.stack_depth() < DEPTH {
            capture.walk(thread, DEPTH);
        }
        let (frames, epoch) = capture.last_walk();
        let frames = &frames[..frames.len().min(MOST_FRAMES)];
        let known = self.sites.read().find(role, frames, epoch);
        let holds = |&(class, version): &(u64, u64)| thread.subtypes_version(class) == version;
        if let Some(answer) = known.filter(|answer| answer.premises.iter().all(holds)) {
            return answer.name.clone();
        }
        let Naming { field, frames: used, premises } = self.within_budget(|| thread.name_lock(frames, role))?;
        let name = field.map(|(class, field)| format!("{}.{}", names::class(&class), names::text(&field)).into());
        self.sites.write().add(role, frames.get(..used)?, epoch, Answer { name: name.clone(), premises });
        name
    }

    fn within_budget<R>(&self, read: impl FnOnce() -> Option<R>) -> Option<R> {
        let start = clock::now();
        (self.paid_at.get() <= start + CREDIT).then_some(())?;
        let (result, end) = (read(), clock::now());
        let paid_at = self.paid_at.get().max(start) + Nanos((end - start).0 * THRIFT);
        self.paid_at.set(paid_at.min(end + CREDIT + LONGEST_BAN));
        result
    }
}

impl TraceManager {
    /// Names the lock for which `thread` waits, if it has no name yet. `capture` has just taken that thread's stack.
    pub(crate) fn name_lock(
        &self,
        state: &LockState,
        capture: &mut Capture,
        thread: &dyn JavaThread,
        mode: Mode,
        still_waits: impl FnOnce() -> bool,
    ) {
        // A Java consumer is not told names.
        let Some(role) = state.unnamed_role().filter(|_| mode.to_file()) else { return };
        if let Some(name) = self.sources.locks.names.find(capture, true, thread, role, mode)
            && still_waits()
        {
            state.set_name(name);
        }
    }

    /// The same for another thread, which has not described its wait. It may have moved on, if it was not stopped.
    pub(super) fn name_awaited(
        &self,
        (wait, open): &(WaitId, OpenWait),
        capture: &mut Capture,
        thread: &dyn JavaThread,
        mode: Mode,
    ) {
        let is_same = |now: OpenWait| (now.java_id, now.since) == (open.java_id, open.since);
        let still_waits = || self.sources.waits.entry(*wait).and_then(|entry| *entry.lock()).is_some_and(is_same);
        open.state(self).inspect(|state| self.name_lock(state, capture, thread, mode, still_waits));
    }
}
