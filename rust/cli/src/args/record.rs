//! The arguments of `evtrace record`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

#[derive(Args)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
#[command(after_help = "Examples:\n  evtrace record -o app.evt -- java -jar app.jar\n  \
    evtrace record -o traces -- mvn test\n  evtrace record -o /var/log/traces/ --maxage 2d -- bin/start.sh\n  \
    evtrace record --pid 4711 --duration 30s --events locks,alloc")]
pub struct RecordArgs {
    /// The trace to write or, for a command other than java, the folder of traces. A name that ends with / is a folder
    /// for a series of traces, of which old ones are deleted. %p is the pid, %t the time, and %% a %
    /// [default: evtrace-%p.evt, or the folder evtrace-%p]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<String>,
    /// What to record: locks, waits, vm-locks, alloc, methods, compiler, steps or all, joined by + or commas
    /// [default: locks]
    #[arg(long, value_name = "LIST")]
    pub events: Option<String>,
    /// Trace these pools too, each as pkg.Class.take:give, joined by + or commas. HikariCP, Commons Pool 2 and Apache
    /// HttpClient need no naming
    #[arg(long, value_name = "LIST")]
    pub pools: Option<String>,
    /// Store this label in the trace, for evtrace study. Repeat it for several
    #[arg(long, value_name = "x-KEY=VALUE", value_parser = super::labels::label)]
    pub label: Vec<(String, String)>,
    /// Keep only the newest events within this size, such as 500m, or none [default: none; 1g with -o DIR/]
    #[arg(long, value_name = "SIZE")]
    pub maxsize: Option<String>,
    /// Delete a folder's traces after this time, such as 12h, or none [default: 7d with -o DIR/]
    #[arg(long, value_name = "TIME")]
    pub maxage: Option<String>,
    /// Begin a new trace in the folder after this time, or none [default: 1m with -o DIR/]
    #[arg(long, value_name = "TIME")]
    pub period: Option<String>,
    /// Trace with this libevtrace_agent.so [default: the JVM's own tracer, or else this command's agent]
    #[arg(long, value_name = "LIBRARY")]
    pub agent: Option<PathBuf>,
    /// Trace a JVM that is running
    #[arg(long, conflicts_with = "command")]
    pub pid: Option<u32>,
    /// With --pid: stop after this time, such as 30s or 5m [default: at Ctrl-C, or when the JVM ends]
    #[arg(long, value_name = "TIME", conflicts_with = "command", value_parser = duration)]
    pub duration: Option<Duration>,
    /// java, or any command that starts JVMs, and its arguments
    #[arg(required_unless_present = "pid", trailing_var_arg = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse::<jiff::SignedDuration>().ok().filter(|time| time.is_positive());
    time.map(|time| time.unsigned_abs()).ok_or("give a time with its unit, such as 30s or 5m")
}
