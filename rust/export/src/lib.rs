//! Traces in the formats of other tools, with one module for each.
//!
//! ```no_run
//! use evtrace_analysis::{Aspect, Files, Filter, Source, Traces};
//!
//! let traces = Traces { paths: &["app.evt".into()], filter: &Filter::default(), opener: &Files };
//! evtrace_export::folded::write(&traces, Source::Locks, Aspect::OwnerStack, &mut std::io::stdout())?;
//! # Ok::<(), evtrace_analysis::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod dataset;
mod draft;
pub mod folded;
pub mod jfr;
pub mod jsonl;
pub mod otlp;
mod parquet;
pub mod perfetto;
pub mod pprof;
mod profile;
mod rows;
pub mod size;
mod stream;

pub use draft::Draft;
use evtrace_format::Nanos;
pub use stream::Input;

/// A time on a trace's clock, in nanoseconds since 1970.
fn since_1970(time: Nanos, wall_offset: i64) -> i64 {
    wall_offset.saturating_add_unsigned(time.0)
}

/// Neither pprof nor Spark has unsigned numbers.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
