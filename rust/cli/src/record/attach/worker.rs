//! Leaves the work to a second process, which outlives the command.
//!
//! A recording that nobody stops would go on for the JVM's life. So the command only holds a pipe to the
//! worker, and however it ends, even by `kill -9`, the worker sees the pipe close, and completes the trace.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, thread};

use super::{Context, refuse};
use crate::failure::tell;
use crate::signals::on_interrupt;

const MARK: &str = "EVTRACE_ATTACH_WORKER";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Whether the user wants the recording to end.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// Succeeds only in the worker. The command itself exits with the worker's status.
pub fn enter() -> io::Result<()> {
    if env::var_os(MARK).is_none() {
        process::exit(supervise()?);
    }
    // Out of reach of the terminal's signals, and of those for the command's group.
    nix::unistd::setsid()?;
    on_interrupt(|| INTERRUPTED.store(true, Relaxed))?;
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        INTERRUPTED.store(true, Relaxed);
    });
    Ok(())
}

fn supervise() -> io::Result<i32> {
    let (reader, writer) = io::pipe()?;
    let mut writer = Some(writer);
    let interrupt = move || {
        if writer.take().is_none() {
            tell("not waiting any longer; a recording that has begun is completed when the JVM answers");
            process::exit(1);
        }
    };
    on_interrupt(interrupt)?;
    // Under this name, the worker also survives `killall evtrace`.
    let mut worker = Command::new("/proc/self/exe");
    worker.arg0("evtrace").args(env::args_os().skip(1)).env(MARK, "").stdin(Stdio::from(reader));
    let status = worker.status().context("cannot start a second process")?;
    status.code().map_or_else(|| refuse(format!("the process that attaches has ended by {status}")), Ok)
}
