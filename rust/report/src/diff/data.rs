//! A comparison as JSON or CSV, for programs to read.

use std::io::{self, Write};

use evtrace_analysis::Source;
use serde::Serialize;

use super::side::Side;
use super::{Comparison, Rates};
use crate::data;
use crate::sheet::names;

#[derive(Serialize)]
struct JsonComparison<'a> {
    event: &'static str,
    unit: &'static str,
    #[serde(flatten)]
    total: JsonRates,
    failed: bool,
    before: JsonSide,
    after: JsonSide,
    #[serde(skip_serializing_if = "Option::is_none")]
    filters: Option<&'a str>,
    by: Vec<&'static str>,
}

#[derive(Serialize)]
struct JsonSide {
    total: u64,
    duration_ns: u64,
    dropped_events: u64,
    truncated: bool,
}

impl From<&Side> for JsonSide {
    fn from(side: &Side) -> Self {
        let (dropped_events, truncated) = (side.coverage.dropped_events, side.coverage.truncated);
        Self { total: side.total(), duration_ns: side.coverage.duration.0, dropped_events, truncated }
    }
}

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

#[derive(Serialize)]
struct JsonRow<'a> {
    key: &'a [String],
    #[serde(flatten)]
    rates: JsonRates,
}

pub fn write_json(comparison: &Comparison, failed: bool, top: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let json = JsonComparison {
        event: comparison.source.name(),
        unit: if comparison.source == Source::Alloc { "bytes" } else { "ns" },
        total: comparison.total().into(),
        failed,
        before: (&comparison.before).into(),
        after: (&comparison.after).into(),
        filters: comparison.before.coverage.filters.as_deref(),
        by: names(comparison.aspects),
    };
    data::write_json(&json, comparison.top_rows(top).map(|(key, rates)| JsonRow { key, rates: (*rates).into() }), out)
}

pub fn write_csv(comparison: &Comparison, top: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let aspects = comparison.aspects.iter().map(|aspect| aspect.name());
    let figures = |rates: &Rates| [rates.before.into(), rates.after.into(), rates.change()];
    let rows = comparison.top_rows(top).map(|(key, rates)| (key, figures(rates)));
    data::write_csv(aspects.chain(["before_per_second", "after_per_second", "change_per_second"]), rows, out)
}
