//! The places that are most worth fixing.

use std::io::{self, Write};

use evtrace_analysis::Coverage;
use evtrace_analysis::predict::{Model, Place, Refusal};
use evtrace_format::Catalog;
use evtrace_text::{count, duration, printable, spell};
use serde_json::json;

use super::{Gain, words};
use crate::Screen;
use crate::columns::Columns;

/// Each place takes four replays. This many are tried beyond those that are asked for.
const SPARE: usize = 7;

pub struct Ranking {
    /// The best first.
    places: Vec<(Place, Gain)>,
    /// For those that have holds enough, and still no prediction.
    refused: Vec<Refusal>,
    others: usize,
}

impl Ranking {
    /// It is refused if no place allows a prediction.
    pub fn new(model: &Model, top: usize, catalog: &Catalog) -> Result<Self, Refusal> {
        let (all, mut places, mut refusals) = (model.places(), Vec::new(), Vec::new());
        let count = all.len();
        for place in all.into_iter().take(top.saturating_add(SPARE)) {
            match Gain::of(&place.method, model, catalog) {
                Ok(gain) => places.push((place, gain)),
                Err(refusal) => refusals.push(refusal),
            }
        }
        if places.is_empty() {
            return Err(refusals.into_iter().next().unwrap_or(Refusal::TooShort));
        }
        // Gains that differ by less than a fiftieth keep the order of their time.
        let steps = |gain: &Gain| gain.half_and_all().map(|point| (point.speedup.max(1.0).ln() * 50.0) as u64);
        places.sort_by_key(|(_, gain)| std::cmp::Reverse(steps(gain)));
        places.truncate(top);
        refusals.retain(|refusal| matches!(refusal, Refusal::TooHot(_) | Refusal::Unseen(_)));
        Ok(Self { others: count - places.len() - refusals.len(), places, refused: refusals })
    }

    pub fn write_json(&self, catalog: &Catalog, out: &mut Screen) -> io::Result<()> {
        let place = |(Place { method, lock, held, blame, .. }, gain): &(Place, Gain)| {
            json!({
                "method": spell(method, catalog), "lock": spell(lock, catalog), "held_ns": held.0, "blocked_ns": blame.0,
                "gain": gain,
            })
        };
        let warnings = Vec::from_iter(self.refused.iter().map(|refusal| words::refusal(refusal, catalog)));
        writeln!(out, "{}", json!({"places": Vec::from_iter(self.places.iter().map(place)), "warnings": warnings}))
    }

    pub fn write(&self, coverage: &Coverage, catalog: &Catalog, out: &mut Screen) -> io::Result<()> {
        writeln!(out, "The factor by which throughput would grow, with so much less time in a method's holds:\n")?;
        let mut table = Columns::new(7).with_optional(2);
        table.heading(["0%", "25%", "50%", "75%", "100%", "Blocked", "Held", "Holding code"]);
        for (place, gain) in &self.places {
            let curve = gain.curve.iter().map(|point| words::factor(point.speedup));
            table.row(curve.chain([duration(place.blame), duration(place.held), spell(&place.method, catalog)]));
            let (limit, saved) = (&gain.half_and_all()[1].next_limit, duration(evtrace_format::Nanos(gain.saved_ns)));
            table.note(&match gain.outside_load {
                true => format!("  the load is set from outside, by {limit}; {saved} of blocked time would go"),
                false => format!("  at 100%, the limit is {limit}"),
            });
        }
        table.write(out)?;
        for refusal in &self.refused {
            writeln!(out, "\nOne place has {}.", printable(&words::refusal(refusal, catalog)))?;
        }
        if self.others > 0 {
            writeln!(out, "\nNot shown: {}. See --top.", count(self.others as u64, "more place"))?;
        }
        out.write_caveats(coverage, words::CONSEQUENCE)
    }
}
