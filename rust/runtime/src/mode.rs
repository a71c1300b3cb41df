//! What hooks need to know of the current recording, in one word.

use crate::Source;
use crate::config::{Config, Destination};

/// Zero while there is no recording. Front ends read the word directly, for the bit of each [`Source`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Mode(pub u32);

impl Mode {
    const EXACT: u32 = 4;
    const JAVA: u32 = 8;
    const NO_FILE: u32 = 1 << 15;
    const DEPTH_SHIFT: u32 = 16;

    pub fn of(config: &Config) -> Self {
        let exact = if config.exact { Self::EXACT } else { 0 };
        let java = match config.consumer {
            Destination::File => 0,
            Destination::Java => Self::JAVA | Self::NO_FILE,
            Destination::Both => Self::JAVA,
        };
        Self(config.events.0 | exact | java | (config.stack_depth as u32) << Self::DEPTH_SHIFT)
    }

    /// With `vm_lock`, the mode in which [`Self::locks`] speaks of the JVM's mutexes.
    #[inline]
    pub fn for_lock(self, vm_lock: bool) -> Self {
        const LOCKS: u32 = Source::Locks as u32;
        const OWN: u32 = LOCKS | Source::Steps as u32;
        if vm_lock { Self(self.0 & !OWN | if self.has(Source::VmLocks) { LOCKS } else { 0 }) } else { self }
    }

    pub fn recording(self) -> bool {
        self.0 != 0
    }

    pub fn has(self, source: Source) -> bool {
        self.0 & source as u32 != 0
    }

    pub fn locks(self) -> bool {
        self.has(Source::Locks)
    }

    /// The Java API has no use for steps.
    #[inline]
    pub fn steps(self) -> bool {
        self.has(Source::Steps) && !self.to_java()
    }

    pub fn exact(self) -> bool {
        self.0 & Self::EXACT != 0
    }

    /// A Java consumer gets each thread's events apart, so it is given whole waits, not their ends.
    pub fn to_java(self) -> bool {
        self.0 & Self::JAVA != 0
    }

    pub fn to_file(self) -> bool {
        self.0 & Self::NO_FILE == 0
    }

    pub fn stack_depth(self) -> usize {
        (self.0 >> Self::DEPTH_SHIFT) as usize
    }
}
