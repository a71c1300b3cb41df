//! Traces a JVM that is running.
//!
//! The JVM may belong to another user, or to a container, and is then not trusted: nothing of its own is run,
//! its files are used only with its ids, and no path of its own leads out of its root.

mod folder;
mod hotspot;
pub mod live;
mod maps;
mod openj9;
mod options;
mod process;
mod stage;
mod sys;
mod trace;
mod tracer;
mod worker;

use std::fmt::Display;
use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use process::{LOOK, Process};
use trace::Trace;
use tracer::Tracer;

use super::{output, settings};
use crate::args::RecordArgs;
use crate::failure::{Failure, tell};

/// How long a JVM that no longer answers may take to end.
const LAST_BREATH: Duration = Duration::from_secs(3);

pub fn run(pid: u32, args: &RecordArgs) -> Result<(), Failure> {
    let name = output::name(args.output.as_deref().unwrap_or(output::DEFAULT), pid)?;
    with_process(pid, |process| record(process, &name, args))
}

/// Only the second process returns from this.
fn with_process<T>(pid: u32, work: impl FnOnce(&Process) -> io::Result<T>) -> Result<T, Failure> {
    let failed = |error| Failure::Input(format!("cannot record process {pid}: {error}"));
    worker::enter().map_err(failed)?;
    let process = Process::open(pid).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Failure::Input(format!("there is no process {pid}")),
        _ => failed(error),
    })?;
    work(&process).map_err(failed)
}

fn record(process: &Process, name: &str, args: &RecordArgs) -> io::Result<()> {
    let pid = process.pid;
    let mut trace = Trace::prepare(process, name)?;
    let mut tracer = Tracer::find(process, args.agent.as_deref())?;
    let settings = settings::joined([trace.settings()?, settings::of(args)]);
    let file = tracer.start(&settings)?;
    trace.started(&file);
    let until = args.duration.map_or("until Ctrl-C".into(), |duration| format!("for {duration:?}"));
    tell(&format!("recording process {pid} with {tracer}, {until}"));

    let started = Instant::now();
    let left = || args.duration.map_or(LOOK, |duration| duration.saturating_sub(started.elapsed()).min(LOOK));
    while !left().is_zero() && !process.has_ended() && !worker::is_interrupted() {
        trace.hold();
        sleep(left());
    }
    let stopped = stop(process, &mut tracer, &file);
    let name = trace.deliver()?;
    stopped.context(format_args!("{name} has the trace so far, but the recording could not be stopped"))?;
    tell(&format!("recorded to {name}; see the result with: evtrace report {name}"));
    Ok(())
}

/// A JVM that has ended has nothing left to stop.
fn stop(process: &Process, tracer: &mut Tracer, file: &str) -> io::Result<()> {
    let stopped = tracer.stop(file);
    if stopped.is_err() && process.wait_for(LAST_BREATH, || Ok(None::<()>)).is_err() && process.has_ended() {
        tell(&format!("process {} has ended", process.pid));
        return Ok(());
    }
    stopped
}

/// A JVM's way of taking requests from outside.
trait Channel {
    /// Runs one of `jcmd`'s commands, and returns what it prints.
    fn command(&mut self, name: &str, settings: &str) -> io::Result<String>;

    /// Calls an agent, which is loaded first if need be.
    fn load(&mut self, library: &str, options: &str) -> io::Result<()>;
}

trait Context<T> {
    /// Puts what was being done before the error's own words.
    fn context(self, what: impl Display) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn context(self, what: impl Display) -> io::Result<T> {
        self.map_err(Into::into).map_err(|error| io::Error::new(error.kind(), format!("{what}: {error}")))
    }
}

fn refuse<T>(reason: impl Into<String>) -> io::Result<T> {
    Err(io::Error::other(reason.into()))
}
