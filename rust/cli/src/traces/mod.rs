//! Reads the traces that a command is given, through its filters.

mod coverage;
mod file;
mod unmatched;

use std::io;
use std::path::PathBuf;

pub use coverage::Coverage;
use evtrace_analysis::{Blame, Blocked, Detail, Filter, Observer, Selection, Source};
use evtrace_format::{Catalog, Item};
pub use file::read;
pub use unmatched::warn_of_unmatched;

use crate::args::{Event, Input};
use crate::failure::Failure;

/// Receives what passes the filters: waits as an [`Observer`], and the events themselves.
pub trait Visitor: Observer {
    /// Without them, it still gets the start and end of each recording.
    const WANTS_EVENTS: bool = true;

    /// Gets what [`Selection::select`] gives. A recording's start comes before its waits, and its end after them.
    fn item(&mut self, _item: &Item, _catalog: &Catalog) -> io::Result<()> {
        Ok(())
    }
}

/// Reads each trace once, in order. `visitor` gets the waits of each of `sources`.
pub fn analyse<V: Visitor>(
    input: &Input,
    sources: &[Source],
    detail: Detail,
    catalog: &mut Catalog,
    visitor: &mut V,
) -> Result<Coverage, Failure> {
    let filter = input.filters.filter()?;
    let mut coverage = Coverage::new(&input.filters);
    let mut blames: Vec<_> = sources.iter().map(|&source| Blame::with(source, detail, &filter)).collect();
    let mut selection = (filter != Filter::default()).then(|| Selection::new(&filter));
    let mut feed = |item: &Item, events: &[evtrace_format::Event], catalog: &Catalog| {
        for blame in &mut blames {
            blame.feed(item, catalog, visitor);
            blame.feed_events(events, catalog, visitor);
        }
        match item {
            Item::Start(info) => coverage.start_recording(info, &filter),
            Item::End(end) => coverage.end_recording(*end),
            Item::Event(_) if !V::WANTS_EVENTS => return Ok(()),
            Item::Event(_) => {}
        }
        match &mut selection {
            Some(selection) => selection.select(item, catalog, |item| visitor.item(item, catalog)),
            None => visitor.item(item, catalog),
        }
    };
    let read_one = |path: &PathBuf| match V::WANTS_EVENTS {
        true => read(path, catalog, true, |item, catalog| feed(item, &[], catalog)),
        false => file::read_in_batches(path, catalog, true, &mut feed),
    };
    let summaries = input.traces.iter().map(read_one).collect::<Result<Vec<_>, _>>()?;
    summaries.iter().for_each(|summary| coverage.add(summary));
    coverage.warn_if_outside(&filter);
    warn_of_unmatched(&filter, catalog);
    Ok(coverage)
}

/// Shows `visit` the items for a profile of `event`, which is one that has no waits.
pub fn profile(
    input: &Input,
    event: Event,
    catalog: &mut Catalog,
    visit: impl FnMut(&Item, &Catalog),
) -> Result<Coverage, Failure> {
    let coverage = analyse(input, &[], Detail::Stacks, catalog, &mut Items(visit))?;
    coverage.warn_if_missing(event);
    Ok(coverage)
}

struct Items<F>(F);

impl<F> Observer for Items<F> {
    fn blocked(&mut self, _: &Blocked, _: &Catalog) {}
}

impl<F: FnMut(&Item, &Catalog)> Visitor for Items<F> {
    fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()> {
        self.0(item, catalog);
        Ok(())
    }
}
