//! The default report: the worst locks, each with the code that held it and the code that waited.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Blocked, Distribution, Held, Observer, Row, Source, Tables, names};
use evtrace_format::{Catalog, Lock, LockId, Nanos};
use foldhash::HashMap;

use super::Findings;
use super::table::{columns, figures, headings, spread, write_rest};
use crate::columns::Columns;
use crate::terminal::{HEADING, paint};
use crate::text::{count, duration, number, percent, printable};

/// Unless told otherwise, the report shows this many locks, of those with 1% of the time or more.
const LOCKS: usize = 5;
const LINES_PER_SIDE: usize = 4;
const NOTES_PER_LINE: usize = 2;

/// The holds of one lock during which a thread was blocked.
#[derive(Default)]
struct Holds {
    lengths: Distribution,
    begun_unseen: u64,
}

pub struct Overview {
    /// By lock, by its owners' lines and by its waiters' lines. The notes on those lines need only times.
    code: Tables<3>,
    /// The JVM's mutexes have no stacks, so their owners and waiters are shown by thread.
    vm_threads: Tables<2>,
    /// By the lock's id.
    holds: Vec<Option<Box<Holds>>>,
}

impl Observer for Overview {
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        self.code.blocked(wait, catalog);
        if !wait.stack.is_known() && catalog.lock(wait.lock).is_some_and(Lock::is_vm_lock) {
            self.vm_threads.blocked(wait, catalog);
        }
    }

    fn held(&mut self, hold: &Held, _: &Catalog) {
        let lock = hold.lock.0 as usize;
        if lock >= self.holds.len() {
            self.holds.resize_with(lock + 1, Option::default);
        }
        let holds = self.holds[lock].get_or_insert_default();
        holds.lengths.add(hold.duration, hold.count);
        holds.begun_unseen += u64::from(hold.at_least);
    }
}

impl Overview {
    pub fn new() -> Self {
        let notes = [Aspect::OwnerCaller, Aspect::OwnerActivityLine, Aspect::Caller];
        Self {
            code: Tables::new([&lock_and(&[]), &lock_and(&[Aspect::OwnerLine]), &lock_and(&[Aspect::Line])], &notes),
            vm_threads: Tables::new([&lock_and(&[Aspect::Owner]), &lock_and(&[Aspect::Thread])], &[]),
            holds: Vec::new(),
        }
    }

    pub fn write(
        &self,
        findings: &Findings,
        catalog: &Catalog,
        top: Option<usize>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let ([locks, owners, waiters], [vm_owners, vm_waiters]) = (self.code.tables(), self.vm_threads.tables());
        findings.write_headline(locks, out)?;
        let (locks, total) = (locks.rows(), locks.total());
        let notable = || locks.iter().take(LOCKS).take_while(|lock| lock.time.0 >= total.0 / 100).count().max(1);
        let top = top.unwrap_or_else(notable);
        let holds: HashMap<_, _> = (0..)
            .zip(&self.holds)
            .filter_map(|(id, holds)| Some((names::lock(catalog, LockId(id))?, holds.as_ref()?)))
            .collect();
        let owners_title =
            if findings.source == Source::Locks { "Holding code (where it let go)" } else { "Waking code" };
        let notes = |line: Aspect, note: Aspect| self.code.times(&lock_and(&[line, note]), catalog);
        let owners_notes = vec![
            ("from", notes(Aspect::OwnerLine, Aspect::OwnerCaller)),
            ("doing", notes(Aspect::OwnerLine, Aspect::OwnerActivityLine)),
        ];
        let waiters_notes = vec![("from", notes(Aspect::Line, Aspect::Caller))];
        let code = [
            Section { title: owners_title, rows: owners.rows(), notes: owners_notes },
            Section { title: "Waiting code", rows: waiters.rows(), notes: waiters_notes },
        ];
        let threads = [("Holding thread", vm_owners), ("Waiting thread", vm_waiters)];
        let threads = threads.map(|(title, table)| Section { title, rows: table.rows(), notes: Vec::new() });

        for (rank, lock) in (1..).zip(locks.iter().take(top)) {
            let (name, kind, share) = (&lock.key[0], &lock.key[1], percent(lock.time, total));
            let title = format!("{rank}. {} ({kind}): {}, {share}", printable(name), duration(lock.time));
            writeln!(out, "\n{}", paint(HEADING, &title))?;
            writeln!(out, "   {}: {}", count(lock.waits.count, "wait"), spread(lock.waits))?;
            if let Some(holds) = holds.get(name.as_ref()) {
                let lengths = holds.lengths.spread();
                let late = format!(" ({} timed from the first waiter on)", number(holds.begun_unseen));
                let late = if holds.begun_unseen > 0 { late.as_str() } else { "" };
                writeln!(out, "   {} with waiters: {}{late}", count(lengths.count, "hold"), spread(lengths))?;
            }
            let mut lines = columns().indented(3);
            for section in if kind.as_ref() == "vm" { &threads } else { &code } {
                lines.note("");
                lines.heading(headings(findings.source, [section.title]));
                section.add_lines(&mut lines, lock, total);
            }
            lines.write(out)?;
        }
        let thing = if findings.source == Source::Locks { "more lock" } else { "more blocker" };
        write_rest(locks.iter().skip(top).map(|lock| lock.time), thing, total, out)
    }
}

/// Every key here starts with the lock.
fn lock_and(aspects: &[Aspect]) -> Vec<Aspect> {
    [&[Aspect::Lock, Aspect::Kind], aspects].concat()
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
    fn add_lines(&self, lines: &mut Columns, lock: &Row, total: Nanos) {
        for line in within(lock, &self.rows).take(LINES_PER_SIDE) {
            lines.row(figures(line, total, [line.key[2].as_ref()]));
            for (word, parts) in &self.notes {
                let is_notable = |part: &&Row| !part.key[3].starts_with('[') && part.time.0 >= line.time.0 / 20;
                for part in within(line, parts).filter(is_notable).take(NOTES_PER_LINE) {
                    let share =
                        if part.time == line.time { String::new() } else { format!(": {}", percent(part.time, total)) };
                    lines.note(&format!("  {word} {}{share}", part.key[3]));
                }
            }
        }
        let rest: Vec<_> = within(lock, &self.rows).skip(LINES_PER_SIDE).map(|row| row.time.0).collect();
        if !rest.is_empty() {
            let (more, share) = (number(rest.len() as u64), percent(Nanos(rest.iter().sum()), total));
            lines.note(&format!("and {more} more, with {share}"));
        }
    }
}
