//! From the paths that are given to the traces that are read: folders are listed, and the files of a series joined.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use evtrace_format::OpenError;
use evtrace_format::series::{Part, SeriesId};

use super::file::is_named_like_trace;
use super::{Error, Traces};
use crate::{Filter, Moment};

/// Files this close to a range are read too, in milliseconds. A hold is recorded at its end, and a file knows of those
/// that outlast it only once they have lasted for a while.
const MARGIN: i128 = 2000;

/// What is read as one: a file, or the files of a series.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The file's path or, for a series, a pattern that its files match.
    pub name: PathBuf,
    /// In the order in which they were written. There is at least one.
    pub files: Vec<PathBuf>,
    /// Whether it was found, and not asked for by name. One file that cannot be read is then no reason to give up.
    pub(super) is_found: bool,
}

impl Traces<'_> {
    /// The traces that the paths stand for, without the files of a series that the filter's dates do not need.
    /// None is opened.
    pub fn list(&self) -> Result<Vec<Trace>, Error> {
        let (mut traces, mut series) = (Vec::new(), BTreeMap::<SeriesId, (usize, Vec<Part>)>::new());
        for given in self.paths {
            let is_found = given.as_os_str() != "-" && given.is_dir();
            let failed = |error| Error::Trace(given.display().to_string(), OpenError::Io(error));
            for path in if is_found { traces_in(given).map_err(failed)? } else { vec![given.clone()] } {
                let Some(part) = Part::at(path.clone()).filter(|_| is_found || self.paths.len() > 1) else {
                    traces.push(Trace { name: path.clone(), files: vec![path], is_found });
                    continue;
                };
                let id = part.name.series;
                let (_, parts) = series.entry(id).or_insert_with(|| {
                    let name = path.with_file_name(format!("evtrace-*-{id}-*.evt"));
                    traces.push(Trace { name, files: Vec::new(), is_found });
                    (traces.len() - 1, Vec::new())
                });
                parts.push(part);
            }
        }
        for (place, mut parts) in series.into_values() {
            parts.sort();
            parts.dedup_by_key(|part| part.name);
            traces[place].files = needed(&parts, self.filter).iter().map(|part| part.path.clone()).collect();
        }
        traces.retain(|trace| !trace.files.is_empty());
        Ok(traces)
    }
}

fn traces_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let is_file = || entry.file_type().is_ok_and(|kind| kind.is_file()) || entry.path().is_file();
        let name = entry.file_name();
        if is_named_like_trace(name.as_ref()) && !name.as_encoded_bytes().starts_with(b".") && is_file() {
            paths.push(entry.path());
        }
    }
    paths.sort();
    if paths.is_empty() { Err(io::Error::other("the folder has no traces")) } else { Ok(paths) }
}

/// The files of one series from the first to the last that may have something within the filter's dates.
fn needed<'a>(parts: &'a [Part], filter: &Filter) -> &'a [Part] {
    let date = |end: Option<Moment>| if let Some(Moment::Wall(time)) = end { Some(time / 1_000_000) } else { None };
    // An offset counts from the start of the first file.
    let from = date(filter.from).filter(|_| !matches!(filter.to, Some(Moment::Offset(_))));
    let is_needed = |&index: &usize| {
        let dates = dates(&parts[index], parts.get(index + 1));
        from.is_none_or(|from| dates.end >= from - MARGIN) && date(filter.to).is_none_or(|to| dates.start < to + MARGIN)
    };
    let (Some(first), Some(last)) = ((0..parts.len()).find(is_needed), (0..parts.len()).rfind(is_needed)) else {
        return &[];
    };
    &parts[if from.is_some() { first } else { 0 }..=last]
}

/// The milliseconds since 1970 within which a file lies, also if the clock was set meanwhile.
fn dates(part: &Part, next: Option<&Part>) -> Range<i128> {
    let start = i128::from(part.name.start_ms);
    let Some(Part { name: next, .. }) = next else {
        let written = part.path.metadata().and_then(|found| found.modified()).ok();
        let end = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map(|time| time.as_millis() as i128);
        return start..end.filter(|&end| end + MARGIN >= start).unwrap_or(i128::MAX);
    };
    let (length, end) = (i128::from(next.offset_ms - part.name.offset_ms), i128::from(next.start_ms));
    start.min(end - length)..end.max(start + length)
}
