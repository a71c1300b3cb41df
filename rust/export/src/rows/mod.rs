//! Turns traces into the rows of tables, as they are read.

mod schema;

use std::io;
use std::rc::Rc;

use evtrace_analysis::{
    Allocated, Blocked, Counted, Coverage, Detail, Error, Label, Labeler, Sampled, Settled, Source, Survivors,
};
use evtrace_format::{
    Body, Catalog, Cause, ChunkInfo, Compilation, Item, MethodSample, Nanos, StackId, TextId, ThreadId,
};
use evtrace_text::spell;
use indexmap::IndexMap;
pub use schema::{Cell, Table, Type};

use crate::stream::{self, Stream};
use crate::{Input, since_1970};

/// Where rows go.
pub trait Sink {
    /// A recording begins. The answer is the time up to which the sink has it already, if it has.
    fn begin(&mut self, _info: &ChunkInfo) -> io::Result<Option<Nanos>> {
        Ok(None)
    }

    /// The cells are those of [`Table::columns`].
    fn row(&mut self, table: Source, cells: &[Cell]) -> io::Result<()>;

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
    /// That of the start of what was left.
    wall_offset: i64,
    /// The host, the recording's name and the process.
    origin: [Rc<str>; 3],
}

impl Recording {
    /// What the names of all parts of a recording start with. The first offset is in effect the machine's boot time to the
    /// nanosecond, so it tells hosts apart.
    pub fn family(info: &ChunkInfo) -> String {
        format!("{}-{:x}-", info.pid, info.wall_offset.wrapping_sub(info.clock_moved))
    }

    /// It depends on the trace alone, and not on who exports it.
    pub fn name(info: &ChunkInfo) -> String {
        format!("{}{}", Self::family(info), info.start.0)
    }

    /// The cells that every row starts with.
    fn cells(&self, time: Nanos, wall_offset: i64) -> impl Iterator<Item = Cell> + use<> {
        let times = [Cell::Time(since_1970(time, wall_offset)), Cell::Integer(time.0)];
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
        self.cells(info.start, self.wall_offset).chain(own).collect()
    }
}

/// Gives `sink` the rows of the tables of `sources`.
pub fn read(input: Input, sources: &[Source], host: &str, sink: &mut dyn Sink) -> Result<Coverage, Error> {
    let (recording, known_until, waits, live, parts, cells) = Default::default();
    let [shares, samples] = [Source::Locks, Source::Methods].map(|it| Labeler::new(&Table::Of(it).aspects()));
    let mut rows =
        Rows { sources, host: host.into(), sink, recording, known_until, waits, shares, samples, live, parts, cells };
    stream::read(input, sources, Detail::Chains, &mut rows)
}

struct Rows<'a> {
    sources: &'a [Source],
    host: Rc<str>,
    sink: &'a mut dyn Sink,
    recording: Recording,
    /// What happened up to this time is left out.
    known_until: Option<Nanos>,
    /// How many waits for work the recording has had, and how many for locks.
    waits: [u64; 2],
    shares: Labeler<Cell>,
    samples: Labeler<Cell>,
    live: Survivors,
    /// Scratch space for one wait: the time of each key, and the part of it that rests on samples.
    parts: IndexMap<usize, [Nanos; 2], foldhash::fast::RandomState>,
    /// Scratch space for one row.
    cells: Vec<Cell>,
}

fn text(label: &Label, catalog: &Catalog) -> Cell {
    Cell::Text(spell(label, catalog).into())
}

impl Rows<'_> {
    fn begin(&mut self, info: &ChunkInfo, catalog: &Catalog) -> io::Result<()> {
        (self.known_until, self.waits) = (self.sink.begin(info)?, [0; 2]);
        let info = ChunkInfo { start: self.known_until.unwrap_or(info.start), ..info.clone() };
        let process = spell(&Label::Process(catalog.current_process()), catalog);
        let origin = [Rc::clone(&self.host), Recording::name(&info).into(), process.into()];
        self.recording = Recording { info, origin, ..Recording::default() };
        Ok(())
    }

    fn end(&mut self, end: Nanos, catalog: &Catalog) -> io::Result<()> {
        self.live.finish().into_iter().try_for_each(|sample| self.allocation(sample, catalog))?;
        let wall_offset = catalog.wall_offset(self.recording.info.start);
        self.sink.end(Recording { end, wall_offset, ..std::mem::take(&mut self.recording) })
    }

    fn event(&mut self, time: Nanos, body: Body, catalog: &Catalog) -> io::Result<()> {
        let wanted = |source: Source| self.sources.contains(&source);
        match body {
            Body::Allocation(_) | Body::Collected(_) | Body::Survived(_) if wanted(Source::Alloc) => {
                let dead = self.live.feed(time, &body);
                dead.map_or(Ok(()), |sample| self.allocation(sample, catalog))
            }
            Body::MethodSample(sample) if wanted(Source::Methods) => self.method(time, sample, catalog),
            Body::Compilation(end) if wanted(Source::Compiler) => self.compilation(time, end, catalog),
            Body::Loss(loss) => {
                self.recording.dropped_events += u64::from(loss.count);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn allocation(&mut self, (time, sample, fate): Settled, catalog: &Catalog) -> io::Result<()> {
        let Allocated { objects, bytes, live_bytes, untracked_bytes, survivor_bytes, recent_bytes, .. } =
            Allocated::of(&sample, fate);
        let class = text(&Label::name(sample.class, catalog), catalog);
        let own = [class, Cell::Integer(sample.size), Cell::Flag(sample.in_tlab), Cell::Real(objects)];
        let own = own
            .into_iter()
            .chain([bytes, live_bytes, untracked_bytes, survivor_bytes, recent_bytes].map(Cell::Integer));
        self.start_row(time, own, catalog);
        self.add_labels(sample.thread, sample.stack, catalog);
        self.sink.row(Source::Alloc, &self.cells)
    }

    fn method(&mut self, time: Nanos, sample: MethodSample, catalog: &Catalog) -> io::Result<()> {
        let sampled = Sampled::of(&sample);
        self.start_row(time, [sampled.samples, sampled.time.0].map(Cell::Integer), catalog);
        self.add_labels(sample.thread, sample.stack, catalog);
        self.sink.row(Source::Methods, &self.cells)
    }

    fn compilation(&mut self, end: Nanos, compilation: Compilation, catalog: &Catalog) -> io::Result<()> {
        let name = |id: TextId| text(&Label::name(id, catalog), catalog);
        let own = [
            name(compilation.compiler),
            Cell::Integer(compilation.tier.into()),
            text(&Label::method(compilation.method, catalog), catalog),
            Cell::Flag(compilation.osr),
            Cell::Flag(compilation.succeeded),
            if compilation.failure.is_known() { name(compilation.failure) } else { Cell::Text("".into()) },
            Cell::Integer(compilation.duration.0),
        ];
        self.start_row(end - compilation.duration, own, catalog);
        self.sink.row(Source::Compiler, &self.cells)
    }

    fn start_row(&mut self, time: Nanos, own: impl IntoIterator<Item = Cell>, catalog: &Catalog) {
        self.cells.clear();
        self.cells.extend(self.recording.cells(time, catalog.wall_offset(time)).chain(own));
    }

    fn add_labels(&mut self, thread: ThreadId, stack: StackId, catalog: &Catalog) {
        let key =
            self.samples.number(Counted::sample(thread, stack, TextId::UNKNOWN), catalog, |label| text(label, catalog));
        self.cells.extend(self.samples.key(key));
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

    /// A row for each owner, place and root that it waited behind.
    fn wait(&mut self, wait: &Blocked, catalog: &Catalog) -> io::Result<()> {
        let start = wait.start.max(self.known_until.unwrap_or_default());
        self.parts.clear();
        self.shares.trim();
        for (index, share) in wait.shares_with_time() {
            let time = share.time.min(wait.interval(index).end - start);
            if time > Nanos::ZERO {
                let key = self.shares.number(Counted::share(wait, index), catalog, |label| text(label, catalog));
                let [all, sampled] = self.parts.entry(key).or_default();
                (*all, *sampled) = (*all + time, *sampled + if share.sampled { time } else { Nanos::ZERO });
            }
        }
        let is_lock = wait.cause == Cause::Lock;
        let count = &mut self.waits[usize::from(is_lock)];
        *count += u64::from(!self.parts.is_empty());
        let (number, table) = (*count, if is_lock { Source::Locks } else { Source::Waits });
        let own = [Cell::Integer(number), Cell::Integer((wait.end - start).0), Cell::Text(wait.outcome.name().into())];
        for (&key, times) in &self.parts {
            self.cells.clear();
            self.cells.extend(
                self.recording
                    .cells(start, catalog.wall_offset(start))
                    .chain(own.clone())
                    .chain(times.map(|it| Cell::Integer(it.0))),
            );
            self.cells.extend(self.shares.key(key));
            self.sink.row(table, &self.cells)?;
        }
        Ok(())
    }
}
