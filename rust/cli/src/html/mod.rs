//! `evtrace html`.

use std::io::Write;

use crate::args::HtmlArgs;
use crate::failure::Failure;

pub fn run(_: &HtmlArgs, _: &mut impl Write) -> Result<(), Failure> {
    Err(Failure::Usage("html is not written yet".into()))
}
