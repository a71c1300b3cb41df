//! Whether a total, or the time on the locks of one name, has grown too much.

use evtrace_analysis::Source;

use super::table::{describe, describe_total};
use super::{Comparison, Rates};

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

/// Why a comparison does not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// Something grew by more than the limits.
    Regression(String),
    /// A side has lost so much that either verdict may be wrong.
    Undecided(String),
}

impl Comparison<'_> {
    /// What to say if there are limits, and some growth is or may be above all of them.
    pub fn objection(&self, limits: &[Limit]) -> Option<Objection> {
        if limits.is_empty() {
            return None;
        }
        let undecided = |side: &str| {
            Objection::Undecided(format!(
                "the trace from {side} has lost enough to change the verdict; record it with a larger memory= setting"
            ))
        };
        let Some(lock) = self.excess(limits, [1.0, 1.0]) else {
            return self.excess(limits, [1.0, self.after.shortfall()]).map(|_| undecided("after"));
        };
        if self.excess(limits, [self.before.shortfall(), 1.0]).is_none() {
            return Some(undecided("before"));
        }
        let show = |limit: &Limit| match *limit {
            Limit::Percent(most) if lock.is_some() => format!("{most}% of the total before"),
            Limit::Percent(most) => format!("{most}%"),
            Limit::Time(most) | Limit::Size(most) => self.unit().show(most as u64),
        };
        let growth =
            lock.map_or_else(|| describe_total(self), |(name, rates)| describe(self, &format!(" on {name}"), rates));
        let limits: Vec<_> = limits.iter().map(show).collect();
        Some(Objection::Regression(format!("{growth}, which is above the limit of {}", limits.join(" and "))))
    }

    /// What is above the limits if the sides' figures are multiplied so: the total, or else the lock that grew most.
    fn excess(&self, limits: &[Limit], [earlier, later]: [f64; 2]) -> Option<Option<(&str, Rates)>> {
        // A side that has lost everything may have had any amount.
        let scaled = |rate: u64, factor: f64| if factor.is_finite() { rate as f64 * factor } else { f64::INFINITY };
        let total = self.total();
        let growth = |rates: Rates| scaled(rates.after, later) - scaled(rates.before, earlier);
        let is_above = |rates: Rates| {
            limits.iter().all(|limit| match *limit {
                Limit::Percent(most) => 100.0 * growth(rates) > most * scaled(total.before, earlier),
                Limit::Time(most) | Limit::Size(most) => growth(rates) > most,
            })
        };
        let worst = self.locks().max_by(|one, other| growth(one.1).total_cmp(&growth(other.1)));
        if is_above(total) { Some(None) } else { worst.filter(|&(_, rates)| is_above(rates)).map(Some) }
    }

    /// The locks of the later side, by name. They go by class if a trace is too old to have names.
    fn locks(&self) -> impl Iterator<Item = (&str, Rates)> {
        let Self { before, after, .. } = self;
        let by = usize::from(before.coverage.lacks_lock_names || after.coverage.lacks_lock_names);
        after.locks[by].iter().map(move |(name, &time)| {
            let earlier = before.locks[by].get(name).copied().unwrap_or(0);
            (name.as_str(), Rates { before: before.per_second(earlier), after: after.per_second(time) })
        })
    }
}
