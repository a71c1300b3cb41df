//! `evtrace diff`: what grew and what shrank between two runs, per second of tracing.

mod data;
mod gate;
mod labels;
mod side;
mod table;

use std::collections::BTreeSet;
use std::io::Write;

use evtrace_analysis::Aspect;
use side::Side;

use crate::args::{DiffArgs, Event, ReportFormat};
use crate::failure::Failure;
use crate::report::Unit;

/// Nanoseconds or bytes, per second.
#[derive(Clone, Copy)]
struct Rates {
    before: u64,
    after: u64,
}

impl Rates {
    fn change(self) -> i128 {
        i128::from(self.after) - i128::from(self.before)
    }

    /// There is none for what is new.
    fn percent(self) -> Option<f64> {
        (self.before > 0).then(|| 100.0 * self.change() as f64 / self.before as f64)
    }
}

type Row = (Vec<String>, Rates);

struct Comparison<'a> {
    event: Event,
    aspects: &'a [Aspect],
    before: Side,
    after: Side,
    /// From the one that grew most to the one that shrank most.
    rows: Vec<Row>,
}

impl<'a> Comparison<'a> {
    fn new(event: Event, aspects: &'a [Aspect], before: Side, after: Side) -> Self {
        let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let row = |key: &Vec<String>| (key.clone(), Rates { before: before.rate_of(key), after: after.rate_of(key) });
        let mut rows: Vec<_> = keys.into_iter().map(row).collect();
        rows.sort_by_key(|(_, rates)| -rates.change());
        Self { event, aspects, before, after, rows }
    }

    fn total(&self) -> Rates {
        Rates { before: self.before.rate(), after: self.after.rate() }
    }

    fn unit(&self) -> Unit {
        if self.event == Event::Alloc { Unit::Bytes } else { Unit::Time }
    }

    /// The `top` rows that grew most and the `top` that shrank most or, without it, all rows.
    fn top_rows(&self, top: Option<usize>) -> impl Iterator<Item = &Row> {
        self.rows.iter().enumerate().filter_map(move |(index, row)| {
            let is_in = |top: usize| match row.1.change() {
                0 => false,
                1.. => index < top,
                _ => self.rows.len() - index <= top,
            };
            top.is_none_or(is_in).then_some(row)
        })
    }
}

pub fn run(args: &DiffArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let aspects = if args.by.is_empty() { args.event.default_aspects() } else { &args.by };
    args.event.check_aspects(aspects)?;
    args.filters.check(args.event)?;
    gate::check(&args.fail_above, args.event)?;
    let [before, after] = args.sides()?;
    let (before, after) = (Side::read(&before, args.event, aspects)?, Side::read(&after, args.event, aspects)?);
    let comparison = Comparison::new(args.event, aspects, before, after);

    let regression = gate::regression(&args.fail_above, &comparison);
    let written = match args.format {
        ReportFormat::Table => table::write(&comparison, args.top.unwrap_or(10), out),
        ReportFormat::Json => data::write_json(&comparison, regression.is_some(), args.top, out),
        ReportFormat::Csv => data::write_csv(&comparison, args.top, out),
    };
    // The verdict comes last, and stands even if nobody reads the output.
    let written = written.and_then(|()| out.flush());
    regression.map_or(written.map_err(Failure::Output), |message| Err(Failure::Regression(message)))
}
