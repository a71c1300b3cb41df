//! Works out from a trace whose code made which threads wait.
//!
//! [`Blame`] splits each wait among the threads that held the lock meanwhile, and shows the result
//! to an [`Observer`]. A [`Table`] is an observer that sums the waits by any [`Aspect`]s.
//! [`Allocations`], [`Methods`] and [`Compilations`] do the same for the other sources of events.
//! A [`Filter`] narrows any of them, and [`Chains`] lists the waits whose owners were waiting too.
//!
//! ```no_run
//! use evtrace_analysis::{Aspect, Blame, Source, Table, open};
//! use evtrace_format::Catalog;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut catalog = Catalog::default();
//! let mut reader = open(std::fs::File::open("app.evt")?, &mut catalog)?;
//! let mut table = Table::new(&[Aspect::Method, Aspect::OwnerMethod]);
//! let mut blame = Blame::new(Source::Locks, table.needs_owner_threads());
//! while let Some(item) = reader.next(&mut catalog) {
//!     blame.feed(&item, &catalog, &mut table);
//! }
//! for row in table.rows() {
//!     println!("{} waited {} ns for {}", row.key[0], row.time.0, row.key[1]);
//! }
//! # Ok(())
//! # }
//! ```

#![forbid(unsafe_code)]

mod allocations;
mod aspect;
mod blame;
mod chains;
mod charge;
mod compiler;
mod distribution;
mod filter;
mod input;
mod keys;
mod labels;
mod methods;
pub mod names;
mod share_map;
mod table;
mod tables;
mod tally;

pub use allocations::{Allocated, Allocations, allocation_weight};
pub use aspect::Aspect;
pub use blame::{Blame, Blocked, DeadlockLink, Detail, Held, Link, Observer, Owner, Paused, Share, Source};
pub use chains::{ChainRow, ChainStep, Chains};
pub use compiler::{Compilations, Compiling, InliningRow};
pub use distribution::{Distribution, Spread};
pub use filter::{Filter, Moment, Pattern, Selection};
pub use input::open;
pub use labels::{SampleLabels, ShareLabels};
pub use methods::{MethodRow, Methods, Sampled};
pub use table::{Row, Table};
pub use tables::Tables;
