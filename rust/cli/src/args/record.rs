//! The arguments of `evtrace record`.

use std::ffi::OsString;

use clap::Args;

#[derive(Args)]
#[command(after_help = "Example:\n  evtrace record -o app.evt -- build/jdk/bin/java -jar app.jar")]
pub struct RecordArgs {
    /// The trace to write [default: evtrace-PID.evt]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<String>,
    /// What to record: locks, waits, vm-locks, alloc, methods, compiler or all, joined by + or commas [default: locks]
    #[arg(long, value_name = "LIST")]
    pub events: Option<String>,
    /// The java launcher and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "JAVA")]
    pub command: Vec<OsString>,
}
