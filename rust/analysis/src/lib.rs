//! Works out from a trace whose code made which threads wait.
//!
//! [`Blame`] splits each wait among the threads that held the lock meanwhile, and shows the result
//! to an [`Observer`]. A [`Table`] is an observer that sums the waits by any [`Aspect`]s.
//! [`Allocations`], [`Methods`] and [`Compilations`] do the same for the other sources of events.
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
mod compiler;
mod distribution;
mod input;
mod keys;
mod methods;
pub mod names;
mod table;

pub use allocations::{Allocated, Allocations};
pub use aspect::Aspect;
pub use blame::{Blame, Blocked, DeadlockLink, Held, Observer, Owner, Paused, Share, Source};
pub use compiler::{Compilations, Compiling, InliningRow};
pub use distribution::{Distribution, Spread};
pub use input::open;
pub use methods::{MethodRow, Methods, Sampled};
pub use table::{Row, Table};
