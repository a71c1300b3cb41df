//! What front ends read of a lock's state directly. Java asks for these as it starts, and C++ is checked against them.

use std::mem::offset_of;

use super::gate;
use super::state::{self, LockState};

/// The distance between the states of consecutive handles.
pub const STATE_BYTES: usize = state::LOCK_STATE_BYTES;

/// The offset of the `u32` that has the bits below.
pub const WORD: usize = offset_of!(LockState, gate.word);

/// The offset of the handle, a `u32`.
pub const HANDLE: usize = offset_of!(LockState, gate.handle);

/// The offset of a `u64` that is zero if the next acquisition is to be reported.
pub const ACQUIRED_AT: usize = offset_of!(LockState, gate.acquired_at);

/// The offset of a `u32` to which the owner adds one as it releases a lock that is [`RESTING`] and not [`ARMED`].
/// A front end does so for all such releases of a lock, or for none. It may save them up until it next reports one.
pub const UNSEEN: usize = offset_of!(LockState, unseen);

/// Acquisitions and releases are to be reported.
pub const ARMED: u32 = gate::ARMED;

/// While this is set and [`ARMED`] is not, a thread that fails to get the lock is to say so.
pub const RESTING: u32 = gate::RESTING;

/// In the word that says whether parks are wanted: without this, only their beginnings are.
pub const WHOLE_PARKS: u32 = crate::sources::parks::WHOLE;

/// One of these is set while the lock is armed or has waiters.
pub const IN_USE: u32 = ARMED | !(gate::ONE_WAITER - 1);
