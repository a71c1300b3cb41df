//! Traces a JVM that is running, through its own `jcmd`.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, io};

use crate::args::RecordArgs;
use crate::failure::{Failure, tell};

/// How often to look whether the JVM still runs.
const LOOK: Duration = Duration::from_millis(100);

struct Target {
    pid: u32,
    jcmd: PathBuf,
    /// `None` if the JVM's own tracing is on.
    agent: Option<PathBuf>,
}

pub fn run(pid: u32, args: &RecordArgs) -> Result<(), Failure> {
    let name = args.output.clone().unwrap_or_else(|| format!("evtrace-{pid}.evt"));
    // The JVM has a working folder of its own.
    let file = std::path::absolute(&name).map_err(|error| Failure::Usage(format!("{name}: {error}")))?;
    let settings = super::settings(args, Some(&file.to_string_lossy()))?.join(",");

    let mut target = Target { pid, jcmd: jcmd_of(pid)?, agent: None };
    let status = target.jcmd(&["EventTracing.status".as_ref()])?;
    if args.agent.is_some() || !["Event tracing is armed", "Recording to"].iter().any(|text| status.contains(text)) {
        target.agent = Some(super::agent(args, &format!("process {pid}"))?);
    }
    let (sender, interrupts) = mpsc::channel();
    ctrlc::set_handler(move || _ = sender.send(())).map_err(|error| Failure::Input(error.to_string()))?;
    target.ask("start", &settings, "Started")?;
    let tracer =
        target.agent.as_ref().map_or("its own tracer".into(), |agent| format!("the agent {}", agent.display()));
    let until = args.duration.map_or("until Ctrl-C".into(), |duration| format!("for {duration:?}"));
    tell(&format!("recording process {pid} with {tracer}, {until}"));

    let started = Instant::now();
    let left = || args.duration.map_or(LOOK, |duration| duration.saturating_sub(started.elapsed()).min(LOOK));
    while !left().is_zero() && is_jvm(pid) && interrupts.recv_timeout(left()) == Err(RecvTimeoutError::Timeout) {}
    match target.ask("stop", "", "Stopped") {
        Err(_) if !is_jvm(pid) => tell(&format!("process {pid} has ended")),
        stopped => stopped?,
    }
    tell(&format!("recorded to {name}; see the result with: evtrace report {name}"));
    Ok(())
}

/// The path of the JVM's library in the process.
fn libjvm(pid: u32) -> io::Result<Option<PathBuf>> {
    let maps = fs::read(format!("/proc/{pid}/maps"))?;
    let maps = String::from_utf8_lossy(&maps);
    let path = |line: &str| Some(PathBuf::from(line[line.find('/')?..].trim_end_matches(" (deleted)")));
    Ok(maps.lines().filter_map(path).find(|path| path.ends_with("libjvm.so")))
}

fn is_jvm(pid: u32) -> bool {
    libjvm(pid).is_ok_and(|path| path.is_some())
}

/// `jcmd` sends a signal that would end any other program than a JVM, so that is checked first.
fn jcmd_of(pid: u32) -> Result<PathBuf, Failure> {
    let library = libjvm(pid).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Failure::Input(format!("there is no process {pid}")),
        _ => Failure::Input(format!("cannot look at process {pid}: {error}; run this as its user")),
    })?;
    let library = library.ok_or(Failure::Input(format!("process {pid} is not a JVM")))?;
    Ok(library.ancestors().take(4).map(|home| home.join("bin/jcmd")).find(|own| own.exists()).unwrap_or("jcmd".into()))
}

impl Target {
    /// All that `jcmd` prints.
    fn jcmd(&self, arguments: &[&OsStr]) -> Result<String, Failure> {
        let mut jcmd = Command::new(&self.jcmd);
        jcmd.arg(self.pid.to_string()).args(arguments).stdin(Stdio::null()).env_remove("JAVA_TOOL_OPTIONS");
        let output = jcmd.output().map_err(|error| {
            Failure::Input(format!("cannot run {}: {error}; put a JDK's jcmd on the PATH", self.jcmd.display()))
        })?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
    }

    /// Gives the tracer a command, whose answer is to start with `success`.
    fn ask(&self, command: &str, settings: &str, success: &str) -> Result<(), Failure> {
        let answer = match &self.agent {
            Some(agent) => self.ask_agent(agent, &format!("{command},{settings}"))?,
            None => self.jcmd(&[format!("EventTracing.{command}").as_ref(), settings.as_ref()])?,
        };
        // jcmd prints the pid first, and a failure as a stack trace.
        let line = answer.lines().find(|line| *line != format!("{}:", self.pid)).unwrap_or("no answer");
        if line.starts_with(success) {
            return Ok(());
        }
        let reason = line.strip_prefix("error: ").or(line.split_once("Exception: ").map(|(_, reason)| reason));
        Err(Failure::Input(format!("process {}: {}", self.pid, reason.unwrap_or(line))))
    }

    /// The agent replaces the command in a file by its answer.
    fn ask_agent(&self, agent: &Path, command: &str) -> Result<String, Failure> {
        let failed = |error: io::Error| Failure::Input(format!("cannot pass a command to the agent: {error}"));
        let mut file = tempfile::Builder::new().prefix("evtrace-").tempfile().map_err(failed)?;
        file.write_all(command.as_bytes()).map_err(failed)?;
        self.hand_over(file.path());
        let quoted = |text: String| if text.contains(' ') { format!("\"{text}\"") } else { text };
        let [agent, options] = [agent.display().to_string(), format!("@{}", file.path().display())].map(quoted);
        let printed = self.jcmd(&["JVMTI.agent_load".as_ref(), agent.as_ref(), options.as_ref()])?;
        let answer = fs::read_to_string(file.path()).map_err(failed)?;
        Ok(if answer == command { printed } else { answer })
    }

    /// Lets the JVM's user have a file of root's.
    fn hand_over(&self, _file: &Path) {
        #[cfg(unix)]
        if let Ok(process) = fs::metadata(format!("/proc/{}", self.pid)) {
            use std::os::unix::fs::{MetadataExt, chown};
            let _ = chown(_file, Some(process.uid()), None);
        }
    }
}
