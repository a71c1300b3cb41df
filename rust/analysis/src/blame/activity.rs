//! Divides a hold by the samples of what its owner was doing.

use evtrace_format::{Activity, Hold, LockId, Nanos, StackId};
use foldhash::HashMap;

use super::portion::scale;
use super::series::{Series, Timed};

/// The ticker comes at least this often, so a sample says nothing of what lies further away.
pub(super) const REACH: Nanos = Nanos::millis(15);

/// A thread that took this long to answer was asleep or in native code, and answered as that ended.
const SLOW_ANSWER: Nanos = Nanos::millis(1);

/// A thread had this stack for all of this time.
type Sample = Timed<StackId>;

/// Holds of one lock that end in the same place, and whose lengths are within a factor of four.
pub(super) type Likeness = (LockId, StackId, u32);

pub(super) fn likeness(hold: &Hold) -> Likeness {
    (hold.lock, hold.stack, (hold.duration.0 | 1).ilog2() / 2)
}

#[derive(Default)]
pub(super) struct Activities {
    samples: Series<StackId>,
    /// The parts of the latest sampled hold of each sort, with their ends counted from its start.
    latest: HashMap<Likeness, Vec<(Nanos, StackId)>>,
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
        self.samples.add(thread, Sample { from: time - duration, to: time, value: stack }, needed_from);
    }

    /// Gives the end of each part of a hold that ends at `end`, and the stack in it. A hold that no
    /// sample hit is taken to be like the last one of its sort that was hit.
    pub fn divide(&mut self, hold: &Hold, end: Nanos) -> &[(Nanos, StackId)] {
        self.parts.clear();
        if self.samples.is_unused() && !hold.unfinished {
            self.parts.push((end, StackId::UNKNOWN));
            return &self.parts;
        }
        let (start, likeness) = (end - hold.duration, likeness(hold));
        // An owner that has not answered since its last sample is still where the recording's end found it.
        let at_end = hold.unfinished.then_some(Sample { from: start, to: end, value: hold.stack });

        let mut previous: Option<Sample> = None;
        for sample in self.samples.ending_in(hold.thread, start, end).chain(at_end) {
            let known = previous.map_or(start, |previous| previous.to);
            let from = sample.from.max(known);
            // The time between two samples goes half to each, unless the first ended with its sleep.
            let running = previous.filter(|previous| previous.to - previous.from < SLOW_ANSWER);
            let split = running.map_or(known, |_| known + Nanos((from - known).0 / 2).min(REACH));
            running.inspect(|previous| extend(&mut self.parts, split, previous.value));
            if from - REACH > split {
                extend(&mut self.parts, from - REACH, StackId::UNKNOWN);
            }
            extend(&mut self.parts, sample.to, sample.value);
            previous = Some(sample);
        }
        if let Some(last) = previous {
            extend(&mut self.parts, (last.to + REACH).min(end), last.value);
            extend(&mut self.parts, end, StackId::UNKNOWN);
            let latest = self.latest.entry(likeness).or_default();
            latest.clear();
            latest.extend(self.parts.iter().map(|&(time, stack)| (time - start, stack)));
        } else if let Some(like @ &[.., (length @ Nanos(1..), _)]) = self.latest.get(&likeness).map(Vec::as_slice) {
            for &(time, stack) in like {
                extend(&mut self.parts, start + Nanos(scale(hold.duration.0, time.0, length.0)), stack);
            }
        } else {
            self.parts.push((end, StackId::UNKNOWN));
        }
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
