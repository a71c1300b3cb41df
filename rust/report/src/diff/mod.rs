//! What grew and what shrank between two runs, per second of tracing.

mod data;
mod gate;
pub(crate) mod labels;
mod side;
mod table;

use std::collections::BTreeMap;
use std::io;

use evtrace_analysis::{Aspect, Source};
pub use gate::{Limit, Objection};
pub use side::Side;

use crate::runs::odd_ones;
use crate::sheet::Unit;
use crate::statistics::Mean;
use crate::{Format, Screen};

/// Nanoseconds or bytes, per second.
#[derive(Clone, Copy, Default)]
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

/// Two runs, row by row.
pub struct Comparison<'a> {
    source: Source,
    aspects: &'a [Aspect],
    before: Side,
    after: Side,
    /// From the one that grew most to the one that shrank most.
    rows: Vec<Row>,
}

impl<'a> Comparison<'a> {
    /// Both sides were read with this source and these aspects.
    pub fn new(source: Source, aspects: &'a [Aspect], before: Side, after: Side) -> Self {
        let mut rows = BTreeMap::<_, Rates>::new();
        before
            .amounts
            .iter()
            .for_each(|(key, &it)| rows.entry(key.clone()).or_default().before = before.per_second(it));
        after.amounts.iter().for_each(|(key, &it)| rows.entry(key.clone()).or_default().after = after.per_second(it));
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|(_, rates)| -rates.change());
        Self { source, aspects, before, after, rows }
    }

    /// Writes the `top` rows that grew most and the `top` that shrank most. JSON says whether it exceeds the `limits`.
    pub fn write(&self, format: Format, top: Option<usize>, limits: &[Limit], out: &mut Screen) -> io::Result<()> {
        match format {
            Format::Table => table::write(self, top.unwrap_or(10), out),
            Format::Json => data::write_json(self, self.objection(limits).is_some(), top, out),
            Format::Csv => data::write_csv(self, top, out),
        }
    }

    /// Names the traces whose settings make their figures unlike the others'.
    pub fn warning(&self) -> Option<String> {
        let odd = odd_ones(self.before.runs.iter().chain(&self.after.runs), false)?;
        Some(format!("the traces were recorded differently: {odd}"))
    }

    /// Whether a side has several runs, and so has intervals.
    fn has_repeats(&self) -> bool {
        self.before.runs.len() > 1 || self.after.runs.len() > 1
    }

    /// The rates before and after, and the change: of a row, or else of the total.
    fn means(&self, key: Option<&[String]>) -> [Mean; 3] {
        let [before, after] = [&self.before, &self.after].map(|side| side.mean(key));
        [before, after, after.minus(before)]
    }

    fn total(&self) -> Rates {
        Rates { before: self.before.per_second(self.before.total()), after: self.after.per_second(self.after.total()) }
    }

    fn unit(&self) -> Unit {
        if self.source == Source::Alloc { Unit::Bytes } else { Unit::Time }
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
