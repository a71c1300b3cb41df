//! Reads traces for an export that writes as it goes, and so can fail at any wait.

use std::io;

use evtrace_analysis::{Blocked, Coverage, Detail, Error, Observer, Source, Traces};
use evtrace_format::{Catalog, Item};

pub trait Stream {
    fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()>;

    fn wait(&mut self, wait: &Blocked, catalog: &Catalog) -> io::Result<()>;
}

pub fn read(traces: &Traces, sources: &[Source], detail: Detail, stream: &mut impl Stream) -> Result<Coverage, Error> {
    let latch = &mut Latch { stream, written: Ok(()) };
    traces.visit(sources, detail, &mut Catalog::default(), latch, |latch, item, catalog| {
        std::mem::replace(&mut latch.written, Ok(()))?;
        latch.stream.item(item, catalog)
    })
}

/// An observer cannot fail, so its failure waits here for the next item. A recording's end is always one.
struct Latch<'a, S> {
    stream: &'a mut S,
    written: io::Result<()>,
}

impl<S: Stream> Observer for Latch<'_, S> {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        if self.written.is_ok() {
            self.written = self.stream.wait(wait, catalog);
        }
    }
}
