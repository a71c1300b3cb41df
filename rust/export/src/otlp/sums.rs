//! Sums every kind of profile for each recording, in one pass.

use std::io;

use evtrace_analysis::{Allocated, Aspect, Blocked, Counted, Fate, Filter, Label, Labeler, Sampled, Source, Window};
use evtrace_format::{Body, Catalog, Cause, ChunkInfo, Item, Nanos, TextId};

use crate::since_1970;
use crate::stream::Stream;

/// What one profile counts.
pub struct Kind {
    pub name: &'static str,
    pub source: Source,
    pub stack: Aspect,
    /// The attributes of a sample.
    pub attributes: &'static [(&'static str, Aspect)],
}

const GROUP: (&str, Aspect) = ("evtrace.thread.group", Aspect::ThreadGroup);
const LOCK: (&str, Aspect) = ("evtrace.lock.name", Aspect::LockName);
const STATE: (&str, Aspect) = ("evtrace.owner.state", Aspect::OwnerState);
const CLASS: (&str, Aspect) = ("evtrace.object.class", Aspect::Class);

/// Viewers show the first by default.
pub const KINDS: [Kind; 6] = [
    Kind { name: "lock_blame", source: Source::Locks, stack: Aspect::OwnerStack, attributes: &[GROUP, LOCK, STATE] },
    Kind { name: "lock_wait", source: Source::Locks, stack: Aspect::Stack, attributes: &[GROUP, LOCK] },
    Kind { name: "work_blame", source: Source::Waits, stack: Aspect::OwnerStack, attributes: &[GROUP, LOCK] },
    Kind { name: "work_wait", source: Source::Waits, stack: Aspect::Stack, attributes: &[GROUP, LOCK] },
    Kind { name: "alloc_space", source: Source::Alloc, stack: Aspect::Stack, attributes: &[GROUP, CLASS] },
    Kind { name: "cpu", source: Source::Methods, stack: Aspect::Stack, attributes: &[GROUP] },
];

#[derive(Default)]
pub struct Recording {
    pub info: ChunkInfo,
    /// Where it enters the filter's range, in nanoseconds since 1970.
    pub start: i64,
    /// Its time within that range.
    pub duration: Nanos,
    pub dropped_events: u64,
}

pub struct Sum {
    /// Indices of the recording, and into [`KINDS`].
    pub recording: usize,
    pub kind: usize,
    /// The stack, and then the attributes.
    pub key: Vec<Label>,
    pub amount: u64,
}

pub struct Sums<'a> {
    sources: &'a [Source],
    filter: &'a Filter,
    /// Of the recording being read.
    current: Recording,
    window: Window,
    /// For each kind, its keys and their amounts.
    open: [(Labeler<Label>, Vec<u64>); KINDS.len()],
    pub recordings: Vec<Recording>,
    /// By recording, and then by kind.
    pub sums: Vec<Sum>,
}

fn empty(kind: &Kind) -> (Labeler<Label>, Vec<u64>) {
    let aspects = [kind.stack].into_iter().chain(kind.attributes.iter().map(|&(_, aspect)| aspect));
    (Labeler::new(&Vec::from_iter(aspects)), Vec::new())
}

impl<'a> Sums<'a> {
    pub fn new(sources: &'a [Source], filter: &'a Filter) -> Self {
        let (current, window, recordings, sums) = Default::default();
        Self { sources, filter, current, window, open: KINDS.each_ref().map(empty), recordings, sums }
    }

    fn add(&mut self, source: Source, counted: Counted, amount: u64, catalog: &Catalog) {
        let is_wanted = self.sources.contains(&source) && amount > 0;
        for (_, (keys, amounts)) in KINDS.iter().zip(&mut self.open).filter(|it| is_wanted && it.0.source == source) {
            let key = keys.number(counted, catalog, Label::clone);
            amounts.resize(amounts.len().max(key + 1), 0);
            amounts[key] = amounts[key].saturating_add(amount);
        }
    }

    fn event(&mut self, time: Nanos, body: Body, catalog: &Catalog) {
        match body {
            Body::Allocation(sample) => {
                let counted = Counted::sample(sample.thread, sample.stack, sample.class);
                self.add(Source::Alloc, counted, Allocated::of(&sample, Fate::Untracked).bytes, catalog);
            }
            Body::MethodSample(sample) => {
                let counted = Counted::sample(sample.thread, sample.stack, TextId::UNKNOWN);
                self.add(Source::Methods, counted, Sampled::of(&sample).time.0, catalog);
            }
            Body::Loss(loss) => {
                let range = self.window.at(time + loss.span, catalog);
                if time < range.end && time + loss.span >= range.start {
                    self.current.dropped_events += u64::from(loss.count);
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, end: Nanos, catalog: &Catalog) {
        let (recording, range) = (self.recordings.len(), self.window.hull(catalog));
        for (kind, (keys, amounts)) in std::mem::replace(&mut self.open, KINDS.each_ref().map(empty)).iter().enumerate()
        {
            let sum = |(key, &amount)| Sum { recording, kind, key: keys.key(key).collect(), amount };
            self.sums.extend(amounts.iter().enumerate().map(sum));
        }
        let start = range.start.max(self.current.info.start);
        let (start, duration) = (since_1970(start, catalog.wall_offset(start)), range.end.min(end) - start);
        self.recordings.push(Recording { start, duration, ..std::mem::take(&mut self.current) });
    }
}

impl Stream for Sums<'_> {
    fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()> {
        match item {
            Item::Start(info) => (self.current.info, self.window) = ((**info).clone(), self.filter.window(info)),
            Item::Event(event) => self.event(event.time, event.body, catalog),
            Item::End(end) => self.end(*end, catalog),
        }
        Ok(())
    }

    fn wait(&mut self, wait: &Blocked, catalog: &Catalog) -> io::Result<()> {
        let source = if wait.cause == Cause::Lock { Source::Locks } else { Source::Waits };
        for (index, share) in wait.shares_with_time() {
            self.add(source, Counted::share(wait, index), share.time.0, catalog);
        }
        Ok(())
    }
}
