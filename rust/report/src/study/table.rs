//! A study for people to read.

use std::io::{self, Write};

use evtrace_text::{count, printable};

use super::Study;
use crate::Screen;
use crate::columns::Columns;
use crate::runs::list;
use crate::sheet::names;

pub fn write(study: &Study, top: usize, out: &mut Screen) -> io::Result<()> {
    let Study { question, design, series, .. } = study;
    let runs = count(design.experiments.iter().map(|it| it.runs.len() as u64).sum(), "run");
    writeln!(out, "{}, by {}: the means of {runs}.", study.title(), printable(&question.over))?;
    out.write_filters(&study.coverage)?;
    if !design.mixed.is_empty() {
        writeln!(out, "The runs of one mean differ in {}.", printable(&list(&design.mixed)))?;
    }
    let single = list(design.experiments.iter().filter(|it| it.runs.len() == 1).map(|it| &design.values[it.value]));
    if !single.is_empty() {
        writeln!(out, "One run has no interval: repeat {}={}.", printable(&question.over), printable(&single))?;
    }
    if series.is_empty() {
        return writeln!(out, "No run has any.");
    }

    let mut lines = Columns::new(4);
    lines.heading([&question.over, "Runs", "Mean", "95% interval"].into_iter().chain(names(&question.by)));
    for (series, point) in study.rows(top) {
        let interval = point.mean.positive_interval().map(|[low, high]| [low, high].map(|end| show(study, end)));
        let interval = interval.map_or("one run".into(), |ends| ends.join(" to "));
        let figures =
            [design.values[point.value].clone(), point.runs.to_string(), show(study, point.mean.value), interval];
        lines.row(figures.iter().chain(&series.key));
    }
    writeln!(out)?;
    lines.write(out)?;
    match series.len().saturating_sub(top) {
        0 => Ok(()),
        rest => writeln!(out, "Not shown: {}. See --top.", count(rest as u64, "smaller key")),
    }
}

/// To three digits, also below the smallest unit.
fn show(study: &Study, figure: f64) -> String {
    if figure == 0.0 {
        return "0".into();
    }
    let (size, unit) = study.unit_for(figure);
    let decimals = (2.0 - (figure / size / 0.9995).log10().floor()).max(0.0) as usize;
    format!("{:.decimals$} {unit}", figure / size)
}
