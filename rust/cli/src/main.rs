//! The `evtrace` command.

#![forbid(unsafe_code)]

mod args;
mod export;
mod failure;
mod html;
mod info;
mod print;
mod progress;
mod record;
mod report;
mod text;
mod traces;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use args::{Cli, Command};
use clap::Parser;
use failure::Failure;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let out = &mut BufWriter::new(io::stdout().lock());
    let result = match command {
        Command::Record(args) => Err(record::run(&args)),
        Command::Report(args) => report::run(&args, out),
        Command::Html(args) => html::run(&args, out),
        Command::Export(args) => export::run(&args, out),
        Command::Print(args) => print::run(&args, out),
        Command::Info(args) => info::run(&args, out),
    };
    result.and_then(|()| Ok(out.flush()?)).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
