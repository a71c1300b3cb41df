//! Numbers those who can be blamed, so that their times are summed in an array.

use evtrace_format::{Nanos, ThreadId};

use super::Owner;
use crate::keys::{Numbering, entry};
use crate::{Doing, State};

/// Who is to blame for some time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Culprit {
    pub owner: Owner,
    /// Whether the owner is estimated from a sample.
    pub sampled: bool,
    /// What it was doing.
    pub doing: Doing,
}

impl Culprit {
    /// A sample that stands for short holds.
    pub fn sample(owner: Owner) -> Self {
        Self { owner, sampled: true, doing: Doing { state: State::Running, ..Doing::default() } }
    }

    /// The same for all that differ only in their thread, unless that is all that is known of them.
    pub fn sort(self) -> Self {
        match self.owner {
            Owner::Thread(_, stack) if stack.is_known() => {
                Self { owner: Owner::Thread(ThreadId::UNKNOWN, stack), ..self }
            }
            _ => self,
        }
    }
}

/// A culprit's number times [`SLOTS`]. The numbers in between are for the handoffs after it, one for each cause.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct CulpritId(u32);

const SLOTS: u32 = 8;

impl CulpritId {
    pub const UNKNOWN: Self = Self(0);
    pub const NOBODY: Self = Self(SLOTS);
    /// For skipped holds whose sample is not in the trace.
    pub const UNSAMPLED: Self = Self(2 * SLOTS);

    /// A handoff with this cause, after the same release as this.
    #[inline]
    pub fn then(self, cause: State) -> Self {
        Self(self.0 - self.0 % SLOTS + 1 + cause as u32)
    }

    /// Whether this is the plain handoff after `holder`.
    #[inline]
    pub fn follows(self, holder: Self) -> bool {
        self == holder.then(State::Waking)
    }
}

pub(super) struct Culprits(Numbering<Culprit>);

impl Default for Culprits {
    fn default() -> Self {
        let plain = |owner: Owner| Culprit { owner, sampled: false, doing: Doing::default() };
        Self(Numbering::from_iter([plain(Owner::UNKNOWN), plain(Owner::Nobody), Culprit::sample(Owner::UNKNOWN)]))
    }
}

impl Culprits {
    #[inline]
    pub fn id(&mut self, culprit: Culprit) -> CulpritId {
        CulpritId(self.0.insert_full(culprit).0 as u32 * SLOTS)
    }

    #[inline]
    pub fn get(&self, id: CulpritId) -> Culprit {
        let holder = self.0[(id.0 / SLOTS) as usize];
        let Some(cause) = (id.0 % SLOTS).checked_sub(1) else { return holder };
        let doing = Doing { stack: holder.owner.ids().1, state: State::OF_HANDOFFS[cause as usize] };
        Culprit { owner: Owner::Handoff, sampled: false, doing }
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
