//! What standard output can show. Only a terminal has a width, or colour.

use std::env;
use std::io::{self, IsTerminal};
use std::sync::LazyLock;

use clap::builder::styling::{AnsiColor, Style};

pub const HEADING: Style = Style::new().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();

static HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| {
    let refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    io::stdout().is_terminal() && !refused && env::var_os("TERM").is_none_or(|term| term != "dumb")
});

/// The number of columns, if standard output is a terminal: as `COLUMNS` says, or else the terminal itself.
pub fn width() -> Option<usize> {
    let given = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    let own = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    given.or_else(own).filter(|_| io::stdout().is_terminal())
}

/// `text` in `style`, if standard output has colour.
pub fn paint(style: Style, text: &str) -> String {
    if *HAS_COLOUR { format!("{style}{text}{style:#}") } else { text.into() }
}
