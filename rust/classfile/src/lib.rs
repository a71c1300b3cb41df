//! Reads class files, weaves into them the hooks of [locks](weave) and of [pools](lending), and [names](naming) locks.
//! It knows no JVM.

#![forbid(unsafe_code)]

mod bytes;
mod class;
mod code;
mod edits;
mod flow;
mod frames;
pub mod initialising;
pub mod instruction;
pub mod lending;
mod monitors;
pub mod naming;
pub mod parameters;
mod pool;
mod rules;
mod snippet;
mod synchronizers;
pub mod weave;

pub use class::{STATIC, SYNCHRONIZED, name_of, toggle_final};
