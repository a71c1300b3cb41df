//! The reports on the sources that have no waits.

pub mod allocations;
pub mod compiler;
pub mod methods;
