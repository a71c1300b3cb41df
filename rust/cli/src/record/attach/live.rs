//! Gives `evtrace top` the latest traces of a running JVM: those that it writes anyway, or those of a recording that
//! lasts as long as the command.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use evtrace_analysis::{Opener, Source};
use evtrace_format::series::{PartName, SeriesId};

use super::folder::Folder;
use super::process::Process;
use super::stage::Stage;
use super::tracer::Tracer;
use super::{refuse, with_process, worker};
use crate::failure::Failure;
use crate::record::output;
use crate::top::Feed;

/// Small files keep a refresh cheap. They may have to wait in memory.
const LIMITS: &str = "period=2s,maxsize=64m";

/// What a recording is to have, if one has to be started.
pub struct Wanted<'a> {
    pub source: Source,
    pub last: Duration,
    pub agent: Option<&'a Path>,
}

enum Files {
    Series(SeriesId),
    One(PathBuf),
}

struct Live<'a> {
    folder: Folder<'a>,
    files: Files,
}

pub fn watch(pid: u32, wanted: Wanted, show: impl FnOnce(&dyn Feed) -> Result<(), Failure>) -> Result<(), Failure> {
    with_process(pid, |process| {
        let mut tracer = Tracer::find(process, wanted.agent)?;
        if let Some(target) = tracer.target()? {
            return Ok(show(&Live::of(process, &target)?));
        }
        let stage = Stage::new(process, false)?;
        let file = output::setting(&stage.own_name("")?);
        let (events, age) = (wanted.source.name(), wanted.last.as_secs() + 10);
        let target = tracer.start(&format!("{file},events={events},maxage={age}s,{LIMITS}"))?;
        let shown = Live::of(process, &target).map(|live| show(&live));
        super::stop(process, &mut tracer, &target).and(shown)
    })?
}

impl<'a> Live<'a> {
    /// `target` is the JVM's name for what it records to.
    fn of(process: &'a Process, target: &str) -> io::Result<Self> {
        let path = Path::new(target);
        if output::is_folder(target) {
            let own = process.open_files()?.iter().find_map(|file| PartName::of(file));
            let Some(PartName { series, .. }) = own else { return refuse(format!("it has no trace open in {target}")) };
            return Ok(Self { folder: Folder::open(process, path)?, files: Files::Series(series) });
        }
        match path.parent().zip(path.file_name()).filter(|_| path.is_absolute()) {
            Some((parent, name)) => Ok(Self { folder: Folder::open(process, parent)?, files: Files::One(name.into()) }),
            None => refuse(format!("it is recording to {target}, which cannot be read from outside")),
        }
    }
}

impl Feed for Live<'_> {
    fn paths(&self) -> io::Result<Vec<PathBuf>> {
        let names = match &self.files {
            Files::One(name) => vec![name.clone()],
            Files::Series(id) => {
                let names = self.folder.names()?.into_iter().map(PathBuf::from);
                names.filter(|name| PartName::of(name).is_some_and(|name| name.series == *id)).collect()
            }
        };
        Ok(names.iter().map(|name| self.folder.path().join(name)).collect())
    }

    fn is_over(&self) -> bool {
        worker::is_interrupted() || self.folder.process.has_ended()
    }
}

impl Opener for Live<'_> {
    fn open(&self, path: &Path) -> (String, io::Result<Box<dyn Read>>) {
        let (name, process) = (path.file_name().unwrap_or_default(), self.folder.process);
        let found = self.folder.own_name().and_then(|folder| process.find(&folder.join(name)));
        let file = found.and_then(|found| process.open_found(&found, false));
        // It is read only as far as it goes now.
        (
            name.display().to_string(),
            file.and_then(|file| Ok(Box::new(file.try_clone()?.take(file.metadata()?.len())) as _)),
        )
    }

    fn is_ongoing(&self, _: &Path) -> bool {
        true
    }
}
