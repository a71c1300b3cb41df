//! The arguments that every command which reads traces has.

use std::path::PathBuf;

use clap::Args;
use evtrace_analysis::{Filter, Moment};
use evtrace_format::units;
use evtrace_text::Pattern;

use crate::failure::Failure;

#[derive(Args)]
pub struct Input {
    /// The traces, which may be gzipped, or folders of them; - is standard input
    #[arg(required = true, value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
}

/// Each has its own heading, since one for the struct would take in the arguments that follow it.
const HEADING: &str = "Filters (a PATTERN is part of a name; * is any text, ^ the start, $ the end; repeat for either)";

#[derive(Args)]
pub struct Filters {
    /// Only from this time on: after the recording's start, as 1.5s, or a date, as 2026-01-31T09:30:00Z
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = HEADING)]
    from: Option<Time>,
    /// Only until this time
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = HEADING)]
    to: Option<Time>,
    /// Only the waits or samples of these threads
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    thread: Vec<Pattern>,
    /// Only the time for which these threads are to blame
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    owner: Vec<Pattern>,
    /// Only locks of these classes
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    lock_class: Vec<Pattern>,
    /// Only locks with these names, as Shop.ORDERS
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    lock_name: Vec<Pattern>,
    /// Only the time with such a frame, as Cache.get or Cache.java:42, in the waiter's stack or the owner's
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    frame: Vec<Pattern>,
    /// The packages of your own code, as com.shop, where the guess for entry and "on behalf of" is wrong
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',', value_parser = package)]
    app: Vec<String>,
}

#[derive(Clone)]
struct Time {
    moment: Moment,
    given: String,
}

fn time(given: &str) -> Result<Time, String> {
    let offset =
        units::time(given).or_else(|| given.trim().parse::<f64>().ok().and_then(|_| units::time(&format!("{given}s"))));
    let wall = || Some(Moment::Wall(given.parse::<jiff::Timestamp>().ok()?.as_nanosecond()));
    let moment = offset.map(Moment::Offset).or_else(wall);
    let expected = "give a time in ns, us, ms, s, m or h, as 1.5s, or a date with its zone, as 2026-01-31T09:30:00Z";
    Ok(Time { moment: moment.ok_or(expected)?, given: given.into() })
}

/// Also as it stands in an import, or in a path.
fn package(given: &str) -> Result<String, &'static str> {
    let name = given.trim().replace('/', ".");
    let name = name.trim_end_matches(['.', '*', ';']);
    let is_name = !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "._$".contains(it));
    if is_name { Ok(name.into()) } else { Err("give the name of a package or a class, as com.shop") }
}

impl Filters {
    pub fn filter(&self) -> Result<Filter, Failure> {
        let [from, to] = [&self.from, &self.to].map(|time| time.as_ref().map(|time| time.moment));
        let [threads, owners, lock_classes, lock_names, frames] =
            self.patterns().map(|(_, patterns)| Pattern::any(patterns));
        let (own_packages, description) = (self.app.clone(), self.describe());
        let filter = Filter { from, to, threads, owners, lock_classes, lock_names, frames, own_packages, description };
        let is_empty = match filter.from.zip(filter.to) {
            Some((Moment::Offset(from), Moment::Offset(to))) => from >= to,
            Some((Moment::Wall(from), Moment::Wall(to))) => from >= to,
            _ => false,
        };
        if is_empty { Err(Failure::Usage("--from must be before --to".into())) } else { Ok(filter) }
    }

    /// As on the command line, if there are any.
    fn describe(&self) -> Option<String> {
        let times = [("--from", &self.from), ("--to", &self.to)].into_iter();
        let times = times.filter_map(|(flag, time)| Some(format!("{flag} {}", time.as_ref()?.given)));
        let patterns =
            self.patterns().into_iter().flat_map(|(flag, all)| all.iter().map(move |each| format!("{flag} {each}")));
        Some(Vec::from_iter(times.chain(patterns)).join(" ")).filter(|all| !all.is_empty())
    }

    pub(super) fn patterns(&self) -> [(&'static str, &[Pattern]); 5] {
        [
            ("--thread", &self.thread),
            ("--owner", &self.owner),
            ("--lock-class", &self.lock_class),
            ("--lock-name", &self.lock_name),
            ("--frame", &self.frame),
        ]
    }
}
