//! OpenJ9's attach protocol (`openj9.internal.tools.attach.target`), which needs no signal.
//!
//! Each JVM has a folder in a common one, and all wait on one semaphore. We put a key and a port into our JVM's
//! folder and wake them all. That JVM connects to the port, and shows the key. Messages end with a NUL.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::time::Duration;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use super::folder::Folder;
use super::options::Options;
use super::process::{LOOK, Process, path_of};
use super::sys::Semaphore;
use super::tracer::{ANSWER_TIME, START_TIME};
use super::{Channel, Context, refuse};

const COMMON_FOLDER: &str = "/tmp/.com_ibm_tools_attach";
const REPLY: &str = "replyInfo";
const PROJECT: u8 = 0xa1;

/// A JVM that we have no lock for can take the wake-up of another, so we wake them again after this time.
const ROUND: Duration = Duration::from_secs(2);

pub struct OpenJ9<'a> {
    process: &'a Process,
    socket: TcpStream,
    /// For the first answer.
    limit: Option<Duration>,
}

impl<'a> OpenJ9<'a> {
    pub fn connect(process: &'a Process) -> io::Result<Self> {
        let options = Options::read(process)?;
        if options.property("com.ibm.tools.attach.enable").is_some_and(|value| value.eq_ignore_ascii_case("no")) {
            return refuse("it runs with -Dcom.ibm.tools.attach.enable=no");
        }
        let path = options.property("com.ibm.tools.attach.directory").unwrap_or(COMMON_FOLDER);
        let Some((common, own)) = process.wait_for(START_TIME, || Ok(find_folders(process, path)))? else {
            return refuse(format!("it is not listed in its {path}: it is still starting, or takes no tools"));
        };
        process.join("net")?;
        process.join("ipc")?;

        // Tools take turns. The first of them makes the file, for all users.
        if let Ok(made) = common.create("_attachlock") {
            made.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))?;
        }
        let turn = process.wait_for(ANSWER_TIME, || lock(&common, "_attachlock").context("cannot use _attachlock"))?;
        let Some(_turn) = turn else { return refuse(format!("another tool does not let go of {path}/_attachlock")) };
        let socket = call(&common, &own);
        own.remove(REPLY);
        Ok(Self { process, socket: socket?, limit: Some(ANSWER_TIME) })
    }

    fn request(&mut self, request: &str) -> io::Result<String> {
        self.socket.write_all(format!("{request}\0").as_bytes())?;
        self.process.receive(&self.socket, self.limit.take())
    }
}

impl Channel for OpenJ9<'_> {
    fn command(&mut self, name: &str, settings: &str) -> io::Result<String> {
        let answer = self.request(format!("ATTACH_DIAGNOSTICS:{name},{settings}").trim_end_matches(','))?;
        Ok(property(&answer, "openj9_diagnostics.string_result").unwrap_or(answer))
    }

    fn load(&mut self, library: &str, options: &str) -> io::Result<()> {
        if library.contains(',') {
            return refuse("OpenJ9 takes no agent with a comma in its path");
        }
        match self.request(&format!("ATTACH_LOADAGENTPATH({library},{options})"))?.as_str() {
            "ATTACH_ACK" => Ok(()),
            answer if answer.contains("AgentLoadException") => {
                refuse("OpenJ9 runs with -XX:-EnableDynamicAgentLoading, or has another reason on its standard error")
            }
            "" => refuse("it has hung up"),
            answer => refuse(answer.trim_start_matches("ATTACH_ERR ")),
        }
    }
}

/// The common folder and the JVM's own, which need not be named after its pid.
fn find_folders<'a>(process: &'a Process, path: &str) -> Option<(Folder<'a>, Folder<'a>)> {
    let common = Folder::open(process, path.as_ref()).ok()?;
    let pid = process.inner_pid.to_string();
    let own = [pid.clone().into()].into_iter().chain(common.names().ok()?).find_map(|name| {
        let folder = common.enter(name).ok()?;
        let advertisement = process.text_of(&folder.find_own("attachInfo").ok()?).ok()?;
        (property(&advertisement, "processId")? == pid).then_some(folder)
    })?;
    Some((common, own))
}

/// Has the JVM connect to us.
fn call(common: &Folder, own: &Folder) -> io::Result<TcpStream> {
    let process = common.process;
    let first =
        process.as_user(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).context("cannot listen on 127.0.0.1")?;
    let port = first.local_addr()?.port();
    // The JVM may prefer IPv6.
    let second = process.as_user(|| TcpListener::bind((Ipv6Addr::LOCALHOST, port)));
    let listeners = Vec::from_iter([first].into_iter().chain(second));
    listeners.iter().try_for_each(|listener| listener.set_nonblocking(true))?;

    let mut key = [0; 8];
    File::open("/dev/urandom")?.read_exact(&mut key)?;
    let key = format!("{:x}", u64::from_ne_bytes(key));
    own.remove(REPLY);
    let reply = format!("{key}\n{port}\n");
    own.create(REPLY).and_then(|mut file| file.write_all(reply.as_bytes())).context("cannot leave it our address")?;

    // A JVM that has woken waits for the lock in its folder, and so takes no second wake-up.
    let folders = Vec::from_iter(common.names()?.into_iter().filter_map(|name| common.enter(name).ok()));
    let _locks = Vec::from_iter(folders.iter().map(|folder| lock(folder, "attachNotificationSync")));
    let notifier = common.find("_notifier").context("cannot find its semaphore")?;
    let semaphore = Semaphore::open(&path_of(&notifier), PROJECT).context("cannot find its semaphore")?;
    let accept = || Ok(listeners.iter().find_map(|listener| greet(process, listener.accept().ok()?.0, &key)));
    for _ in 0..ANSWER_TIME.as_secs() / ROUND.as_secs() {
        process.as_user(|| semaphore.add(folders.len().try_into().unwrap_or(i16::MAX)).context("cannot wake it"))?;
        let socket = process.wait_for(ROUND, accept);
        // The folders of JVMs that have died leave wake-ups over.
        process.as_user(|| Ok(folders.iter().take_while(|_| semaphore.add(-1).is_ok()).count()))?;
        if let Some(socket) = socket? {
            return Ok(socket);
        }
    }
    refuse("it has not answered")
}

/// Anyone can connect, but only the JVM's user can read the key.
fn greet(process: &Process, socket: TcpStream, key: &str) -> Option<TcpStream> {
    socket.set_read_timeout(Some(LOOK)).ok()?;
    let greeting = process.receive((&socket).take(100), Some(ROUND)).ok()?;
    (greeting == format!("ATTACH_CONNECTED {key} ")).then_some(socket)
}

/// Takes the kind of lock that OpenJ9 takes, until the file is closed. `None` if somebody has it.
fn lock(folder: &Folder, name: &str) -> io::Result<Option<File>> {
    let file = folder.process.open_found(&folder.find(name)?, true)?;
    let whole = libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    match fcntl(&file, FcntlArg::F_SETLK(&whole)).map_err(io::Error::from) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        locked => locked.map(|_| Some(file)),
    }
}

/// A value of what `Properties.store` has written.
fn property(properties: &str, key: &str) -> Option<String> {
    let mut value = properties.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?.chars();
    let mut units = Vec::new();
    while let Some(character) = value.next() {
        units.push(match (character == '\\').then(|| value.next()) {
            None => character as u16,
            Some(Some('u')) => u16::from_str_radix(&String::from_iter(value.by_ref().take(4)), 16).ok()?,
            Some(Some('n')) => 0x0a,
            Some(Some('t')) => 0x09,
            Some(Some('f')) => 0x0c,
            Some(Some('r')) => 0x0d,
            Some(other) => other? as u16,
        });
    }
    Some(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_loses_its_escapes() {
        let stored = "#\nkeys=no\nkey=\\ a\\:b\\=\\\\n\\n\\u00E9\\uD83D\\uDE00\ncut=\\\n";
        assert_eq!(property(stored, "key").as_deref(), Some(" a:b=\\n\né😀"));
        assert_eq!([property(stored, "cut"), property(stored, "none")], [None, None]);
    }
}
