//! The arguments of `evtrace html`.

use std::path::PathBuf;

use clap::Args;

use super::Input;

#[derive(Args)]
#[command(after_help = "Examples:\n  evtrace html app.evt -o app.html\n  \
    evtrace html app.evt --from 30s --to 35s -o spike.html\n  evtrace html hosts/*.evt -o fleet.html")]
pub struct HtmlArgs {
    /// The page to write; - is standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub input: Input,
}
