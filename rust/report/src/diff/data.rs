//! A comparison as JSON or CSV, for programs to read.

use std::collections::BTreeMap;
use std::io::{self, Write};

use evtrace_analysis::{Coverage, Source};
use serde::Serialize;
use serde_json::json;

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

pub fn write_json(comparison: &Comparison, failed: bool, top: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let Comparison { source, aspects, before, after, .. } = comparison;
    let side = |side @ Side { coverage: Coverage { duration, dropped_events, truncated, .. }, .. }: &Side| json!({ "total": side.total(), "duration_ns": duration.0, "dropped_events": dropped_events, "truncated": truncated });
    let event = json!({ "event": source.name(), "unit": if *source == Source::Alloc { "bytes" } else { "ns" } });
    let mut sides = json!({ "failed": failed, "before": side(before), "after": side(after) });
    before.coverage.filters.iter().for_each(|filters| sides["filters"] = json!(filters));
    sides["by"] = json!(names(aspects));
    let rows =
        comparison.top_rows(top).map(|(key, rates)| joined(BTreeMap::from([("key", key)]), JsonRates::from(*rates)));
    data::write_json(joined(joined(event, JsonRates::from(comparison.total())), sides), rows, out)
}

pub fn write_csv(comparison: &Comparison, top: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let aspects = comparison.aspects.iter().map(|aspect| aspect.name());
    let figures = |rates: &Rates| [rates.before.into(), rates.after.into(), rates.change()];
    let rows = comparison.top_rows(top).map(|(key, rates)| (key, figures(rates)));
    data::write_csv(aspects.chain(["before_per_second", "after_per_second", "change_per_second"]), rows, out)
}
