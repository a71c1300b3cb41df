//! The arguments of `evtrace record`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

#[derive(Args)]
#[command(after_help = "Examples:\n  evtrace record -o app.evt -- java -jar app.jar\n  \
    evtrace record --pid 4711 --duration 30s --events locks,alloc")]
pub struct RecordArgs {
    /// The trace to write; %p is the JVM's pid, %t the time, and %% a % [default: evtrace-%p.evt]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<String>,
    /// What to record: locks, waits, vm-locks, alloc, methods, compiler or all, joined by + or commas [default: locks]
    #[arg(long, value_name = "LIST")]
    pub events: Option<String>,
    /// Trace with this libevtrace_agent.so [default: the JVM's own tracer, or else the agent beside this command]
    #[arg(long, value_name = "LIBRARY")]
    pub agent: Option<PathBuf>,
    /// Trace a JVM that is running
    #[arg(long, conflicts_with = "command")]
    pub pid: Option<u32>,
    /// With --pid: stop after this time, such as 30s or 5m [default: at Ctrl-C, or when the JVM ends]
    #[arg(long, value_name = "TIME", conflicts_with = "command", value_parser = duration)]
    pub duration: Option<Duration>,
    /// The java launcher and its arguments
    #[arg(required_unless_present = "pid", trailing_var_arg = true, value_name = "JAVA")]
    pub command: Vec<OsString>,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse::<jiff::SignedDuration>().ok().filter(|time| time.is_positive());
    time.map(|time| time.unsigned_abs()).ok_or("give a time with its unit, such as 30s or 5m")
}
