//! Compares the replay of a changed program with that of the program as it was.

use evtrace_format::{Catalog, Nanos};

use super::program::Program;
use super::replay::{self, Effect, PARTS, Run};
use super::{Limit, Prediction, Refusal, limit};

/// A recording needs this length, and the threads that count this many marks.
pub const SHORTEST: Nanos = Nanos::millis(500);
const FEWEST_MARKS: u64 = 30;

/// A model is refused if its replay of the unchanged program is off by more than this factor.
const WORST_FIT: f64 = 1.5;

/// A replay that is slower than this is tried with shorter time slices, down to about this many nanoseconds.
const GOOD_FIT: f64 = 0.95;
const SHORTEST_SLICE: f64 = 2e5;

/// What the range allows for all that a replay leaves out: a share of the result, and one of the gain.
const DOUBT: f64 = 0.02;
const DOUBT_OF_GAIN: f64 = 0.1;

/// The tracer's own work for each mark, in nanoseconds, which the scripts have and the untraced program has not.
const TRACING: f64 = 20_000.0;

/// A program, and its replay as it was.
pub struct Baseline {
    pub program: Program,
    run: Run,
    /// By what share the replay's pace differs from the recording's.
    misfit: f64,
}

impl Run {
    fn rate(&self) -> f64 {
        self.marks as f64 / self.time.max(1.0)
    }

    fn part(&self, part: usize) -> Option<f64> {
        Some(self.parts.get(part)? - part.checked_sub(1).map_or(0.0, |before| self.parts[before]))
    }
}

impl Baseline {
    pub fn new(mut program: Program) -> Result<Self, Refusal> {
        match program.marks() {
            0 if program.groups.iter().all(|group| !group.counts) && !program.groups.is_empty() => {
                return Err(Refusal::NoThreads);
            }
            marks if marks < FEWEST_MARKS || program.length < SHORTEST => return Err(Refusal::TooShort),
            _ => {}
        }
        let replay = |program: &Program| {
            let run = replay::run(program, &vec![Effect::NONE; program.nests.len()], true);
            (run.rate() * program.recorded_time() / program.marks() as f64, run)
        };
        let (mut pace, mut run) = replay(&program);
        // Kernels differ in how soon a thread that wakes gets a busy core.
        while pace < GOOD_FIT && program.machine.slice > SHORTEST_SLICE {
            program.machine.slice /= 4.0;
            let other = replay(&program);
            if other.0 < pace + DOUBT {
                program.machine.slice *= 4.0;
                break;
            }
            (pace, run) = other;
        }
        if !(1.0 / WORST_FIT..=WORST_FIT).contains(&pace) {
            return Err(Refusal::Unfaithful(pace));
        }
        Ok(Self { program, run, misfit: (pace - 1.0).abs() })
    }

    /// `effects` has one for each nest. A `quick` range does not allow for endless queues.
    pub fn predict(&self, effects: &[Effect], quick: bool, catalog: &Catalog) -> Prediction {
        let (program, before) = (&self.program, &self.run);
        let changed = effects.iter().any(|&it| it != Effect::NONE).then(|| replay::run(program, effects, true));
        let after = changed.as_ref().unwrap_or(before);
        let speedup = after.rate() / before.rate();
        let limit = limit::find(program, after, catalog);
        let unbounded = (!quick && matches!(limit, Limit::Feeder(_))).then(|| replay::run(program, effects, false));
        let best = unbounded.map_or(speedup, |run| speedup.max(run.rate() / before.rate()));

        let gain = (speedup - 1.0).abs();
        let doubt = (DOUBT * speedup + (DOUBT_OF_GAIN + self.misfit) * gain).hypot(2.0 * scatter(before, after));
        let doubt = if changed.is_some() { doubt } else { 0.0 };
        let counted = |run: &Run, of: fn(&replay::Tally) -> f64| {
            let groups = run.groups.iter().zip(&program.groups).filter(|(_, group)| group.counts);
            groups.map(|(tally, _)| of(tally)).sum::<f64>() / run.marks.max(1) as f64
        };
        let tracing = (TRACING / counted(after, replay::Tally::own).max(TRACING)) * gain;
        let left = counted(after, replay::Tally::blocked) / counted(before, replay::Tally::blocked).max(1.0);
        let groups = program.groups.iter().zip(before.groups.iter().zip(&after.groups));
        let groups = groups.filter(|(group, (before, _))| group.counts && before.marks >= FEWEST_MARKS);
        let groups = groups.map(|(group, (one, other))| {
            (group.name.clone(), other.marks as f64 / after.time.max(1.0) / (one.marks as f64 / before.time))
        });
        Prediction {
            speedup,
            low: (speedup - doubt).max(speedup / 2.0),
            high: best + doubt + tracing,
            limit,
            blocked: program.blocked,
            blocked_after: Nanos((program.blocked.0 as f64 * left) as u64),
            groups: groups.collect(),
        }
    }
}

/// The standard error of the speed-up, by how it differs between the parts of the recording.
fn scatter(before: &Run, after: &Run) -> f64 {
    let ratios = Vec::from_iter((0..PARTS).filter_map(|part| Some(before.part(part)? / after.part(part)?.max(1.0))));
    let count = ratios.len() as f64;
    let mean = ratios.iter().sum::<f64>() / count;
    let squares = ratios.iter().map(|ratio| (ratio - mean).powi(2)).sum::<f64>();
    if ratios.len() < 2 { DOUBT_OF_GAIN } else { (squares / (count - 1.0) / count).sqrt() }
}
