//! The arguments of `evtrace export`.

use clap::Args;

#[derive(Args)]
pub struct ExportArgs {}
