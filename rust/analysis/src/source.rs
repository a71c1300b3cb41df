//! The sorts of events that can be analysed.

use crate::Aspect;

/// What to look at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// Blocking on locks. The owner is the thread that held the lock.
    Locks,
    /// Waits for work. The owner is the thread that ended the wait.
    Waits,
    /// Samples of allocations.
    Alloc,
    /// Samples of running methods.
    Methods,
    /// Just-in-time compilations.
    Compiler,
}

impl Source {
    /// Every source.
    pub const ALL: [Self; 5] = [Self::Locks, Self::Waits, Self::Alloc, Self::Methods, Self::Compiler];

    /// Its name in a recording's settings.
    pub fn name(self) -> &'static str {
        ["locks", "waits", "alloc", "methods", "compiler"][self as usize]
    }

    /// Whether its events are waits, which [`Blame`](crate::Blame) explains.
    pub fn has_waits(self) -> bool {
        matches!(self, Self::Locks | Self::Waits)
    }

    /// The aspects by which its events can be grouped.
    pub fn aspects(self) -> impl Iterator<Item = Aspect> {
        Aspect::ALL.iter().copied().filter(move |aspect| aspect.fits(self))
    }
}
