//! Finds the agent's library, or else unpacks the one that this command carries.

use std::env;
use std::fs::{self, DirBuilder, Permissions};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::geteuid;

pub const NAME: &str = "libevtrace_agent.so";

/// Empty if the build had none.
static CARRIED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent.so"));

/// The one that is named, the one that was installed with this command, or the one within it.
pub fn find(named: Option<&Path>) -> Result<PathBuf, String> {
    if let Some(named) = named {
        return named.canonicalize().map_err(|error| format!("{}: {error}", named.display()));
    }
    let own = env::current_exe().unwrap_or_default();
    let beside = |folder| own.with_file_name(folder).join(NAME).canonicalize().ok();
    if let Some(found) = ["../lib", "."].into_iter().find_map(beside) {
        return Ok(found);
    }
    if CARRIED.is_empty() {
        return Err(format!(
            "this evtrace was built without its agent; install it again with a JDK 17 or later in JAVA_HOME, \
            or name a {NAME} with --agent"
        ));
    }
    places().iter().find_map(|place| unpack(CARRIED, place).ok()).ok_or_else(|| {
        "there is no folder into which the agent can be unpacked; set XDG_CACHE_HOME to one that allows programs".into()
    })
}

/// A cache comes first, since a script may start a JVM long after temporary files have been cleared. Root's is one that
/// the user to whom a start script changes can read.
fn places() -> Vec<PathBuf> {
    let usual =
        if geteuid().is_root() { Some("/var/cache".into()) } else { env::home_dir().map(|it| it.join(".cache")) };
    let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).into_iter().chain(usual);
    caches.chain([env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()]).filter(|it| it.is_absolute()).collect()
}

/// Each version has a folder of its own, so no file that a JVM has loaded ever changes.
fn unpack(library: &[u8], place: &Path) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(library);
    let folder = place.join(format!("evtrace-agent-{}-{:016x}", geteuid(), hasher.finish()));
    DirBuilder::new().recursive(true).mode(0o755).create(&folder)?;
    // In a place that all can write, another user may have made the folder first.
    let found = fs::symlink_metadata(&folder)?;
    let is_ours = found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o022 == 0;
    if !is_ours || statvfs(&folder)?.flags().contains(FsFlags::ST_NOEXEC) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let path = folder.join(NAME);
    if !fs::read(&path).is_ok_and(|unpacked| unpacked == library) {
        let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.write_all(library)?;
        [draft.path(), &folder].iter().try_for_each(|it| fs::set_permissions(it, Permissions::from_mode(0o755)))?;
        draft.persist(&path)?;
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_unpacked_once_and_again_if_it_is_damaged() {
        let place = tempfile::tempdir().unwrap();
        let path = unpack(b"one", place.path()).unwrap();
        let inode = || path.metadata().unwrap().ino();
        let first = inode();
        assert_ne!(unpack(b"two", place.path()).unwrap(), path);
        assert_eq!((unpack(b"one", place.path()).unwrap(), inode()), (path.clone(), first));
        fs::write(&path, "on").unwrap();
        assert_eq!(fs::read(unpack(b"one", place.path()).unwrap()).unwrap(), b"one");
    }

    #[test]
    fn a_folder_that_others_can_write_is_not_used() {
        let place = tempfile::tempdir().unwrap();
        let path = unpack(b"one", place.path()).unwrap();
        fs::set_permissions(path.parent().unwrap(), Permissions::from_mode(0o777)).unwrap();
        assert!(unpack(b"one", place.path()).is_err());
    }
}
