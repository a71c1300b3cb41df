//! What traces have to say, and the forms in which it is said.
//!
//! [`findings`] decides what matters in the waits. A [`Report`] shows that, or any table, as text, JSON or CSV, and
//! [`html`] as a page. [`diff`] compares two runs; [`info`] and [`print`](mod@print) show the traces themselves.
//!
//! ```no_run
//! use evtrace_analysis::{Files, Filter, Source, Traces};
//! use evtrace_report::{Format, Report, Screen, View};
//!
//! let traces = Traces { paths: &["app.evt".into()], filter: &Filter::default(), opener: &Files };
//! let report = Report { source: Source::Locks, view: View::Overview, format: Format::Table, top: None };
//! report.write(&traces, &mut Screen::plain(&mut std::io::stdout()))?;
//! # Ok::<(), evtrace_analysis::Error>(())
//! ```

#![forbid(unsafe_code)]

mod columns;
mod data;
pub mod diff;
pub mod findings;
pub mod html;
pub mod info;
pub mod predict;
pub mod print;
mod profiles;
mod runs;
mod screen;
mod sheet;
mod statistics;
pub mod study;
mod waits;

use evtrace_analysis::{Aspect, Error, Source, Traces};
pub use screen::Screen;

/// The form of a report or a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text for people to read.
    Table,
    /// One JSON object.
    Json,
    /// A heading, and a line for each row.
    Csv,
}

/// What a report shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum View {
    /// What matters most in the source. As JSON or CSV, it is a table by the [`default_aspects`].
    Overview,
    /// The findings on the waits, in any format.
    Findings,
    /// A row for each combination of these aspects of the source.
    By(Vec<Aspect>),
    /// The holds that had waiters, with a row for each combination of these aspects.
    Holds(Vec<Aspect>),
    /// The waits whose owners were blocked themselves.
    Chains,
    /// The compilers' decisions on the calls from or to the methods whose names contain this.
    Inlining(String),
}

/// A report that is to be made.
#[derive(Clone, Debug)]
pub struct Report {
    /// What it is on.
    pub source: Source,
    /// What it shows.
    pub view: View,
    /// Its form.
    pub format: Format,
    /// How many rows it has at most. Otherwise text has a few, and JSON and CSV have all.
    pub top: Option<usize>,
}

impl Report {
    /// Reads the traces once, and writes the report.
    pub fn write(&self, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
        match (&self.view, self.source) {
            (View::Findings, _) if self.format != Format::Table => waits::findings::write(self, traces, out),
            (View::Holds(by), _) => waits::holds::write(self, by, traces, out),
            (View::Chains, _) => waits::chains::write(self, traces, out),
            (View::Inlining(method), _) => profiles::compiler::write_decisions(self, method, traces, out),
            (_, Source::Locks | Source::Waits) if self.is_overview() => waits::overview::write(self, traces, out),
            (_, Source::Locks | Source::Waits) => waits::table::write(self, traces, out),
            (_, Source::Alloc) => profiles::allocations::write(self, traces, out),
            (_, Source::Methods) => profiles::methods::write(self, traces, out),
            (_, Source::Compiler) => profiles::compiler::write(self, traces, out),
        }
    }

    fn is_overview(&self) -> bool {
        matches!(self.view, View::Overview | View::Findings) && self.format == Format::Table
    }

    fn aspects(&self) -> &[Aspect] {
        if let View::By(aspects) = &self.view { aspects } else { default_aspects(self.source) }
    }
}

/// What a source's main figure is called.
fn subject(source: Source) -> &'static str {
    match source {
        Source::Locks => "Blocked time",
        Source::Waits => "Waiting time",
        Source::Alloc => "Allocation",
        Source::Methods => "Running time",
        Source::Compiler => "Compilation time",
    }
}

/// What JSON, CSV and comparisons go by, unless they are told otherwise.
pub fn default_aspects(source: Source) -> &'static [Aspect] {
    match source {
        Source::Locks | Source::Waits => &[Aspect::LockClass, Aspect::Method, Aspect::OwnerMethod],
        Source::Alloc => &[Aspect::Class, Aspect::Method],
        Source::Methods => &[Aspect::Method],
        Source::Compiler => &[Aspect::Compiler, Aspect::Method],
    }
}
