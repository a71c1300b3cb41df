//! Takes all that the page needs from one pass over the traces.

use std::io;
use std::ops::Range;

use evtrace_analysis::{Blocked, Coverage, Filter, Label, Observation, Observer, Source};
use evtrace_format::{Body, Catalog, Cause, ChunkInfo, Event, Item, LockId, Nanos, ProcessId};
use evtrace_text::{UNPOLLED_LOOPS, printable, spell, wall_time};
use foldhash::HashMap;

use super::clock::Clock;
use super::compilations::Compiling;
use super::cube::{Cube, DAY, NO_TIME, hull, slices_of, width_for};
use super::document::{Document, Facts};
use super::findings::{self, MOST_LOCKS};
use super::hangs::Hangs;
use super::labels::Labels;
use super::samples::Samples;
use super::waits::Waits;

/// The page lists this many recordings, and counts the others.
const MOST_RECORDINGS: usize = 100;

pub struct Collector {
    clock: Clock,
    /// The times on the page that the recordings cover, and those from which events are missing.
    recorded: Vec<Range<Nanos>>,
    losses: Vec<Range<Nanos>>,
    processes: HashMap<LockId, ProcessId>,
    facts: Facts,
    labels: Labels,
    hangs: Hangs,
    locks: Waits,
    waits: Waits,
    samples: Samples,
    compiling: Compiling,
}

impl Collector {
    pub fn new(clock: Clock) -> Self {
        let (recorded, losses, processes, facts, labels, hangs, samples, compiling) = Default::default();
        let (locks, waits) = (Waits::new(Source::Locks), Waits::new(Source::Waits));
        Self { clock, recorded, losses, processes, facts, labels, hangs, locks, waits, samples, compiling }
    }

    fn start_recording(&mut self, info: &ChunkInfo, catalog: &Catalog) {
        self.clock.start_recording(info);
        let facts = &mut self.facts;
        facts.recording_count += 1;
        facts.older_discarded |= info.sequence > 0 && self.clock.passes_from(info.start, catalog) == info.start;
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
        let (clock, labels) = (&mut self.clock, &mut self.labels);
        match event.body {
            Body::Allocation(_) | Body::Collected(_) | Body::Survived(_) | Body::MethodSample(_) => {
                self.samples.feed(&event.body, clock.place(event.time, catalog), labels, catalog);
            }
            Body::Loss(loss) => {
                self.losses.extend(clock.stretches(event.time..event.time + loss.span + Nanos(1), catalog));
            }
            _ => self.compiling.feed(event, clock, labels, catalog),
        }
    }

    fn end_recording(&mut self, end: Nanos, catalog: &Catalog) {
        let (clock, labels) = (&mut self.clock, &mut self.labels);
        let stretches = clock.stretches(clock.start..end, catalog);
        let last = stretches.last().cloned().unwrap_or_default();
        self.locks.flush(labels, catalog);
        self.waits.flush(labels, catalog);
        self.samples.end_recording(labels, catalog);
        self.compiling.end_recording(&Item::End(end), last, labels, catalog);
        self.hangs.end_recording(end, clock, catalog);
        self.recorded.extend(stretches);
    }

    pub fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()> {
        match item {
            Item::Start(info) => self.start_recording(info, catalog),
            Item::Event(event) => self.event(event, catalog),
            Item::End(time) => self.end_recording(*time, catalog),
        }
        Ok(())
    }

    /// It has the sources that were recorded, and to which the filters apply.
    pub fn finish(self, coverage: &Coverage, catalog: &Catalog) -> Document {
        let surveys = [self.locks.survey, self.waits.survey];
        let findings = surveys.map(|survey| survey.finish(coverage.clone(), Some(MOST_LOCKS), catalog));
        let [times, decisions] = self.compiling.finish();
        let cubes = [
            (self.locks.cube, Source::Locks),
            (self.waits.cube, Source::Waits),
            (self.samples.allocations.cube, Source::Alloc),
            (self.samples.methods.cube, Source::Methods),
            (times, Source::Compiler),
            (decisions, Source::Compiler),
        ];
        let is_shown = |(cube, source): &(Cube, _)| {
            !cube.cells.is_empty() || coverage.has(*source) && self.clock.filter.misfit(*source).is_none()
        };
        let mut cubes: Vec<_> = cubes.into_iter().filter(is_shown).map(|(cube, _)| cube).collect();

        let spans = cubes.iter().map(|cube| &cube.span).chain(&self.recorded);
        let span = Some(spans.fold(NO_TIME, |all, span| hull(&all, span))).filter(|span| !span.is_empty());
        let (is_wall, span) = (self.clock.is_wall && span.is_some(), span.unwrap_or(Nanos::ZERO..Nanos(1)));
        cubes.iter_mut().for_each(|cube| cube.cover(span.clone()));
        let width = width_for(&span);
        let slices = slices_of(&span, width);
        let touched = |times: &[Range<Nanos>], wanted: bool| {
            let is_touched = |slice: &u64| times.iter().any(|time| slices_of(time, width).contains(slice));
            slices.clone().filter(|slice| is_touched(slice) == wanted).map(|slice| slice - slices.start).collect()
        };
        // The script's numbers are too coarse to count nanoseconds from 1970.
        let zero = if is_wall { slices.start * width / DAY * DAY } else { 0 };
        let of_source = |each| findings::to_json(each, &self.processes, catalog);
        let facts = Facts {
            filters: coverage.filters.as_deref().map(printable),
            duration_ns: coverage.duration.0,
            dropped_events: coverage.dropped_events,
            truncated: coverage.truncated,
            method_bias: coverage.unpolled_loops.then_some(UNPOLLED_LOOPS),
            midnight_ms: is_wall.then_some(zero / 1_000_000),
            origin_ns: slices.start * width - zero,
            slice_ns: width,
            slices: slices.end - slices.start,
            lossy_slices: touched(&self.losses, true),
            unrecorded_slices: touched(&self.recorded, false),
            hangs: findings::hangs_to_json(&self.hangs.placed, Nanos(zero)),
            hang_count: self.hangs.placed.len(),
            findings: findings.iter().map(|each| (each.summary.source.name(), of_source(each))).collect(),
            ..self.facts
        };
        Document { facts, cubes, labels: self.labels }
    }
}

impl Observer for Collector {
    fn read(&mut self, item: &Item, events: &[Event], filter: &Filter, catalog: &Catalog) {
        self.locks.survey.read(item, events, filter, catalog);
    }

    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.processes.insert(wait.lock, catalog.current_process());
        self.hangs.blocked(wait, catalog);
        let waits = if wait.cause == Cause::Lock { &mut self.locks } else { &mut self.waits };
        waits.add(wait, self.clock.place(wait.start, catalog), &self.hangs, &mut self.labels, catalog);
    }

    fn observed(&mut self, observation: Observation, catalog: &Catalog) {
        self.hangs.observed(observation, catalog);
        self.locks.survey.observed(observation, catalog);
    }
}
