//! Where text goes, and what it can show.

use std::io::{self, Write};

use evtrace_analysis::Coverage;
use evtrace_text::{count, printable};

/// The escape sequences that begin a style.
pub const HEADING: &str = "\x1b[1m";
pub const BAD: &str = "\x1b[1m\x1b[31m";
pub const GOOD: &str = "\x1b[1m\x1b[32m";

/// An output that may be a terminal.
pub struct Screen<'a> {
    /// Takes the bytes.
    pub out: &'a mut dyn Write,
    /// The number of columns to which tables are cut, if any.
    pub width: Option<usize>,
    /// Whether text may have styles.
    pub has_colour: bool,
}

impl<'a> Screen<'a> {
    /// One without a width or colour.
    pub fn plain(out: &'a mut dyn Write) -> Self {
        Self { out, width: None, has_colour: false }
    }

    pub(crate) fn paint(&self, style: &str, text: &str) -> String {
        if self.has_colour { format!("{style}{text}\x1b[0m") } else { text.into() }
    }

    pub(crate) fn write_filters(&mut self, coverage: &Coverage) -> io::Result<()> {
        coverage.filters.iter().try_for_each(|it| writeln!(self, "This counts only what passes {}.", printable(it)))
    }

    /// Says what is left out or missing. `consequence` is what dropped events mean for this report.
    pub(crate) fn write_caveats(&mut self, coverage: &Coverage, consequence: &str) -> io::Result<()> {
        self.write_filters(coverage)?;
        caveats(coverage, consequence).iter().try_for_each(|caveat| writeln!(self, "{caveat}"))
    }

    /// Counts the rows of a table beyond the `top` ones.
    pub(crate) fn write_hidden(&mut self, rows: usize, top: usize) -> io::Result<()> {
        match rows.saturating_sub(top) {
            0 => Ok(()),
            rest => writeln!(self, "Not shown: {}. See --top.", count(rest as u64, "more row")),
        }
    }
}

/// What is missing from the traces. `consequence` is what dropped events mean for the report.
pub fn caveats(coverage: &Coverage, consequence: &str) -> Vec<String> {
    let dropped = format!("The tracer dropped {}, so {consequence}.", count(coverage.dropped_events, "event"));
    let cut = "The trace is cut off or damaged; this covers the part that could be read.".into();
    [(coverage.dropped_events > 0).then_some(dropped), coverage.truncated.then_some(cut)]
        .into_iter()
        .flatten()
        .collect()
}

impl Write for Screen<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
