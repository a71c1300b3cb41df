//! The commands that reach a running JVM from outside, and their answers.

use std::path::PathBuf;

use crate::config::Config;
use crate::{ControlError, TraceManager};

/// What is asked of the tracer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// [`TraceManager::start`].
    Start,
    /// [`TraceManager::dump`].
    Dump,
    /// [`TraceManager::stop`].
    Stop,
    /// [`TraceManager::status`].
    Status,
}

impl TraceManager {
    /// Runs a command with a list of settings, and returns the lines for whoever gave it.
    /// `evtrace record --pid` goes by the first words of each answer.
    pub fn obey(&'static self, command: Command, settings: &str) -> Result<String, ControlError> {
        let target = |file: Option<PathBuf>| file.map_or("a Java consumer".into(), |file| file.display().to_string());
        Ok(match command {
            Command::Start => format!("Started recording to {}\n", target(self.start(settings)?)),
            Command::Dump => {
                let file = Config::dump_path(settings)?;
                self.dump(&file)?;
                format!("Dumped the recording to {}\n", file.display())
            }
            _ if !settings.trim().is_empty() => return Err(ControlError::State("this command takes no arguments")),
            Command::Stop => format!("Stopped recording to {}\n", target(self.stop()?)),
            Command::Status => self.status(),
        })
    }
}
