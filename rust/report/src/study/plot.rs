//! A study as an SVG figure, as wide as a paper's column. Its series differ in shape too, for print without colour.

use std::io::{self, Write};

use evtrace_text::{count, printable};

use super::design::number;
use super::{Series, Study};
use crate::columns::shorten::{abbreviate, cut};

// In points.
const WIDTH: f64 = 252.0;
const LEFT: f64 = 38.0;
const RIGHT: f64 = WIDTH - 6.0;
const TOP: f64 = 8.0;
const BOTTOM: f64 = 140.0;
const LINE: f64 = 10.0;
/// The width of an average character.
const LETTER: f64 = 4.2;

/// From Okabe and Ito's palette, which the colour-blind can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9"];
const DASHES: [&str; 4] = ["none", "4 2", "1 1.5", "5 1.5 1 1.5"];
/// Each is a path from the point that it marks.
const MARKERS: [&str; 5] = [
    "m-2.2 0a2.2 2.2 0 1 0 4.4 0a2.2 2.2 0 1 0-4.4 0",
    "m-2-2h4v4h-4z",
    "m0-2.8 2.6 4.5h-5.2z",
    "m0-2.8 2.8 2.8-2.8 2.8-2.8-2.8z",
    "m0 2.8 2.6-4.5h-5.2z",
];

pub fn write(study: &Study, top: usize, out: &mut dyn Write) -> io::Result<()> {
    let shown = &study.series[..top.min(study.series.len())];
    let highest = study.rows(top).map(|(_, it)| it.mean.value + it.mean.margin().unwrap_or(0.0)).fold(0.0, f64::max);
    let (size, unit) = study.unit_for(highest);
    let scale = Scale::reaching(highest / size);
    let (places, is_continuous) = places(&study.design.values);
    let notes = notes(study, shown.len());
    let height = BOTTOM + 30.0 + LINE * (shown.len() + notes.len()) as f64;

    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}pt" height="{height}pt" viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" font-size="7.5">"#
    )?;
    writeln!(out, "<title>{}, by {}</title>", study.title(), escaped(&study.question.over))?;
    writeln!(out, r##"<rect width="{WIDTH}" height="{height}" fill="#fff"/>"##)?;
    write_axes(study, &scale, unit, &places, out)?;
    for (index, series) in shown.iter().enumerate() {
        // Side by side, so that their intervals do not hide each other.
        let shift = (index as f64 - (shown.len() - 1) as f64 / 2.0) * (10.0 / shown.len() as f64).min(2.5);
        let place = |value: usize, figure: f64| (places[value] + shift, scale.place(figure / size));
        write_series(series, index, is_continuous, place, out)?;
    }
    for (index, note) in notes.iter().enumerate() {
        let y = BOTTOM + 35.0 + LINE * (shown.len() + index) as f64;
        writeln!(out, r##"<text x="6" y="{y}" fill="#555">{}</text>"##, fitted(note, RIGHT))?;
    }
    writeln!(out, "</svg>")
}

/// An axis from zero, with round steps.
struct Scale {
    step: f64,
    steps: u32,
}

impl Scale {
    fn reaching(highest: f64) -> Self {
        let highest = if highest > 0.0 { highest } else { 1.0 };
        let power = 10f64.powf((highest / 6.0).log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power * 6.0 >= highest).unwrap_or(10.0);
        Self { step, steps: (highest / step).ceil() as u32 }
    }

    fn place(&self, figure: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * figure / (self.step * f64::from(self.steps))
    }
}

/// Where each value is, and whether they are numbers. Those are on a linear or a logarithmic scale, whichever
/// keeps them further apart.
fn places(values: &[String]) -> (Vec<f64>, bool) {
    let spread = |all: Vec<f64>| {
        let (first, range) = (all[0], all[all.len() - 1] - all[0]);
        Vec::from_iter(all.iter().map(|each| if range > 0.0 { (each - first) / range } else { 0.5 }))
    };
    let least_gap = |all: &Vec<f64>| all.windows(2).map(|pair| pair[1] - pair[0]).fold(1.0, f64::min);
    let numbers: Option<Vec<f64>> = values.iter().map(|value| number(value)).collect();
    let logarithmic = numbers.as_ref().filter(|all| all[0] > 0.0).map(|all| all.iter().map(|it| it.ln()).collect());
    let scales = logarithmic.into_iter().chain(numbers.clone()).map(spread);
    let best = scales.max_by(|one, other| least_gap(one).total_cmp(&least_gap(other)));
    let shares = best.unwrap_or_else(|| spread((0..values.len()).map(|index| index as f64).collect()));
    let margin = if numbers.is_some() { 16.0 } else { (RIGHT - LEFT) / values.len() as f64 / 2.0 };
    (shares.iter().map(|share| LEFT + margin + share * (RIGHT - LEFT - 2.0 * margin)).collect(), numbers.is_some())
}

fn write_axes(study: &Study, scale: &Scale, unit: &str, places: &[f64], out: &mut dyn Write) -> io::Result<()> {
    let decimals = (-scale.step.log10().floor()).max(0.0) as usize;
    for figure in (0..=scale.steps).map(|step| f64::from(step) * scale.step) {
        let y = scale.place(figure);
        writeln!(out, r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#ddd" stroke-width=".4"/>"##)?;
        writeln!(out, r#"<text x="{}" y="{:.1}" text-anchor="end">{figure:.decimals$}</text>"#, LEFT - 3.0, y + 2.6)?;
    }
    let ticks: String = places.iter().map(|x| format!("M{x:.1} {BOTTOM}v2.5")).collect();
    writeln!(
        out,
        r##"<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}{ticks}" fill="none" stroke="#000" stroke-width=".6"/>"##
    )?;
    // A value that would run into the one before it has only its tick.
    let (room, mut taken) = (((RIGHT - LEFT) / places.len() as f64).max(7.0 * LETTER), 0.0);
    for (value, x) in study.design.values.iter().zip(places) {
        let half = (value.chars().count() as f64 * LETTER).min(room) / 2.0;
        if x - half >= taken - 0.01 {
            writeln!(
                out,
                r#"<text x="{x:.1}" y="{}" text-anchor="middle">{}</text>"#,
                BOTTOM + 11.0,
                fitted(value, room)
            )?;
            taken = x + half;
        }
    }
    let (across, up) = ((LEFT + RIGHT) / 2.0, (TOP + BOTTOM) / 2.0);
    let over = fitted(study.question.over.strip_prefix("x-").unwrap_or_default(), RIGHT - LEFT);
    writeln!(out, r#"<text x="{across}" y="{}" text-anchor="middle">{over}</text>"#, BOTTOM + 22.0)?;
    writeln!(
        out,
        r#"<text transform="translate(10 {up}) rotate(-90)" text-anchor="middle">{} ({unit})</text>"#,
        study.title()
    )
}

/// Its line, intervals and markers, and its entry in the legend.
fn write_series(
    series: &Series,
    index: usize,
    is_continuous: bool,
    place: impl Fn(usize, f64) -> (f64, f64),
    out: &mut dyn Write,
) -> io::Result<()> {
    let (colour, dashes) = (COLOURS[index % COLOURS.len()], DASHES[index % DASHES.len()]);
    let (marker, legend) = (MARKERS[index % MARKERS.len()], BOTTOM + 31.0 + LINE * index as f64);
    let (mut line, mut bars, mut markers) = (format!("M6 {legend}h20"), String::new(), format!("M16 {legend}{marker}"));
    for (number, point) in series.points.iter().enumerate() {
        let (x, y) = place(point.value, point.mean.value);
        line += &format!("{}{x:.1} {y:.1}", if number > 0 && is_continuous { 'L' } else { 'M' });
        markers += &format!("M{x:.1} {y:.1}{marker}");
        if let Some([low, high]) = point.mean.positive_interval().map(|ends| ends.map(|end| place(point.value, end).1))
        {
            bars += &format!("M{x:.1} {low:.1}m-2 0h4m-2 0V{high:.1}m-2 0h4");
        }
    }
    writeln!(out, "<g><title>{}</title>", escaped(&series.key.join(", ")))?;
    writeln!(out, r#"<path d="{line}" fill="none" stroke="{colour}" stroke-dasharray="{dashes}"/>"#)?;
    if !bars.is_empty() {
        writeln!(out, r#"<path d="{bars}" fill="none" stroke="{colour}" stroke-width=".6"/>"#)?;
    }
    writeln!(out, r#"<path d="{markers}" fill="{colour}"/>"#)?;
    let name = Vec::from_iter(series.key.iter().map(|name| abbreviate(name))).join(", ");
    writeln!(out, r#"<text x="30" y="{}">{}</text></g>"#, legend + 2.6, fitted(&name, RIGHT - 30.0))
}

fn notes(study: &Study, shown: usize) -> Vec<String> {
    let runs = study.design.experiments.iter().map(|experiment| experiment.runs.len());
    let means = match (runs.clone().min().unwrap_or(1), runs.max().unwrap_or(1)) {
        (_, 1) => "One run each, so there are no intervals.".into(),
        (1, most) => format!("Means of up to {most} runs, with 95% intervals; one run has none."),
        (least, most) if least == most => format!("Means of {most} runs, with 95% intervals."),
        (least, most) => format!("Means of {least} to {most} runs, with 95% intervals."),
    };
    let rest = Some(study.series.len() - shown).filter(|&rest| rest > 0);
    let rest = rest.map(|rest| format!("Not shown: {}.", count(rest as u64, "smaller key")));
    [means].into_iter().chain(rest).collect()
}

fn fitted(text: &str, points: f64) -> String {
    escaped(&cut(&printable(text), (points / LETTER * 1.1) as usize))
}

/// XML has no way to write the last two.
fn escaped(text: &str) -> String {
    let text = printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
