//! Where the JVM writes, and how that becomes the user's file.
//!
//! A JVM with our user and our files writes the file itself. Any other writes into a [`Stage`], and we copy
//! the trace from there in the end.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use evtrace_format::chunk::{FILE_HEADER, MAGIC};
use evtrace_format::files::{self, Claim};
use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;
use nix::sys::statvfs::fstatvfs;
use nix::unistd::{chroot, fchdir, geteuid};

use super::process::{Process, path_of};
use super::stage::Stage;
use super::{Context, refuse};
use crate::failure::tell;
use crate::record::output;

const STAGED: &str = "trace.evt";

/// The `maxsize` of a trace that has to wait in memory.
const MOST_IN_MEMORY: &str = "64m";

/// A longer setting may not fit into a request.
const LONGEST_SETTING: usize = 800;

pub struct Trace<'a> {
    process: &'a Process,
    /// What the user calls it.
    name: PathBuf,
    /// The setting with which the JVM writes it itself, if it can.
    direct: Option<String>,
    stage: Option<Stage<'a>>,
    /// The staged file as it was last seen. A container's files are deleted when it ends.
    held: Option<File>,
    output: Option<Output>,
}

/// The user's file.
struct Output {
    claim: Claim,
    /// Its folder, if the process may be able to plant links there.
    jail: Option<OwnedFd>,
}

impl<'a> Trace<'a> {
    pub fn prepare(process: &'a Process, name: &str) -> io::Result<Self> {
        let mut direct = None;
        // To the JVM, /dev/stdout is its own.
        let path = std::path::absolute(name)?;
        let is_special = ["/dev", "/proc"].iter().any(|folder| path.starts_with(folder));
        if process.is_like_us() && !is_special {
            if !output::is_folder(name) {
                files::check(&path).context(output::failure(name))?;
            }
            let fits = |setting: &String| setting.len() <= LONGEST_SETTING && !setting.contains(char::is_control);
            direct = path.to_str().map(output::setting).filter(fits);
        }
        if direct.is_none() && output::is_folder(name) {
            return refuse("it cannot write into a folder of ours; give -o a file, or start it with file=FOLDER/");
        }
        Ok(Self { process, name: name.into(), direct, stage: None, held: None, output: None })
    }

    /// What tells the JVM where to write. The user's file is claimed now, so that no recording is made in vain.
    pub fn settings(&mut self) -> io::Result<String> {
        if let Some(setting) = &self.direct {
            return Ok(setting.clone());
        }
        let stage = self.stage.insert(Stage::new(self.process, false)?);
        let output = Output::claim(self.process, &self.name).context(output::failure(self.name.display()))?;
        self.name.set_file_name(output.claim.path.file_name().unwrap_or_default());
        self.output = Some(output);
        let mut settings = output::setting(&stage.own_name(STAGED)?);
        if stage.in_memory {
            tell(&format!("the trace has to wait in the JVM's memory, so only its newest {MOST_IN_MEMORY} are kept"));
            settings += &format!(",maxsize={MOST_IN_MEMORY}");
        }
        Ok(settings)
    }

    /// The JVM has taken another name, if ours was in use.
    pub fn started(&mut self, file: &str) {
        if self.direct.is_some() && !output::is_folder(file) {
            self.name.set_file_name(Path::new(file).file_name().unwrap_or_default());
        }
        self.hold();
    }

    /// Keeps the staged file open. The JVM replaces it when it drops old chunks.
    pub fn hold(&mut self) {
        let open = |stage: &Stage| self.process.open_found(&stage.folder.find_own(STAGED).ok()?, false).ok();
        self.held = self.stage.as_ref().and_then(open).or(self.held.take());
    }

    /// Returns the name under which the user finds the trace.
    pub fn deliver(mut self) -> io::Result<String> {
        self.hold();
        let name = self.name.display().to_string();
        if let (Some(stage), Some(output)) = (&mut self.stage, &mut self.output) {
            let Some(held) = &self.held else { return refuse("its trace has been removed") };
            let mut start = Vec::new();
            held.take(FILE_HEADER.len() as u64).read_to_end(&mut start)?;
            if !start.starts_with(&MAGIC) {
                return refuse("it has written no trace");
            }
            // A file that still has an earlier trace has its header too.
            let copied = copy(if output.claim.start == 0 { &start } else { &[] }, held, &output.claim.file);
            stage.keep = copied.is_err();
            let staged = stage.own_name(STAGED)?;
            copied.context(format_args!("the trace stays in its {staged}, since it cannot be copied to {name}"))?;
            self.output = None;
        }
        Ok(name)
    }
}

impl Drop for Trace<'_> {
    /// Without a new trace, an earlier one gets its name back.
    fn drop(&mut self) {
        if let Some(Output { claim, jail }) = self.output.take() {
            let _ = confined(jail.as_ref(), || claim.abandon());
        }
    }
}

/// Copies what the file has now: the process can make it as long as it likes.
fn copy(start: &[u8], rest: &File, mut output: &File) -> io::Result<()> {
    let (length, disk) = (rest.metadata()?.len(), fstatvfs(output)?);
    if output.metadata()?.is_file() && length / disk.fragment_size().max(1) >= disk.blocks_available() {
        return Err(io::ErrorKind::StorageFull.into());
    }
    io::copy(&mut start.chain(rest).take(length), &mut output).map(drop)
}

impl Output {
    fn claim(process: &Process, name: &Path) -> io::Result<Self> {
        let claim = |name: &Path| files::claim_or_add_pid(name, false, process.pid);
        if !geteuid().is_root() || process.is_like_us() {
            return Ok(Self { claim: claim(name)?, jail: None });
        }
        // Root writes what the process has made up, so the process is not to choose where.
        const LINK: &str = "as root, no link is followed for this JVM; give the real name of an ordinary file";
        let (flags, file) = (OFlag::O_PATH | OFlag::O_NOFOLLOW, name.file_name().ok_or(io::ErrorKind::IsADirectory)?);
        let mut folder = nix::fcntl::open(".", flags, Mode::empty())?;
        for part in name.parent().into_iter().flatten() {
            folder = openat(&folder, part, flags, Mode::empty())?;
            if File::from(folder.try_clone()?).metadata()?.is_symlink() {
                return refuse(LINK);
            }
        }
        if fs::symlink_metadata(path_of(&folder).join(file)).is_ok_and(|found| !found.is_file()) {
            return refuse(LINK);
        }
        Ok(Self { claim: confined(Some(&folder), || claim(file.as_ref()))?, jail: Some(folder) })
    }
}

/// Does `work` with a folder as the root, so that not even a link that is planted meanwhile leads out of it.
fn confined<T>(jail: Option<&OwnedFd>, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let Some(jail) = jail else { return work() };
    let (root, here) = (File::open("/")?, File::open(".")?);
    let result = fchdir(jail).and_then(|()| chroot(".")).context("cannot chroot to its folder").and_then(|()| work());
    let left = fchdir(root).and_then(|()| chroot(".")).and(fchdir(here));
    result.and_then(|value| Ok(left.map(|()| value)?))
}
