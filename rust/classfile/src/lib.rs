//! Reads class files, [weaves](weave) calls of the lock hooks into them, and [names](naming) locks. It knows no JVM.

#![forbid(unsafe_code)]

mod bytes;
mod class;
mod code;
mod edits;
mod flow;
mod frames;
pub mod initialising;
pub mod instruction;
mod monitors;
pub mod naming;
pub mod parameters;
mod pool;
mod rules;
mod snippet;
mod synchronizers;
pub mod weave;

pub use class::{STATIC, SYNCHRONIZED, toggle_final};
