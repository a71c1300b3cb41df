//! Puts the compilers' time and their decisions into cubes.

use std::ops::Range;

use evtrace_analysis::{Aspect, Compilations, Label, Row, Source};
use evtrace_format::{Body, Catalog, CompilerPhase, Event, Inlining, Item, Nanos};
use evtrace_text::{ranked, spell};
use foldhash::HashMap;

use super::clock::Clock;
use super::cube::{Column, Cube, Kind, aspects_of};
use super::labels::Labels;
use crate::profiles::compiler::{DECISION, spell_decision};

pub struct Compiling {
    times: Cube,
    decisions: Cube,
    aspects: Vec<Aspect>,
    /// A profile of its own for each compilation that has not ended.
    unfinished: HashMap<u32, Compilations>,
}

impl Default for Compiling {
    fn default() -> Self {
        let aspects = aspects_of(Source::Compiler);
        let decision = DECISION.into_iter().chain(["process"]).map(|name| Column::new(name, Kind::Text));
        Self {
            times: Cube::new("compiler", aspects.iter().copied().map(Column::of), &["time", "count", "failed"]),
            decisions: Cube::new("inlining", decision, &["count"]),
            aspects,
            unfinished: HashMap::default(),
        }
    }
}

impl Compiling {
    /// Takes any event.
    pub fn feed(&mut self, event: &Event, clock: &mut Clock, labels: &mut Labels, catalog: &Catalog) {
        let (id, duration) = match event.body {
            Body::CompilerPhase(CompilerPhase { compilation, .. }) | Body::Inlining(Inlining { compilation, .. }) => {
                (compilation, None)
            }
            Body::Compilation(end) => (end.compilation, Some(end.duration)),
            _ => return,
        };
        let profile = self.unfinished.entry(id).or_insert_with(|| Compilations::new(&self.aspects));
        profile.feed(&Item::Event(*event), catalog);
        if let Some((duration, profile)) = duration.and_then(|duration| Some((duration, self.unfinished.remove(&id)?)))
        {
            let (end, since) = (clock.place(event.time, catalog), event.time - clock.passes_from(event.time, catalog));
            self.add(&profile, end - duration.min(since)..end, labels, catalog);
        }
    }

    /// The compilations that have not ended are put at the end of `time`, the recording's last stretch on the page.
    pub fn end_recording(&mut self, end: &Item, time: Range<Nanos>, labels: &mut Labels, catalog: &Catalog) {
        for mut profile in std::mem::take(&mut self.unfinished).into_values() {
            profile.feed(end, catalog);
            self.add(&profile, time.start.max(time.end - profile.total().time)..time.end, labels, catalog);
        }
    }

    /// The compilations and the decisions. HotSpot tells the agent no times, so its compilations are only counted.
    pub fn finish(mut self) -> [Cube; 2] {
        if self.times.cells.values().all(|cell| cell.figures[0] == 0) {
            self.times.measures = &["count"];
            self.times.cells.values_mut().for_each(|cell| cell.figures = [cell.figures[1], 0, 0, 0]);
        }
        [self.times, self.decisions]
    }

    /// Spreads each phase of one compilation evenly over `during`.
    fn add(&mut self, profile: &Compilations, during: Range<Nanos>, labels: &mut Labels, catalog: &Catalog) {
        let (total, end) = (profile.total(), during.end.max(during.start + Nanos(1)));
        let (mut counts, last) = ([total.count, total.failed], end - Nanos(1));
        let start = during.start;
        // The longest phase counts the compilation.
        for Row { key, sums: phase } in ranked(profile.rows(), &self.aspects, catalog, |it| it.time) {
            let row = self.times.row(&key.iter().map(|name| labels.text(&name.text)).collect::<Vec<_>>());
            let (mut passed, mut given) = (0, 0);
            for (slice, part) in self.times.slices(start..end) {
                passed += u128::from(part);
                let due = (u128::from(phase.time.0) * passed / u128::from((end - start).0)) as u64;
                self.times.add((row, slice), [due - std::mem::replace(&mut given, due), 0, 0, 0]);
            }
            let [count, failed] = std::mem::take(&mut counts);
            self.times.add_at(row, last, [0, count, failed, 0]);
        }

        let process = labels.text(&spell(&Label::Process(catalog.current_process()), catalog));
        for (decision, count) in profile.decisions() {
            let key = spell_decision(decision, catalog).map(|text| labels.text(&text));
            let row = self.decisions.row(&[&key[..], &[process]].concat());
            self.decisions.add_at(row, last, [count, 0, 0, 0]);
        }
    }
}
