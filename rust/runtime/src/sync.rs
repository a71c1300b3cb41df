//! What the buffer hand-over and a lock's gate are built from. `tests/loom.rs` compiles the same code over loom's types.

pub(crate) use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};
