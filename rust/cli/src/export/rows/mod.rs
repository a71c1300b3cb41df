//! Turns traces into the rows of tables, as they are read.

mod schema;
mod waits;

use std::io;
use std::rc::Rc;

use evtrace_analysis::{Allocated, Blocked, Detail, SampleLabels, names};
use evtrace_format::{
    Allocation, Body, Catalog, Cause, ChunkInfo, Compilation, Item, MethodSample, Nanos, StackId, TextId, ThreadId,
};
use foldhash::HashMap;
pub use schema::{Cell, Table, Type};
use waits::Splitter;

use super::stream::{self, Stream};
use super::{since_1970, sources};
use crate::args::{Event, Input};
use crate::failure::Failure;
use crate::traces::Coverage;

/// Where rows go.
pub trait Sink {
    /// A recording begins. The answer is the time up to which the sink has it already, if it has.
    fn begin(&mut self, _info: &ChunkInfo) -> io::Result<Option<Nanos>> {
        Ok(None)
    }

    /// The cells are those of [`Table::columns`].
    fn row(&mut self, table: Event, cells: &[Cell]) -> io::Result<()>;

    /// The recording has no more rows.
    fn end(&mut self, _recording: Recording) -> io::Result<()> {
        Ok(())
    }
}

/// A recording, or what was left of it after the time that [`Sink::begin`] gave.
#[derive(Clone, Default)]
pub struct Recording {
    /// With the start of what was left.
    pub info: ChunkInfo,
    pub end: Nanos,
    dropped_events: u64,
    /// The host, the recording's name and the process.
    origin: [Rc<str>; 3],
}

impl Recording {
    /// What the names of all parts of a recording start with. The offset is in effect the machine's boot time to the
    /// nanosecond, so it tells hosts apart.
    pub fn family(info: &ChunkInfo) -> String {
        format!("{}-{:x}-", info.pid, info.wall_offset)
    }

    /// It depends on the trace alone, and not on who exports it.
    pub fn name(info: &ChunkInfo) -> String {
        format!("{}{}", Self::family(info), info.start.0)
    }

    /// The cells that every row starts with.
    fn cells(&self, time: Nanos) -> impl Iterator<Item = Cell> + use<> {
        let times = [Cell::Time(since_1970(time, self.info.wall_offset)), Cell::Integer(time.0)];
        self.origin.clone().map(Cell::Text).into_iter().chain(times)
    }

    /// Its row in [`Table::Recordings`].
    pub fn row(&self, coverage: &Coverage) -> Vec<Cell> {
        let (info, text) = (&self.info, |text: &str| Cell::Text(text.into()));
        let own = [
            Cell::Integer((self.end - info.start).0),
            Cell::Integer(info.pid.into()),
            text(&info.program),
            text(&info.jvm),
            text(&info.settings),
            Cell::Integer(self.dropped_events),
            Cell::Flag(coverage.truncated),
            text(coverage.filters.as_deref().unwrap_or_default()),
        ];
        self.cells(info.start).chain(own).collect()
    }
}

/// Gives `sink` the rows of the tables of `events`.
pub fn read(input: &Input, events: &[Event], host: &str, sink: &mut dyn Sink) -> Result<Coverage, Failure> {
    let sources: Vec<_> = events.iter().flat_map(|&event| sources(event)).copied().collect();
    let (recording, known_until, waits, live, cells) = Default::default();
    let (splitter, labels) = (Splitter::new(), SampleLabels::new(schema::SAMPLE_ASPECTS));
    let mut rows =
        Rows { events, host: host.into(), sink, recording, known_until, waits, splitter, labels, live, cells };
    stream::read(input, &sources, Detail::Chains, &mut rows)
}

struct Rows<'a> {
    events: &'a [Event],
    host: Rc<str>,
    sink: &'a mut dyn Sink,
    recording: Recording,
    /// What happened up to this time is left out.
    known_until: Option<Nanos>,
    /// How many waits for work the recording has had, and how many for locks.
    waits: [u64; 2],
    splitter: Splitter,
    labels: SampleLabels,
    /// A sample's row is held back until it is known whether the object lives.
    live: HashMap<u32, (Nanos, Allocation)>,
    /// Scratch space for one row.
    cells: Vec<Cell>,
}

fn text(name: Option<&str>) -> Cell {
    Cell::Text(name.unwrap_or(names::UNKNOWN).into())
}

impl Rows<'_> {
    fn begin(&mut self, info: &ChunkInfo, catalog: &Catalog) -> io::Result<()> {
        (self.known_until, self.waits) = (self.sink.begin(info)?, [0; 2]);
        let info = ChunkInfo { start: self.known_until.unwrap_or(info.start), ..info.clone() };
        let process = names::process(catalog, catalog.current_process()).unwrap_or_default();
        let origin = [Rc::clone(&self.host), Recording::name(&info).into(), process.into()];
        self.recording = Recording { info, origin, ..Recording::default() };
        Ok(())
    }

    fn end(&mut self, end: Nanos, catalog: &Catalog) -> io::Result<()> {
        let mut live: Vec<_> = self.live.drain().map(|(_, sample)| sample).collect();
        live.sort_unstable_by_key(|(time, sample)| (*time, sample.object));
        live.into_iter().try_for_each(|(time, sample)| self.allocation(time, sample, true, catalog))?;
        self.sink.end(Recording { end, ..std::mem::take(&mut self.recording) })
    }

    fn event(&mut self, time: Nanos, body: Body, catalog: &Catalog) -> io::Result<()> {
        let wanted = |event: Event| self.events.contains(&event);
        let dead = match body {
            Body::Allocation(sample) if wanted(Event::Alloc) && sample.object == 0 => Some((time, sample)),
            Body::Allocation(sample) if wanted(Event::Alloc) => self.live.insert(sample.object, (time, sample)),
            Body::Collected(collected) => self.live.remove(&collected.object),
            Body::MethodSample(sample) if wanted(Event::Methods) => return self.method(time, sample, catalog),
            Body::Compilation(end) if wanted(Event::Compiler) => return self.compilation(time, end, catalog),
            Body::Loss(loss) => {
                self.recording.dropped_events += u64::from(loss.count);
                None
            }
            _ => None,
        };
        dead.map_or(Ok(()), |(time, sample)| self.allocation(time, sample, false, catalog))
    }

    fn allocation(&mut self, time: Nanos, sample: Allocation, lives: bool, catalog: &Catalog) -> io::Result<()> {
        let Allocated { objects, bytes, untracked_bytes, .. } = Allocated::of(&sample);
        let own = [
            text(catalog.text(sample.class)),
            Cell::Integer(sample.size),
            Cell::Flag(sample.in_tlab),
            Cell::Real(objects),
            Cell::Integer(bytes),
            Cell::Integer(if lives { bytes } else { 0 }),
            Cell::Integer(untracked_bytes),
        ];
        self.start_row(time, own);
        self.add_labels(sample.thread, sample.stack, catalog);
        self.sink.row(Event::Alloc, &self.cells)
    }

    fn method(&mut self, time: Nanos, sample: MethodSample, catalog: &Catalog) -> io::Result<()> {
        let samples = u64::from(sample.count);
        self.start_row(time, [samples, sample.interval.0.saturating_mul(samples)].map(Cell::Integer));
        self.add_labels(sample.thread, sample.stack, catalog);
        self.sink.row(Event::Methods, &self.cells)
    }

    fn compilation(&mut self, end: Nanos, compilation: Compilation, catalog: &Catalog) -> io::Result<()> {
        let failure = if compilation.failure == TextId::UNKNOWN { Some("") } else { catalog.text(compilation.failure) };
        let own = [
            text(catalog.text(compilation.compiler)),
            Cell::Integer(compilation.tier.into()),
            text(names::method_of(catalog, compilation.method).as_deref()),
            Cell::Flag(compilation.osr),
            Cell::Flag(compilation.succeeded),
            text(failure),
            Cell::Integer(compilation.duration.0),
        ];
        self.start_row(end - compilation.duration, own);
        self.sink.row(Event::Compiler, &self.cells)
    }

    fn start_row(&mut self, time: Nanos, own: impl IntoIterator<Item = Cell>) {
        self.cells.clear();
        self.cells.extend(self.recording.cells(time).chain(own));
    }

    fn add_labels(&mut self, thread: ThreadId, stack: StackId, catalog: &Catalog) {
        let key = self.labels.number(thread, stack, TextId::UNKNOWN, catalog);
        self.cells.extend(self.labels.key(key).into_iter().map(Cell::Text));
    }
}

impl Stream for Rows<'_> {
    fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()> {
        match item {
            Item::Start(info) => self.begin(info, catalog),
            Item::Event(event) if Some(event.time) > self.known_until => self.event(event.time, event.body, catalog),
            Item::Event(_) => Ok(()),
            Item::End(end) => self.end(*end, catalog),
        }
    }

    fn wait(&mut self, wait: &Blocked, catalog: &Catalog) -> io::Result<()> {
        let start = wait.start.max(self.known_until.unwrap_or_default());
        let parts = self.splitter.split(wait, start, catalog);
        let is_lock = wait.cause == Cause::Lock;
        let count = &mut self.waits[usize::from(is_lock)];
        *count += u64::from(parts > 0);
        let (number, table) = (*count, if is_lock { Event::Locks } else { Event::Waits });
        for part in 0..parts {
            let outcome = self.splitter.outcome(wait);
            self.start_row(start, [Cell::Integer(number), Cell::Integer((wait.end - start).0), outcome]);
            self.cells.extend(self.splitter.cells(part));
            self.sink.row(table, &self.cells)?;
        }
        Ok(())
    }
}
