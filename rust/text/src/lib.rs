//! How evtrace spells labels, numbers and times. Every report and export has its names from here.

#![forbid(unsafe_code)]

mod labels;
mod numbers;
mod pattern;

pub use labels::{Name, printable, ranked, spell, spell_frame};
pub use numbers::{bytes, count, duration, number, percent, wall_time};
pub use pattern::Pattern;
