//! Sums by stack, for the formats that have no time axis.

use evtrace_analysis::{Amounts, Aspect, Coverage, Error, Label, Row, Source, Traces};
use evtrace_format::Catalog;
use evtrace_text::{Name, ranked, spell};

pub struct Profile {
    /// Each key has the stack first. The order is the report's.
    pub rows: Vec<Row<Amounts, Name>>,
    pub coverage: Coverage,
    pub catalog: Catalog,
}

impl Profile {
    pub fn read(traces: &Traces, source: Source, stack: Aspect, labels: &[Aspect]) -> Result<Self, Error> {
        let (aspects, mut catalog) = ([&[stack], labels].concat(), Catalog::default());
        let (rows, coverage) = traces.sum(source, &aspects, &mut catalog)?;
        let size = |sums: &Amounts| if source == Source::Methods { sums.count } else { sums.amount };
        Ok(Self { rows: ranked(rows, &aspects, &catalog, size), coverage, catalog })
    }
}

/// A frame's function, file and line.
pub fn describe<'a>(frame: &Label, catalog: &'a Catalog) -> (String, &'a str, i64) {
    let Label::Line(frame) = frame else { return (spell(frame, catalog), "", 0) };
    let file = catalog.method(frame.method).map_or("", |method| &method.file);
    (spell(&Label::method(frame.method, catalog), catalog), file, frame.line.into())
}
