//! `evtrace report` for blocking on locks, and for waits for work.

use std::io::Write;

use evtrace_analysis::{Aspect, Blame, Blocked, DeadlockLink, Held, Observer, Paused, Source, Table};
use evtrace_format::{Catalog, Nanos};

use super::coverage::Coverage;
use super::deadlocks::{self, Deadlock};
use super::overview::Overview;
use super::{data, table};
use crate::args::{ReportArgs, ReportFormat};
use crate::failure::Failure;

const DEFAULT_ASPECTS: [Aspect; 3] = [Aspect::LockClass, Aspect::Method, Aspect::OwnerMethod];

/// What every form of this report says beside its rows.
pub struct Findings {
    pub source: Source,
    pub coverage: Coverage,
    pub waits: u64,
    /// The blocked time that fell in the collector's pauses, and in other safepoints.
    pub in_gc_pauses: Nanos,
    pub in_other_pauses: Nanos,
    pub deadlocks: Vec<Deadlock>,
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

    fn paused(&mut self, pause: &Paused, _: &Catalog) {
        *if pause.gc { &mut self.findings.in_gc_pauses } else { &mut self.findings.in_other_pauses } += pause.blocked;
    }

    fn deadlock(&mut self, cycle: &[DeadlockLink], catalog: &Catalog) {
        self.findings.deadlocks.push(deadlocks::describe(cycle, catalog));
    }
}

pub fn run(args: &ReportArgs, source: Source, out: &mut dyn Write) -> Result<(), Failure> {
    let catalog = &mut Catalog::default();
    if args.format == ReportFormat::Table && args.by.is_empty() {
        let mut overview = Overview::new();
        let findings = analyse(args, source, catalog, false, &mut overview)?;
        return Ok(overview.write(&findings, catalog, args.top, out)?);
    }
    let aspects = args.aspects_or(&DEFAULT_ASPECTS);
    let mut table = Table::new(aspects);
    let findings = analyse(args, source, catalog, table.needs_owner_threads(), &mut table)?;
    Ok(match args.format {
        ReportFormat::Table => table::write(&findings, aspects, &table, args.top.unwrap_or(20), out),
        ReportFormat::Json => data::write_json(&findings, aspects, &table, args.top.unwrap_or(usize::MAX), out),
        ReportFormat::Csv => data::write_csv(aspects, &table, args.top.unwrap_or(usize::MAX), out),
    }?)
}

fn analyse(
    args: &ReportArgs,
    source: Source,
    catalog: &mut Catalog,
    owner_threads: bool,
    view: &mut dyn Observer,
) -> Result<Findings, Failure> {
    let (coverage, waits, in_gc_pauses, in_other_pauses, deadlocks) = Default::default();
    let mut findings = Findings { source, coverage, waits, in_gc_pauses, in_other_pauses, deadlocks };
    let (mut blame, mut tee) = (Blame::new(source, owner_threads), Tee { findings: &mut findings, view });
    findings.coverage = Coverage::read(args, catalog, |item, catalog| blame.feed(item, catalog, &mut tee))?;
    Ok(findings)
}
