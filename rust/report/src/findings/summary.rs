//! What every report on waits says beside its rows.

use evtrace_analysis::{Blocked, Coverage, Observation, Observer, Owner, Source};
use evtrace_format::{Catalog, Nanos};

use super::Hang;
use super::doubts::Doubts;
use super::hangs::Teller;

/// The waits of one source as a whole.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Which waits.
    pub source: Source,
    /// What the traces cover.
    pub coverage: Coverage,
    /// How many waits there are.
    pub waits: u64,
    /// Their time.
    pub total: Nanos,
    /// The part of that which ranks nothing, if findings were made: the time that threads took to wake after `notify`
    /// or `signal`; or of waits for work, those of the JVM's own threads.
    pub idle: Nanos,
    pub(super) doubts: Doubts,
    /// The part whose owner is estimated from samples.
    pub sampled: Nanos,
    /// The part that fell in the collector's pauses.
    pub in_gc_pauses: Nanos,
    /// The part that fell in other safepoints.
    pub in_other_pauses: Nanos,
    /// No filter leaves any of these out.
    pub hangs: Vec<Hang>,
}

/// How much waiting there was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// None is in the trace, but some may be missing from it.
    Unknown,
    /// No thread was blocked.
    None,
    /// Threads were blocked for less than 1% of the time traced.
    Slight,
    /// Anything else.
    Notable,
}

impl Summary {
    pub(crate) fn new(source: Source) -> Self {
        let (coverage, waits, total, sampled, in_gc_pauses, in_other_pauses, hangs) = Default::default();
        let (idle, doubts) = Default::default();
        Self { source, coverage, waits, total, idle, doubts, sampled, in_gc_pauses, in_other_pauses, hangs }
    }

    /// The nanoseconds for each operation, if all recordings have counted theirs.
    pub fn per_operation(&self) -> Option<f64> {
        self.coverage.has_operations().then(|| self.total.0 as f64 / self.coverage.operations)
    }

    /// Only a whole trace can show that there was little contention, or none.
    pub fn grade(&self) -> Grade {
        let (coverage, is_zero) = (&self.coverage, self.total == Nanos::ZERO);
        let is_partial = coverage.dropped_events > 0 || coverage.truncated || coverage.filters.is_some();
        match self.source {
            _ if !coverage.has(self.source) || (is_partial && is_zero) => Grade::Unknown,
            Source::Locks if is_zero => Grade::None,
            Source::Locks if (self.total - self.idle).0 < coverage.duration.0 / 100 && !is_partial => Grade::Slight,
            _ => Grade::Notable,
        }
    }
}

impl Observer for Summary {
    #[inline]
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        let mut time = Nanos::ZERO;
        for share in wait.shares {
            time += share.time;
            if matches!(share.owner, Owner::Thread(_, stack) if !stack.is_known()) {
                self.doubts.add(wait, share, catalog);
            }
            self.sampled += if share.sampled { share.time } else { Nanos::ZERO };
        }
        (self.waits, self.total) = (self.waits + u64::from(time > Nanos::ZERO) * wait.count, self.total + time);
    }

    fn observed(&mut self, observation: Observation, catalog: &Catalog) {
        match observation {
            Observation::Paused(pause, blocked) if pause.gc => self.in_gc_pauses += blocked,
            Observation::Paused(_, blocked) => self.in_other_pauses += blocked,
            Observation::Deadlock(cycle) => self.hangs.push(Teller(catalog).deadlock(cycle)),
            Observation::Leaks(leaks) => self.hangs.extend(Teller(catalog).leaks(leaks)),
            Observation::Starvation(starvation) => self.hangs.push(Teller(catalog).starvation(starvation)),
            Observation::Held(_) | Observation::Stuck(..) => {}
        }
    }
}
