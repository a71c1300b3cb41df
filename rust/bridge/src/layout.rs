//! Holds the constants that C++ is given against the runtime's, so that none can differ.

use evtrace_runtime::{Source, layout};
use static_assertions::const_assert_eq;

use crate::ffi::{LockLayout, ModeBit};

const_assert_eq!(0, layout::WORD);
const_assert_eq!(LockLayout::Armed.repr, layout::ARMED);
const_assert_eq!(LockLayout::Resting.repr, layout::RESTING);
const_assert_eq!(LockLayout::HandleOffset.repr as usize, layout::HANDLE);
const_assert_eq!(LockLayout::AcquiredAtOffset.repr as usize, layout::ACQUIRED_AT);
const_assert_eq!(LockLayout::UnseenOffset.repr as usize, layout::UNSEEN);
const_assert_eq!(LockLayout::StateBytes.repr as usize, layout::STATE_BYTES);

const_assert_eq!(ModeBit::Locks.repr, Source::Locks as u32);
const_assert_eq!(ModeBit::VmLocks.repr, Source::VmLocks as u32);
const_assert_eq!(ModeBit::Alloc.repr, Source::Alloc as u32);
const_assert_eq!(ModeBit::Compiler.repr, Source::Compiler as u32);
