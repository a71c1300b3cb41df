//! Whether a monitor that a thread enters or leaves is held further out too.
//!
//! The hooks count entries only while a monitor has waiters. No hook can follow a method's exit to see whether it was
//! the last, and JVMTI gives the count only by pausing the JVM. So unless the stack rules it out, the exit is kept until
//! the next thread has the monitor. `EvtraceMonitors` says which of them were releases.

use evtrace_classfile::{STATIC, SYNCHRONIZED};
use evtrace_runtime::vm::{JavaThread, RawFrame};
use evtrace_runtime::{Nanos, UnseenHold};

use crate::frames::Method;
use crate::jvm::{Jni, MethodId, Ref, jvmti};
use crate::threads::{Portrait, Subject};

/// An owner can enter a million times within one hold, and each exit that is noted takes a stack. So the next is noted
/// only after this long, or this fraction of the time since the first.
const LEAST_PATIENCE: Nanos = Nanos(200_000);
const PATIENCE_DIVISOR: u64 = 8;

pub(super) fn may_be_nested(thread: &Subject, lock: Ref) -> bool {
    let (jni, (frames, walk)) = (thread.jni, thread.frames());
    let may_hold = |(depth, &frame): (usize, &RawFrame)| {
        let method = Method::of(jni, MethodId(frame.code));
        match depth {
            0 => method.may_nest_at(frame),
            _ => method.is_in_block(frame) || locks_it(jni, MethodId(frame.code), method.modifiers, lock),
        }
    };
    !walk.complete || frames.iter().enumerate().any(may_hold)
}

/// Whether it is a synchronized method whose monitor this can be.
fn locks_it(jni: Jni, method: MethodId, modifiers: u16, lock: Ref) -> bool {
    let fits = |jni: Jni| {
        let class = jvmti().declaring_class(jni, method)?;
        Some(if modifiers & STATIC != 0 { jni.is_same(lock, class) } else { jni.is_instance(lock, class) })
    };
    modifiers & SYNCHRONIZED != 0 && jni.in_frame(0, fits).flatten().unwrap_or(true)
}

/// An exit that may be a release, with the time since the one before.
pub(super) struct Exit {
    /// Zero if the entry was not seen.
    pub since: Nanos,
    pub time: Nanos,
    pub owner: Portrait,
    /// No other exit lies in that time.
    pub is_one_hold: bool,
}

/// The holds of a monitor that the runtime has not been told of.
#[derive(Default)]
pub(super) struct Unseen {
    /// The ticker's sample of an owner whose entry no hook saw.
    pub sample: Option<Portrait>,
    /// The same, from after the first of the exits.
    pub later_sample: Option<Portrait>,
    pub exits: Vec<Exit>,
    /// The start and end of the holds that followed the last of those.
    pub rest: Option<(Nanos, Nanos)>,
}

impl Unseen {
    /// How long the hooks are to let further exits pass.
    pub fn patience(&self) -> Nanos {
        let span = self.exits.first().zip(self.exits.last()).map(|(first, last)| last.time - first.time);
        LEAST_PATIENCE.max(Nanos(span.unwrap_or_default().0 / PATIENCE_DIVISOR))
    }

    /// Whether the exits were releases. They were not if code further out, which has no hooks, was found to hold on.
    pub fn is_explained(&self) -> bool {
        let is_outside = |sample: &Portrait| {
            self.exits
                .iter()
                .all(|Exit { owner, .. }| sample.id() == owner.id() && sample.frames.len() < owner.frames.len())
        };
        !self.exits.is_empty() && !self.later_sample.as_ref().is_some_and(is_outside)
    }

    /// The holds, now that another thread has the monitor.
    pub fn holds(&self, now: Nanos) -> Vec<UnseenHold<'_>> {
        fn sampled(start: Nanos, end: Nanos, owner: Option<&Portrait>) -> UnseenHold<'_> {
            UnseenHold { start, end, owner: owner.map(|it| it as &dyn JavaThread), is_exact: false }
        }
        let ([first, ..], [.., last], true) = (&self.exits[..], &self.exits[..], self.is_explained()) else {
            return vec![sampled(Nanos::ZERO, now, self.later_sample.as_ref().or(self.sample.as_ref()))];
        };
        let before = (first.since != Nanos::ZERO).then(|| sampled(Nanos::ZERO, first.since, self.sample.as_ref()));
        let noted = self
            .exits
            .iter()
            .map(|exit| UnseenHold { is_exact: exit.is_one_hold, ..sampled(exit.since, exit.time, Some(&exit.owner)) });
        let rest = self.rest.map(|(start, end)| sampled(start, end, Some(&last.owner)));
        before.into_iter().chain(noted).chain(rest).collect()
    }
}
