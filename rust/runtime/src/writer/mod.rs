//! The thread that empties the buffers into a [`Sink`].

mod file;
mod mailbox;
mod parts;
mod pipe;
mod retention;
mod series;
mod store;
mod to_both;
mod to_file;
mod to_java;

use std::io;
use std::time::{Duration, Instant};

use evtrace_format::{Body, Event, Loss, Nanos};
use mailbox::Turn;
pub(crate) use mailbox::{Arrears, Command, Mailbox, Snapshot};
pub(crate) use parts::Told;
pub(crate) use store::{FileCopy, Store, claim_for_dump, open};
use to_both::ToBoth;
use to_file::ToFile;
use to_java::ToJava;

use crate::config::Config;
use crate::mode::Mode;
use crate::statistics::Lost;
use crate::{TraceManager, clock};

/// Short enough that a killed process loses less than a second.
const PERIOD: Duration = Duration::from_millis(800);

/// Keeps the writer from spinning while a stalled consumer leaves the pool empty.
const SHORTEST_PERIOD: Duration = Duration::from_millis(2);

/// Restating the open waits and evicting names take time in proportion to the tables, and eviction
/// holds up the hooks. Unasked, the writer rests from them for this many times as long as they took.
const UPKEEP_REST: u32 = 10;

/// Where the events go. Any of its methods may stall for ever.
trait Sink: Send {
    /// A collection begins. Says whether earlier events are gone or may go, so that what is open must be restated.
    fn begin(&mut self) -> bool {
        false
    }

    /// Takes the events of the thread with the Java id `owner`, or the tracer's own if that is zero.
    fn take(&mut self, owner: u64, events: &mut dyn Iterator<Item = Event>);

    /// Takes the parts so far of the waits and holds that are going on. Only a flush for a Java consumer has any.
    fn take_parts(&mut self, _parts: Vec<Event>) {}

    /// Says when the current file of a series ends, if that is now. The collection is then followed by a `cut`.
    fn plan_cut(&mut self) -> Option<Nanos> {
        None
    }

    /// Completes that file, and begins the next.
    fn cut(&mut self, _border: Border) {}

    /// Ends a collection. Events from before `settled` have all been taken. `pending` gives the events that
    /// would be unfinished at a time.
    fn flush(&mut self, _settled: Nanos, _pending: &mut dyn FnMut(Nanos) -> Vec<Event>) {}

    /// Ends the recording at `time`: in good order if it is `complete`, and otherwise with what there is.
    fn finish(&mut self, time: Nanos, complete: bool);

    /// The recording so far, completed by `snapshot`.
    fn copy(&mut self, _snapshot: Snapshot) -> io::Result<FileCopy> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// What is going on at the instant between two files. It lets each be read without the other.
struct Border {
    /// What the earlier one ends with, if it is read alone.
    pending: Vec<Event>,
    /// What the later one begins with.
    restated: Vec<Event>,
}

struct Writer {
    manager: &'static TraceManager,
    turn: Turn,
    sink: Box<dyn Sink>,
    mode: Mode,
    /// All buffers from before this time have been collected.
    collected: Nanos,
    must_restate: bool,
    warned_of_loss: bool,
}

/// Starts the writer thread for a new recording, which goes to Java if there is no `store`.
pub(crate) fn spawn(manager: &'static TraceManager, config: &Config, store: Option<Box<dyn Store>>) -> io::Result<()> {
    let (turn, mode, collected) = (Turn::current(manager), Mode::of(config), manager.started());
    let sink: Box<dyn Sink> = match store {
        Some(store) if mode.to_java() => {
            Box::new(ToBoth { manager, file: ToFile::new(turn, config, store), java: ToJava::new(turn, config) })
        }
        Some(store) => Box::new(ToFile::new(turn, config, store)),
        None => Box::new(ToJava::new(turn, config)),
    };
    let mut writer = Writer { manager, turn, sink, mode, collected, must_restate: true, warned_of_loss: false };
    writer.report_loss(collected);
    let run = move || {
        block_signals();
        manager.catch(|| writer.run());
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
        self.sink.flush(manager.started(), &mut |_| Vec::new());
        let (mut began, mut next_upkeep) = (Instant::now(), Instant::now());
        loop {
            let mut command = self.turn.receive(Instant::now() + SHORTEST_PERIOD, began + PERIOD);
            began = Instant::now();
            self.must_restate |= self.sink.begin();
            let border = matches!(command, None | Some(Command::Flush(..))).then(|| self.border()).flatten();
            // After a panic no hook ends a wait any more, so a trace that went on would invent blocking.
            let (broken_at, settled) = (manager.broken_at(), self.collect());
            let (Some(settled), None) = (settled, broken_at) else {
                return self.sink.finish(broken_at.unwrap_or(self.collected), false);
            };
            if let Some(Command::Flush(arrears, _)) = &mut command {
                let Arrears { overdue, parts } = std::mem::take(arrears);
                self.add(overdue);
                manager.statistics.produced.add(parts.len() as u64);
                self.sink.take_parts(parts);
            }
            if let Some(border) = border {
                manager.statistics.produced.add(border.restated.len() as u64);
                self.sink.cut(border);
            }
            if let Some(Command::Finish(snapshot, reply)) = command {
                self.report_loss(snapshot.time);
                self.add(snapshot.events);
                self.sink.finish(snapshot.time, true);
                // The file is closed, and free for the next recording, before anyone is told.
                drop(self);
                let _ = reply.send(());
                return;
            }
            if command.is_none() && began < next_upkeep {
                // The chunk must not call settled what a loss that is yet to be told may precede.
                self.flush(Nanos::ZERO);
                continue;
            }
            let upkeep = Instant::now();
            let (mode, engines) = (self.mode, manager.sources.engines());
            self.add(engines.iter().flat_map(|engine| engine.periodic(manager, mode, clock::now())).collect());
            self.report_loss(clock::now());
            self.flush(settled);
            match command {
                Some(Command::Flush(_, reply)) => _ = reply.send(()),
                Some(Command::Dump(snapshot, reply)) => _ = reply.send(self.sink.copy(snapshot)),
                _ => {}
            }
            self.turn.run(|| manager.tables.end_cycle(|| self.ids_in_use()));
            next_upkeep = Instant::now() + (upkeep.elapsed() * UPKEEP_REST).min(PERIOD / 2);
        }
    }

    /// Passes on all that the threads have written. Returns the time before which nothing is left, or `None` if
    /// the buffers belong to a later recording by now.
    fn collect(&mut self) -> Option<Nanos> {
        let (manager, now) = (self.manager, clock::now());
        self.turn.run(|| manager.tell_tallies())?;
        let settled = self.turn.run(|| manager.threads.reclaim(&manager.pool))?;
        for _ in 0..manager.pool.filled.len() {
            let Some(buffer) = self.turn.run(|| manager.pool.filled.pop())? else { break };
            // The buffer is freed first, since a Java consumer's copy may need the last one.
            let (owner, events) = (buffer.owner, buffer.read_events(0).collect::<Vec<_>>());
            manager.pool.recycle(buffer);
            manager.statistics.buffers_flushed.add(1);
            self.sink.take(owner, &mut events.into_iter());
        }
        self.collected = now;
        Some(settled)
    }

    fn flush(&mut self, settled: Nanos) {
        let (manager, mode) = (self.manager, self.mode);
        self.sink.flush(settled, &mut |time| pending(manager, mode, time));
    }

    /// If a file is to end now, what is open. This comes before the collection, which then has all that led up to it.
    fn border(&mut self) -> Option<Border> {
        let (manager, mode, time) = (self.manager, self.mode, self.sink.plan_cut()?);
        let border = Border { restated: restated(manager, mode, time), pending: pending(manager, mode, time) };
        self.report_loss(time);
        Some(border)
    }

    /// Tells the trace and the user of the events lost until `now`, and restates what may have gone with them.
    fn report_loss(&mut self, now: Nanos) {
        let (manager, mode) = (self.manager, self.mode);
        let notice = self.turn.unreported_loss(now);
        if std::mem::take(&mut self.must_restate) || !notice.is_empty() {
            self.add(restated(manager, mode, now));
        }
        self.sink.take(0, &mut notice.into_iter());
        if manager.statistics.take_shortage() && !std::mem::replace(&mut self.warned_of_loss, true) {
            manager.vm.warn("events are being dropped: the tracer's memory is full; raise memory=, or consume faster");
        }
    }

    /// Passes on events that no thread has counted as produced.
    fn add(&mut self, events: Vec<Event>) {
        self.manager.statistics.produced.add(events.len() as u64);
        self.sink.take(0, &mut events.into_iter());
    }

    fn ids_in_use(&self) -> Vec<u32> {
        let mut ids = Vec::new();
        self.manager.sources.engines().iter().for_each(|engine| engine.add_ids(self.manager, &mut ids));
        ids
    }
}

fn pending(manager: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
    manager.sources.engines().iter().flat_map(|engine| engine.pending(manager, mode, time)).collect()
}

fn restated(manager: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
    manager.sources.engines().iter().flat_map(|engine| engine.restate(manager, mode, time)).collect()
}

impl Turn {
    /// The notice of whatever has been lost since the last one, until `now`. It is not itself counted as an event.
    fn unreported_loss(self, now: Nanos) -> Vec<Event> {
        notice(self.run(|| self.manager.statistics.take_unreported()).flatten(), now)
    }
}

fn notice(lost: Option<Lost>, now: Nanos) -> Vec<Event> {
    let Some(lost) = lost else { return Vec::new() };
    let (since, most) = (lost.since.min(now), u64::from(u32::MAX));
    let counts = (0..lost.count).step_by(most as usize).map(|done| (lost.count - done).min(most) as u32);
    counts.map(|count| Loss { span: now - since, count }.at(since)).collect()
}

/// Books events as written or, if they could not be, as lost. Returns how many of them count.
pub(crate) fn account(manager: &TraceManager, events: &[Event], written: bool) -> u64 {
    let statistics = &manager.statistics;
    let counted = events.iter().filter(|event| !matches!(event.body, Body::Loss(_)));
    let (since, count) = (counted.clone().map(|event| event.time).min(), counted.count() as u64);
    if written {
        statistics.written.add(count);
        return count;
    }
    since.inspect(|&since| statistics.lose(Lost { since, count }));
    for event in events {
        if let Body::Loss(loss) = event.body {
            statistics.report_later(Lost { since: event.time, count: loss.count.into() });
        }
    }
    count
}
