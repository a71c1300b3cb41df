//! The `evtrace` command.

#![deny(unsafe_code)]

mod args;
mod diff;
mod export;
mod failure;
mod html;
mod otel;
mod output;
mod predict;
mod progress;
mod push;
mod reading;
#[cfg(target_os = "linux")]
mod record;
mod report;
mod signals;
mod study;
mod terminal;
mod top;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use clap_complete::Shell;
use failure::Failure;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let out = &mut BufWriter::new(io::stdout().lock());
    let result = match command {
        #[cfg(target_os = "linux")]
        Command::Record(args) => record::run(&args),
        #[cfg(not(target_os = "linux"))]
        Command::Record(_) => Err(Failure::Input("recording works only on Linux".into())),
        Command::Top(args) => top::run(&args, out),
        Command::Report(args) => report::run(args, out),
        Command::Predict(args) => predict::run(args, out),
        Command::Html(args) => html::run(&args, out),
        Command::Diff(args) => diff::run(&args, out),
        Command::Study(args) => study::run(args, out),
        Command::Export(args) => export::run(&args, out),
        Command::Push(args) => push::run(&args),
        Command::Print(args) => report::print(&args, out),
        Command::Info(input) => report::info(&input, out),
        Command::Completions { shell } => write_completions(shell, out),
    };
    result.and_then(|()| Ok(out.flush()?)).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn write_completions(shell: Shell, out: &mut dyn Write) -> Result<(), Failure> {
    // Through memory, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "evtrace", &mut script);
    Ok(out.write_all(&script)?)
}
