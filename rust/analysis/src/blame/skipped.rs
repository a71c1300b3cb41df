//! Estimates whose the skipped holds of a hot lock were, and how long.
//!
//! A sample is picked in proportion to its length. So the time that it stands for is fair, but the holds that happen
//! to follow it are not its own: a site with long holds would be given those of one with short ones. Instead it stands
//! for as many holds of its own length as fill that time. Those numbers are then scaled to the count of the whole batch.

use evtrace_format::{LockId, Nanos, ShortHolds, StackId, ThreadId};

use super::{Held, Observation, Output};
use crate::keys::entry;

/// So many samples make the scale of a batch steady.
const BATCH: usize = 1024;

/// A shorter time tells only of the clock.
const SHORTEST: Nanos = Nanos(20);

#[derive(Default)]
struct Batch {
    /// That of the latest sample.
    length: Option<Nanos>,
    /// Their counts are yet to be set.
    samples: Vec<Held>,
    count: u64,
}

/// By lock.
#[derive(Default)]
pub(super) struct Skipped(Vec<Option<Box<Batch>>>);

impl Skipped {
    #[inline]
    fn batch(&mut self, lock: LockId) -> &mut Batch {
        entry(&mut self.0, lock.0 as usize).get_or_insert_default()
    }

    pub fn sample(&mut self, lock: LockId, length: Nanos) {
        self.batch(lock).length = Some(length);
    }

    /// `owner` is that of the latest sample.
    pub fn add(&mut self, run: ShortHolds, owner: (ThreadId, StackId), out: &mut Output) {
        let ShortHolds { lock, held: time, count, .. } = run;
        let batch = self.batch(lock);
        let duration = batch.length.unwrap_or(Nanos(time.0 / u64::from(count.max(1))));
        match batch.samples.last_mut().filter(|last| (last.owner, last.duration) == (owner, duration)) {
            Some(last) => last.time += time,
            None => batch.samples.push(Held { lock, duration, time, owner, is_estimate: true, ..Held::default() }),
        }
        batch.count += u64::from(count);
        if batch.samples.len() >= BATCH {
            batch.report(out);
        }
    }

    pub fn finish(self, out: &mut Output) {
        self.0.into_iter().flatten().for_each(|mut batch| batch.report(out));
    }
}

impl Batch {
    fn report(&mut self, out: &mut Output) {
        let weight = |sample: &Held| sample.time.0.max(1) as f64 / sample.duration.max(SHORTEST).0 as f64;
        let (whole, count) = (self.samples.iter().map(weight).sum::<f64>(), std::mem::take(&mut self.count));
        let (mut passed, mut given) = (0.0, 0);
        for sample in self.samples.drain(..) {
            passed += weight(&sample);
            let due = (passed / whole * count as f64).round() as u64;
            let count = due - std::mem::replace(&mut given, due);
            out.observer.observed(Observation::Held(&Held { count, ..sample }), out.catalog);
        }
    }
}
