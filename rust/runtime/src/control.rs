//! Starting, dumping and stopping recordings.
//!
//! These wait for safepoints and for the writer thread, so the caller must not hold up a safepoint.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{error, fmt, io};

use crate::config::{Config, ConfigError, Destination};
use crate::mode::Mode;
use crate::snapshot::Snapshot;
use crate::writer::{self, Command, TraceFile};
use crate::{TraceManager, clock};

/// How long a caller waits for the writer thread, which a stalled disk can hold for ever.
const PATIENCE: Duration = Duration::from_secs(10);

/// Why a request was refused, in one line.
#[derive(Debug)]
#[non_exhaustive]
pub enum ControlError {
    /// The settings are wrong.
    Config(ConfigError),
    /// This file cannot be written.
    File(PathBuf, io::Error),
    /// The request does not fit the tracer's state.
    State(&'static str),
    /// This JVM cannot record what is asked for.
    Unsupported(String),
}

impl fmt::Display for ControlError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Config(error) => error.fmt(f),
            Self::File(path, error) => write!(f, "cannot write the trace to {path:?}: {error}"),
            Self::State(reason) => f.write_str(reason),
            Self::Unsupported(reason) => f.write_str(reason),
        }
    }
}

impl error::Error for ControlError {}

impl From<ConfigError> for ControlError {
    fn from(error: ConfigError) -> Self {
        Self::Config(error)
    }
}

const NOT_RECORDING: ControlError = ControlError::State("no recording is under way");
const STALLED: ControlError = ControlError::State("the trace could not be completed: writing it has stalled");

struct Recording {
    config: Config,
    /// `None` for a Java consumer.
    path: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Control {
    recording: Option<Recording>,
    /// The file last written under the launch configuration's name.
    default_file: Option<PathBuf>,
    /// Why no further recording can start.
    closed: Option<&'static str>,
}

impl TraceManager {
    /// Starts recording, unless the configuration says `start=manual`.
    pub fn launch(&'static self) -> Result<(), ControlError> {
        if self.launch.manual_start { Ok(()) } else { self.begin_recording("", &mut self.control.lock()).map(drop) }
    }

    /// Starts recording, with `settings` over those of the launch. Returns the file, if there is one.
    pub fn start(&'static self, settings: &str) -> Result<Option<PathBuf>, ControlError> {
        let mut control = self.control.lock();
        let path = self.begin_recording(settings, &mut control)?;
        if self.mode().alloc() {
            self.vm.at_safepoint(&mut |world| world.restart_allocation_sampling());
        }
        Ok(path)
    }

    /// Needs no safepoint, so it works while the JVM is starting.
    fn begin_recording(&'static self, settings: &str, control: &mut Control) -> Result<Option<PathBuf>, ControlError> {
        let mut config = self.launch.with(settings)?;
        if let Some(reason) = control.closed.or(control.recording.as_ref().map(|_| "a recording is already under way"))
        {
            return Err(ControlError::State(reason));
        }
        self.vm.prepare(&mut config).map_err(ControlError::Unsupported)?;
        self.begin_prepared(config, settings, control).inspect_err(|_| self.vm.conclude())
    }

    fn begin_prepared(
        &'static self,
        config: Config,
        settings: &str,
        control: &mut Control,
    ) -> Result<Option<PathBuf>, ControlError> {
        let path = (config.consumer == Destination::File).then(|| config.path());
        // A restart that names no file must not wipe out the recording before it.
        let by_default = path.is_some() && !Config::names_file(settings);
        let append = by_default && control.default_file == path;
        let file = path.as_deref().map(|path| open(path, append)).transpose()?;
        if by_default {
            control.default_file.clone_from(&path);
        }

        let budget = config.budget();
        self.pool.set_budget(budget.buffers);
        self.tables.set_budget(budget.definitions);
        self.discard_leftovers();
        self.waits.forget_sites();
        self.set_started(clock::now());
        self.set_queues_open(true);
        self.parks.start(config.events.waits);
        self.allocations.start(config.alloc_interval, budget.objects);
        if let Err(reason) = self.begin_hooks(&config, file) {
            self.end_hooks();
            self.set_queues_open(false);
            return Err(ControlError::State(reason));
        }
        control.recording = Some(Recording { config, path: path.clone() });
        Ok(path)
    }

    fn begin_hooks(&'static self, config: &Config, file: Option<TraceFile>) -> Result<(), &'static str> {
        let mode = Mode::of(config);
        self.set_mode(mode);
        // Locks can do without the ticker: they then never rest, and their owners are not sampled.
        if (mode.locks() || mode.methods()) && !self.start_ticker(config.method_interval) && mode.methods() {
            return Err("cannot start the thread that samples methods");
        }
        self.waits.traced(mode).for_each(|(_, open)| open.arm(self));
        writer::spawn(self, config, file).map_err(|_| "cannot start the thread that writes the trace")
    }

    /// Completes the recording. Returns its file, if there is one.
    pub fn stop(&self) -> Result<Option<PathBuf>, ControlError> {
        self.finish(&mut self.control.lock())
    }

    /// Completes the recording, if there is one, as the JVM exits. None can start afterwards.
    pub fn shut_down(&self) {
        let Some(mut control) = self.control.try_lock_for(PATIENCE) else { return };
        if control.recording.is_some()
            && let Err(error) = self.finish(&mut control)
        {
            self.vm.warn(&error.to_string());
        }
        control.closed = Some("the JVM is shutting down");
    }

    /// Writes the recording so far to `path`, as a complete trace. The recording goes on.
    pub fn dump(&self, path: &Path) -> Result<(), ControlError> {
        let control = self.control.lock();
        if control.recording.as_ref().ok_or(NOT_RECORDING)?.path.is_none() {
            return Err(ControlError::State("there is nothing to dump, since the events go to a Java consumer"));
        }
        let target = open(path, false)?;
        let (mode, mut snapshot) = (self.mode(), Snapshot::default());
        self.vm.at_safepoint(&mut |world| snapshot = Snapshot::take(self, world, mode));
        let copy = self.mailbox.ask(|reply| Command::Dump(snapshot, reply), PATIENCE).ok_or(STALLED)?;
        drop(control);
        copy.and_then(|copy| copy.write_to(target)).map_err(|error| ControlError::File(path.into(), error))
    }

    /// In a safepoint, queues every thread's part-filled buffer. Returns once they are in the file,
    /// or in the Java consumer's queue.
    pub fn flush(&self) -> Result<(), ControlError> {
        let control = self.control.lock();
        control.recording.as_ref().ok_or(NOT_RECORDING)?;
        self.vm.at_safepoint(&mut |_| _ = self.threads.reclaim(&self.pool));
        self.mailbox.ask(Command::Flush, PATIENCE).ok_or(STALLED)
    }

    /// The state of the tracer and its statistics, for a person to read.
    pub fn status(&self) -> String {
        let mut status = match &self.control.lock().recording {
            None => "Event tracing is armed, but not recording.\n".into(),
            Some(Recording { config, path }) => {
                let target = path.as_ref().map_or("a Java consumer".into(), |path| path.display().to_string());
                let seconds = (clock::now() - self.started()).0 as f64 / 1e9;
                format!("Recording to {target} for {seconds:.1} s, with {config}.\n")
            }
        };
        status.extend(self.statistics().into_iter().map(|(name, value)| format!("  {name}: {value}\n")));
        status
    }

    fn finish(&self, control: &mut Control) -> Result<Option<PathBuf>, ControlError> {
        let recording = control.recording.take().ok_or(NOT_RECORDING)?;
        let mut snapshot = Snapshot::default();
        self.vm.at_safepoint(&mut |world| {
            // Hooks check the mode after reading the clock, so no event is later than the snapshot.
            self.set_mode(Mode::default());
            snapshot = Snapshot::take(self, world, Mode::of(&recording.config));
            self.end_hooks();
            self.allocations.finish(&*self.vm);
            self.threads.reclaim(&self.pool);
        });
        self.vm.conclude();
        self.ticker.await_tick();
        let written = self.mailbox.ask(|reply| Command::Finish(snapshot, reply), PATIENCE);
        self.set_queues_open(false);
        if written.is_none() {
            control.closed = Some("the last recording is still being written");
        }
        written.map(|()| recording.path).ok_or(STALLED)
    }

    pub(crate) fn end_hooks(&self) {
        self.set_mode(Mode::default());
        self.parks.wanted.store(0, Relaxed);
        self.locks.disarm_all();
    }

    /// Drops what a thread wrote just too late for the last recording.
    fn discard_leftovers(&self) {
        self.threads.reclaim(&self.pool);
        while let Some(buffer) = self.pool.filled.pop() {
            self.statistics.dropped.add(buffer.events);
            self.pool.recycle(buffer);
        }
        self.statistics.take_unreported();
    }
}

fn open(path: &Path, append: bool) -> Result<TraceFile, ControlError> {
    TraceFile::open(path, append).map_err(|error| ControlError::File(path.into(), error))
}
