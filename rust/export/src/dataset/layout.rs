//! Where the files of a dataset are: `TABLE/date=DAY/RECORDING.parquet`.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use evtrace_analysis::{Source, is_trace};
use evtrace_format::{ChunkInfo, Nanos};
use evtrace_text::wall_time;

use crate::rows::{Recording, Table};
use crate::{Draft, parquet, since_1970};

/// The time that a recording's files cover, on its own clock. Each has it in its footer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: Nanos,
    pub end: Nanos,
}

impl Span {
    pub const KEY: &str = "evtrace.span";

    pub fn of(recording: &Recording) -> Self {
        Self { start: recording.info.start, end: recording.end }
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// What one export has left of a recording.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Exported {
    pub span: Span,
    /// Empty if it had none.
    pub filters: String,
}

impl Exported {
    fn read(file: &Path) -> io::Result<Self> {
        let parse = |(note, filters): (String, String)| {
            let (start, end) = note.split_once('-')?;
            Some(Self { span: Span { start: Nanos(start.parse().ok()?), end: Nanos(end.parse().ok()?) }, filters })
        };
        let read = parquet::read_note_and_text(file, Span::KEY, "filters").map(|read| read.and_then(parse));
        read.and_then(|read| read.ok_or_else(|| io::Error::other("evtrace did not write it")))
            .map_err(|error| io::Error::other(format!("{} is in the way: {error}", file.display())))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}-{}", self.start.0, self.end.0)
    }
}

#[derive(Clone, Copy)]
pub struct Dataset<'a>(pub &'a Path);

impl Dataset<'_> {
    fn folder(self, table: Table, info: &ChunkInfo) -> PathBuf {
        let start = wall_time(Nanos::ZERO, since_1970(info.start, info.wall_offset));
        self.0.join(table.name()).join(format!("date={}", start.split('T').next().unwrap_or_default()))
    }

    fn path(self, table: Table, info: &ChunkInfo) -> PathBuf {
        self.folder(table, info).join(Recording::name(info) + ".parquet")
    }

    pub fn draft(self, table: Table, info: &ChunkInfo) -> io::Result<(fs::File, Draft)> {
        fs::create_dir_all(self.folder(table, info))?;
        Draft::beside(&self.path(table, info))
    }

    /// What the dataset has of a recording, in time order.
    pub fn exported(self, info: &ChunkInfo) -> io::Result<Vec<Exported>> {
        let (family, mut all) = (Recording::family(info), Vec::new());
        for day in entries(&self.0.join(Table::Recordings.name()))?.iter().filter(|day| day.is_dir()) {
            for file in entries(day)? {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                if name.starts_with(&family) && name.ends_with(".parquet") {
                    all.push(Exported::read(&file)?);
                }
            }
        }
        all.sort_unstable();
        Ok(all)
    }

    /// Gives the drafts their names, and removes what is left of the `earlier` parts of their recording.
    /// `recordings` comes last in both, so an export that is killed can be repeated.
    pub fn replace(self, info: &ChunkInfo, earlier: &[Exported], drafts: Vec<(Table, Draft)>) -> io::Result<()> {
        let new: Vec<_> = drafts.iter().map(|&(table, _)| self.path(table, info)).collect();
        let tables = || Source::ALL.map(Table::Of).into_iter().chain([Table::Recordings]);
        let files = |Exported { span, .. }: &Exported| {
            let info = ChunkInfo { start: span.start, ..info.clone() };
            tables().map(move |table| self.path(table, &info))
        };
        let old: Vec<_> = earlier.iter().flat_map(files).filter(|old| !new.contains(old) && old.exists()).collect();
        if let Some(trace) = new.iter().chain(&old).find(|file| is_trace(file)) {
            return Err(io::Error::other(format!("{} is in the way: it is a trace", trace.display())));
        }
        drafts.into_iter().zip(new).try_for_each(|((_, draft), path)| draft.publish(&path))?;
        old.iter().try_for_each(fs::remove_file)
    }
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}
