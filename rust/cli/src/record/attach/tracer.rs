//! The tracer within the JVM: its own, or the agent, which is brought in if need be.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use evtrace_format::files::is_same_file;

use super::hotspot::HotSpot;
use super::maps::{Maps, name_starts_with};
use super::openj9::OpenJ9;
use super::process::Process;
use super::stage::Stage;
use super::{Channel, Context, refuse, worker};
use crate::failure::tell;
use crate::record::agent::{self, NAME as AGENT};

/// How long a JVM that is starting is waited for.
pub const START_TIME: Duration = Duration::from_secs(5);

/// How long a JVM may take to answer for the first time.
pub const ANSWER_TIME: Duration = Duration::from_secs(20);

const MAILBOX: &str = "command";

pub struct Tracer<'a> {
    channel: Box<dyn Channel + 'a>,
    /// `None` if the JVM's own tracing is on.
    agent: Option<Agent<'a>>,
}

struct Agent<'a> {
    /// The JVM's name for the library.
    library: String,
    /// What the user is told of it.
    description: String,
    stage: Stage<'a>,
}

impl<'a> Tracer<'a> {
    /// `named` is the agent that the user wants.
    pub fn find(process: &'a Process, named: Option<&Path>) -> io::Result<Self> {
        let mut channel = connect(process)?;
        let status = channel.command("EventTracing.status", "")?;
        let has_own = ["Event tracing is armed", "Recording to"].iter().any(|start| status.starts_with(start));
        let agent = (named.is_some() || !has_own).then(|| Agent::provide(process, named)).transpose()?;
        Ok(Self { channel, agent })
    }

    /// Returns the JVM's name for the file.
    pub fn start(&mut self, settings: &str) -> io::Result<String> {
        if worker::is_interrupted() {
            return refuse("interrupted before the recording began");
        }
        expect(&self.ask("start", settings)?, "Started recording to ")
    }

    /// The JVM's name for what it is recording to, if it is.
    pub fn target(&mut self) -> io::Result<Option<String>> {
        let status = self.ask("status", "")?;
        let told = status.strip_prefix("Recording to ").and_then(|rest| rest.split_once(" s, with "));
        Ok(told.and_then(|(start, _)| start.rsplit_once(" for ")).map(|(target, _)| target.into()))
    }

    /// Ends the recording to that file, and not one that somebody has started in its place.
    pub fn stop(&mut self, file: &str) -> io::Result<()> {
        let status = self.ask("status", "")?;
        if status.starts_with(&format!("Recording to {file} ")) {
            return expect(&self.ask("stop", "")?, "Stopped recording to ").map(drop);
        }
        if !status.starts_with("Recording to ") {
            expect(&status, "Event tracing is armed")?;
        }
        tell("the recording has been stopped already");
        Ok(())
    }

    fn ask(&mut self, command: &str, settings: &str) -> io::Result<String> {
        let Some(Agent { library, stage, .. }) = &self.agent else {
            return self.channel.command(&format!("EventTracing.{command}"), settings);
        };
        // The agent replaces the command in this file by its answer.
        let (command, folder) = (format!("{command},{settings}"), &stage.folder);
        folder.remove(MAILBOX);
        let written = folder.create(MAILBOX).and_then(|mut file| file.write_all(command.as_bytes()));
        written.context("cannot pass a command to the agent")?;
        let loaded = self.channel.load(library, &format!("@{}", stage.own_name(MAILBOX)?));
        match folder.find_own(MAILBOX).and_then(|file| folder.process.text_of(&file)) {
            Ok(answer) if answer != command => Ok(answer),
            _ => loaded.context("cannot load the agent").and(refuse(format!("{library} is not evtrace's agent"))),
        }
    }
}

impl fmt::Display for Tracer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.agent.as_ref().map_or("its own tracer", |agent| &agent.description))
    }
}

impl<'a> Agent<'a> {
    fn provide(process: &'a Process, named: Option<&Path>) -> io::Result<Self> {
        let ours = agent::find(named).map_err(io::Error::other);
        let is_agent =
            |path: &Path| path.ends_with(AGENT) || ours.as_ref().is_ok_and(|it| it.file_name() == path.file_name());
        // A second copy would be a second tracer. The loader knows the first by its name, even if the file is gone.
        if let Some(loaded) = Maps::read(process)?.find(is_agent) {
            let library = loaded.to_string_lossy().into_owned();
            let description = format!("the agent that it has, {library}");
            return Ok(Self { library, description, stage: Stage::new(process, false)? });
        }
        let ours = ours?;
        let description = format!("the agent {}", ours.display());
        if let Some(library) = ours.to_str().filter(|name| !name.contains(',') && can_read(process, &ours)) {
            return Ok(Self { library: library.into(), description, stage: Stage::new(process, false)? });
        }
        let stage = Stage::new(process, true)?;
        let copied = File::open(&ours).and_then(|mut file| io::copy(&mut file, &mut stage.folder.create(AGENT)?));
        copied.context(format_args!("cannot bring in {description}"))?;
        Ok(Self { library: stage.own_name(AGENT)?, description, stage })
    }
}

/// Whether the process finds this very file under our name for it.
fn can_read(process: &Process, path: &Path) -> bool {
    let theirs = process.find(path).and_then(|found| process.open_found(&found, false)?.metadata());
    theirs.is_ok_and(|theirs| fs::metadata(path).is_ok_and(|ours| is_same_file(&ours, &theirs)))
}

fn connect(process: &Process) -> io::Result<Box<dyn Channel + '_>> {
    let maps = |start| Ok::<_, io::Error>(Maps::read(process)?.find(|path| name_starts_with(path, start)).is_some());
    // A launcher may not have come that far yet.
    let time = if process.status()?.name() == "java" || maps("libjvm.so")? { START_TIME } else { Duration::ZERO };
    let channel = process.wait_for(time, || -> io::Result<Option<Box<dyn Channel>>> {
        Ok(match maps("libjvm.so")? {
            true if maps("libj9vm")? => Some(Box::new(OpenJ9::connect(process)?)),
            true if process.runs("VM Thread") => Some(Box::new(HotSpot::new(process)?)),
            _ => None,
        })
    })?;
    match channel {
        Some(channel) => Ok(channel),
        None if maps("libjvm.so")? => refuse("it has loaded libjvm.so, but runs no JVM"),
        None => refuse("it is not a JVM"),
    }
}

/// The rest of an answer's first line, if that starts well. HotSpot shows a failure as an exception.
fn expect(answer: &str, start: &str) -> io::Result<String> {
    let line = answer.lines().next().unwrap_or("it has not answered");
    let reason = || line.strip_prefix("error: ").or(line.split_once("Exception: ").map(|(_, reason)| reason));
    line.strip_prefix(start).map_or_else(|| refuse(reason().unwrap_or(line)), |rest| Ok(rest.into()))
}
