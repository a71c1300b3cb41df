//! The gain of one method as a curve.

use evtrace_analysis::Label;
use evtrace_analysis::predict::{Model, Modeller, Prediction, Refusal};
use evtrace_format::{Catalog, Nanos};
use evtrace_text::duration;
use serde::Serialize;

use super::{rounded, words};
use crate::findings::Contention;

/// Gives each finding the gain of its culprit, or the reason why the trace allows no prediction.
pub fn add_gains<'a>(findings: impl Iterator<Item = &'a mut Contention>, modeller: Modeller, catalog: &Catalog) {
    let model = modeller.finish(catalog);
    for finding in findings {
        let Some(method @ Label::Method(..)) = finding.culprit.as_ref().map(|it| &it.name.label) else { continue };
        match model.as_ref().map_err(Refusal::clone).and_then(|model| Gain::of(method, model, catalog)) {
            Ok(gain) => finding.gain = Some(gain),
            Err(refusal) => finding.no_gain = Some(words::refusal(&refusal, catalog)),
        }
    }
}

/// What it would bring to take one share of the time out of a method's holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// That share, from 0 to 100.
    pub percent: f64,
    /// The factor by which the threads would get more done.
    pub speedup: f64,
    /// The lower end of its likely range.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// What would limit them then, in words.
    pub next_limit: String,
}

impl Point {
    pub(super) fn new(cut: f64, prediction: &Prediction, catalog: &Catalog) -> Self {
        let [speedup, low, high] = [prediction.speedup, prediction.low, prediction.high].map(rounded);
        Self { percent: 100.0 * cut, speedup, low, high, next_limit: words::limit(&prediction.limit, catalog) }
    }
}

/// What shorter holds of one method would bring.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gain {
    /// At 0, 25, 50, 75 and 100%.
    pub curve: Vec<Point>,
    /// Whether even 100% brings nothing, since the load is set from outside.
    pub outside_load: bool,
    /// The blocked time that would go at 100%, for the same work.
    pub saved_ns: u64,
    #[serde(skip)]
    is_any: bool,
}

impl Gain {
    pub(crate) fn of(method: &Label, model: &Model, catalog: &Catalog) -> Result<Self, Refusal> {
        let predictions = model.curve(method)?;
        let curve = Model::CUTS.iter().zip(&predictions).map(|(&cut, it)| Point::new(cut, it, catalog)).collect();
        let [.., all] = predictions;
        let saved_ns = (all.blocked - all.blocked_after).0;
        Ok(Self { curve, outside_load: all.is_set_from_outside(), saved_ns, is_any: all.gains() })
    }

    /// The points at 50 and at 100%.
    pub fn half_and_all(&self) -> [&Point; 2] {
        [&self.curve[2], &self.curve[4]]
    }

    /// This in a sentence, which follows one that names the method.
    pub fn sentence(&self) -> String {
        let [half, all] = self.half_and_all();
        let (limit, saved) = (&all.next_limit, duration(Nanos(self.saved_ns)));
        let [half, all] = [half, all].map(|point| words::factor(point.speedup));
        match (self.outside_load, self.is_any) {
            (true, _) => format!(
                "Shorter holds cannot raise the throughput, which is set from outside, by {limit}. Without those holds, \
                 {saved} of blocked time would go."
            ),
            (_, false) => format!("Shorter holds would not raise the throughput: its limit is {limit}."),
            _ => format!("Halving those holds would give {half} times the throughput, and removing them {all} times."),
        }
    }
}
