//! Why a command failed, and the exit status that says so.

use std::io::{self, Write};
use std::process::ExitCode;

use evtrace_analysis::Error;
use evtrace_text::printable;

pub enum Failure {
    /// Something could not be read or run.
    Input(String),
    /// The command line is wrong.
    Usage(String),
    /// A comparison is over its limit.
    Regression(String),
    /// Standard output failed.
    Output(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Output(error) => Self::Output(error),
            unreadable => Self::Input(unreadable.to_string()),
        }
    }
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Input(message) => (message, 1),
            Self::Usage(message) => (message, 2),
            Self::Regression(message) => (message, 3),
            // The reader has seen all that it wants, as with `| head`.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
            Self::Output(error) => (format!("cannot write the output: {error}"), 1),
        };
        tell(&message);
        ExitCode::from(status)
    }
}

/// Writes one line to standard error.
pub fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "evtrace: {}", printable(message));
}
