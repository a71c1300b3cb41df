//! The settings of a recording into a folder.

use std::fmt;

use evtrace_format::{Nanos, units};

const SHORTEST: Nanos = Nanos::millis(1000);
const LONGEST: Nanos = Nanos::millis(3650 * 86_400_000);

/// How a series is cut into files, and which of them are kept. `None` is no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SeriesLimits {
    /// The time that a file covers.
    pub period: Option<Nanos>,
    /// The cap on all series in the folder together, in bytes.
    pub max_size: Option<u64>,
    /// For how long a file is kept after its end.
    pub max_age: Option<Nanos>,
}

impl Default for SeriesLimits {
    fn default() -> Self {
        let week = Nanos::millis(7 * 86_400_000);
        Self { period: Some(Nanos::millis(60_000)), max_size: Some(1 << 30), max_age: Some(week) }
    }
}

impl SeriesLimits {
    /// The period, or less if `maxage` needs that: only whole files are deleted.
    pub(crate) fn file_time(self) -> Option<Nanos> {
        self.period.into_iter().chain(self.max_age.map(|age| Nanos(age.0 / 4).max(SHORTEST))).min()
    }
}

/// A cap on the size is left to [`Config`](super::Config), which knows whether one was given.
impl fmt::Display for SeriesLimits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [period, age] = [self.period, self.max_age].map(|time| time.map_or("none".into(), units::show_time));
        write!(f, "period={period},maxage={age}{}", if self.max_size.is_none() { ",maxsize=none" } else { "" })
    }
}

/// The value of `period` or `maxage`.
pub(super) fn time(word: &str) -> Result<Option<Nanos>, &'static str> {
    match units::time(word) {
        Some(time) if (SHORTEST..=LONGEST).contains(&time) => Ok(Some(time)),
        None if word == "none" => Ok(None),
        _ => Err("give a time with its unit, from 1s to 3650d, such as 10m or 7d; or none"),
    }
}
