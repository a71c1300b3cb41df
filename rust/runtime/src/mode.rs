//! What hooks need to know of the current recording, in one word.

use crate::config::{Config, Destination};

/// Zero while there is no recording. Front ends read the word directly, for the bits that are public.
#[derive(Clone, Copy, Default)]
pub struct Mode(pub(crate) u32);

impl Mode {
    /// Contention on the program's locks is recorded.
    pub const LOCKS: u32 = 1;
    const WAITS: u32 = 2;
    const EXACT: u32 = 4;
    const JAVA: u32 = 8;
    /// Contention on the JVM's mutexes is recorded.
    pub const VM_LOCKS: u32 = 16;
    /// Allocations are sampled.
    pub const ALLOC: u32 = 32;
    /// Compilations are recorded.
    pub const COMPILER: u32 = 64;
    const METHODS: u32 = 128;
    const DEPTH_SHIFT: u32 = 16;

    pub(crate) fn of(config: &Config) -> Self {
        let bits = [
            (config.events.locks, Self::LOCKS),
            (config.events.waits, Self::WAITS),
            (config.exact, Self::EXACT),
            (config.consumer == Destination::Java, Self::JAVA),
            (config.vm_events.vm_locks, Self::VM_LOCKS),
            (config.vm_events.alloc, Self::ALLOC),
            (config.vm_events.compiler, Self::COMPILER),
            (config.vm_events.methods, Self::METHODS),
        ];
        let depth = (config.stack_depth as u32) << Self::DEPTH_SHIFT;
        Self(bits.into_iter().filter(|&(on, _)| on).fold(depth, |word, (_, bit)| word | bit))
    }

    /// With `vm_lock`, the mode in which [`Self::locks`] speaks of the JVM's mutexes.
    #[inline]
    pub(crate) fn for_lock(self, vm_lock: bool) -> Self {
        if vm_lock { Self(self.0 & !Self::LOCKS | u32::from(self.0 & Self::VM_LOCKS != 0)) } else { self }
    }

    pub(crate) fn recording(self) -> bool {
        self.0 != 0
    }

    pub(crate) fn locks(self) -> bool {
        self.0 & Self::LOCKS != 0
    }

    pub(crate) fn waits(self) -> bool {
        self.0 & Self::WAITS != 0
    }

    pub(crate) fn alloc(self) -> bool {
        self.0 & Self::ALLOC != 0
    }

    pub(crate) fn methods(self) -> bool {
        self.0 & Self::METHODS != 0
    }

    pub(crate) fn compiler(self) -> bool {
        self.0 & Self::COMPILER != 0
    }

    pub(crate) fn exact(self) -> bool {
        self.0 & Self::EXACT != 0
    }

    /// A Java consumer gets each thread's events apart, so it is given whole waits, not their ends.
    pub(crate) fn to_java(self) -> bool {
        self.0 & Self::JAVA != 0
    }

    pub(crate) fn stack_depth(self) -> usize {
        (self.0 >> Self::DEPTH_SHIFT) as usize
    }
}
