//! `--fail-above`: whether a total has grown too much.

use super::Comparison;
use super::table::describe_total;
use crate::args::{Event, Limit};
use crate::failure::Failure;

/// Refuses a limit in the wrong unit.
pub fn check(limits: &[Limit], event: Event) -> Result<(), Failure> {
    let fits = |limit: &Limit| match limit {
        Limit::Percent(_) => true,
        Limit::NanosPerSecond(_) => event != Event::Alloc,
        Limit::BytesPerSecond(_) => event == Event::Alloc,
    };
    if limits.iter().all(fits) {
        return Ok(());
    }
    let amount = if event == Event::Alloc { "a size" } else { "a time" };
    Err(Failure::Usage(format!("with --event {}, --fail-above takes a percentage or {amount}", event.name())))
}

/// What to say if there are limits, and the growth is above all of them.
pub fn regression(limits: &[Limit], comparison: &Comparison) -> Option<String> {
    let total = comparison.total();
    let is_passed = |limit: &Limit| match *limit {
        Limit::Percent(most) => total.percent().map_or(total.after > 0, |percent| percent > most),
        Limit::NanosPerSecond(most) | Limit::BytesPerSecond(most) => total.change() as f64 > most,
    };
    let show = |limit: &Limit| match *limit {
        Limit::Percent(most) => format!("{most}%"),
        Limit::NanosPerSecond(most) | Limit::BytesPerSecond(most) => comparison.unit().show(most as u64),
    };
    (!limits.is_empty() && limits.iter().all(is_passed)).then(|| {
        let limits: Vec<_> = limits.iter().map(show).collect();
        format!("{}, which is above the limit of {}", describe_total(comparison), limits.join(" and "))
    })
}
