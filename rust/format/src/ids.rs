//! Typed handles and times.

use std::ops::{Add, AddAssign, Sub};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// Stands for one that is not known.
            pub const UNKNOWN: Self = Self(0);

            /// Whether this is anything but [`Self::UNKNOWN`].
            pub fn is_known(self) -> bool {
                self != Self::UNKNOWN
            }
        }
    )*};
}

ids! {
    /// Refers to a [`Method`](crate::Method).
    MethodId,
    /// Refers to a [`Stack`](crate::Stack).
    StackId,
    /// Refers to a [`Thread`](crate::Thread).
    ThreadId,
    /// Refers to a [`Lock`](crate::Lock).
    LockId,
    /// Refers to a [text](crate::Definition::text), such as the name of a class or of a compiler phase.
    TextId,
    /// Refers to a [`Process`](crate::Process).
    ProcessId,
    /// Ties the events of one wait together. It is used again once that wait has ended.
    WaitId,
}

/// A duration, or an instant on the clock of `System.nanoTime()`. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Nanos(pub u64);

impl Nanos {
    /// No time at all.
    pub const ZERO: Self = Self(0);

    /// A number of microseconds.
    pub const fn micros(micros: u64) -> Self {
        Self(micros * 1_000)
    }

    /// A number of milliseconds.
    pub const fn millis(millis: u64) -> Self {
        Self(millis * 1_000_000)
    }
}

impl Add for Nanos {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Nanos {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Nanos {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}
