//! Means over repeated runs, for each value of a label.

mod data;
mod design;
mod plot;
mod table;

use std::collections::BTreeMap;
use std::io::{self, Write};

use design::Design;
use evtrace_analysis::{Amounts, Aspect, Coverage, Error, Row, Source, Traces};
use evtrace_format::Catalog;

use crate::diff::labels::repeatable;
use crate::statistics::Mean;
use crate::{Format, Screen};

/// What a run's figures are divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Per {
    /// Nothing.
    Run,
    /// Its seconds of tracing.
    Second,
    /// The operations that its program says it has done.
    Operation,
}

impl Per {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        ["run", "second", "operation"][self as usize]
    }

    fn divisor(self, coverage: &Coverage) -> f64 {
        [1.0, coverage.duration.0 as f64 / 1e9, coverage.operations][self as usize]
    }
}

/// What a study asks.
#[derive(Clone, Debug)]
pub struct Question {
    /// What is measured.
    pub source: Source,
    /// The key of the label that was varied.
    pub over: String,
    /// What the rows go by. A label among these sets runs apart, as `over` does.
    pub by: Vec<Aspect>,
    /// What each run's figures are divided by.
    pub per: Per,
}

type Run = evtrace_analysis::Run<BTreeMap<Vec<String>, u64>>;

/// The runs that are repetitions of each other.
struct Experiment {
    /// That of the label that was varied, as an index.
    value: usize,
    /// Those of the labels that the rows go by.
    labels: Vec<String>,
    runs: Vec<Run>,
}

/// One key's mean in one experiment.
struct Point {
    value: usize,
    runs: usize,
    mean: Mean,
}

/// A key, with a point for each experiment that could have it.
struct Series {
    key: Vec<String>,
    points: Vec<Point>,
}

/// The answer to a [`Question`].
pub struct Study {
    question: Question,
    coverage: Coverage,
    design: Design,
    /// The largest first.
    series: Vec<Series>,
}

impl Study {
    /// Reads each trace once. The inner error is one line that names the traces which do not belong in the study.
    pub fn read(traces: &Traces, question: Question) -> Result<Result<Self, String>, Error> {
        let (runs, coverage) = traces.runs(question.source, &question.by, by_name)?;
        Ok(Design::of(runs, &question, &coverage).map(|design| {
            let series = series(&design.experiments, &question);
            Self { question, coverage, design, series }
        }))
    }

    /// What may spoil the means, a line each.
    pub fn warnings(&self) -> &[String] {
        &self.design.warnings
    }

    /// Writes the `top` largest keys.
    pub fn write(&self, format: Format, top: Option<usize>, out: &mut Screen) -> io::Result<()> {
        match format {
            Format::Table => table::write(self, top.unwrap_or(10), out),
            Format::Json => data::write_json(self, top.unwrap_or(usize::MAX), out),
            Format::Csv => data::write_csv(self, top.unwrap_or(usize::MAX), out),
        }
    }

    /// Draws them, as SVG.
    pub fn plot(&self, top: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
        plot::write(self, top.unwrap_or(5), out)
    }

    /// As in `Blocked time per run`.
    fn title(&self) -> String {
        format!("{} per {}", crate::subject(self.question.source), self.question.per.name())
    }

    fn rows(&self, top: usize) -> impl Iterator<Item = (&Series, &Point)> {
        self.series.iter().take(top).flat_map(|series| series.points.iter().map(move |point| (series, point)))
    }

    /// The units in which a figure can be shown, each with its size, from the smallest up.
    fn units(&self) -> [(f64, &'static str); 4] {
        match self.question.source {
            Source::Alloc => [(1.0, "B"), (1024.0, "KiB"), (1_048_576.0, "MiB"), (1_073_741_824.0, "GiB")],
            _ => [(1.0, "ns"), (1e3, "µs"), (1e6, "ms"), (1e9, "s")],
        }
    }

    fn unit_for(&self, figure: f64) -> (f64, &'static str) {
        self.units().into_iter().rfind(|&(size, _)| figure >= size * 0.9995).unwrap_or(self.units()[0])
    }
}

fn by_name(rows: Vec<Row<Amounts>>, catalog: &Catalog) -> BTreeMap<Vec<String>, u64> {
    let mut amounts = BTreeMap::<_, u64>::new();
    for Row { key, sums } in rows.into_iter().filter(|row| row.sums.amount > 0) {
        let sum = amounts.entry(key.iter().map(|label| repeatable(label, catalog)).collect()).or_default();
        *sum = sum.saturating_add(sums.amount);
    }
    amounts
}

impl Experiment {
    fn mean(&self, per: Per, amount: impl Fn(&Run) -> f64) -> Mean {
        Mean::of(self.runs.iter().map(|run| amount(run) / per.divisor(&run.coverage)))
    }
}

fn series(experiments: &[Experiment], question: &Question) -> Vec<Series> {
    let mut keys = BTreeMap::new();
    for experiment in experiments {
        keys.extend(experiment.runs.iter().flat_map(|run| run.rows.keys()).map(|key| (key, &experiment.labels)));
    }
    let each = |(key, labels): (&Vec<String>, &Vec<String>)| {
        let point = |experiment: &Experiment| Point {
            value: experiment.value,
            runs: experiment.runs.len(),
            mean: experiment.mean(question.per, |run| run.rows.get(key).map_or(0.0, |&amount| amount as f64)),
        };
        Series { key: key.clone(), points: experiments.iter().filter(|it| it.labels == *labels).map(point).collect() }
    };
    let size = |series: &Series| series.points.iter().map(|point| point.mean.value).sum::<f64>();
    let mut series = Vec::from_iter(keys.into_iter().map(each));
    series.sort_by(|one, other| size(other).total_cmp(&size(one)));
    series
}
