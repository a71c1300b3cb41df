//! `evtrace report`: reads the traces once, and shows the result in the form asked for.

mod data;
mod deadlocks;
mod overview;
mod table;

use std::io::Write;

use deadlocks::Deadlock;
use evtrace_analysis::{Aspect, Blame, Blocked, DeadlockLink, Held, Observer, Source, Table};
use evtrace_format::{Catalog, Item, Nanos};
use overview::Overview;

use crate::args::{Event, ReportArgs, ReportFormat};
use crate::failure::{Failure, tell};
use crate::traces;

const DEFAULT_ASPECTS: [Aspect; 3] = [Aspect::LockClass, Aspect::Method, Aspect::OwnerMethod];

/// What every form of report says about the traces as a whole.
struct Findings {
    source: Source,
    duration: Nanos,
    waits: u64,
    dropped_events: u64,
    truncated: bool,
    /// Whether any of the traces was recorded with this source on.
    recorded: bool,
    deadlocks: Vec<Deadlock>,
}

/// Passes results on to a view, and keeps those that go into the findings.
struct Tee<'a> {
    findings: &'a mut Findings,
    view: &'a mut dyn Observer,
}

impl Observer for Tee<'_> {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.findings.waits += u64::from(wait.shares.iter().any(|share| share.time > Nanos::ZERO));
        self.view.blocked(wait, catalog);
    }

    fn held(&mut self, hold: &Held, catalog: &Catalog) {
        self.view.held(hold, catalog);
    }

    fn deadlock(&mut self, cycle: &[DeadlockLink], catalog: &Catalog) {
        self.findings.deadlocks.push(deadlocks::describe(cycle, catalog));
    }
}

pub fn run(args: &ReportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let catalog = &mut Catalog::default();
    if args.format == ReportFormat::Table && args.by.is_empty() {
        let mut overview = Overview::new();
        let findings = analyse(args, catalog, false, &mut overview)?;
        return Ok(overview.write(&findings, catalog, args.top, out)?);
    }
    let aspects = if args.by.is_empty() { &DEFAULT_ASPECTS[..] } else { &args.by };
    let mut table = Table::new(aspects);
    let findings = analyse(args, catalog, table.needs_owner_threads(), &mut table)?;
    Ok(match args.format {
        ReportFormat::Table => table::write(&findings, aspects, &table, args.top.unwrap_or(20), out),
        ReportFormat::Json => data::write_json(&findings, aspects, &table, args.top.unwrap_or(usize::MAX), out),
        ReportFormat::Csv => data::write_csv(aspects, &table, args.top.unwrap_or(usize::MAX), out),
    }?)
}

fn analyse(
    args: &ReportArgs,
    catalog: &mut Catalog,
    owner_threads: bool,
    view: &mut dyn Observer,
) -> Result<Findings, Failure> {
    let (source, name) = match args.event {
        Event::Locks => (Source::Locks, "locks"),
        Event::Waits => (Source::Waits, "waits"),
    };
    let (duration, waits, dropped_events, truncated, recorded, deadlocks) = Default::default();
    let mut findings = Findings { source, duration, waits, dropped_events, truncated, recorded, deadlocks };
    let mut blame = Blame::new(source, owner_threads);
    for path in &args.traces {
        let summary = traces::read(path, catalog, |item, catalog| {
            if let Item::Start(info) = item {
                let events = info.settings.split(',').find_map(|setting| setting.strip_prefix("events="));
                findings.recorded |= events.is_none_or(|events| events.split('+').any(|event| event == name));
            }
            blame.feed(item, catalog, &mut Tee { findings: &mut findings, view });
            Ok(())
        })?;
        findings.duration += summary.duration;
        findings.dropped_events += summary.dropped_events;
        findings.truncated |= summary.truncated();
    }
    if !findings.recorded && findings.duration > Nanos::ZERO {
        tell(&format!("warning: {name} were not recorded; record with events={name}"));
    }
    Ok(findings)
}
