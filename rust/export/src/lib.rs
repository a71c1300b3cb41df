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

use std::fs::File;
use std::io;
use std::path::Path;

use evtrace_format::Nanos;
pub use stream::Input;
use tempfile::NamedTempFile;

/// A hidden file beside `path`, which is removed unless it is renamed.
pub fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made here, since those of the crate are for their owner's eyes only.
    tempfile::Builder::new().prefix(".evtrace-").suffix(".tmp").make_in(folder, |draft| File::create_new(draft))
}

/// A time on a trace's clock, in nanoseconds since 1970.
fn since_1970(time: Nanos, wall_offset: i64) -> i64 {
    wall_offset.saturating_add_unsigned(time.0)
}

/// Neither pprof nor Spark has unsigned numbers.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
