//! Files that get their names only once they are whole.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The name of a hidden file, which is removed unless it is published.
pub struct Draft(PathBuf);

impl Draft {
    /// Makes one in the folder of `path`.
    pub fn beside(path: &Path) -> io::Result<(File, Self)> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (mut unfinished, mut names) = (unfinished(), tempfile::Builder::new());
        // Made here, since those of the crate are for their owner's eyes only.
        let made = names.prefix(".evtrace-").suffix(".tmp").make_in(folder, |draft| File::create_new(draft));
        let (file, draft) = made?.keep()?;
        unfinished.insert(draft.clone());
        Ok((file, Self(draft)))
    }

    /// The folder that it is in.
    pub fn folder(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    /// Gives it the name `path`, in place of any file that has it.
    pub fn publish(self, path: &Path) -> io::Result<()> {
        let mut unfinished = unfinished();
        fs::rename(&self.0, path).map(|()| _ = unfinished.remove(&self.0))
    }

    /// Ends the process as at a signal, with no draft left.
    pub fn remove_all_and_exit(status: i32) -> ! {
        // Held to the end, so that no other thread makes a draft, or misses its own.
        let unfinished = unfinished();
        unfinished.iter().for_each(|draft| _ = fs::remove_file(draft));
        std::process::exit(status)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let mut unfinished = unfinished();
        if unfinished.remove(&self.0) {
            let _ = fs::remove_file(&self.0);
        }
    }
}
