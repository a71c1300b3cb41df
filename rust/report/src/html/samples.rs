//! Puts the samples of allocations and of methods into cubes.

use evtrace_analysis::{Allocated, Counted, Fate, Sampled, Settled, Source, Survivors};
use evtrace_format::{Body, Catalog, Nanos, TextId};

use super::cube::{Column, Cube, Figures, Kind, aspects_of};
use super::labels::{Aspects, Labels};

/// With what became of it, if it is an object.
type Sample = (Counted, Option<Fate>);

fn state(fate: Fate) -> &'static str {
    match fate {
        Fate::Collected => "collected",
        Fate::Live => "live",
        Fate::Survivor => "survivor",
        Fate::Recent => "recent",
        Fate::Untracked => "untracked",
    }
}

pub struct Profile {
    pub cube: Cube,
    aspects: Aspects,
}

pub struct Samples {
    pub allocations: Profile,
    pub methods: Profile,
    survivors: Survivors,
}

impl Default for Samples {
    fn default() -> Self {
        let state = Some(Column::new("state", Kind::Text));
        Self {
            allocations: Profile::new(Source::Alloc, state, &["bytes", "live", "milli_objects", "samples"]),
            methods: Profile::new(Source::Methods, None, &["time", "samples"]),
            survivors: Survivors::default(),
        }
    }
}

impl Samples {
    pub fn feed(&mut self, body: &Body, time: Nanos, labels: &mut Labels, catalog: &Catalog) {
        if let Body::MethodSample(ran) = body {
            let (sample, sums) = ((Counted::sample(ran.thread, ran.stack, TextId::UNKNOWN), None), Sampled::of(ran));
            self.methods.add(sample, time, [sums.time.0, sums.samples, 0, 0], labels, catalog);
        } else if let Some(object) = self.survivors.feed(time, body) {
            self.settle(object, labels, catalog);
        }
    }

    pub fn end_recording(&mut self, labels: &mut Labels, catalog: &Catalog) {
        self.survivors.finish().into_iter().for_each(|object| self.settle(object, labels, catalog));
    }

    fn settle(&mut self, (time, object, fate): Settled, labels: &mut Labels, catalog: &Catalog) {
        let Allocated { bytes, live_bytes, objects, .. } = Allocated::of(&object, fate);
        let figures = [bytes, live_bytes, (objects * 1000.0).round() as u64, 1];
        let counted = Counted::sample(object.thread, object.stack, object.class);
        self.allocations.add((counted, Some(fate)), time, figures, labels, catalog);
    }
}

impl Profile {
    fn new(source: Source, more: Option<Column>, measures: &'static [&'static str]) -> Self {
        let aspects = aspects_of(source);
        let cube = Cube::new(source.name(), aspects.iter().copied().map(Column::of).chain(more), measures);
        Self { cube, aspects: Aspects::new(&aspects) }
    }

    fn add(&mut self, sample: Sample, time: Nanos, figures: Figures, labels: &mut Labels, catalog: &Catalog) {
        let (counted, fate) = sample;
        let row =
            self.cube.row_of((counted, catalog.current_process(), [fate.map_or(0, |fate| fate as u32), 0]), || {
                let state = fate.map(|fate| labels.text(state(fate)));
                self.aspects.row(counted, labels, catalog).chain(state).collect()
            });
        self.cube.add_at(row, time, figures);
    }
}
