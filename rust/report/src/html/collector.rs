//! Takes all that the page needs from one pass over the traces.

use std::io;
use std::ops::Range;

use evtrace_analysis::{Blocked, Coverage, Filter, Label, Observation, Observer, Source, Window};
use evtrace_format::{Body, Catalog, Cause, ChunkInfo, Event, Item, Nanos};
use evtrace_text::{UNPOLLED_LOOPS, printable, spell, wall_time};

use super::compilations::Compiling;
use super::cube::{Cube, width_for};
use super::document::{Document, Facts};
use super::findings::{self, MOST_LOCKS};
use super::labels::Labels;
use super::samples::Samples;
use super::waits::Waits;

/// The page lists this many recordings, and counts the others.
const MOST_RECORDINGS: usize = 100;

/// On the page, all recordings begin together, as they do for `--from`.
pub struct Collector {
    filter: Filter,
    /// The part of the current recording that passes the filter. It begins with the first slice.
    window: Range<Nanos>,
    /// The recording's start, and what `window` is made from.
    recording: (Nanos, Window),
    /// Where the longest recording ends on the page.
    end: Nanos,
    losses: Vec<Range<Nanos>>,
    facts: Facts,
    labels: Labels,
    locks: Waits,
    waits: Waits,
    samples: Samples,
    compiling: Compiling,
}

impl Collector {
    pub fn new(filter: &Filter) -> Self {
        let (window, recording, end, losses, facts, labels, samples, compiling) = Default::default();
        let (locks, waits) = (Waits::new(Source::Locks), Waits::new(Source::Waits));
        Self { filter: filter.clone(), window, recording, end, losses, facts, labels, locks, waits, samples, compiling }
    }

    /// A date's place in the recording moves when the clock is set, but not once anything has passed the filter.
    fn follow_clock(&mut self, catalog: &Catalog) {
        let (start, window) = &mut self.recording;
        let range = window.hull(catalog);
        self.window = range.start.max(*start)..range.end;
    }

    fn start_recording(&mut self, info: &ChunkInfo, catalog: &Catalog) {
        self.recording = (info.start, self.filter.window(info));
        self.follow_clock(catalog);
        let facts = &mut self.facts;
        facts.recording_count += 1;
        facts.older_discarded |= info.sequence > 0;
        if facts.recordings.len() < MOST_RECORDINGS {
            let process = spell(&Label::Process(catalog.current_process()), catalog);
            let texts =
                [("program", &info.program), ("process", &process), ("jvm", &info.jvm), ("settings", &info.settings)];
            let start = ("start", wall_time(info.start, info.wall_offset));
            facts
                .recordings
                .push(texts.map(|(name, text)| (name, printable(text))).into_iter().chain([start]).collect());
        }
    }

    fn event(&mut self, event: &Event, catalog: &Catalog) {
        let (time, labels) = (event.time - self.window.start, &mut self.labels);
        match event.body {
            Body::Allocation(_) | Body::Collected(_) | Body::Survived(_) | Body::MethodSample(_) => {
                self.samples.feed(&event.body, time, labels, catalog);
            }
            Body::Loss(loss) if event.time + loss.span >= self.window.start => {
                self.losses.push(time..event.time + loss.span + Nanos(1) - self.window.start);
            }
            _ => self.compiling.feed(event, time, labels, catalog),
        }
    }

    /// It has the sources that were recorded, and to which the filters apply.
    pub fn finish(self, coverage: &Coverage, catalog: &Catalog) -> Document {
        let surveys = [self.locks.survey, self.waits.survey];
        let findings = surveys.map(|survey| survey.finish(coverage.clone(), Some(MOST_LOCKS), catalog));
        let cubes = [
            (self.locks.cube, Source::Locks),
            (self.waits.cube, Source::Waits),
            (self.samples.allocations.cube, Source::Alloc),
            (self.samples.methods.cube, Source::Methods),
            (self.compiling.times, Source::Compiler),
            (self.compiling.decisions, Source::Compiler),
        ];
        let is_shown = |(cube, source): &(Cube, _)| {
            !cube.cells.is_empty() || coverage.has(*source) && self.filter.misfit(*source).is_none()
        };
        let mut cubes: Vec<_> = cubes.into_iter().filter(is_shown).map(|(cube, _)| cube).collect();

        let end = cubes.iter().map(Cube::reach).fold(self.end.max(Nanos(1)), Nanos::max);
        cubes.iter_mut().for_each(|cube| cube.cover(end));
        let (width, slices) = (width_for(end), end.0.div_ceil(width_for(end)));
        let is_lossy = |&slice: &u64| {
            self.losses.iter().any(|loss| (loss.start.0 / width..loss.end.0.div_ceil(width)).contains(&slice))
        };
        let facts = Facts {
            filters: coverage.filters.as_deref().map(printable),
            duration_ns: coverage.duration.0,
            dropped_events: coverage.dropped_events,
            truncated: coverage.truncated,
            method_bias: coverage.unpolled_loops.then_some(UNPOLLED_LOOPS),
            slice_ns: width,
            slices,
            lossy_slices: (0..slices).filter(is_lossy).collect(),
            findings: findings.iter().map(|each| (each.summary.source.name(), findings::to_json(each))).collect(),
            ..self.facts
        };
        Document { facts, cubes, labels: self.labels }
    }

    pub fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()> {
        self.follow_clock(catalog);
        match item {
            Item::Start(info) => self.start_recording(info, catalog),
            Item::Event(event) => self.event(event, catalog),
            Item::End(time) => {
                // A time of day lies at another offset in each recording. The axis then counts from that time.
                let (origin, facts) = ((self.window.start - self.recording.0).0, &mut self.facts);
                facts.origin_ns = if facts.recording_count == 1 || facts.origin_ns == origin { origin } else { 0 };
                let end = self.window.end.min(*time) - self.window.start;
                self.samples.end_recording(&mut self.labels, catalog);
                self.compiling.end_recording(item, end, &mut self.labels, catalog);
                self.end = self.end.max(end);
            }
        }
        Ok(())
    }
}

impl Observer for Collector {
    fn read(&mut self, item: &Item, events: &[Event], filter: &Filter, catalog: &Catalog) {
        self.locks.survey.read(item, events, filter, catalog);
    }

    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.follow_clock(catalog);
        let waits = if wait.cause == Cause::Lock { &mut self.locks } else { &mut self.waits };
        waits.add(wait, self.window.start, &mut self.labels, catalog);
    }

    fn observed(&mut self, observation: Observation, catalog: &Catalog) {
        self.locks.survey.observed(observation, catalog);
    }
}
