//! Gives a new trace its name, and destroys nothing to do so.
//!
//! An earlier trace of that name is kept beside it, as `NAME.0` to `NAME.4`. Any other file with contents
//! is left alone. Whoever writes a trace holds a lock on it.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::chunk::MAGIC;
use crate::{Catalog, Item, TraceReader};

/// How many earlier traces of one name are kept.
pub const KEPT_TRACES: usize = 5;

/// A larger trace is not searched for events, but taken to have some.
const LARGEST_BLANK_TRACE: u64 = 4 << 10;

/// A file that is ready for a new recording, at its end. It is locked until it is closed.
#[derive(Debug)]
pub struct Claim {
    /// It is empty, unless it is to be added to, or its earlier trace could not be moved.
    pub file: File,
    /// Its name, which may be that of a link.
    pub path: PathBuf,
    /// Where the trace went that had the name.
    earlier: Option<PathBuf>,
    /// The file's length when it was claimed.
    pub start: u64,
}

/// Fails as [`claim`] would on a file that is not a trace, and changes nothing.
pub fn check(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => {
            Err(io::Error::new(ErrorKind::IsADirectory, "Is a directory; to record into it, end its name with /"))
        }
        Ok(found) if found.file_type().is_block_device() => Err(not_a_trace()),
        Ok(found) if found.is_file() && found.len() > 0 && !is_trace(&File::open(path)?) => Err(not_a_trace()),
        _ => Ok(()),
    }
}

/// Takes the name `path`. With `append`, an earlier trace stays in the file.
/// Fails with [`ErrorKind::ResourceBusy`] if another recording is writing it.
pub fn claim(path: &Path, append: bool) -> io::Result<Claim> {
    check(path)?;
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Ok(Claim { file: File::options().write(true).open(path)?, path: path.into(), earlier: None, start: 0 });
    }
    let mut file = lock(path)?;
    let (found, mut earlier) = (file.metadata()?, None);
    if found.len() > 0 && !append {
        // Where the file is all that a container was given, it cannot be moved. It then holds both recordings.
        earlier = set_aside(&fs::canonicalize(path)?);
    }
    if earlier.is_some() {
        file = lock(path)?;
        // Some file systems have no permissions to set.
        let _ = file.set_permissions(found.permissions());
    }
    Ok(Claim { start: file.seek(SeekFrom::End(0))?, file, path: path.into(), earlier })
}

/// Like [`claim`], but if another recording is writing `app.evt`, takes `app-PID.evt`.
pub fn claim_or_add_pid(path: &Path, append: bool, pid: u32) -> io::Result<Claim> {
    let mut claimed = claim(path, append);
    // Processes in different containers can have the same pid.
    let mut marks = (1..100).map(|count| if count == 1 { format!("-{pid}") } else { format!("-{pid}-{count}") });
    while claimed.as_ref().is_err_and(|error| error.kind() == ErrorKind::ResourceBusy)
        && let Some(mark) = marks.next()
    {
        let mut name = OsString::from_iter([path.file_stem().unwrap_or_default(), mark.as_ref()]);
        name.extend(path.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
        claimed = claim(&path.with_file_name(name), append);
    }
    claimed
}

impl Claim {
    /// Takes back all that was written, and gives the earlier trace its name again.
    pub fn abandon(self) -> io::Result<()> {
        if !self.file.metadata()?.is_file() {
            return Ok(());
        }
        self.file.set_len(self.start)?;
        match self.earlier {
            Some(earlier) => fs::rename(earlier, fs::canonicalize(self.path)?),
            None if self.start == 0 => fs::remove_file(fs::canonicalize(self.path)?),
            None => Ok(()),
        }
    }
}

/// Whether two names or open files are of one file.
pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// Opens or makes the file, which has to be empty or a trace.
fn lock(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    // A file system without locks is no reason not to record. The name can have moved on before the lock came.
    if matches!(file.try_lock(), Err(TryLockError::WouldBlock))
        || !fs::metadata(path).is_ok_and(|named| file.metadata().is_ok_and(|open| is_same_file(&named, &open)))
    {
        return Err(io::Error::new(ErrorKind::ResourceBusy, "another recording is writing it"));
    }
    if file.metadata()?.len() > 0 && !is_trace(&file) { Err(not_a_trace()) } else { Ok(file) }
}

/// Renames a trace to a free number, or else over the oldest. One that has no events goes first, so that the
/// runs of a short tool do not push out the trace of a crash.
fn set_aside(path: &Path) -> Option<PathBuf> {
    let rank = |name: &Path| match fs::symlink_metadata(name) {
        Err(error) => (error.kind() == ErrorKind::NotFound).then_some(None),
        Ok(found) => {
            let file = found.is_file().then(|| File::open(name).ok())??;
            let replaceable = is_trace(&file) && !matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
            replaceable.then(|| Some((found.len() > LARGEST_BLANK_TRACE || !is_blank(name), found.modified().ok())))
        }
    };
    let numbered = |number: usize| OsString::from_iter([path.as_os_str(), format!(".{number}").as_ref()]).into();
    let names = (0..20 * KEPT_TRACES).map(numbered).filter_map(|name: PathBuf| Some((rank(&name)?, name)));
    let (_, name) = names.take(KEPT_TRACES).min()?;
    fs::rename(path, &name).ok().map(|()| name)
}

/// Whether a file that has just been opened begins like a trace.
pub fn is_trace(mut file: &File) -> bool {
    let mut start = [0; MAGIC.len()];
    file.read_exact(&mut start).is_ok() && start == MAGIC
}

fn is_blank(trace: &Path) -> bool {
    let catalog = &mut Catalog::default();
    let reader = File::open(trace).ok().and_then(|file| TraceReader::open(file, catalog).ok());
    reader.is_some_and(|mut reader| !std::iter::from_fn(|| reader.next(catalog)).any(|it| matches!(it, Item::Event(_))))
}

fn not_a_trace() -> io::Error {
    io::Error::new(ErrorKind::AlreadyExists, "it exists and is not a trace; give another name")
}
