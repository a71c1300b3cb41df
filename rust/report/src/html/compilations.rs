//! Puts the compilers' time and their decisions into cubes.

use std::ops::Range;

use evtrace_analysis::{Aspect, Compilations, Label, Row, Source};
use evtrace_format::{Body, Catalog, CompilerPhase, Event, Inlining, Item, Nanos};
use evtrace_text::{ranked, spell};
use foldhash::HashMap;

use super::cube::{Column, Cube, Kind, aspects_of};
use super::labels::Labels;
use crate::profiles::compiler::{DECISION, spell_decision};

pub struct Compiling {
    pub times: Cube,
    pub decisions: Cube,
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
    /// Takes any event, of which `time` is the time on the page.
    pub fn feed(&mut self, event: &Event, time: Nanos, labels: &mut Labels, catalog: &Catalog) {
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
            self.add(&profile, time - duration..time, labels, catalog);
        }
    }

    /// The compilations that have not ended are put at `time`.
    pub fn end_recording(&mut self, end: &Item, time: Nanos, labels: &mut Labels, catalog: &Catalog) {
        for mut profile in std::mem::take(&mut self.unfinished).into_values() {
            profile.feed(end, catalog);
            self.add(&profile, time - profile.total().time..time, labels, catalog);
        }
    }

    /// Spreads each phase of one compilation evenly over `during`.
    fn add(&mut self, profile: &Compilations, during: Range<Nanos>, labels: &mut Labels, catalog: &Catalog) {
        let (total, end) = (profile.total(), during.end.max(Nanos(1)));
        let (mut counts, last) = ([total.count, total.failed], end - Nanos(1));
        let start = during.start.min(last);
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
