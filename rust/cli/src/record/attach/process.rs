//! The process that is attached to: what `/proc` says of it, and acting with its ids.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use evtrace_format::files::is_same_file;
use nix::fcntl::{self, OFlag, OpenHow, ResolveFlag};
use nix::sched::{CloneFlags, setns};
use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use nix::unistd::{Gid, Uid, getegid, geteuid, getgroups, setegid, seteuid, setgroups};

use super::{Context, refuse, sys, worker};
use crate::failure::tell;

/// How often to look at what is waited for.
pub const LOOK: Duration = Duration::from_millis(50);

/// The most that is read of a file or an answer of the process's.
const LONGEST_TEXT: u64 = 4 << 20;

/// After this time without an answer, the user is told what takes so long.
const SILENCE: Duration = Duration::from_secs(30);

pub struct Process {
    pub pid: u32,
    /// What it takes its pid to be.
    pub inner_pid: u32,
    ids: Ids,
    /// Its folder in `/proc`. That stays this process's, whoever gets the pid next.
    folder: File,
    root: File,
    /// Whether a path means to it what it means to us.
    shares_paths: bool,
}

struct Ids {
    user: Uid,
    group: Gid,
    groups: Vec<Gid>,
}

/// The text of `/proc/PID/status`.
pub struct Status(String);

/// A name for what is open already, for the calls that take only names.
pub fn path_of(open: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", open.as_raw_fd()).into()
}

impl Process {
    pub fn open(pid: u32) -> io::Result<Self> {
        let folder = File::open(format!("/proc/{pid}"))?;
        let status = Status::read(&folder)?;
        status.check_running()?;
        if let Some(leader) = status.numbers("Tgid").find(|&leader| leader != pid) {
            return refuse(format!("it is a thread of process {leader}"));
        }
        let effective = |key| status.numbers(key).nth(1).ok_or(ErrorKind::InvalidData);
        let groups = status.numbers("Groups").map(Gid::from).collect();
        let ids = Ids { user: effective("Uid")?.into(), group: effective("Gid")?.into(), groups };
        if ids.user != geteuid() && !geteuid().is_root() {
            return refuse(format!("it belongs to user {}; run this as that user, or as root", ids.user));
        }
        let inner_pid = status.numbers("NSpid").last().unwrap_or(pid);
        let root = ids.peek(|| File::open(path_of(&folder).join("root"))).context("cannot look at its files")?;
        let mut process = Self { pid, inner_pid, ids, folder, root, shares_paths: false };
        process.shares_paths =
            process.namespace("mnt")?.is_none() && is_same_file(&process.root.metadata()?, &fs::metadata("/")?);
        Ok(process)
    }

    pub fn status(&self) -> io::Result<Status> {
        Status::read(&self.folder)
    }

    pub fn has_ended(&self) -> bool {
        self.status().map_or(true, |status| status.has_ended())
    }

    /// Whether it has our user and our files, so that it can do nothing to us that it could not do anyway.
    pub fn is_like_us(&self) -> bool {
        self.shares_paths && self.ids.user == geteuid()
    }

    pub fn owns(&self, file: &fs::Metadata) -> bool {
        file.uid() == self.ids.user.as_raw()
    }

    /// A file of its folder in `/proc`.
    pub fn read(&self, name: &str) -> io::Result<String> {
        let bytes = self.ids.peek(|| fs::read(path_of(&self.folder).join(name)));
        Ok(String::from_utf8_lossy(&bytes.context(format_args!("cannot read /proc/{}/{name}", self.pid))?).into())
    }

    /// The names of the files that it has open.
    pub fn open_files(&self) -> io::Result<Vec<PathBuf>> {
        self.ids.peek(|| {
            let links = fs::read_dir(path_of(&self.folder).join("fd"))?.map(|entry| fs::read_link(entry?.path()));
            links.filter(|link| !link.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)).collect()
        })
    }

    /// Whether it has a thread of this name, of which the kernel keeps 15 bytes.
    pub fn runs(&self, thread: &str) -> bool {
        let threads = fs::read_dir(path_of(&self.folder).join("task")).into_iter().flatten().flatten();
        let mut names = threads.filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok());
        names.any(|name| name.trim_end() == &thread[..thread.len().min(15)])
    }

    /// What the process calls a file that `/proc` shows to us under this name.
    pub fn own_name(&self, shown: &Path) -> io::Result<PathBuf> {
        let root = fs::read_link(path_of(&self.root))?;
        Ok(Path::new("/").join(shown.strip_prefix(root).unwrap_or(shown)))
    }

    /// Finds what the process would find under a name, without opening it: it may be a device or a pipe.
    pub fn find(&self, path: &Path) -> io::Result<File> {
        let mut path = path.to_owned();
        if path.is_relative() {
            let folder = self.ids.peek(|| fs::read_link(path_of(&self.folder).join("cwd")))?;
            path = self.own_name(&folder)?.join(path);
        }
        let flags = OFlag::O_PATH | OFlag::O_CLOEXEC;
        let within = OpenHow::new().flags(flags).resolve(ResolveFlag::RESOLVE_IN_ROOT);
        // Only a container needs the newer call, which keeps links from leading out of it.
        let open = || match self.shares_paths {
            true => fcntl::open(&path, flags, Mode::empty()),
            false => fcntl::openat2(&self.root, &path, within),
        };
        self.as_user(|| Ok(open()?.into()))
    }

    /// Opens what was found, if it is an ordinary file.
    pub fn open_found(&self, found: &File, write: bool) -> io::Result<File> {
        if !found.metadata()?.is_file() {
            return refuse("it is not an ordinary file");
        }
        self.as_user(|| File::options().read(true).write(write).open(path_of(found)))
    }

    pub fn text_of(&self, found: &File) -> io::Result<String> {
        let mut bytes = Vec::new();
        // A file of /proc, whose reading may never end, has no length.
        self.open_found(found, false)?.take(found.metadata()?.len().min(LONGEST_TEXT)).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// Does `work` with the process's user and groups, and none of root's rights unless it has them too.
    pub fn as_user<T>(&self, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.ids.assume(work)
    }

    /// Moves this thread, for good, into one of the process's namespaces.
    pub fn join(&self, kind: &str) -> io::Result<()> {
        let Some(namespace) = self.namespace(kind)? else { return Ok(()) };
        setns(namespace, CloneFlags::empty()).context(format_args!("cannot enter its {kind} namespace, as root can"))
    }

    /// `None` if it is ours.
    fn namespace(&self, kind: &str) -> io::Result<Option<OwnedFd>> {
        let Ok(ours) = fs::metadata(format!("/proc/thread-self/ns/{kind}")) else { return Ok(None) };
        let theirs = self.ids.peek(|| File::open(path_of(&self.folder).join("ns").join(kind)))?;
        Ok((!is_same_file(&ours, &theirs.metadata()?)).then(|| theirs.into()))
    }

    pub fn send_quit(&self) -> io::Result<()> {
        self.as_user(|| sys::send_quit(self.folder.as_fd()).context("cannot send it a signal"))
    }

    /// Looks until there is a result, or the time is over. Fails if the process ends meanwhile.
    pub fn wait_for<T>(
        &self,
        time: Duration,
        mut look: impl FnMut() -> io::Result<Option<T>>,
    ) -> io::Result<Option<T>> {
        let started = Instant::now();
        loop {
            let found = look();
            if !matches!(found, Ok(Some(_))) && self.has_ended() {
                return refuse("it has ended");
            }
            if !matches!(found, Ok(None)) || started.elapsed() >= time {
                return found;
            }
            sleep(LOOK);
        }
    }

    /// Reads an answer up to a NUL or its end, from a socket whose reads time out.
    ///
    /// A request cannot be taken back. So it is given up, at Ctrl-C or after `limit`, only if it has a limit.
    pub fn receive(&self, mut socket: impl Read, limit: Option<Duration>) -> io::Result<String> {
        let (started, mut answer, mut block) = (Instant::now(), Vec::new(), [0; 4096]);
        let mut told = false;
        while answer.last() != Some(&0) && (answer.len() as u64) < LONGEST_TEXT {
            match socket.read(&mut block) {
                Ok(0) => break,
                Ok(length) => answer.extend(&block[..length]),
                Err(error) if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    return Err(error).context("its answer broke off");
                }
                Err(_) if self.has_ended() => return refuse("it has ended"),
                Err(_) if limit.is_some_and(|limit| started.elapsed() > limit || worker::is_interrupted()) => {
                    return refuse("it has not answered");
                }
                Err(_) if !told && limit.is_none() && started.elapsed() > SILENCE => {
                    told = true;
                    tell(&format!("waiting for process {} to answer", self.pid));
                }
                Err(_) => {}
            }
        }
        Ok(String::from_utf8_lossy(&answer).trim_end_matches('\0').into())
    }
}

impl Ids {
    /// The real user stays root, so that the other user can neither signal nor debug us meanwhile.
    fn assume<T>(&self, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let (user, group) = (geteuid(), getegid());
        if !user.is_root() || (user, group) == (self.user, self.group) {
            return work();
        }
        let groups = getgroups()?;
        let assumed = setgroups(&self.groups).and_then(|()| setegid(self.group)).and_then(|()| seteuid(self.user));
        let result = assumed.context(format_args!("cannot act as its user {}", self.user)).and_then(|()| work());
        let restored = seteuid(user).and_then(|()| setegid(group)).and_then(|()| setgroups(&groups));
        result.and_then(|value| Ok(restored.map(|()| value)?))
    }

    /// Looks into `/proc`. Root in a container may not do that as itself, and a privileged process lets only root.
    fn peek<T>(&self, look: impl Fn() -> io::Result<T>) -> io::Result<T> {
        look().or_else(|error| if error.kind() == ErrorKind::PermissionDenied { self.assume(look) } else { Err(error) })
    }
}

impl Status {
    fn read(folder: &File) -> io::Result<Self> {
        Ok(Self(String::from_utf8_lossy(&fs::read(path_of(folder).join("status"))?).into()))
    }

    fn field(&self, key: &str) -> &str {
        self.0.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':')).unwrap_or_default().trim()
    }

    fn numbers(&self, key: &str) -> impl Iterator<Item = u32> {
        self.field(key).split_whitespace().filter_map(|number| number.parse().ok())
    }

    pub fn has_ended(&self) -> bool {
        self.field("State").starts_with(['Z', 'X'])
    }

    pub fn name(&self) -> &str {
        self.field("Name")
    }

    pub fn check_running(&self) -> io::Result<()> {
        match self.field("State").chars().next() {
            _ if self.has_ended() => refuse("it has ended"),
            Some('T') => refuse("it is stopped; `kill -CONT` lets it go on"),
            Some('t') => refuse("it is stopped by a debugger"),
            _ => Ok(()),
        }
    }

    pub fn catches_quit(&self) -> bool {
        self.has_quit("SigCgt")
    }

    pub fn has_quit_pending(&self) -> bool {
        self.has_quit("ShdPnd")
    }

    fn has_quit(&self, mask: &str) -> bool {
        u128::from_str_radix(self.field(mask), 16).is_ok_and(|mask| mask >> (Signal::SIGQUIT as u32 - 1) & 1 == 1)
    }
}
