//! `evtrace push`: follows a folder, and sends each finished trace to an OpenTelemetry collector.

mod collector;
mod folder;
mod journal;
mod settings;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use clap::Args;
use collector::{Answer, Collector};
use evtrace_analysis::Error;
use evtrace_export::otlp::Attributes;
use evtrace_format::{Nanos, OpenError};
use evtrace_text::{count, duration};
use folder::{Entry, Folder, SETTLING};
use journal::Journal;
use settings::Settings;

use crate::failure::{Failure, tell};
use crate::otel::{self, Variable};
use crate::signals::on_interrupt;

/// The time between looks at the folder.
const POLL: Duration = Duration::from_secs(1);

/// A collector takes 20 MiB over HTTP, but only this much over gRPC, by which it may pass a request on.
const REQUEST_BYTES: usize = 4_000_000;

/// The pause before a retry doubles from the first of these to the second.
const BACKOFF: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(60)];

/// The longest pause that a collector can ask for.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// With `--once`, a request is tried this often.
const ATTEMPTS: u32 = 5;

#[derive(Args)]
#[command(after_help = "Examples:\n  evtrace push /var/log/traces --to http://localhost:4318\n  \
    OTEL_SERVICE_NAME=shop evtrace push traces --to https://otel.example.com --once")]
pub struct PushArgs {
    /// The folder of traces
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The collector's receiver of OTLP over HTTP [default: OTEL_EXPORTER_OTLP_ENDPOINT]
    #[arg(long, value_name = "URL")]
    to: Option<String>,
    /// Send what is finished now, and end
    #[arg(long)]
    once: bool,
    /// The file that lists what has been sent [default: a hidden one in DIR, for each URL]
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

/// Why the sending ends early.
enum Stop {
    Signal,
    Failed(Failure),
}

struct Pusher {
    collector: Collector,
    address: String,
    resource: Attributes,
    journal: Journal,
    /// The files that have failed for good. Only the next run tries them again.
    failed: HashSet<String>,
    once: bool,
    signals: Receiver<()>,
}

pub fn run(args: &PushArgs) -> Result<(), Failure> {
    if Variable::named("OTEL_SDK_DISABLED").is_some_and(|it| it.is("true")) {
        tell("OTEL_SDK_DISABLED is true, so nothing is sent");
        return Ok(());
    }
    let (settings, resource) = (Settings::read(args.to.as_deref())?, otel::resource(None)?);
    let (address, mut folder) = (settings.address(), Folder::new(&args.folder));
    let unreadable = |error| Failure::Input(format!("cannot read the folder {}: {error}", args.folder.display()));
    args.folder.read_dir().map_err(unreadable)?;
    let state = args.state.clone().unwrap_or_else(|| Journal::path_in(&args.folder, &address));
    // A signal lets a request finish, so that its answer gets into the journal.
    let (signal, signals) = mpsc::channel();
    on_interrupt(move || _ = signal.send(()))?;
    let journal = Journal::open(state.clone()).map_err(|error| cannot_keep(&state, &error))?;
    let (collector, failed) = (Collector::new(settings), HashSet::new());
    let mut pusher = Pusher { collector, address, resource, journal, failed, once: args.once, signals };
    let ended = pusher.follow(|| match folder.finished() {
        // A JVM makes its folder again.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed.map_err(unreadable),
    });
    match (ended, pusher.failed.len()) {
        (Err(Stop::Failed(failure)), _) => Err(failure),
        (_, 0) => Ok(()),
        (_, failed) => Err(Failure::Input(format!("{} did not arrive whole", count(failed as u64, "trace")))),
    }
}

fn cannot_keep(journal: &Path, error: &io::Error) -> Failure {
    Failure::Input(format!("cannot note what is sent in {}: {error}; --state names another file", journal.display()))
}

impl Pusher {
    fn follow(&mut self, mut list: impl FnMut() -> Result<Vec<Entry>, Failure>) -> Result<(), Stop> {
        for is_first in [true].into_iter().chain(std::iter::repeat(false)) {
            let (entries, mut has_unsettled) = (list().map_err(Stop::Failed)?, false);
            let present = entries.iter().map(|entry| entry.key.as_str()).collect();
            self.journal.trim(&present).map_err(|error| Stop::Failed(cannot_keep(&self.journal.path, &error)))?;
            for entry in &entries {
                if self.journal.has(&entry.key) || self.failed.contains(&entry.key) {
                    continue;
                }
                has_unsettled |= !entry.is_settled;
                if entry.is_settled {
                    self.push(entry)?;
                }
            }
            if self.once && !(is_first && has_unsettled) {
                break;
            }
            self.pause(if self.once { SETTLING } else { POLL })?;
        }
        Ok(())
    }

    fn pause(&self, time: Duration) -> Result<(), Stop> {
        self.signals.recv_timeout(time).map_or(Ok(()), |()| Err(Stop::Signal))
    }

    fn note(&mut self, key: String) -> Result<(), Stop> {
        self.journal.add(key).map_err(|error| Stop::Failed(cannot_keep(&self.journal.path, &error)))
    }

    fn fail(&mut self, entry: &Entry, message: &str) {
        tell(message);
        self.failed.insert(entry.key.clone());
    }

    fn push(&mut self, entry: &Entry) -> Result<(), Stop> {
        let name = entry.files[0].display();
        let requests = match entry.profiles() {
            Ok(profiles) => profiles.map_or(Vec::new(), |it| it.encode_within(REQUEST_BYTES, &self.resource)),
            // If it has only been renamed, the next listing has it.
            Err(Error::Trace(file, OpenError::Io(error))) if error.kind() == io::ErrorKind::NotFound => {
                tell(&format!("warning: {file} was deleted or renamed before it could be sent"));
                return Ok(());
            }
            Err(error) => {
                self.fail(entry, &error.to_string());
                return Ok(());
            }
        };
        let mut is_whole = true;
        for (number, request) in (1..).zip(&requests) {
            let part = format!("{} {number}/{}", entry.key, requests.len());
            if self.journal.has(&part) {
                continue;
            }
            match self.deliver(request)? {
                Ok(None) => {}
                Ok(Some((0, warning))) => tell(&format!("warning: {name}: the collector says: {warning:.300}")),
                Ok(Some((rejected, why))) => {
                    let rejected = count(rejected.unsigned_abs(), "profile");
                    self.fail(entry, &format!("{name}: the collector rejected {rejected}: {why:.300}"));
                }
                Err(reason) => {
                    self.fail(entry, &format!("{name}: refused with {reason}; the next start tries it again"));
                    is_whole = false;
                    continue;
                }
            }
            if requests.len() > 1 {
                self.note(part)?;
            }
        }
        if is_whole { self.note(entry.key.clone()) } else { Ok(()) }
    }

    /// Tries until the collector has taken the request, perhaps in part, or has refused it.
    fn deliver(&self, request: &[u8]) -> Result<Result<Option<(i64, String)>, String>, Stop> {
        let give_up = |reason| Stop::Failed(Failure::Input(format!("cannot send to {}: {reason}", self.address)));
        let (mut pause, mut backoff, mut attempts) = (Duration::ZERO, BACKOFF[0], 0);
        loop {
            self.pause(pause)?;
            attempts += 1;
            let (reason, asked) = match self.collector.send(request) {
                Answer::Taken(partial) => return Ok(Ok(partial)),
                Answer::Refused(reason) => return Ok(Err(reason)),
                Answer::Barred(reason) => return Err(give_up(reason)),
                Answer::Later(reason, _) if self.once && attempts == ATTEMPTS => return Err(give_up(reason)),
                Answer::Later(reason, asked) => (reason, asked),
            };
            // The jitter keeps a fleet from coming back all at once.
            let own = backoff.mul_f64(0.5 + fastrand::f64() / 2.0);
            pause = asked.filter(|asked| !asked.is_zero()).map_or(own, |asked| asked.min(LONGEST_PAUSE));
            backoff = BACKOFF[1].min(2 * backoff);
            let shown = duration(Nanos(pause.as_nanos() as u64));
            tell(&format!("warning: {}: {reason}; trying again in {shown}", self.address));
        }
    }
}
