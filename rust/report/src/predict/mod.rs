//! What shorter holds would gain: for some given changes, for each place in turn, or for a finding.

mod gain;
mod methods;
mod ranking;
mod words;

use std::io::{self, Write};

use evtrace_analysis::predict::{Change, Model, Modeller, Prediction};
use evtrace_analysis::{Coverage, Detail, Error, Source, Traces};
use evtrace_format::Catalog;
use evtrace_text::{duration, printable, spell};
pub(crate) use gain::add_gains;
pub use gain::{Gain, Point};
use serde_json::json;

use crate::Screen;
use crate::columns::Columns;
use crate::screen::HEADING;

/// A prediction that is to be made.
#[derive(Clone, Debug)]
pub struct Question {
    /// Methods as a person gave them, each with the share of its holds' time that goes.
    pub shorten: Vec<(String, f64)>,
    /// The same for time that is moved out of the holds. With neither, places are ranked.
    pub moves: Vec<(String, f64)>,
    /// How many places are ranked at most.
    pub top: usize,
    /// Whether the answer is JSON, and not text.
    pub as_json: bool,
}

/// Why a question got no answer.
#[derive(Debug)]
pub enum NoAnswer {
    /// A trace could not be read, or the answer not written.
    Failed(Error),
    /// The traces cannot carry a prediction. This says why, and what to do, in one line.
    Refused(String),
}

impl From<io::Error> for NoAnswer {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl Question {
    /// Reads the traces once, and writes the answer.
    pub fn answer(&self, traces: &Traces, out: &mut Screen) -> Result<(), NoAnswer> {
        let (mut modeller, catalog) = (Modeller::default(), &mut Catalog::default());
        let coverage = traces.waits(Source::Locks, Detail::Stacks, catalog, &mut modeller).map_err(NoAnswer::Failed)?;
        let refused = |refusal| NoAnswer::Refused(words::refusal(&refusal, catalog));
        let model = &modeller.finish(catalog).map_err(refused)?;
        if self.shorten.is_empty() && self.moves.is_empty() {
            let ranking = ranking::Ranking::new(model, self.top, catalog).map_err(refused)?;
            return Ok(if self.as_json {
                ranking.write_json(catalog, out)
            } else {
                ranking.write(&coverage, catalog, out)
            }?);
        }
        let changes = self.changes(model, catalog).map_err(NoAnswer::Refused)?;
        let prediction = model.predict(&changes).map_err(refused)?;
        match self.as_json {
            true => Ok(write_json(&changes, &prediction, catalog, out)?),
            false => Ok(write_text(&changes, &prediction, &coverage, catalog, out)?),
        }
    }

    fn changes(&self, model: &Model, catalog: &Catalog) -> Result<Vec<Change>, String> {
        let (known, mut changes) = (model.methods(), Vec::<Change>::new());
        let given = self.shorten.iter().map(|it| (it, false)).chain(self.moves.iter().map(|it| (it, true)));
        for ((name, cut), moves) in given {
            let methods = methods::find(name, &known, catalog)?;
            let alike = changes.iter().filter(|change| change.moves == moves);
            if let Some(method) = alike.flat_map(|change| &change.methods).find(|it| methods.contains(it)) {
                return Err(format!("{} is named twice; give it once", spell(method, catalog)));
            }
            changes.push(Change { methods, cut: *cut, moves });
        }
        Ok(changes)
    }
}

fn write_json(changes: &[Change], prediction: &Prediction, catalog: &Catalog, out: &mut Screen) -> io::Result<()> {
    let change =
        |it: &Change| json!({"methods": names(it, catalog), "percent": rounded(100.0 * it.cut), "moved": it.moves});
    let group = |(name, speedup): &(_, f64)| json!({"group": spell(name, catalog), "speedup": rounded(*speedup)});
    let Point { speedup, low, high, next_limit, .. } = Point::new(0.0, prediction, catalog);
    let answer = json!({
        "speedup": speedup, "low": low, "high": high, "next_limit": next_limit,
        "outside_load": prediction.is_set_from_outside(),
        "blocked_ns": prediction.blocked.0, "blocked_after_ns": prediction.blocked_after.0,
        "changes": Vec::from_iter(changes.iter().map(change)),
        "threads": Vec::from_iter(prediction.groups.iter().map(group)),
    });
    writeln!(out, "{answer}")
}

fn write_text(
    changes: &[Change],
    prediction: &Prediction,
    coverage: &Coverage,
    catalog: &Catalog,
    out: &mut Screen,
) -> io::Result<()> {
    for change in changes {
        let (percent, methods) = (rounded(100.0 * change.cut), printable(&names(change, catalog).join(", ")));
        let how = if change.moves { "moved" } else { "taken" };
        writeln!(out, "With {percent}% of the time {how} out of the holds of {methods}:")?;
    }
    let Prediction { speedup, low, high, limit, blocked, blocked_after, groups, .. } = prediction;
    let limit = printable(&words::limit(limit, catalog));
    if prediction.is_set_from_outside() {
        writeln!(out, "\n{}", out.paint(HEADING, "Throughput cannot rise, since the load is set from outside."))?;
        writeln!(out, "It is set by {limit}.")?;
    } else {
        let [speedup, low, high] = [speedup, low, high].map(|&factor| words::factor(factor));
        writeln!(out, "\n{}", out.paint(HEADING, &format!("{speedup} times the throughput, likely {low} to {high}.")))?;
        writeln!(out, "The limit would then be {limit}.")?;
    }
    let (before, after) = (duration(*blocked), duration(*blocked_after));
    writeln!(out, "For the same work, blocked time would go from {before} to {after}.")?;
    if groups.len() > 1 {
        let mut table = Columns::new(1);
        table.heading(["Gain", "Threads"]);
        groups.iter().for_each(|(name, speedup)| table.row([words::factor(*speedup), spell(name, catalog)]));
        writeln!(out)?;
        table.write(out)?;
    }
    out.write_caveats(coverage, words::CONSEQUENCE)
}

fn names(change: &Change, catalog: &Catalog) -> Vec<String> {
    change.methods.iter().map(|method| spell(method, catalog)).collect()
}

/// More digits would be noise.
fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}
