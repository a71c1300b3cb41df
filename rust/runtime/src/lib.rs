//! The part of evtrace that runs inside a JVM. It knows the JVM only through the traits in [`vm`].
//!
//! A front end makes one [`TraceManager`], gives each operating-system thread a [`Recorder`], and
//! calls the recorder from its hooks. Events go into that thread's buffer; a writer thread collects
//! the buffers and turns them into a file, or hands them to a Java [`consumer`].

mod buffers;
pub mod clock;
mod commands;
pub mod config;
pub mod consumer;
mod control;
mod intern;
mod kernel;
mod manager;
mod mode;
mod random;
mod recorder;
mod slab;
mod sources;
mod statistics;
mod sync;
mod threads;
mod ticker;
pub mod vm;
mod writer;

pub use commands::Command;
pub use control::ControlError;
pub use evtrace_format::{Cause, Nanos, Outcome, WaitId, shorten};
pub use manager::{BROKEN, TraceManager};
pub use recorder::Recorder;
pub use sources::locks::pools::{Creation, Given, ItemKey, PoolKey, TakeEnd, Way};
pub use sources::locks::{Attempt, LockHandle, LockRole, NamedThread, SharedRelease, Target, UnseenHold, layout};
pub use sources::{Source, compiler};
