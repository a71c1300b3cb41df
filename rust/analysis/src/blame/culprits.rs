//! Numbers those who can be blamed, so that their times are summed in an array.

use evtrace_format::{Nanos, StackId};

use super::Owner;
use crate::keys::{Numbering, entry};

/// Who is to blame for some time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Culprit {
    pub owner: Owner,
    /// Whether the owner is estimated from a sample.
    pub sampled: bool,
    /// What it was doing.
    pub activity: StackId,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct CulpritId(u32);

impl CulpritId {
    pub const HANDOFF: Self = Self(0);
    pub const NOBODY: Self = Self(1);
    pub const UNKNOWN: Self = Self(2);
    /// For skipped holds whose sample is not in the trace.
    pub const UNSAMPLED: Self = Self(3);
}

pub(super) struct Culprits(Numbering<Culprit>);

impl Default for Culprits {
    fn default() -> Self {
        let fixed = [(Owner::Handoff, false), (Owner::Nobody, false), (Owner::UNKNOWN, false), (Owner::UNKNOWN, true)];
        Self(fixed.map(|(owner, sampled)| Culprit { owner, sampled, activity: StackId::UNKNOWN }).into_iter().collect())
    }
}

impl Culprits {
    #[inline]
    pub fn id(&mut self, culprit: Culprit) -> CulpritId {
        CulpritId(self.0.insert_full(culprit).0 as u32)
    }

    #[inline]
    pub fn get(&self, id: CulpritId) -> Culprit {
        self.0[id.0 as usize]
    }
}

/// A time for each culprit. Emptying it takes only as long as there are culprits with time.
#[derive(Default)]
pub(super) struct Sums {
    times: Vec<Nanos>,
    touched: Vec<CulpritId>,
}

impl Sums {
    #[inline]
    pub fn add(&mut self, culprit: CulpritId, time: Nanos) {
        let sum = entry(&mut self.times, culprit.0 as usize);
        if *sum == Nanos::ZERO && time > Nanos::ZERO {
            self.touched.push(culprit);
        }
        *sum += time;
    }

    #[inline]
    pub fn drain(&mut self) -> impl Iterator<Item = (CulpritId, Nanos)> {
        self.touched.drain(..).map(|culprit| (culprit, std::mem::take(&mut self.times[culprit.0 as usize])))
    }
}
