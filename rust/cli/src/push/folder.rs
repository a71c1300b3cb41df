//! The traces in a folder that will not change any more, and the profiles of each.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use evtrace_analysis::{Error, Files, Filter, Moment, Traces};
use evtrace_export::otlp::{self, Profiles};
use evtrace_format::series::{self, PartName};
use evtrace_format::{Catalog, ChunkInfo, Item, Nanos, OpenError};

/// A hold or a wait for work is recorded at its end, or once it has lasted for a while. So this much of what follows
/// a file is read with it, in milliseconds.
const SEQUEL: u64 = 2000;

/// A file is left alone for this long after its last change. By then its sequel is on the disk, or its copying is over.
pub const SETTLING: Duration = Duration::from_secs(3);

pub struct Entry {
    /// Tells it from all others, also after it has been gzipped or given a number.
    pub key: String,
    /// Its file, and those of its sequel.
    pub files: Vec<PathBuf>,
    pub is_settled: bool,
    changed: SystemTime,
}

pub struct Folder<'a> {
    path: &'a Path,
    /// The keys of the traces that are not of a series, so that they are opened once.
    keys: HashMap<(PathBuf, SystemTime), String>,
}

impl<'a> Folder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, keys: HashMap::new() }
    }

    /// The oldest first.
    pub fn finished(&mut self) -> io::Result<Vec<Entry>> {
        // Before the listing, so that a file which is settled by now has all of its sequel in that.
        let now = SystemTime::now();
        fs::read_dir(self.path)?;
        // All that is left to fail is that the folder has no traces yet.
        let traces = Traces { paths: &[self.path.into()], filter: &Filter::default(), opener: &Files }.list();
        let (mut entries, mut known) = (Vec::new(), std::mem::take(&mut self.keys));
        for files in traces.iter().flatten().flat_map(|trace| (0..trace.files.len()).map(|first| &trace.files[first..]))
        {
            let path = &files[0];
            let changed = path.metadata().ok().filter(|found| found.len() > 0).and_then(|found| found.modified().ok());
            let Some(changed) = changed.filter(|_| files.len() > 1 || !series::is_being_written(path)) else {
                continue;
            };
            let key = PartName::of(path).map(|name| name.to_string()).unwrap_or_else(|| {
                let version = (path.clone(), changed);
                let key = known.remove(&version).unwrap_or_else(|| key_of_single(path));
                self.keys.entry(version).or_insert(key).clone()
            });
            let age = now.duration_since(changed).unwrap_or_else(|ahead| ahead.duration());
            entries.push(Entry { key, files: with_sequel(files), is_settled: age >= SETTLING, changed });
        }
        entries.sort_by_key(|entry| entry.changed);
        Ok(entries)
    }
}

fn with_sequel(files: &[PathBuf]) -> Vec<PathBuf> {
    let offset = |path: &PathBuf| PartName::of(path).map_or(0, |name| name.offset_ms);
    let end = files.get(1).map_or(0, offset).saturating_add(SEQUEL);
    let sequel = files[1..].iter().take_while(|path| offset(path) < end);
    files[..1].iter().chain(sequel).cloned().collect()
}

/// Its name says nothing, since the next run takes it. One that cannot be read is never sent, so any key will do.
fn key_of_single(path: &Path) -> String {
    let key = |info: ChunkInfo| format!("{}-{:x}-{}", info.pid, info.wall_offset, info.start.0);
    first_chunk(path).ok().flatten().map_or_else(|| format!("{path:?}"), key)
}

/// `None` if the JVM was killed before it had written one.
fn first_chunk(path: &Path) -> Result<Option<ChunkInfo>, OpenError> {
    let catalog = &mut Catalog::default();
    let first = evtrace_analysis::open(File::open(path).map_err(OpenError::Io)?, catalog)?.next(catalog);
    Ok(if let Some(Item::Start(info)) = first { Some(*info) } else { None })
}

impl Entry {
    /// Those of the file's own time, which ends at the instant at which the next file's begins.
    pub fn profiles(&self) -> Result<Option<Profiles>, Error> {
        let failed = |error| Error::Trace(self.files[0].display().to_string(), error);
        let Some(own) = first_chunk(&self.files[0]).map_err(failed)? else { return Ok(None) };
        let sequel = Vec::from_iter(self.files[1..].iter().map_while(|path| first_chunk(path).ok().flatten()));
        let filter = Filter {
            // An event from before the start belongs to the file before.
            from: PartName::of(&self.files[0]).map(|_| Moment::Offset(Nanos::ZERO)),
            to: sequel.first().map(|next| Moment::Offset(next.start - own.start)),
            ..Filter::default()
        };
        let traces = Traces { paths: &self.files[..=sequel.len()], filter: &filter, opener: &Files };
        let mut profiles = Profiles::read(&traces, otlp::SOURCES)?;
        // After a gap, the sequel reads as a recording of its own.
        if !sequel.is_empty() {
            profiles.keep_first();
        }
        Ok(Some(profiles))
    }
}
