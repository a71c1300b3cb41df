//! For each thread: when it was blocked, and by whom.

use std::ops::Range;

use evtrace_format::{Catalog, Nanos, ThreadId};
use foldhash::HashMap;

use super::division::Division;
use super::portion::Portion;
use super::{Link, Owner};

/// Fewer steps than this are not worth pruning.
const FEW: usize = 1 << 17;

/// One endless wait makes all later steps needed. Beyond this many, the older ones go all the same.
const MOST: usize = 1 << 22;

/// A thread under any of its names: a renamed one has several ids in the trace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Identity(u64);

impl Identity {
    pub fn of(thread: ThreadId, catalog: &Catalog) -> Option<Self> {
        catalog.thread(thread).map(|thread| Self(thread.java_id))
    }
}

/// One share of one of a thread's waits.
pub(super) struct Step {
    pub portion: Portion,
    pub waiter: Link,
    pub owner: Owner,
    pub sampled: bool,
}

#[derive(Default)]
pub(super) struct Past {
    /// In time order.
    steps: Vec<Step>,
    /// Steps before this time have been dropped, but for those on [`Pasts::islands`].
    forgotten_until: Nanos,
}

impl Past {
    pub fn steps_in(&self, span: Range<Nanos>) -> impl Iterator<Item = &Step> {
        let first = self.steps.partition_point(|step| step.portion.end <= span.start);
        self.steps[first..].iter().take_while(move |step| step.portion.start < span.end)
    }

    fn forget_until(&mut self, time: Nanos, islands: &[Range<Nanos>]) {
        let count = self.steps.partition_point(|step| step.portion.end <= time);
        let is_lost =
            |step: &mut Step| island_after(islands, step.portion.start).is_none_or(|it| it.start >= step.portion.end);
        if let Some(last) = self.steps.extract_if(..count, is_lost).last() {
            self.forgotten_until = self.forgotten_until.max(last.portion.end);
        }
        self.steps.shrink_to(2 * self.steps.len());
    }
}

/// The first that ends after `time`.
fn island_after(islands: &[Range<Nanos>], time: Nanos) -> Option<&Range<Nanos>> {
    islands.get(islands.partition_point(|island| island.end <= time))
}

#[derive(Default)]
pub(super) struct Pasts {
    threads: HashMap<Identity, Past>,
    steps: usize,
    /// The number of steps that the last pruning left.
    pruned_to: usize,
    /// The time up to which that went.
    horizon: Nanos,
    /// The earlier times whose steps it left, in order. A wait for a class's initialiser is explained only at the end.
    islands: Vec<Range<Nanos>>,
}

impl Pasts {
    pub fn of(&self, thread: Identity) -> Option<&Past> {
        self.threads.get(&thread)
    }

    /// From when on a past is known in some span.
    pub fn remembered(&self, past: &Past, span: &Range<Nanos>) -> Nanos {
        let time = past.forgotten_until.clamp(span.start, span.end);
        if time > span.start && self.has_island(span) { span.start } else { time }
    }

    fn has_island(&self, span: &Range<Nanos>) -> bool {
        island_after(&self.islands, span.start).is_some_and(|it| it.start <= span.start && span.end <= it.end)
    }

    pub fn add(&mut self, waiter: Link, start: Nanos, division: &Division, catalog: &Catalog) {
        let Some(thread) = Identity::of(waiter.thread, catalog) else { return };
        let steps = &mut self.threads.entry(thread).or_default().steps;
        let shares = division.shares.iter().zip(&division.portions);
        let new = shares.map(|(share, &portion)| Step { portion, waiter, owner: share.owner, sampled: share.sampled });
        // A wait that timed out may be explained after the thread's later ones.
        if steps.last().is_some_and(|last| last.portion.start > start) {
            let place = steps.partition_point(|step| step.portion.start <= start);
            steps.splice(place..place, new);
        } else {
            steps.extend(new);
        }
        self.steps += division.shares.len();
    }

    /// Steps that end by `time` are no longer needed, unless they reach into one of the `needed` spans.
    pub fn prune(&mut self, time: Nanos, mut needed: Vec<Range<Nanos>>) {
        if self.steps < (2 * self.pruned_to).clamp(FEW, MOST) {
            return;
        }
        needed.retain(|span| span.start < time && (span.start >= self.horizon || self.has_island(span)));
        needed.sort_unstable_by_key(|span| span.start);
        needed.dedup_by(|next, last| (next.start <= last.end).then(|| last.end = last.end.max(next.end)).is_some());
        self.islands = needed;
        self.forget_until(time);
        if self.steps > MOST / 2 {
            self.islands.clear();
            let steps = self.threads.values().flat_map(|past| &past.steps);
            let mut ends: Vec<_> = steps.map(|step| step.portion.end).collect();
            self.forget_until(*ends.select_nth_unstable(self.steps - MOST / 2).1);
        }
        self.pruned_to = self.steps;
    }

    fn forget_until(&mut self, time: Nanos) {
        self.horizon = self.horizon.max(time);
        self.threads.values_mut().for_each(|past| past.forget_until(time, &self.islands));
        self.steps = self.threads.values().map(|past| past.steps.len()).sum();
    }
}

#[cfg(test)]
mod tests {
    use evtrace_format::{LockId, StackId};

    use super::*;

    #[test]
    fn an_old_wait_keeps_only_the_steps_of_its_own_time() {
        let waiter = Link { thread: ThreadId(1), stack: StackId(1), lock: LockId(1) };
        let step = |at: u64| Portion::whole(Nanos(10 * at), Nanos(10 * at + 10));
        let steps = (0..FEW as u64).map(|at| Step { portion: step(at), waiter, owner: Owner::UNKNOWN, sampled: false });
        let threads = HashMap::from_iter([(Identity(1), Past { steps: steps.collect(), ..Past::default() })]);
        let (mut pasts, old) = (Pasts { threads, steps: FEW, ..Pasts::default() }, Nanos(105)..Nanos(125));
        pasts.prune(step(FEW as u64 - 5).start, vec![old.clone()]);
        let past = pasts.of(Identity(1)).unwrap();
        assert_eq!((pasts.steps, past.steps_in(old.clone()).count()), (3 + 5, 3));
        assert_eq!([&old, &(Nanos(200)..Nanos(300))].map(|span| pasts.remembered(past, span).0), [105, 300]);
    }
}
