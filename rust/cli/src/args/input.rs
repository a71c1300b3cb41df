//! The arguments that every command which reads traces has.

use std::path::PathBuf;

use clap::Args;
use evtrace_analysis::{Filter, Moment, Pattern};
use evtrace_format::Nanos;

use super::Event;
use super::quantity::{self, TIME_UNITS};
use crate::failure::Failure;

#[derive(Args)]
pub struct Input {
    /// The traces, which may be gzipped; - is standard input
    #[arg(required = true, value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
}

/// Each has its own heading, since one for the struct would take in the arguments that follow it.
const HEADING: &str = "Filters (a PATTERN is part of a name; * is any text, ^ the start, $ the end; repeat for either)";

#[derive(Args, Clone, Default)]
pub struct Filters {
    /// Only from this time on: after the recording's start, as 1.5s, or a date, as 2026-01-31T09:30:00Z
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = HEADING)]
    from: Option<Time>,
    /// Only until this time
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = HEADING)]
    to: Option<Time>,
    /// Only the waits or samples of these threads
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    thread: Vec<String>,
    /// Only the time for which these threads are to blame
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    owner: Vec<String>,
    /// Only locks of these classes
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    lock_class: Vec<String>,
    /// Only the time with such a frame, as Cache.get or Cache.java:42, in the waiter's stack or the owner's
    #[arg(long, value_name = "PATTERN", help_heading = HEADING)]
    frame: Vec<String>,
}

#[derive(Clone)]
struct Time {
    moment: Moment,
    given: String,
}

fn time(given: &str) -> Result<Time, String> {
    let offset = quantity::parse(given, TIME_UNITS).or_else(|| quantity::parse(&format!("{given}s"), TIME_UNITS));
    let wall = || Some(Moment::Wall(given.parse::<jiff::Timestamp>().ok()?.as_nanosecond()));
    let moment = offset.map(|nanos| Moment::Offset(Nanos(nanos.round() as u64))).or_else(wall);
    let expected = "give a time in ns, us, ms, s, m or h, as 1.5s, or a date with its zone, as 2026-01-31T09:30:00Z";
    Ok(Time { moment: moment.ok_or(expected)?, given: given.into() })
}

impl Filters {
    pub fn filter(&self) -> Result<Filter, Failure> {
        let mut filter = Filter::default();
        [filter.from, filter.to] = [&self.from, &self.to].map(|time| time.as_ref().map(|time| time.moment));
        [filter.threads, filter.owners, filter.lock_classes, filter.frames] =
            self.patterns().map(|(_, texts)| texts.iter().map(|text| Pattern::new(text)).collect());
        let is_empty = match filter.from.zip(filter.to) {
            Some((Moment::Offset(from), Moment::Offset(to))) => from >= to,
            Some((Moment::Wall(from), Moment::Wall(to))) => from >= to,
            _ => false,
        };
        if is_empty { Err(Failure::Usage("--from must be before --to".into())) } else { Ok(filter) }
    }

    /// As on the command line, if there are any.
    pub fn describe(&self) -> Option<String> {
        let times = [("--from", &self.from), ("--to", &self.to)];
        let times = times.into_iter().filter_map(|(flag, time)| Some((flag, &time.as_ref()?.given)));
        let patterns = self.patterns().into_iter().flat_map(|(flag, texts)| texts.iter().map(move |text| (flag, text)));
        let all: Vec<_> = times.chain(patterns).map(|(flag, value)| format!("{flag} {value}")).collect();
        (!all.is_empty()).then(|| all.join(" "))
    }

    /// Refuses a filter that no event of this source could pass.
    pub fn check(&self, event: Event) -> Result<(), Failure> {
        let misfits: &[&str] = match event {
            Event::Locks | Event::Waits => &[],
            Event::Alloc | Event::Methods => &["--owner", "--lock-class"],
            Event::Compiler => &["--thread", "--owner", "--lock-class"],
        };
        match self.patterns().into_iter().find(|(flag, texts)| !texts.is_empty() && misfits.contains(flag)) {
            Some((flag, _)) => Err(Failure::Usage(format!("{flag} does not apply to --event {}", event.name()))),
            None => Ok(()),
        }
    }

    fn patterns(&self) -> [(&'static str, &[String]); 4] {
        [
            ("--thread", &self.thread),
            ("--owner", &self.owner),
            ("--lock-class", &self.lock_class),
            ("--frame", &self.frame),
        ]
    }
}
