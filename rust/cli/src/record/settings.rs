//! The tracer's settings that options stand for.

use evtrace_runtime::config::{Config, setting};

use crate::args::RecordArgs;
use crate::failure::Failure;

/// All but the file, as a list that may be empty.
pub fn of(args: &RecordArgs) -> String {
    let events = args.events.as_ref().map(|events| events.replace(',', "+"));
    let pools = args.pools.as_ref().map(|pools| pools.replace(',', "+"));
    let given = [
        ("events", &events),
        ("pools", &pools),
        ("maxsize", &args.maxsize),
        ("maxage", &args.maxage),
        ("period", &args.period),
    ];
    let labels = args.label.iter().map(|(key, value)| setting(key, value));
    joined(given.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value.as_ref()?))).chain(labels))
}

/// Makes one list of several.
pub fn joined(lists: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(lists.into_iter().filter(|list| !list.is_empty())).join(",")
}

/// The same, but refuses what every JVM would.
pub fn checked(lists: impl IntoIterator<Item = String>) -> Result<String, Failure> {
    let list = joined(lists);
    Config::default().with(&list).map_err(|error| Failure::Usage(error.to_string()))?;
    Ok(list)
}
