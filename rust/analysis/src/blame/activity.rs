//! Divides a hold by the samples of what its owner was doing.

use std::collections::VecDeque;

use evtrace_format::{Activity, Hold, LockId, Nanos, StackId, ThreadId};
use foldhash::HashMap;

/// The ticker comes at least this often, so a sample says nothing of what lies further away.
const REACH: Nanos = Nanos::millis(15);

/// A thread that took this long to answer was asleep or in native code, and answered as that ended.
const SLOW_ANSWER: Nanos = Nanos::millis(1);

/// Old samples are looked for each time that this many have come.
const PRUNE_EVERY: usize = 4096;

/// A thread had this stack for all of this time.
#[derive(Clone, Copy)]
struct Sample {
    from: Nanos,
    to: Nanos,
    stack: StackId,
}

/// Holds of one lock that end in the same place, and whose lengths are within a factor of four.
type Likeness = (LockId, StackId, u32);

#[derive(Default)]
pub(super) struct Activities {
    /// In time order.
    samples: HashMap<ThreadId, VecDeque<Sample>>,
    added: usize,
    /// What the latest sampled hold of each sort was doing.
    latest: HashMap<Likeness, StackId>,
    /// The result of [`Self::divide`].
    parts: Vec<(Nanos, StackId)>,
}

impl Activities {
    /// Samples from before the time that `needed_from` gives may be forgotten.
    pub fn add(
        &mut self,
        Activity { thread, stack, duration }: Activity,
        time: Nanos,
        needed_from: impl FnOnce() -> Nanos,
    ) {
        self.samples.entry(thread).or_default().push_back(Sample { from: time - duration, to: time, stack });
        self.added += 1;
        if self.added.is_multiple_of(PRUNE_EVERY) {
            self.forget_before(needed_from());
        }
    }

    fn forget_before(&mut self, time: Nanos) {
        self.samples.retain(|_, samples| {
            samples.drain(..samples.partition_point(|sample| sample.to < time));
            !samples.is_empty()
        });
    }

    /// Gives the end of each part of a hold that ends at `end`, and the stack in it. A hold that no
    /// sample hit is taken to be like the last one of its sort that was hit.
    pub fn divide(&mut self, hold: &Hold, end: Nanos) -> &[(Nanos, StackId)] {
        self.parts.clear();
        if self.added == 0 && !hold.unfinished {
            self.parts.push((end, StackId::UNKNOWN));
            return &self.parts;
        }
        let (start, likeness) = (end - hold.duration, (hold.lock, hold.stack, (hold.duration.0 | 1).ilog2() / 2));
        let all = self.samples.get(&hold.thread).filter(|_| hold.thread.is_known());
        let own = all.into_iter().flat_map(|all| all.range(all.partition_point(|sample| sample.to <= start)..));
        // An owner that has not answered since its last sample is still where the recording's end found it.
        let at_end = hold.unfinished.then_some(Sample { from: start, to: end, stack: hold.stack });

        let mut previous: Option<Sample> = None;
        for sample in own.copied().take_while(|sample| sample.to <= end).chain(at_end) {
            let known = previous.map_or(start, |previous| previous.to);
            let from = sample.from.max(known);
            // The time between two samples goes half to each, unless the first ended with its sleep.
            let running = previous.filter(|previous| previous.to - previous.from < SLOW_ANSWER);
            let split = running.map_or(known, |_| known + Nanos((from - known).0 / 2).min(REACH));
            running.inspect(|previous| extend(&mut self.parts, split, previous.stack));
            if from - REACH > split {
                extend(&mut self.parts, from - REACH, StackId::UNKNOWN);
            }
            extend(&mut self.parts, sample.to, sample.stack);
            previous = Some(sample);
        }
        let rest = match previous {
            Some(last) => {
                self.latest.insert(likeness, last.stack);
                extend(&mut self.parts, (last.to + REACH).min(end), last.stack);
                StackId::UNKNOWN
            }
            None if hold.duration > REACH => StackId::UNKNOWN,
            None => self.latest.get(&likeness).copied().unwrap_or_default(),
        };
        extend(&mut self.parts, end, rest);
        &self.parts
    }
}

fn extend(parts: &mut Vec<(Nanos, StackId)>, end: Nanos, stack: StackId) {
    match parts.last_mut() {
        Some(&mut (last_end, _)) if last_end >= end => {}
        Some(last) if last.1 == stack => last.0 = end,
        _ => parts.push((end, stack)),
    }
}
