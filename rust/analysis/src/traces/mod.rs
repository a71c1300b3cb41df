//! Reads a list of traces through a filter.

mod coverage;
mod file;
mod listing;

use std::io;
use std::path::PathBuf;

pub use coverage::Coverage;
use evtrace_format::{Catalog, Event, Item, OpenError};
pub use file::{Error, Files, Opener, is_trace, open};
pub use listing::Trace;

use crate::{Blame, Detail, Filter, Observer, Selection, Source};

/// The input of every analysis.
#[derive(Clone, Copy)]
pub struct Traces<'a> {
    /// Files, and folders of them. Each is read once, in this order, but the files of a series together.
    pub paths: &'a [PathBuf],
    /// What of them counts.
    pub filter: &'a Filter,
    /// What the paths stand for, such as [`Files`].
    pub opener: &'a dyn Opener,
}

impl Traces<'_> {
    /// Shows `observer` the waits of one source. That is faster than [`Self::visit`].
    pub fn waits(
        &self,
        source: Source,
        detail: Detail,
        catalog: &mut Catalog,
        observer: &mut dyn Observer,
    ) -> Result<Coverage, Error> {
        let mut blame = Blame::with(source, detail, self.filter);
        self.read_all(catalog, |item, events, catalog| {
            observer.read(item, events, self.filter, catalog);
            blame.feed(item, catalog, observer);
            blame.feed_events(events, catalog, observer);
            Ok(())
        })
    }

    /// Shows `visit` the items for a profile, which has no waits.
    pub fn items(&self, catalog: &mut Catalog, mut visit: impl FnMut(&Item, &Catalog)) -> Result<Coverage, Error> {
        self.visit(&[], Detail::Stacks, catalog, &mut (), |(), item, catalog| {
            visit(item, catalog);
            Ok(())
        })
    }

    /// Shows `observer` the waits of those of `sources` that have any, and `visit` what [`Selection::select`] gives.
    /// A recording's start comes before its waits, and its end after them.
    pub fn visit<O: Observer>(
        &self,
        sources: &[Source],
        detail: Detail,
        catalog: &mut Catalog,
        observer: &mut O,
        mut visit: impl FnMut(&mut O, &Item, &Catalog) -> io::Result<()>,
    ) -> Result<Coverage, Error> {
        let sources = sources.iter().filter(|source| source.has_waits());
        let mut blames: Vec<_> = sources.map(|&source| Blame::with(source, detail, self.filter)).collect();
        let mut selection = (!self.filter.is_empty()).then(|| Selection::new(self.filter));
        let visit = one_by_one(|item, catalog| {
            observer.read(item, &[], self.filter, catalog);
            if matches!(item, Item::Start(info) if info.sequence > 0) {
                selection.get_or_insert_with(|| Selection::new(self.filter));
            }
            blames.iter_mut().for_each(|blame| blame.feed(item, catalog, observer));
            match &mut selection {
                Some(selection) => selection.select(item, catalog, |item| visit(observer, item, catalog)),
                None => visit(observer, item, catalog),
            }
        });
        self.read_all(catalog, visit)
    }

    /// Passes over the recordings that lack the filter's labels.
    pub(crate) fn read_all(
        &self,
        catalog: &mut Catalog,
        mut visit: impl FnMut(&Item, &[Event], &Catalog) -> io::Result<()>,
    ) -> Result<Coverage, Error> {
        let mut coverage = Coverage::default();
        coverage.filters.clone_from(&self.filter.description);
        catalog.set_own_packages(&self.filter.own_packages);
        let (list, mut is_any_read) = (self.list()?, false);
        for trace in &list {
            let (mut is_admitted, mut counts) = (true, self.filter.labels.is_empty());
            let summary = self.read_in_batches(trace, catalog, |item, events, catalog| {
                if let Item::Start(info) = item {
                    is_admitted = self.filter.admits(info);
                    counts |= is_admitted;
                }
                if !is_admitted {
                    return Ok(());
                }
                coverage.feed(item, events, self.filter, catalog);
                visit(item, events, catalog)
            })?;
            if counts {
                coverage.add(trace, &summary);
            }
            is_any_read |= summary.bytes > 0 || summary.is_ongoing;
        }
        if let Some(trace) = list.first().filter(|_| !is_any_read) {
            let reason = OpenError::Io(io::Error::other("no trace could be read"));
            return Err(Error::Trace(trace.name.display().to_string(), reason));
        }
        self.opener.analysed(&coverage, catalog);
        Ok(coverage)
    }
}

fn one_by_one(
    mut visit: impl FnMut(&Item, &Catalog) -> io::Result<()>,
) -> impl FnMut(&Item, &[Event], &Catalog) -> io::Result<()> {
    move |item, events, catalog| {
        visit(item, catalog)?;
        events.iter().try_for_each(|&event| visit(&Item::Event(event), catalog))
    }
}
