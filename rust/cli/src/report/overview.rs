//! The default report: the worst locks, each with the code that held it and the code that waited.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Blocked, Distribution, Held, Observer, Row, Source, Spread, Table, names};
use evtrace_format::{Catalog, Lock, LockId, Nanos};
use foldhash::HashMap;

use super::table::{FIGURES, figures, headings, write_headline, write_rest};
use super::waits::Findings;
use crate::text::{count, duration, number, percent, printable, write_columns};

/// Unless told otherwise, the report shows this many locks, of those with 1% of the time or more.
const LOCKS: usize = 5;
const LINES_PER_SIDE: usize = 4;
const NOTES_PER_LINE: usize = 2;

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
    /// What the owners were doing, for each of their lines.
    activities: Table,
    /// The JVM's mutexes have no stacks, so their owners and waiters are shown by thread.
    vm_threads: [Table; 2],
    holds: HashMap<LockId, Holds>,
}

impl Observer for Overview {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        let Self { locks, owners, waiters, .. } = self;
        for table in [locks, &mut owners.lines, &mut owners.callers, &mut waiters.lines, &mut waiters.callers] {
            table.blocked(wait, catalog);
        }
        if (0..wait.shares.len()).any(|share| wait.activity(share).is_known()) {
            self.activities.blocked(wait, catalog);
        }
        if !wait.stack.is_known() && catalog.lock(wait.lock).is_some_and(Lock::is_vm_lock) {
            self.vm_threads.iter_mut().for_each(|table| table.blocked(wait, catalog));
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
            activities: Table::new(&[Aspect::Lock, Aspect::Kind, Aspect::OwnerLine, Aspect::OwnerActivityLine]),
            vm_threads: [Aspect::Owner, Aspect::Thread].map(|thread| Table::new(&[Aspect::Lock, Aspect::Kind, thread])),
            holds: HashMap::default(),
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
        let owners_notes = vec![("from", self.owners.callers.rows()), ("doing", self.activities.rows())];
        let code = [
            Section { title: owners_title, rows: self.owners.lines.rows(), notes: owners_notes },
            Section {
                title: "Waiting code",
                rows: self.waiters.lines.rows(),
                notes: vec![("from", self.waiters.callers.rows())],
            },
        ];
        let threads = [("Holding thread", &self.vm_threads[0]), ("Waiting thread", &self.vm_threads[1])];
        let threads = threads.map(|(title, table)| Section { title, rows: table.rows(), notes: Vec::new() });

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
            for section in if kind.as_ref() == "vm" { &threads } else { &code } {
                lines.push(vec![String::new(); FIGURES + 1]);
                lines.push(headings(findings.source, [section.title]));
                section.add_lines(&mut lines, lock, total);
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

/// One side of every lock.
struct Section {
    title: &'static str,
    rows: Vec<Row>,
    /// Each divides the rows further, and has a word to put before its labels.
    notes: Vec<(&'static str, Vec<Row>)>,
}

impl Section {
    /// Adds a lock's largest rows, each with its main notes.
    fn add_lines(&self, lines: &mut Vec<Vec<String>>, lock: &Row, total: Nanos) {
        let note = |text: String| std::iter::repeat_n(String::new(), FIGURES).chain([text]).collect();
        for line in within(lock, &self.rows).take(LINES_PER_SIDE) {
            lines.push(figures(line, total, [line.key[2].as_ref()]));
            for (word, parts) in &self.notes {
                let is_notable = |part: &&Row| !part.key[3].starts_with('[') && part.time.0 >= line.time.0 / 20;
                for part in within(line, parts).filter(is_notable).take(NOTES_PER_LINE) {
                    let share =
                        if part.time == line.time { String::new() } else { format!(": {}", percent(part.time, total)) };
                    lines.push(note(format!("  {word} {}{share}", part.key[3])));
                }
            }
        }
        let rest: Vec<_> = within(lock, &self.rows).skip(LINES_PER_SIDE).map(|row| row.time.0).collect();
        if !rest.is_empty() {
            let (more, share) = (number(rest.len() as u64), percent(Nanos(rest.iter().sum()), total));
            lines.push(note(format!("and {more} more, with {share}")));
        }
    }
}
