//! `evtrace html`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use crate::args::Input;
use crate::failure::Failure;
use crate::output::write_to;
use crate::reading::Reader;

#[derive(Args)]
#[command(after_help = "Examples:\n  evtrace html app.evt -o app.html\n  \
    evtrace html app.evt --from 30s --to 35s -o spike.html\n  evtrace html hosts/*.evt -o fleet.html")]
pub struct HtmlArgs {
    /// The page to write; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    input: Input,
}

pub fn run(HtmlArgs { output, input }: &HtmlArgs, stdout: &mut dyn Write) -> Result<(), Failure> {
    let reader = Reader::new(&input.filters, None)?;
    write_to(output, &input.traces, stdout, |out| evtrace_report::html::write(&reader.traces(&input.traces), out))
}
