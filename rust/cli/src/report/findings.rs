//! What every form of a report on waits says beside its rows.

use std::io::{self, Write};

use evtrace_analysis::{Blocked, DeadlockLink, Detail, Held, Observer, Paused, Source, Table};
use evtrace_format::{Catalog, Nanos};

use super::deadlocks::{self, Deadlock};
use crate::args::{Event, Input};
use crate::failure::Failure;
use crate::text::{count, duration, percent};
use crate::traces::{self, Coverage, Visitor};

pub struct Findings {
    pub source: Source,
    pub coverage: Coverage,
    pub waits: u64,
    /// The blocked time that fell in the collector's pauses, and in other safepoints.
    pub in_gc_pauses: Nanos,
    pub in_other_pauses: Nanos,
    pub deadlocks: Vec<Deadlock>,
}

impl Findings {
    /// Shows `view` the waits in the traces.
    pub fn read(
        input: &Input,
        source: Source,
        detail: Detail,
        catalog: &mut Catalog,
        view: &mut impl Observer,
    ) -> Result<Self, Failure> {
        let (coverage, waits, in_gc_pauses, in_other_pauses, deadlocks) = Default::default();
        let mut findings = Self { source, coverage, waits, in_gc_pauses, in_other_pauses, deadlocks };
        findings.coverage =
            traces::analyse(input, &[source], detail, catalog, &mut Tee { findings: &mut findings, view })?;
        findings.coverage.warn_if_missing(findings.event());
        Ok(findings)
    }

    /// Says how much waiting there was, and how far the figures can be trusted. `table` has seen all waits.
    pub fn write_headline(&self, table: &Table, out: &mut dyn Write) -> io::Result<()> {
        deadlocks::write(&self.deadlocks, out)?;
        let (coverage, total) = (&self.coverage, table.total());
        let traced = duration(coverage.duration);
        let amount = format!("{} in {}, during {traced} of tracing", duration(total), count(self.waits, "wait"));
        let incomplete = coverage.dropped_events > 0 || coverage.truncated || coverage.filters.is_some();
        let negligible = total.0 < coverage.duration.0 / 100 && !incomplete;
        match self.source {
            _ if !coverage.has(self.event()) || (incomplete && total == Nanos::ZERO) => {
                writeln!(out, "The trace has no such waits.")
            }
            Source::Locks if total == Nanos::ZERO => {
                writeln!(out, "No contention: no thread was blocked during {traced} of tracing.")
            }
            Source::Locks if negligible => {
                writeln!(out, "No contention to speak of: threads were blocked for {amount}.")
            }
            Source::Locks => writeln!(out, "Threads were blocked for {amount}."),
            _ => writeln!(out, "Threads waited for {amount}."),
        }?;
        if table.sampled() > Nanos::ZERO {
            writeln!(
                out,
                "For {} of that time, the owner is estimated from samples.",
                percent(table.sampled(), total)
            )?;
        }
        let (gc, other) = (self.in_gc_pauses, self.in_other_pauses);
        if (gc + other).0 > total.0 / 1000 {
            let (gc, other) = (percent(gc, total), percent(other, total));
            writeln!(out, "{gc} of it fell in garbage collection pauses, and {other} in other safepoints.")?;
        }
        coverage.write_caveats("waits are missing and more owners are [unknown]", out)
    }

    fn event(&self) -> Event {
        if self.source == Source::Locks { Event::Locks } else { Event::Waits }
    }
}

/// Passes results on to a view, and keeps those that go into the findings.
struct Tee<'a, V> {
    findings: &'a mut Findings,
    view: &'a mut V,
}

impl<V: Observer> Visitor for Tee<'_, V> {
    const WANTS_EVENTS: bool = false;
}

impl<V: Observer> Observer for Tee<'_, V> {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.findings.waits += u64::from(wait.shares_with_time().next().is_some());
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
