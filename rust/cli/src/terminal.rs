//! What standard output can show. Only a terminal has a width, or colour.

use std::env;
use std::io::{self, IsTerminal, Write};

use evtrace_report::Screen;

/// `out` is standard output. Its width is what `COLUMNS` says, or else the terminal itself.
pub fn screen(out: &mut dyn Write) -> Screen<'_> {
    if !io::stdout().is_terminal() {
        return Screen::plain(out);
    }
    let given = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    let width = given.or_else(|| terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into()));
    let refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    Screen { out, width, has_colour: !refused && env::var_os("TERM").is_none_or(|term| term != "dumb") }
}
