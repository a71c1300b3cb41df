//! The arguments of `evtrace export`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Event, Input};

#[derive(Args)]
#[command(after_help = "Examples:\n  evtrace export app.evt --format folded -o owners.folded\n  \
    evtrace export app.evt --format pprof --side waiter -o waiters.pb.gz\n  \
    evtrace export app.evt --format pprof --event alloc -o heap.pb.gz\n  \
    evtrace export app.evt --format perfetto --from 2s --to 3s -o app.pftrace\n  \
    evtrace export app.evt --format jsonl -o - | head\n  \
    evtrace export *.evt --format parquet -o fleet")]
pub struct ExportArgs {
    /// The form of the output
    #[arg(long, value_enum, ignore_case = true)]
    pub format: ExportFormat,
    /// The file to write, where - is standard output; for Parquet, the folder of the dataset to add to
    #[arg(short, long, value_name = "PATH")]
    pub output: PathBuf,
    /// What to export [default: locks; a Parquet dataset has a table for each]
    #[arg(long, value_enum, ignore_case = true)]
    pub event: Option<Event>,
    /// Whose stacks go into folded and pprof; the other formats have both sides [default: owner]
    #[arg(long, value_enum, ignore_case = true)]
    pub side: Option<Side>,
    /// The value of the column `host` in Parquet and JSON Lines [default: this machine's name]
    #[arg(long, value_name = "NAME")]
    pub host: Option<String>,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ExportFormat {
    /// A line for each stack, for flame graphs
    Folded,
    /// A profile for `go tool pprof`
    Pprof,
    /// A timeline for Perfetto
    Perfetto,
    /// A dataset for DuckDB, Spark and the like
    Parquet,
    /// A JSON object on each line
    Jsonl,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Side {
    /// Where the lock's holder let go
    Owner,
    /// Where the blocked thread waited
    Waiter,
    /// What the holder was doing
    OwnerActivity,
    /// Where the holder at the end of the chain let go
    RootOwner,
}
