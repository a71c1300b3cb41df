//! Works out from a trace whose code made which threads wait.
//!
//! [`Blame`] splits each wait among the threads that held the lock meanwhile, and shows the result
//! to an [`Observer`]. A [`Table`] is an observer that sums the waits by any [`Aspect`]s.
//! [`Allocations`], [`Methods`] and [`Compilations`] do the same for the other sources of events.
//! [`Traces`] feeds any of them through a [`Filter`]. The keys of the rows are [`Label`]s, which `evtrace-text` spells.
//!
//! ```no_run
//! use evtrace_analysis::{Aspect, Files, Filter, Label, Source, Table, Traces};
//!
//! let traces = Traces { paths: &["app.evt".into()], filter: &Filter::default(), opener: &Files };
//! let mut table = Table::new(&[Aspect::OwnerMethod]);
//! traces.waits(Source::Locks, table.detail(), &mut Default::default(), &mut table)?;
//! for row in table.rows() {
//!     if let Label::Method(class, method) = &row.key[0] {
//!         println!("{method} of {class} made threads wait for {} ns", row.sums.time.0);
//!     }
//! }
//! # Ok::<(), evtrace_analysis::Error>(())
//! ```

#![forbid(unsafe_code)]

mod allocations;
mod amounts;
mod aspect;
mod blame;
mod chains;
mod compiler;
mod counted;
mod distribution;
pub mod entry;
mod filter;
pub mod frames;
mod holds;
mod keys;
mod label;
mod labeler;
mod methods;
mod pools;
pub mod predict;
mod sections;
mod share_map;
mod source;
mod state;
mod table;
mod tally;
mod traces;

pub use allocations::{Allocated, Allocations, Fate, Settled, Survivors};
pub use amounts::{Amounts, Run};
pub use aspect::{Aspect, Whose};
pub use blame::{Blame, Blocked, Detail, Held, Leaked, Link, Observation, Observer, Owner, Share, Starvation};
pub use chains::Chains;
pub use compiler::{Compilations, Compiling, Decision};
pub use counted::Counted;
pub use distribution::{Distribution, Spread};
pub use filter::{Filter, Moment, Selection, Test, Window};
pub use holds::{Holding, Holds};
pub use keys::{Numbering, Row};
pub use label::Label;
pub use labeler::Labeler;
pub use methods::{Methods, Ran, Sampled};
pub use sections::Sections;
pub use source::Source;
pub use state::{Doing, State};
pub use table::Table;
pub use tally::Waited;
pub use traces::{Coverage, Error, Files, Opener, Trace, Traces, is_trace, open};
