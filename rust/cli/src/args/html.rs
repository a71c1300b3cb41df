//! The arguments of `evtrace html`.

use clap::Args;

#[derive(Args)]
pub struct HtmlArgs {}
