//! A comparison as JSON or CSV, for programs to read.

use std::collections::BTreeMap;
use std::io::{self, Write};

use evtrace_analysis::{Coverage, Source};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::side::Side;
use super::{Comparison, Rates};
use crate::data::{self, joined};
use crate::sheet::names;

#[derive(Serialize)]
struct JsonRates {
    before_per_second: u64,
    after_per_second: u64,
    change_per_second: i128,
    change_percent: Option<f64>,
}

impl From<Rates> for JsonRates {
    fn from(rates: Rates) -> Self {
        let (change_per_second, change_percent) = (rates.change(), rates.percent());
        Self { before_per_second: rates.before, after_per_second: rates.after, change_per_second, change_percent }
    }
}

const ENDS: [&str; 6] = ["before_low", "before_high", "after_low", "after_high", "change_low", "change_high"];

/// The ends of the intervals of a row, or else of the total. There are none unless a side has several runs.
fn ends(comparison: &Comparison, key: Option<&[String]>) -> Map<String, Value> {
    if !comparison.has_repeats() {
        return Map::new();
    }
    let [before, after, change] = comparison.means(key);
    let intervals = [before.positive_interval(), after.positive_interval(), change.interval()];
    let ends = intervals.into_iter().flat_map(|ends| [0, 1].map(|end| json!(ends.map(|it| it[end].round() as i64))));
    ENDS.map(String::from).into_iter().zip(ends).collect()
}

pub fn write_json(comparison: &Comparison, failed: bool, top: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let Comparison { source, aspects, before, after, .. } = comparison;
    let side = |side @ Side { coverage: Coverage { duration, dropped_events, truncated, .. }, .. }: &Side| json!({ "total": side.total(), "duration_ns": duration.0, "dropped_events": dropped_events, "truncated": truncated });
    let event = json!({ "event": source.name(), "unit": if *source == Source::Alloc { "bytes" } else { "ns" } });
    let mut sides = json!({ "failed": failed, "before": side(before), "after": side(after) });
    before.coverage.filters.iter().for_each(|filters| sides["filters"] = json!(filters));
    (sides["before"]["runs"], sides["after"]["runs"]) = (json!(before.runs.len()), json!(after.runs.len()));
    sides["by"] = json!(names(aspects));
    let figures = |key, rates: Rates| joined(JsonRates::from(rates), ends(comparison, key));
    let rows =
        comparison.top_rows(top).map(|(key, rates)| joined(BTreeMap::from([("key", key)]), figures(Some(key), *rates)));
    data::write_json(joined(joined(event, figures(None, comparison.total())), sides), rows, out)
}

pub fn write_csv(comparison: &Comparison, top: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let aspects = comparison.aspects.iter().map(|aspect| aspect.name());
    let rows = comparison.top_rows(top).map(|(key, rates)| {
        let ends = ends(comparison, Some(key)).into_values().map(|end| end.as_i64().map(i128::from));
        let figures = [rates.before.into(), rates.after.into(), rates.change()].map(Some).into_iter().chain(ends);
        (key, figures.map(|figure| figure.map(|figure| figure.to_string()).unwrap_or_default()))
    });
    let ends = ENDS.into_iter().filter(|_| comparison.has_repeats());
    data::write_csv(
        aspects.chain(["before_per_second", "after_per_second", "change_per_second"]).chain(ends),
        rows,
        out,
    )
}
