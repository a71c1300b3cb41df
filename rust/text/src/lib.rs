//! How evtrace spells labels, numbers and times. Every report and export has its names from here.

#![forbid(unsafe_code)]

mod labels;
mod numbers;
mod pattern;

pub use labels::{Name, printable, ranked, spell, spell_frame};
pub use numbers::{bytes, count, duration, number, percent, wall_time};
pub use pattern::Pattern;

/// The warning for samples of methods from a JVM whose compiled loops have no safepoint polls.
pub const UNPOLLED_LOOPS: &str = "The samples are biased: this JVM compiled loops without safepoint polls, so the time \
    of a hot loop goes to the code after it, often its caller. Start the JVM with events=methods in its settings, or \
    with -XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000.";
