//! Sorts runs into experiments, and objects to those that would spoil a mean.

use std::collections::{BTreeMap, BTreeSet};

use evtrace_analysis::{Aspect, Coverage};
use evtrace_format::Nanos;

use super::{Experiment, Per, Question, Run};
use crate::runs::{list, odd_ones};

pub(super) struct Design {
    /// Those of the label that was varied: by size if all are numbers, and otherwise in the order of the traces.
    pub values: Vec<String>,
    /// In that order.
    pub experiments: Vec<Experiment>,
    /// The other labels in which runs of one experiment differ.
    pub mixed: BTreeSet<String>,
    pub warnings: Vec<String>,
}

pub(super) fn number(value: &str) -> Option<f64> {
    value.parse().ok().filter(|number: &f64| number.abs() < 1e100)
}

/// Names the runs for which `is_it` holds, if there are any.
fn traces<'a>(runs: impl IntoIterator<Item = &'a Run>, is_it: impl Fn(&Run) -> bool) -> Option<String> {
    Some(list(runs.into_iter().filter(|run| is_it(run)).map(|run| &run.trace))).filter(|names| !names.is_empty())
}

impl Design {
    pub fn of(runs: Vec<Run>, question: &Question, all: &Coverage) -> Result<Self, String> {
        let apart = question.by.iter().filter(|it| matches!(it, Aspect::RunLabel(_))).map(|it| it.name());
        let keys = Vec::from_iter([question.over.as_str()].into_iter().chain(apart));
        check(&runs, &keys, question)?;
        let mut warnings = Vec::new();
        let runs = without_copies(runs, &mut warnings);
        if !all.incomplete.is_empty() {
            warnings.push(format!("{}: events are missing, so the means may be too low", list(&all.incomplete)));
        }
        let trimmed = traces(&runs, |run| run.info.sequence > 0);
        warnings.extend(trimmed.map(|names| format!("{names}: the start of the recording is missing")));
        let disturbed = traces(&runs, |run| run.coverage.disturbance.is_some());
        warnings.extend(disturbed.map(|names| format!("{names}: precision=exact disturbed the program")));
        let unlike = odd_ones(runs.iter(), true);

        let label = |run: &Run, key: &str| run.info.label(key).unwrap_or_default().to_owned();
        let mut values: indexmap::IndexSet<String> = runs.iter().map(|run| label(run, keys[0])).collect();
        if values.iter().all(|value| number(value).is_some()) {
            values.sort_by(|one, other| number(one).unwrap_or(0.0).total_cmp(&number(other).unwrap_or(0.0)));
        }
        let mut sorted = BTreeMap::<(usize, Vec<String>), Vec<Run>>::new();
        for run in runs {
            let value = values.get_index_of(&label(&run, keys[0])).unwrap_or_default();
            sorted.entry((value, keys[1..].iter().map(|key| label(&run, key)).collect())).or_default().push(run);
        }
        let experiments = sorted.into_iter().map(|((value, labels), runs)| Experiment { value, labels, runs });
        let (values, experiments) = (Vec::from_iter(values), Vec::from_iter(experiments));
        for Experiment { value, runs, .. } in &experiments {
            if let Some(odd) = odd_ones(runs.iter(), true) {
                let value = &values[*value];
                return Err(format!(
                    "runs of {}={value} were recorded differently, so they have no mean: {odd}",
                    keys[0]
                ));
            }
        }
        warnings.extend(unlike.map(|odd| format!("the experiments were recorded differently: {odd}")));
        let mut design = Self { values, experiments, mixed: BTreeSet::new(), warnings };
        design.look_for_mixtures();
        Ok(design)
    }

    /// A label that is different in each run only numbers them. One that repeats has been varied on purpose.
    fn look_for_mixtures(&mut self) {
        let (mut varied, mut other_programs) = (BTreeSet::new(), Vec::new());
        for Experiment { runs, .. } in &self.experiments {
            for key in BTreeSet::from_iter(runs.iter().flat_map(|run| &run.info.labels).map(|(key, _)| key)) {
                let values = BTreeSet::from_iter(runs.iter().map(|run| run.info.label(key))).len();
                self.mixed.extend((values > 1).then(|| key.clone()));
                varied.extend((values > 1 && values < runs.len()).then_some(key));
            }
            let others = traces(runs, |run| run.info.program != runs[0].info.program);
            other_programs.extend(others.map(|names| format!("{names}, unlike {}", runs[0].trace)));
        }
        if let Some(key) = varied.first() {
            let advice = format!("add it to --by, or choose with --label {key}=VALUE");
            self.warnings.push(format!("runs that differ in {} are averaged; {advice}", list(&varied)));
        }
        if !other_programs.is_empty() {
            self.warnings.push(format!("runs of different programs are averaged: {}", other_programs.join("; ")));
        }
    }
}

fn check(runs: &[Run], keys: &[&str], question: &Question) -> Result<(), String> {
    let refuse = |is_it: &dyn Fn(&Run) -> bool, why: &str| {
        traces(runs, is_it).map_or(Ok(()), |names| Err(format!("{names}: {why}")))
    };
    if runs.is_empty() {
        return Err("there is no run to study".into());
    }
    for key in keys {
        let others = runs.iter().flat_map(|run| &run.info.labels).map(|(key, _)| key);
        let hint = match runs.iter().all(|run| run.info.label(key).is_none()) && others.clone().next().is_some() {
            true => format!("the labels are {}", list(others)),
            false => format!("record with {key}=VALUE"),
        };
        refuse(&|run| run.info.label(key).is_none(), &format!("no label {key}; {hint}"))?;
    }
    refuse(&|run| !run.coverage.has(question.source), &format!("recorded without events={}", question.source.name()))?;
    refuse(&|run| run.coverage.duration == Nanos::ZERO, "no recorded time to study")?;
    let lacks_operations = |run: &Run| question.per == Per::Operation && run.coverage.operations == 0.0;
    refuse(&lacks_operations, "no operations; the program tells of them with EventTracing.addOperations")
}

/// A dump or a copy of a recording is no further run, and would make the interval too narrow. The longest stays.
fn without_copies(runs: Vec<Run>, warnings: &mut Vec<String>) -> Vec<Run> {
    let (mut kept, mut copies) = (indexmap::IndexMap::<_, Run>::new(), Vec::new());
    for mut run in runs {
        let identity = (run.info.pid, run.info.start, run.info.wall_offset, run.info.labels.clone());
        let Some(known) = kept.get_mut(&identity) else {
            kept.insert(identity, run);
            continue;
        };
        if run.coverage.duration > known.coverage.duration {
            std::mem::swap(known, &mut run);
        }
        copies.push(format!("{} (as {})", run.trace, known.trace));
    }
    warnings.extend((!copies.is_empty()).then(|| format!("left out, as the same recording: {}", list(&copies))));
    kept.into_values().collect()
}
