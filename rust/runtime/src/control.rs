//! Starting, dumping and stopping recordings.
//!
//! These wait for safepoints and for the writer thread, so the caller must not hold up a safepoint.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{error, fmt, io};

use crate::config::{Config, ConfigError, Destination};
use crate::mode::Mode;
use crate::vm::World;
use crate::writer::{self, Arrears, Command, Snapshot, Store};
use crate::{TraceManager, clock};

/// How long a caller waits for the writer thread or a consumer, which may have stalled for ever.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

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
    /// The last recording that named no file: the name that it asked for, and the one that it got.
    default_file: Option<(PathBuf, PathBuf)>,
    shut_down: bool,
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
        self.sources.engines().iter().for_each(|engine| engine.start_late(self));
        Ok(path)
    }

    /// Needs no safepoint, so it works while the JVM is starting.
    fn begin_recording(&'static self, settings: &str, control: &mut Control) -> Result<Option<PathBuf>, ControlError> {
        let mut config = self.launch.with(settings)?;
        if control.shut_down {
            return Err(ControlError::State("the JVM is shutting down"));
        }
        if control.recording.is_some() {
            return Err(ControlError::State("a recording is already under way"));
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
        let to_file = config.consumer != Destination::Java;
        let store = to_file.then(|| self.open(&config, !Config::names_file(settings), control)).transpose()?;
        let path = store.as_ref().map(|store| store.path().to_owned());

        let budget = config.budget();
        self.mailbox.next_turn();
        self.set_queues_open(true);
        self.discard_leftovers();
        self.pool.set_budget(budget.buffers);
        self.tables.set_budget(budget.definitions);
        self.sources.tallies.reset();
        *self.start_text.lock() = settings.into();
        self.set_started(clock::now());
        let engines = self.sources.engines();
        engines.iter().for_each(|engine| engine.reset(self, &config));
        self.set_mode(Mode::of(&config));
        let started = engines.iter().try_for_each(|engine| engine.start(self, &config)).and_then(|()| {
            writer::spawn(self, &config, store).map_err(|_| "cannot start the thread that writes the trace")
        });
        if let Err(reason) = started {
            self.end_hooks(None);
            self.set_queues_open(false);
            return Err(ControlError::State(reason));
        }
        control.recording = Some(Recording { config, path: path.clone() });
        Ok(path)
    }

    /// A recording that names no file is added to the file of the last such one.
    fn open(&self, config: &Config, by_default: bool, control: &mut Control) -> Result<Box<dyn Store>, ControlError> {
        let asked = config.path();
        let earlier = control.default_file.as_ref().filter(|(name, _)| by_default && *name == asked);
        let path = earlier.map_or(&asked, |(_, got)| got);
        let store = writer::open(path, earlier.is_some(), config);
        let store = store.map_err(|error| ControlError::File(path.clone(), error))?;
        if store.path() != path {
            self.vm.warn(&format!("recording to {:?}, since another recording is writing {path:?}", store.path()));
        }
        if by_default {
            control.default_file = Some((asked, store.path().into()));
        }
        Ok(store)
    }

    /// Completes the recording. Returns its file, if there is one.
    pub fn stop(&'static self) -> Result<Option<PathBuf>, ControlError> {
        self.finish(&mut self.control.lock())
    }

    /// Completes the recording, if there is one, as the JVM exits. None can start afterwards.
    pub fn shut_down(&'static self) {
        let Some(mut control) = self.control.try_lock_for(PATIENCE) else { return };
        if control.recording.is_some()
            && let Err(error) = self.finish(&mut control)
        {
            self.vm.warn(&error.to_string());
        }
        control.shut_down = true;
    }

    /// Writes the recording so far to `path`, as a complete trace. The recording goes on.
    pub fn dump(&'static self, path: &Path) -> Result<(), ControlError> {
        let control = self.control.lock();
        if control.recording.as_ref().ok_or(NOT_RECORDING)?.path.is_none() {
            return Err(ControlError::State("there is nothing to dump, since the events go to a Java consumer"));
        }
        let failed = |error: io::Error| ControlError::File(path.into(), error);
        let target = writer::claim_for_dump(path).map_err(failed)?;
        let mut snapshot = Snapshot::default();
        self.tell_tallies();
        self.vm.at_safepoint(&mut |world| snapshot = self.snapshot(world, self.mode()));
        let copy = self.mailbox.ask(|reply| Command::Dump(snapshot, reply), PATIENCE).ok_or(STALLED);
        drop(control);
        let write = |copy: io::Result<_>| {
            copy.and_then(|copy: writer::FileCopy| copy.write_to(&target.file, target.start == 0))
        };
        copy.and_then(|copy| write(copy).map_err(failed)).inspect_err(|_| _ = target.abandon())
    }

    /// In a safepoint, queues every thread's part-filled buffer. Returns once they are in the file,
    /// or in the Java consumer's queue. That also gets the waits and holds that are going on.
    pub fn flush(&self) -> Result<(), ControlError> {
        let control = self.control.lock();
        control.recording.as_ref().ok_or(NOT_RECORDING)?;
        let (mode, mut arrears) = (self.mode(), Arrears::default());
        let mut look = |world: &dyn World| {
            arrears.overdue = self.sources.engines().iter().flat_map(|engine| engine.overdue(self, mode)).collect();
            if mode.to_java() {
                let Snapshot { time, events } = self.snapshot(world, mode);
                arrears.parts = self.consumer.told.lock().tell(time, events);
            }
            self.threads.reclaim(&self.pool);
        };
        // The end of a wait must not reach the consumer before it is known that a part of it has been told.
        self.mailbox.hold_writer(|| self.vm.at_safepoint(&mut look));
        self.mailbox.ask(|reply| Command::Flush(arrears, reply), PATIENCE).ok_or(STALLED)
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

    fn finish(&'static self, control: &mut Control) -> Result<Option<PathBuf>, ControlError> {
        let recording = control.recording.take().ok_or(NOT_RECORDING)?;
        let mut snapshot = Snapshot::default();
        self.tell_tallies();
        self.vm.at_safepoint(&mut |world| {
            // Hooks check the mode after reading the clock, so no event is later than the snapshot.
            self.set_mode(Mode::default());
            snapshot = self.snapshot(world, Mode::of(&recording.config));
            self.end_hooks(Some(world));
            self.threads.reclaim(&self.pool);
        });
        self.vm.conclude();
        self.ticker.await_tick();
        let written = self.mailbox.ask(|reply| Command::Finish(snapshot, reply), PATIENCE);
        self.set_queues_open(false);
        written.map(|()| recording.path).ok_or(STALLED)
    }

    fn snapshot(&self, world: &dyn World, mode: Mode) -> Snapshot {
        let time = clock::now();
        let engines = self.sources.engines().into_iter();
        Snapshot { time, events: engines.flat_map(|engine| engine.unfinished(self, world, mode, time)).collect() }
    }

    pub(crate) fn end_hooks(&self, world: Option<&dyn World>) {
        self.set_mode(Mode::default());
        self.sources.engines().iter().for_each(|engine| engine.stop(self, world));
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
