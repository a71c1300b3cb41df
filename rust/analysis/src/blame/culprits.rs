//! Numbers those who can be blamed, so that their times are summed in an array.

use evtrace_format::{Nanos, StackId};
use foldhash::HashMap;

use super::Owner;
use crate::keys::entry;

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

pub(super) struct Culprits {
    all: Vec<Culprit>,
    ids: HashMap<Culprit, CulpritId>,
}

impl Default for Culprits {
    fn default() -> Self {
        let mut culprits = Self { all: Vec::new(), ids: HashMap::default() };
        for (owner, sampled) in
            [(Owner::Handoff, false), (Owner::Nobody, false), (Owner::UNKNOWN, false), (Owner::UNKNOWN, true)]
        {
            culprits.id(Culprit { owner, sampled, activity: StackId::UNKNOWN });
        }
        culprits
    }
}

impl Culprits {
    #[inline]
    pub fn id(&mut self, culprit: Culprit) -> CulpritId {
        *self.ids.entry(culprit).or_insert_with(|| {
            self.all.push(culprit);
            CulpritId(self.all.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn get(&self, id: CulpritId) -> Culprit {
        self.all[id.0 as usize]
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
