//! Reads traces for an export that writes as it goes, and so can fail at any wait.

use std::io;

use evtrace_analysis::{Blocked, Coverage, Detail, Error, Observer, Source, Traces};
use evtrace_format::{Catalog, Item};

/// What such an export reads: traces or, to [estimate its size](crate::size), a sample of them.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub(crate) traces: &'a Traces<'a>,
    /// One wait or event in this many is exported.
    pub(crate) one_in: u64,
}

impl<'a> From<&'a Traces<'a>> for Input<'a> {
    fn from(traces: &'a Traces<'a>) -> Self {
        Self { traces, one_in: 1 }
    }
}

pub trait Stream {
    fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()>;

    fn wait(&mut self, wait: &Blocked, catalog: &Catalog) -> io::Result<()>;
}

pub fn read(input: Input, sources: &[Source], detail: Detail, stream: &mut impl Stream) -> Result<Coverage, Error> {
    read_into(input, sources, detail, &mut Catalog::default(), stream)
}

/// For an export that still needs the catalog at the end.
pub fn read_into(
    input: Input,
    sources: &[Source],
    detail: Detail,
    catalog: &mut Catalog,
    stream: &mut impl Stream,
) -> Result<Coverage, Error> {
    let mut events = Picker { place: 0, limit: u64::MAX / input.one_in };
    let latch = &mut Latch { stream, waits: events, written: Ok(()) };
    input.traces.visit(sources, detail, catalog, latch, |latch, item, catalog| {
        std::mem::replace(&mut latch.written, Ok(()))?;
        if matches!(item, Item::Event(_)) && !events.picks() { Ok(()) } else { latch.stream.item(item, catalog) }
    })
}

/// Picks evenly. Its steps are the golden ratio of its range, which no program's rhythm keeps time with.
#[derive(Clone, Copy)]
struct Picker {
    place: u64,
    limit: u64,
}

impl Picker {
    fn picks(&mut self) -> bool {
        self.place = self.place.wrapping_add(0x9e37_79b9_7f4a_7c15);
        self.place <= self.limit
    }
}

/// An observer cannot fail, so its failure waits here for the next item. A recording's end is always one.
struct Latch<'a, S> {
    stream: &'a mut S,
    waits: Picker,
    written: io::Result<()>,
}

impl<S: Stream> Observer for Latch<'_, S> {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        if self.written.is_ok() && self.waits.picks() {
            self.written = self.stream.wait(wait, catalog);
        }
    }
}
