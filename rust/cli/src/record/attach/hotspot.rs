//! HotSpot's attach protocol, in the first version, which every JDK speaks (`attachListener.cpp`).
//!
//! Each request is one connection to the socket `/tmp/.java_pidPID`. The JVM opens that when it gets SIGQUIT
//! and finds the file `/tmp/.attach_pidPID`. In any other state, the signal ends the process or prints its
//! threads. So it is sent only to a JVM that is known to be ready, and never twice.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use evtrace_format::files::is_same_file;
use nix::sys::socket::{getsockopt, sockopt};

use super::folder::Folder;
use super::maps::{Maps, name_starts_with};
use super::options::Options;
use super::process::{LOOK, Process, path_of};
use super::tracer::{ANSWER_TIME, START_TIME};
use super::{Channel, Context, refuse};

/// The JVM drops a request with a longer argument.
const LONGEST_ARGUMENT: usize = 1024;

/// How long another tool's signal is given to take effect.
const COURTESY: Duration = Duration::from_secs(2);

pub struct HotSpot<'a> {
    process: &'a Process,
    tmp: Folder<'a>,
    socket_name: String,
    /// The socket, if it was opened for us.
    opened: Option<File>,
    /// For the first answer.
    limit: Option<Duration>,
}

impl<'a> HotSpot<'a> {
    pub fn new(process: &'a Process) -> io::Result<Self> {
        let options = Options::read(process)?;
        // `Threads::create_vm` starts this one once every agent is initialised. Older JDKs can do without it.
        let notifies = options.flag("UseNotificationThread") != Some(false);
        let last = if notifies { "Notification Thread" } else { "Service Thread" };
        if process.wait_for(START_TIME, || Ok(process.runs(last).then_some(())))?.is_none() {
            return refuse("it has not finished starting, or is older than Java 17");
        }
        if !advertises_attach(process)?.unwrap_or(options.flag("DisableAttachMechanism") != Some(true)) {
            return refuse("it runs with -XX:+DisableAttachMechanism");
        }
        let (tmp, socket_name) = (Folder::open(process, "/tmp".as_ref())?, format!(".java_pid{}", process.inner_pid));
        Ok(Self { process, tmp, socket_name, opened: None, limit: Some(ANSWER_TIME) })
    }

    /// The answer, without the status before it: not every JDK sets that when a command fails.
    fn request(&mut self, operation: &str, arguments: [&str; 3]) -> io::Result<String> {
        if arguments.iter().any(|argument| argument.len() > LONGEST_ARGUMENT) {
            return refuse(format!("HotSpot takes no name or settings of more than {LONGEST_ARGUMENT} bytes"));
        }
        let mut socket = self.connect()?.map_or_else(|| self.start_listener(), Ok)?;
        socket.set_read_timeout(Some(LOOK))?;
        socket.write_all(format!("1\0{operation}\0{}\0", arguments.join("\0")).as_bytes())?;
        let answer = self.process.receive(socket, self.limit.take())?;
        answer.split_once('\n').map_or_else(|| refuse("it has hung up"), |(_, text)| Ok(text.into()))
    }

    /// `None` if there is no socket, or just one that an earlier process has left.
    fn connect(&self) -> io::Result<Option<UnixStream>> {
        let connect = || {
            let found = self.tmp.find_own(&self.socket_name)?;
            if !found.metadata()?.file_type().is_socket() {
                return refuse("it is not a socket");
            }
            let socket = self.process.as_user(|| UnixStream::connect(path_of(&found)))?;
            // Containers can share a /tmp, and have the same pids.
            match getsockopt(&socket, sockopt::PeerCredentials)?.pid() as u32 == self.process.pid {
                true => Ok(socket),
                false => refuse("another process listens there"),
            }
        };
        match connect() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
            socket => socket.map(Some).context(format_args!("cannot use its /tmp/{}", self.socket_name)),
        }
    }

    fn start_listener(&mut self) -> io::Result<UnixStream> {
        let trigger = format!(".attach_pid{}", self.process.inner_pid);
        let unusable = format!("cannot make its /tmp/{trigger}");
        let mut courtesy = Duration::ZERO;
        if let Err(error) = self.tmp.create(&trigger) {
            // Another tool is at work, or has left it.
            let found = self.tmp.find(&trigger).map_err(|_| error).context(&unusable)?.metadata()?;
            if !is_heeded(self.process, &found) {
                return refuse(format!("{unusable}: something else has that name"));
            }
            courtesy = COURTESY;
        }
        let socket = self.process.wait_for(courtesy, || self.connect()).transpose().unwrap_or_else(|| self.signal());
        // A frozen process takes the signal when it thaws, and would print its threads if the file were gone.
        if socket.is_ok() || !self.process.status().is_ok_and(|status| status.has_quit_pending() && !status.has_ended())
        {
            self.tmp.remove(&trigger);
        }
        socket.inspect(|_| self.opened = self.tmp.find(&self.socket_name).ok())
    }

    fn signal(&self) -> io::Result<UnixStream> {
        let (process, status) = (self.process, self.process.status()?);
        status.check_running()?;
        // A handler without that thread is the program's own.
        if !status.catches_quit() || !process.runs("Signal Dispatcher") {
            return refuse(format!(
                "it has no socket /tmp/{}, and would not open one at a signal, as is so with -Xrs",
                self.socket_name
            ));
        }
        if process.runs("Attach Listener") && self.tmp.find(&self.socket_name).is_ok() {
            // It may have come just now.
            let dead = || refuse(format!("nothing listens on its /tmp/{}; remove that", self.socket_name));
            return self.connect()?.map_or_else(dead, Ok);
        }
        // The JVM looks into its working folder first, and no further if it finds something there.
        let nearer = format!(".attach_pid{}", process.inner_pid);
        if process.find(nearer.as_ref()).and_then(|file| file.metadata()).is_ok_and(|file| !is_heeded(process, &file)) {
            return refuse(format!("{nearer} in its working folder is in the way"));
        }
        if !status.has_quit_pending() {
            process.send_quit()?;
        }
        let socket = process.wait_for(ANSWER_TIME, || self.connect())?;
        socket.map_or_else(|| refuse("it has not opened its socket; it may be frozen, or in a long pause"), Ok)
    }
}

impl Channel for HotSpot<'_> {
    fn command(&mut self, name: &str, settings: &str) -> io::Result<String> {
        self.request("jcmd", [&format!("{name} {settings}"), "", ""])
    }

    fn load(&mut self, library: &str, options: &str) -> io::Result<()> {
        let answer = self.request("load", [library, "true", options])?;
        match answer.trim().strip_prefix("return code: ") {
            Some("0") => Ok(()),
            Some(_) => refuse("the agent has failed, and says why on the JVM's standard error"),
            // The last line has the loader's reason.
            None => refuse(answer.trim().lines().last().unwrap_or("the JVM gives no reason")),
        }
    }
}

impl Drop for HotSpot<'_> {
    /// A JVM that is killed leaves its socket.
    fn drop(&mut self) {
        if let Some(Ok(opened)) = self.opened.as_ref().map(File::metadata)
            && self.process.has_ended()
            && let Ok(named) = self.tmp.find(&self.socket_name).and_then(|named| named.metadata())
            && is_same_file(&opened, &named)
        {
            self.tmp.remove(&self.socket_name);
        }
    }
}

/// Whether the JVM takes this file as the request to open its socket.
fn is_heeded(process: &Process, trigger: &std::fs::Metadata) -> bool {
    trigger.is_file() && (process.owns(trigger) || trigger.uid() == 0)
}

/// What the JVM's performance counters say, if it shares them: the first of its capabilities is attaching.
fn advertises_attach(process: &Process) -> io::Result<Option<bool>> {
    let is_counters = |path: &Path| {
        path.ends_with(process.inner_pid.to_string())
            && path.parent().is_some_and(|it| name_starts_with(it, "hsperfdata_"))
    };
    let counters = Maps::read(process)?.find(is_counters).and_then(|path| process.find(&path).ok());
    let text = counters.filter(|file| file.metadata().is_ok_and(|file| process.owns(&file)));
    let text = text.and_then(|file| process.text_of(&file).ok()).unwrap_or_default();
    Ok(text.split_once("sun.rt.jvmCapabilities\0").map(|(_, value)| value.trim_start_matches('\0').starts_with('1')))
}
