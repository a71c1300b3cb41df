//! The default report: the worst locks, each with the code that held it and the code that waited.

use std::collections::HashMap;
use std::io::{self, Write};

use evtrace_analysis::{Aspect, Blocked, Distribution, Held, Observer, Row, Source, Spread, Table, names};
use evtrace_format::{Catalog, LockId, Nanos};

use super::Findings;
use super::table::{FIGURES, figures, headings, write_headline, write_rest};
use crate::text::{count, duration, number, percent, printable, write_columns};

/// Unless told otherwise, the report shows this many locks, of those with 1% of the time or more.
const LOCKS: usize = 5;
const LINES_PER_SIDE: usize = 4;
const CALLERS_PER_LINE: usize = 2;

/// The waiters' or the owners' code, for every lock.
struct Side {
    lines: Table,
    callers: Table,
}

impl Side {
    fn new(line: Aspect, caller: Aspect) -> Self {
        let lines = Table::new(&[Aspect::Lock, Aspect::Kind, line]);
        Self { lines, callers: Table::new(&[Aspect::Lock, Aspect::Kind, line, caller]) }
    }
}

/// The holds of one lock during which a thread was blocked.
#[derive(Default)]
struct Holds {
    lengths: Distribution,
    begun_unseen: u64,
}

pub struct Overview {
    locks: Table,
    owners: Side,
    waiters: Side,
    holds: HashMap<LockId, Holds>,
}

impl Observer for Overview {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        let Self { locks, owners, waiters, .. } = self;
        for table in [locks, &mut owners.lines, &mut owners.callers, &mut waiters.lines, &mut waiters.callers] {
            table.blocked(wait, catalog);
        }
    }

    fn held(&mut self, hold: &Held, _: &Catalog) {
        let holds = self.holds.entry(hold.lock).or_default();
        holds.lengths.add(hold.duration, hold.count);
        holds.begun_unseen += u64::from(hold.at_least);
    }
}

impl Overview {
    pub fn new() -> Self {
        Self {
            locks: Table::new(&[Aspect::Lock, Aspect::Kind]),
            owners: Side::new(Aspect::OwnerLine, Aspect::OwnerCaller),
            waiters: Side::new(Aspect::Line, Aspect::Caller),
            holds: HashMap::new(),
        }
    }

    pub fn write(
        &self,
        findings: &Findings,
        catalog: &Catalog,
        top: Option<usize>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write_headline(findings, &self.locks, out)?;
        let (locks, total) = (self.locks.rows(), self.locks.total());
        let notable = || locks.iter().take(LOCKS).take_while(|lock| lock.time.0 >= total.0 / 100).count().max(1);
        let top = top.unwrap_or_else(notable);
        let holds: HashMap<_, _> =
            self.holds.iter().filter_map(|(&id, holds)| Some((names::lock(catalog, id)?, holds))).collect();
        let owners_title =
            if findings.source == Source::Locks { "Holding code (where it let go)" } else { "Waking code" };
        let sides = [(owners_title, &self.owners), ("Waiting code", &self.waiters)];
        let sides = sides.map(|(title, side)| (title, side.lines.rows(), side.callers.rows()));

        for (rank, lock) in (1..).zip(locks.iter().take(top)) {
            let (name, kind, share) = (&lock.key[0], &lock.key[1], percent(lock.time, total));
            writeln!(out, "\n{rank}. {} ({kind}): {}, {share}", printable(name), duration(lock.time))?;
            writeln!(out, "   {}: {}", count(lock.waits.count, "wait"), spread(lock.waits))?;
            if let Some(holds) = holds.get(name.as_ref()) {
                let lengths = holds.lengths.spread();
                let late = format!(" ({} timed from the first waiter on)", number(holds.begun_unseen));
                let late = if holds.begun_unseen > 0 { late.as_str() } else { "" };
                writeln!(out, "   {} with waiters: {}{late}", count(lengths.count, "hold"), spread(lengths))?;
            }
            let mut lines = Vec::new();
            for (title, side_lines, callers) in &sides {
                lines.push(vec![String::new(); FIGURES + 1]);
                lines.push(headings(findings.source, [*title]));
                add_code(&mut lines, lock, side_lines, callers, total);
            }
            write_columns(out, "   ", &lines, FIGURES)?;
        }
        write_rest(&locks, top, if findings.source == Source::Locks { "more lock" } else { "more blocker" }, total, out)
    }
}

fn spread(spread: Spread) -> String {
    format!("p50 {}, p99 {}, max {}", duration(spread.p50), duration(spread.p99), duration(spread.max))
}

/// The rows that divide `parent` further.
fn within<'a>(parent: &'a Row, rows: &'a [Row]) -> impl Iterator<Item = &'a Row> {
    rows.iter().filter(|row| row.key.starts_with(&parent.key))
}

/// Adds one side's largest lines of code for a lock, each with its main callers.
fn add_code(lines: &mut Vec<Vec<String>>, lock: &Row, code: &[Row], callers: &[Row], total: Nanos) {
    let note = |text: String| std::iter::repeat_n(String::new(), FIGURES).chain([text]).collect();
    for line in within(lock, code).take(LINES_PER_SIDE) {
        lines.push(figures(line, total, [line.key[2].as_ref()]));
        for caller in within(line, callers).take(CALLERS_PER_LINE).filter(|caller| !caller.key[3].starts_with('[')) {
            let share =
                if caller.time == line.time { String::new() } else { format!(": {}", percent(caller.time, total)) };
            lines.push(note(format!("  from {}{share}", caller.key[3])));
        }
    }
    let rest: Vec<_> = within(lock, code).skip(LINES_PER_SIDE).map(|row| row.time.0).collect();
    if !rest.is_empty() {
        lines.push(note(format!(
            "and {} more, with {}",
            number(rest.len() as u64),
            percent(Nanos(rest.iter().sum()), total)
        )));
    }
}
