//! A study as JSON or CSV.

use std::io::{self, Write};

use evtrace_analysis::Source;
use serde_json::{Map, Value, json};

use super::{Experiment, Per, Study};
use crate::data::{self, joined};
use crate::sheet::names;
use crate::statistics::Mean;

fn headings(study: &Study) -> [&'static str; 3] {
    match study.question.source {
        Source::Alloc => ["mean_bytes", "low_bytes", "high_bytes"],
        _ => ["mean_ns", "low_ns", "high_ns"],
    }
}

/// They are whole, but for those of an operation, which may be far below one.
fn figures(study: &Study, mean: Mean) -> [Value; 3] {
    let [low, high] = mean.positive_interval().map_or([None; 2], |ends| ends.map(Some));
    let spell = |it: f64| if study.question.per == Per::Operation { json!(it) } else { json!(it.round() as u64) };
    [Some(mean.value), low, high].map(|figure| figure.map_or(Value::Null, spell))
}

fn fields(study: &Study, mean: Mean) -> Map<String, Value> {
    headings(study).map(String::from).into_iter().zip(figures(study, mean)).collect()
}

pub fn write_json(study: &Study, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let Study { question, design, coverage, .. } = study;
    let experiment = |it: &Experiment| {
        let traces = Vec::from_iter(it.runs.iter().map(|run| &run.trace));
        let head = json!({
            "value": design.values[it.value], "labels": it.labels, "runs": it.runs.len(), "traces": traces,
            "duration_ns": it.mean(Per::Run, |run| run.coverage.duration.0 as f64).value.round() as u64,
            "operations": it.mean(Per::Run, |run| run.coverage.operations).value,
        });
        let total = it.mean(question.per, |run| run.rows.values().map(|&amount| amount as f64).sum());
        json!(joined(head, fields(study, total)))
    };
    let mut head = json!({
        "event": question.source.name(), "over": question.over, "by": names(&question.by), "per": question.per.name(),
        "warnings": design.warnings, "mixed_labels": design.mixed,
        "experiments": Vec::from_iter(design.experiments.iter().map(experiment)),
    });
    coverage.filters.iter().for_each(|filters| head["filters"] = json!(filters));
    let rows = study.rows(top).map(|(series, point)| {
        let head = json!({ "value": design.values[point.value], "key": series.key, "runs": point.runs });
        joined(head, fields(study, point.mean))
    });
    data::write_json(head, rows, out)
}

pub fn write_csv(study: &Study, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let heading = ["value"].into_iter().chain(names(&study.question.by)).chain(["runs"]).chain(headings(study));
    let rows = study.rows(top).map(|(series, point)| {
        let figures = figures(study, point.mean).map(|it| if it.is_null() { String::new() } else { it.to_string() });
        let names = [&study.design.values[point.value]].into_iter().chain(&series.key);
        (names, [point.runs.to_string()].into_iter().chain(figures))
    });
    data::write_csv(heading, rows, out)
}
