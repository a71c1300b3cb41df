//! The part of evtrace that runs inside a JVM. It knows the JVM only through the traits in [`vm`].
//!
//! A front end makes one [`TraceManager`], gives each operating-system thread a [`Recorder`], and
//! calls the recorder from its hooks. Events go into that thread's buffer; a writer thread collects
//! the buffers and turns them into a file, or hands them to a Java [`consumer`].

mod activity;
mod allocations;
mod buffers;
pub mod clock;
mod commands;
pub mod compiler;
pub mod config;
pub mod consumer;
mod control;
mod intern;
mod locks;
mod manager;
mod methods;
mod mode;
mod parks;
mod pauses;
mod random;
mod recorder;
mod slab;
mod snapshot;
mod statistics;
mod sync;
mod threads;
mod ticker;
pub mod vm;
mod writer;

pub use commands::Command;
pub use control::ControlError;
pub use evtrace_format::{Cause, Nanos, Outcome, WaitId, shorten};
pub use locks::{Attempt, LOCK_STATE_BYTES, LockHandle, LockRole, NamedThread, SharedRelease, Target, layout};
pub use manager::{BROKEN, TraceManager};
pub use mode::Mode;
pub use recorder::Recorder;
