//! Whether a total has grown too much.

use evtrace_analysis::Source;

use super::Comparison;
use super::table::describe_total;

/// How much a total may grow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// A share of what it was.
    Percent(f64),
    /// Nanoseconds per second.
    Time(f64),
    /// Bytes per second.
    Size(f64),
}

impl Limit {
    /// Whether its unit suits a source.
    pub fn fits(self, source: Source) -> bool {
        matches!(self, Self::Percent(_)) || matches!(self, Self::Size(_)) == (source == Source::Alloc)
    }
}

impl Comparison<'_> {
    /// What to say if there are limits, and the growth is above all of them.
    pub fn regression(&self, limits: &[Limit]) -> Option<String> {
        let total = self.total();
        let is_passed = |limit: &Limit| match *limit {
            Limit::Percent(most) => total.percent().map_or(total.after > 0, |percent| percent > most),
            Limit::Time(most) | Limit::Size(most) => total.change() as f64 > most,
        };
        let show = |limit: &Limit| match *limit {
            Limit::Percent(most) => format!("{most}%"),
            Limit::Time(most) | Limit::Size(most) => self.unit().show(most as u64),
        };
        (!limits.is_empty() && limits.iter().all(is_passed)).then(|| {
            let limits: Vec<_> = limits.iter().map(show).collect();
            format!("{}, which is above the limit of {}", describe_total(self), limits.join(" and "))
        })
    }
}
