//! Sums by stack, for the formats that have no time axis.

use evtrace_analysis::{Amounts, Aspect, Coverage, Error, Row, Source, Traces};
use evtrace_format::Catalog;
use evtrace_text::{Name, ranked};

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
