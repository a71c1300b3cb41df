//! Sums by stack, for the formats that have no time axis. The sums are those of the report.

use std::io;
use std::rc::Rc;

use evtrace_analysis::{Allocations, Aspect, Blocked, Detail, Methods, Observer, Table, names};
use evtrace_format::{Catalog, Frame, Item, StackId};
use foldhash::HashMap;

use super::{since_1970, sources};
use crate::args::{Event, Input, Side};
use crate::failure::Failure;
use crate::traces::{self, Coverage, Visitor};

/// What a value counts, and in which unit.
pub type Measure = (&'static str, &'static str);

pub struct Profile {
    /// The first is the main one.
    pub measures: &'static [Measure],
    pub samples: Vec<Sample>,
    /// When the earliest recording began, in nanoseconds since 1970.
    pub start: i64,
    pub coverage: Coverage,
    pub catalog: Catalog,
}

pub struct Sample {
    /// Outermost first.
    pub calls: Vec<Call>,
    /// One for each aspect that was asked for.
    pub labels: Vec<Rc<str>>,
    /// One for each measure.
    pub values: Vec<u64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Call {
    Frame(Frame),
    /// Such as `[handoff]`, in place of frames.
    Marker(Rc<str>),
}

enum Sums {
    Waits(Table),
    Allocations(Allocations),
    Methods(Methods),
}

/// A key, of which the stack is the first label, and its values.
type Row = (Vec<Rc<str>>, Vec<u64>);

struct Collector {
    sums: Sums,
    start: Option<i64>,
}

impl Profile {
    pub fn read(input: &Input, event: Event, side: Side, labels: &[Aspect]) -> Result<Self, Failure> {
        let by = |stack: Aspect| [&[stack], labels].concat();
        let sums = match (event, side) {
            (Event::Alloc, _) => Sums::Allocations(Allocations::new(&by(Aspect::Stack))),
            (Event::Methods, _) => Sums::Methods(Methods::new(&by(Aspect::Stack))),
            (_, Side::Waiter) => Sums::Waits(Table::new(&by(Aspect::Stack))),
            (_, Side::Owner) => Sums::Waits(Table::new(&by(Aspect::OwnerStack))),
            (_, Side::OwnerActivity) => Sums::Waits(Table::new(&by(Aspect::OwnerActivity))),
            (_, Side::RootOwner) => Sums::Waits(Table::new(&by(Aspect::RootOwnerStack))),
        };
        let detail = if let Sums::Waits(table) = &sums { table.detail() } else { Detail::Stacks };
        let (mut collector, mut catalog) = (Collector { sums, start: None }, Catalog::default());
        let coverage = traces::analyse(input, sources(event), detail, &mut catalog, &mut collector)?;
        coverage.warn_if_missing(event);
        let (measures, rows) = collector.sums.rows(&catalog);
        let (samples, start) = (samples(rows, &catalog), collector.start.unwrap_or(0));
        Ok(Self { measures, samples, start, coverage, catalog })
    }
}

impl Sums {
    fn rows(&self, catalog: &Catalog) -> (&'static [Measure], Vec<Row>) {
        match self {
            Self::Waits(table) => (
                &[("delay", "nanoseconds"), ("contentions", "count")],
                table.rows().into_iter().map(|row| (row.key, vec![row.time.0, row.waits.count])).collect(),
            ),
            Self::Allocations(allocations) => (
                &[("alloc_space", "bytes"), ("alloc_objects", "count"), ("inuse_space", "bytes")],
                (allocations.rows().into_iter())
                    .map(|(key, row)| (key, vec![row.bytes, row.objects.round() as u64, row.live_bytes]))
                    .collect(),
            ),
            Self::Methods(methods) => (
                &[("time", "nanoseconds"), ("samples", "count")],
                methods.rows(catalog).into_iter().map(|row| (row.key, vec![row.own.time.0, row.own.samples])).collect(),
            ),
        }
    }
}

/// Finds the stack behind each row's label. Splitting the label would lose the files, and trip over a `;` in a name.
fn samples(rows: Vec<Row>, catalog: &Catalog) -> Vec<Sample> {
    let mut calls_of: HashMap<Rc<str>, Vec<Call>> =
        rows.iter().map(|(key, _)| (Rc::clone(&key[0]), vec![Call::Marker(Rc::clone(&key[0]))])).collect();
    for (id, stack) in (1..).map(StackId).map_while(|id| Some((id, catalog.stack(id)?))) {
        if let Some(calls) = names::folded(catalog, id).and_then(|label| calls_of.get_mut(label.as_str())) {
            let call = |&frame: &Frame| match catalog.method(frame.method) {
                Some(_) => Call::Frame(frame),
                None => Call::Marker(names::UNKNOWN.into()),
            };
            let cut = stack.truncated.then(|| Call::Marker(names::TRUNCATED.into()));
            *calls = cut.into_iter().chain(stack.frames.iter().rev().map(call)).collect();
        }
    }
    let sample = |(key, values): Row| Sample { calls: calls_of[&key[0]].clone(), labels: key[1..].into(), values };
    rows.into_iter().map(sample).collect()
}

impl Observer for Collector {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        if let Sums::Waits(table) = &mut self.sums {
            table.blocked(wait, catalog);
        }
    }
}

impl Visitor for Collector {
    fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()> {
        if let Item::Start(info) = item {
            self.start = Some(since_1970(info.start, info.wall_offset).min(self.start.unwrap_or(i64::MAX)));
        }
        match &mut self.sums {
            Sums::Waits(_) => {}
            Sums::Allocations(allocations) => allocations.feed(item, catalog),
            Sums::Methods(methods) => methods.feed_from(item, catalog.current_process()),
        }
        Ok(())
    }
}
