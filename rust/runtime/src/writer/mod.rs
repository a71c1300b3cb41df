//! The thread that empties the buffers into a file, or passes them on to a Java consumer.

mod chunks;
mod delivery;
mod file;
mod mailbox;

use std::io;
use std::time::{Duration, Instant};

use chunks::Chunks;
use delivery::Delivery;
use evtrace_format::{Body, Event, Loss, Nanos};
use file::FileCopy;
pub(crate) use file::TraceFile;
pub(crate) use mailbox::{Command, Mailbox};

use crate::config::Config;
use crate::mode::Mode;
use crate::snapshot::Snapshot;
use crate::statistics::Lost;
use crate::{TraceManager, clock};

/// Short enough that a killed process loses less than a second.
const PERIOD: Duration = Duration::from_millis(800);

/// Keeps the writer from spinning while a stalled consumer leaves the pool empty.
const SHORTEST_PERIOD: Duration = Duration::from_millis(2);

/// Restating the open waits and evicting names take time in proportion to the tables, and eviction
/// holds up the hooks. Unasked, the writer rests from them for this many times as long as they took.
const UPKEEP_REST: u32 = 10;

/// Where the events go.
trait Outlet: Send {
    /// Takes the events of the thread with the Java id `owner`, or the tracer's own if that is zero.
    fn take(&mut self, owner: u64, events: &mut dyn Iterator<Item = Event>);

    /// Ends a collection. Events from before `settled` have all been taken.
    fn flush(&mut self, settled: Nanos);

    /// Ends the recording at `time`.
    fn finish(&mut self, time: Nanos);

    /// The recording so far, completed by `snapshot`.
    fn copy(&mut self, _snapshot: Snapshot) -> io::Result<FileCopy> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

struct Writer {
    manager: &'static TraceManager,
    outlet: Box<dyn Outlet>,
    mode: Mode,
    /// A flight recorder forgets old chunks, so each must restate the open waits.
    always_restate: bool,
    warned_of_loss: bool,
}

/// Starts the writer thread for a new recording, which goes to Java if there is no `file`.
pub(crate) fn spawn(manager: &'static TraceManager, config: &Config, file: Option<TraceFile>) -> io::Result<()> {
    let outlet: Box<dyn Outlet> = match file {
        Some(file) => Box::new(Chunks::new(manager, config, file)),
        None => Box::new(Delivery::new(manager)),
    };
    let always_restate = config.max_size.is_some();
    let mut writer = Writer { manager, outlet, mode: Mode::of(config), always_restate, warned_of_loss: false };
    writer.restate_waits(manager.started());
    let run = move || {
        block_signals();
        manager.guard(|| writer.run());
    };
    std::thread::Builder::new().name("evtrace writer".into()).spawn(run).map(drop)
}

/// The JVM's signal handlers expect to run on threads that it knows.
fn block_signals() {
    // SAFETY: `sigfillset` initialises the set before it is read, and only this thread's mask changes.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::sigdelset(&mut signals, libc::SIGSEGV);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
    }
}

impl Writer {
    fn run(mut self) {
        let manager = self.manager;
        self.outlet.flush(manager.started());
        let (mut began, mut next_upkeep) = (Instant::now(), Instant::now());
        loop {
            let command = manager.mailbox.receive(Instant::now() + SHORTEST_PERIOD, began + PERIOD);
            began = Instant::now();
            if let Some(Command::Finish(snapshot, reply)) = command {
                self.collect();
                self.report_loss(snapshot.time);
                self.add(snapshot.events);
                self.outlet.finish(snapshot.time);
                // The file is closed, and free for the next recording, before anyone is told.
                drop(self);
                let _ = reply.send(());
                return;
            }
            let settled = self.collect();
            if command.is_none() && began < next_upkeep {
                // The chunk must not call settled what a loss that is yet to be told may precede.
                self.outlet.flush(Nanos::ZERO);
                continue;
            }
            let upkeep = Instant::now();
            self.report_loss(clock::now());
            self.outlet.flush(settled);
            match command {
                Some(Command::Flush(reply)) => _ = reply.send(()),
                Some(Command::Dump(snapshot, reply)) => _ = reply.send(self.outlet.copy(snapshot)),
                _ => {}
            }
            manager.tables.end_cycle(|| self.ids_in_use());
            next_upkeep = Instant::now() + (upkeep.elapsed() * UPKEEP_REST).min(PERIOD / 2);
        }
    }

    /// Passes on all that the threads have written. Returns the time before which nothing is left.
    fn collect(&mut self) -> Nanos {
        let manager = self.manager;
        let settled = manager.threads.reclaim(&manager.pool);
        for buffer in (0..manager.pool.filled.len()).map_while(|_| manager.pool.filled.pop()) {
            // The buffer is freed first, since a Java consumer's copy may need the last one.
            let (owner, events) = (buffer.owner, buffer.read_events().collect::<Vec<_>>());
            manager.pool.recycle(buffer);
            manager.statistics.buffers_flushed.add(1);
            self.outlet.take(owner, &mut events.into_iter());
        }
        settled
    }

    /// Tells the trace and the user of the events lost until `now`.
    fn report_loss(&mut self, now: Nanos) {
        let manager = self.manager;
        let lost = manager.statistics.take_unreported();
        if lost.is_some() || self.always_restate {
            self.restate_waits(now);
        }
        if let Some(lost) = lost {
            self.outlet.take(0, &mut loss_events(lost, now));
        }
        if manager.statistics.take_shortage() && !std::mem::replace(&mut self.warned_of_loss, true) {
            manager.vm.warn("events are being dropped: the tracer's memory is full; raise memory=, or consume faster");
        }
    }

    fn restate_waits(&mut self, time: Nanos) {
        let manager = self.manager;
        let to_java = self.mode.to_java();
        let open = manager.waits.traced(self.mode).filter(|(_, open)| open.is_split(to_java) && open.since <= time);
        self.add(open.map(|(wait, open)| open.begin_event(manager, wait, time)).collect());
    }

    /// Passes on events that no thread has counted as produced.
    fn add(&mut self, events: Vec<Event>) {
        self.manager.statistics.produced.add(events.len() as u64);
        self.outlet.take(0, &mut events.into_iter());
    }

    fn ids_in_use(&self) -> Vec<u32> {
        let mut ids = self.manager.waits.open().flat_map(|(_, open)| open.ids()).collect();
        self.manager.parks.add_ids(&mut ids);
        ids
    }
}

/// The notice of a loss that lasted until `now`. It is not itself counted as an event.
fn loss_events(lost: Lost, now: Nanos) -> impl Iterator<Item = Event> {
    let (since, most) = (lost.since.min(now), u64::from(u32::MAX));
    let counts = (0..lost.count).step_by(most as usize).map(move |done| (lost.count - done).min(most) as u32);
    counts.map(move |count| Loss { span: now - since, count }.at(since))
}

/// The notice of whatever has been lost since the last one.
fn unreported_loss(manager: &TraceManager, now: Nanos) -> impl Iterator<Item = Event> + use<> {
    manager.statistics.take_unreported().into_iter().flat_map(move |lost| loss_events(lost, now))
}

/// Books events as written or, if they could not be, as lost.
fn account(manager: &TraceManager, events: &[Event], written: bool) {
    let statistics = &manager.statistics;
    let counted = events.iter().filter(|event| !matches!(event.body, Body::Loss(_)));
    let (since, count) = (counted.clone().map(|event| event.time).min(), counted.count() as u64);
    if written {
        statistics.written.add(count);
        return;
    }
    since.inspect(|&since| statistics.lose(Lost { since, count }));
    for event in events {
        if let Body::Loss(loss) = event.body {
            statistics.report_later(Lost { since: event.time, count: loss.count.into() });
        }
    }
}
