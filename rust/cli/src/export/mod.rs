//! `evtrace export`.

use std::io::Write;

use crate::args::ExportArgs;
use crate::failure::Failure;

pub fn run(_: &ExportArgs, _: &mut impl Write) -> Result<(), Failure> {
    Err(Failure::Usage("export is not written yet".into()))
}
