//! Puts the samples of allocations and of methods into cubes.

use evtrace_analysis::{Allocated, Allocations, Aspect, Methods, SampleLabels};
use evtrace_format::{Allocation, Catalog, MethodSample, Nanos, StackId, TextId, ThreadId};
use foldhash::HashMap;

use super::cube::{Column, Cube, Figures, Kind};
use super::labels::{Labels, Spelled};

/// What became of an object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Live,
    Collected,
    Untracked,
}

impl State {
    fn name(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::Collected => "collected",
            Self::Untracked => "untracked",
        }
    }
}

/// What the labels of a sample follow from.
#[derive(Clone, Copy)]
struct Sample {
    thread: ThreadId,
    stack: StackId,
    class: TextId,
    state: Option<State>,
}

pub struct Profile {
    pub cube: Cube,
    aspects: Vec<Spelled<SampleLabels>>,
}

pub struct Samples {
    pub allocations: Profile,
    pub methods: Profile,
    /// The objects whose fate is not yet known, each with the time of its allocation.
    tracked: HashMap<u32, (Allocation, Nanos)>,
}

impl Default for Samples {
    fn default() -> Self {
        let state = Some(Column::new("state", Kind::Text));
        Self {
            allocations: Profile::new(
                "alloc",
                Allocations::ASPECTS,
                state,
                &["bytes", "live", "milli_objects", "samples"],
            ),
            methods: Profile::new("methods", Methods::ASPECTS, None, &["time", "samples"]),
            tracked: HashMap::default(),
        }
    }
}

impl Samples {
    pub fn ran(&mut self, sample: MethodSample, time: Nanos, labels: &mut Labels, catalog: &Catalog) {
        let MethodSample { thread, stack, count, interval } = sample;
        let sample = Sample { thread, stack, class: TextId::UNKNOWN, state: None };
        self.methods.add(sample, time, [interval.0.saturating_mul(count.into()), count.into(), 0, 0], labels, catalog);
    }

    pub fn allocated(&mut self, object: Allocation, time: Nanos, labels: &mut Labels, catalog: &Catalog) {
        if object.object == 0 {
            self.settle((object, time), State::Untracked, labels, catalog);
        } else if let Some(before) = self.tracked.insert(object.object, (object, time)) {
            self.settle(before, State::Collected, labels, catalog);
        }
    }

    pub fn collected(&mut self, object: u32, labels: &mut Labels, catalog: &Catalog) {
        if let Some(object) = self.tracked.remove(&object) {
            self.settle(object, State::Collected, labels, catalog);
        }
    }

    pub fn end_recording(&mut self, labels: &mut Labels, catalog: &Catalog) {
        for object in std::mem::take(&mut self.tracked).into_values() {
            self.settle(object, State::Live, labels, catalog);
        }
    }

    fn settle(&mut self, (object, time): (Allocation, Nanos), state: State, labels: &mut Labels, catalog: &Catalog) {
        let sample = Sample { thread: object.thread, stack: object.stack, class: object.class, state: Some(state) };
        let Allocated { bytes, objects, .. } = Allocated::of(&object);
        let live = if state == State::Live { bytes } else { 0 };
        self.allocations.add(sample, time, [bytes, live, (objects * 1000.0).round() as u64, 1], labels, catalog);
    }
}

impl Profile {
    fn new(name: &'static str, aspects: &[Aspect], more: Option<Column>, measures: &'static [&'static str]) -> Self {
        let cube = Cube::new(name, aspects.iter().copied().map(Column::of).chain(more), measures);
        Self {
            cube,
            aspects: aspects.iter().map(|&aspect| Spelled::new(aspect, SampleLabels::new, SampleLabels::key)).collect(),
        }
    }

    fn add(&mut self, sample: Sample, time: Nanos, figures: Figures, labels: &mut Labels, catalog: &Catalog) {
        let (Sample { thread, stack, class, state }, process) = (sample, catalog.current_process());
        let ids = [thread.0, stack.0, class.0, process.0, state.map_or(0, |state| state as u32), 0, 0, 0, 0, 0, 0, 0];
        let row = self.cube.row_of(ids, || {
            let state = state.map(|state| labels.text(state.name()));
            let label = |column: &mut Spelled<SampleLabels>| {
                if column.aspect == Aspect::Stack {
                    return labels.stack(stack, catalog);
                }
                column.label(labels, |spelling| spelling.number(thread, stack, class, catalog))
            };
            self.aspects.iter_mut().map(label).chain(state).collect()
        });
        self.cube.add_at(row, time, figures);
    }
}
