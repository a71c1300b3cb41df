//! The arguments that every command which reads traces has.

use std::path::PathBuf;
use std::rc::Rc;

use clap::Args;
use evtrace_analysis::{Filter, Label, Moment, Test};
use evtrace_format::{Catalog, Cause, LockKind, units};
use evtrace_text::{Pattern, spell};

use super::{choice, labels};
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
    /// Only this lock, by its whole name as a report prints it: Cache#3, or Shop.ORDERS. The package may be left out
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub(super) lock: Vec<String>,
    /// Only locks, or waits for work, of these kinds
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = choice(kinds()), help_heading = HEADING)]
    kind: Vec<&'static str>,
    /// Only the recordings with this label. Different keys must all match
    #[arg(long, value_name = "x-KEY=VALUE", value_parser = labels::label, help_heading = HEADING)]
    pub(super) label: Vec<(String, String)>,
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

fn kinds() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let locks = LockKind::ALL.iter().filter(|&&kind| kind != LockKind::Blocker).map(|kind| kind.name());
    let waits = Cause::ALL.iter().filter(|&&cause| cause != Cause::Lock).map(|cause| cause.name());
    locks.chain(["vm"]).chain(waits).map(|name| (name, name, ""))
}

/// Whether `given` is all of a name, or all but its package.
pub(super) fn is_name(given: &str, label: &Label, catalog: &Catalog) -> bool {
    let name = spell(label, catalog);
    name.strip_suffix(given.trim()).is_some_and(|rest| rest.is_empty() || rest.ends_with('.') && !rest.contains('#'))
}

fn any_name(names: &[impl ToString]) -> Option<Test> {
    let all = Vec::from_iter(names.iter().map(ToString::to_string));
    let test = move |label: &Label, catalog: &Catalog| all.iter().any(|given| is_name(given, label, catalog));
    (!names.is_empty()).then(|| Rc::new(test) as Test)
}

impl Filters {
    pub fn filter(&self) -> Result<Filter, Failure> {
        let [from, to] = [&self.from, &self.to].map(|time| time.as_ref().map(|time| time.moment));
        let [threads, owners, lock_classes, lock_names, frames] =
            self.patterns().map(|(_, patterns)| Pattern::any(patterns));
        let (own_packages, description) = (self.app.clone(), self.describe());
        let filter = Filter {
            from,
            to,
            threads,
            owners,
            lock_classes,
            lock_names,
            locks: any_name(&self.lock),
            kinds: any_name(&self.kind),
            frames,
            labels: self.label.clone(),
            own_packages,
            description,
        };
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
        let locks = self.lock.iter().map(|lock| format!("--lock {lock}"));
        let kinds = self.kind.iter().map(|kind| format!("--kind {kind}"));
        let labels = self.label.iter().map(|(key, value)| format!("--label {key}={value}"));
        let all = times.chain(patterns).chain(locks).chain(kinds).chain(labels);
        Some(Vec::from_iter(all).join(" ")).filter(|all| !all.is_empty())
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
