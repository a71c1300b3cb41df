//! `record --pid` against a mock of OpenJ9, written from its `WaitLoop`, `Reply` and `Attachment`.

#![cfg(target_os = "linux")]

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{self, Command};
use std::{env, ptr, thread};

use nix::libc;

const OPTION: &str = "-Dcom.ibm.tools.attach.directory=";

struct Semaphore(i32);

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: this command takes no pointer.
        unsafe { libc::semctl(self.0, 0, libc::IPC_RMID) };
    }
}

/// Makes this process look like OpenJ9, beside the folder of one that has died.
fn advertise(common: &Path) -> Semaphore {
    for name in ["libjvm.so", "libj9vm29.so"] {
        fs::write(common.join(name), "library").unwrap();
        let file = File::open(common.join(name)).unwrap();
        // SAFETY: a new mapping, which is never read.
        unsafe { libc::mmap(ptr::null_mut(), 1, libc::PROT_READ, libc::MAP_PRIVATE, file.as_raw_fd(), 0) };
    }
    for (name, pid) in [("dead", 0), ("named", process::id())] {
        fs::create_dir(common.join(name)).unwrap();
        fs::write(common.join(name).join("attachInfo"), format!("version=0.1\nprocessId={pid}\n")).unwrap();
        fs::write(common.join(name).join("attachNotificationSync"), "").unwrap();
    }
    fs::write(common.join("_notifier"), "").unwrap();
    let notifier = CString::new(common.join("_notifier").to_str().unwrap()).unwrap();
    // SAFETY: the name outlives the call.
    let id = unsafe { libc::semget(libc::ftok(notifier.as_ptr(), 0xa1), 2, libc::IPC_CREAT | libc::IPC_EXCL | 0o600) };
    assert!(id >= 0);
    Semaphore(id)
}

/// Waits to be woken, and serves one tool. Returns the commands that the tracer was given.
fn serve(common: &Path, semaphore: i32, patched: bool) -> Vec<String> {
    // SAFETY: the pointer is to one operation.
    assert_eq!(unsafe { libc::semop(semaphore, &mut libc::sembuf { sem_num: 0, sem_op: -1, sem_flg: 0 }, 1) }, 0);
    let reply = common.join("named/replyInfo");
    assert_eq!(fs::metadata(&reply).unwrap().mode() & 0o077, 0);
    let reply = fs::read_to_string(reply).unwrap();
    let (key, port) = reply.trim_end().split_once('\n').unwrap();
    let connect = |key: &str| {
        let mut socket = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        socket.write_all(format!("ATTACH_CONNECTED {key} \0").as_bytes()).unwrap();
        socket
    };
    assert_eq!(connect("wrong").read(&mut [0]).unwrap(), 0, "a stranger is told something");

    let (socket, mut commands, mut file) = (connect(key), Vec::new(), None);
    let mut obey = |command: &str| {
        commands.push(command.split(',').next().unwrap().to_owned());
        file = command.split_once(",file=").map(|(_, name)| name.trim_matches('\'').to_owned()).or(file.take());
        match (command.trim_end_matches(','), &file) {
            (_, None) => "Event tracing is armed, but not recording.".into(),
            ("status", Some(file)) => format!("Recording to {file} for 0.1 s.\n  events: 0"),
            ("stop", Some(file)) => format!("Stopped recording to {file}"),
            (_, Some(file)) => format!("Started recording to {file}"),
        }
    };
    for request in BufReader::new(&socket).split(0) {
        let request = String::from_utf8(request.unwrap()).unwrap();
        let answer = if let Some(command) = request.strip_prefix("ATTACH_DIAGNOSTICS:EventTracing.") {
            let text = if patched { obey(command) } else { format!("Command {command} not recognized") };
            format!("#\nopenj9_diagnostics.string_result={}\n", text.replace('\n', "\\n").replace('é', "\\u00E9"))
        } else {
            let arguments = request.strip_prefix("ATTACH_LOADAGENTPATH(").unwrap().strip_suffix(')').unwrap();
            let (library, mailbox) = arguments.split_once(",@").unwrap();
            assert_eq!(fs::read_to_string(library).unwrap(), "agent");
            fs::write(mailbox, obey(&fs::read_to_string(mailbox).unwrap())).unwrap();
            "ATTACH_ACK".into()
        };
        (&socket).write_all(format!("{answer}\0").as_bytes()).unwrap();
    }
    commands
}

#[test]
fn openj9_is_woken_and_steered() {
    // The folder has to be among the options that the process was started with.
    let Some(common) = env::var("OPENJ9_JAVA_OPTIONS").ok().and_then(|it| Some(it.strip_prefix(OPTION)?.to_owned()))
    else {
        let folder = tempfile::tempdir().unwrap();
        let mut again = Command::new(env::current_exe().unwrap());
        again.env("OPENJ9_JAVA_OPTIONS", format!("{OPTION}{}", folder.path().display()));
        return assert!(again.status().unwrap().success());
    };
    let common = Path::new(&common);
    let semaphore = advertise(common);
    fs::write(common.join("agent.so"), "agent").unwrap();
    for patched in [true, false] {
        let (id, folder) = (semaphore.0, common.to_owned());
        let jvm = thread::spawn(move || serve(&folder, id, patched));
        let mut record = Command::new(env!("CARGO_BIN_EXE_evtrace"));
        record.args(["record", "--pid", &process::id().to_string(), "--duration", "1ms", "-o", "é.evt"]);
        let output = record.args((!patched).then_some("--agent=agent.so")).current_dir(common).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && said.contains("recorded to é.evt;"), "{said}");
        assert_eq!(jvm.join().unwrap(), ["status", "start", "status", "stop"][usize::from(!patched)..]);
        assert!(!common.join("named/replyInfo").exists());
        // SAFETY: this command takes no pointer.
        assert_eq!(unsafe { libc::semctl(id, 0, libc::GETVAL) }, 0, "a wake-up is left over");
    }
}
