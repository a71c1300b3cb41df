//! What the buffer hand-over is built from. `tests/loom.rs` compiles the same code over loom's types.

pub(crate) use std::sync::atomic::AtomicPtr;
pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};
