//! The evtrace event schema, and the reading and writing of trace files.
//!
//! A trace is a [file header](chunk::FILE_HEADER) followed by checksummed chunks, each of which
//! decodes alone. [`Encoder`] and [`chunk::seal`] make chunks. [`TraceReader`] turns a file back
//! into [`Event`]s in time order, whose ids refer to a [`Catalog`]. `docs/trace-format.md`
//! describes the bytes.

#![forbid(unsafe_code)]

mod catalog;
pub mod chunk;
mod decoder;
mod definition;
mod encoder;
mod error;
mod field;
#[cfg(unix)]
pub mod files;
mod ids;
#[cfg(test)]
mod java;
pub mod limits;
mod merge;
mod prefetch;
mod reader;
mod scanner;
mod schema;
pub mod series;
pub mod units;
mod wire;

pub use catalog::{Catalog, Process};
pub use chunk::{ChunkInfo, Shortfall};
pub use definition::{Definition, Frame, Lock, LockKind, Method, Stack, Thread};
pub use encoder::{Definitions, Encoder};
pub use error::{Malformed, OpenError, Warning};
pub use field::{IdMap, Value};
pub use ids::{LockId, MethodId, Nanos, ProcessId, StackId, TextId, ThreadId, WaitId};
pub use reader::{Item, Summary, TraceReader};
pub use schema::*;
pub use wire::{Record, Records, Sink, shorten};
