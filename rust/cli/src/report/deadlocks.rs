//! Deadlocks, in words.

use std::io::{self, Write};

use evtrace_analysis::{DeadlockLink, names};
use evtrace_format::Catalog;
use serde::Serialize;

use crate::terminal::{BAD, paint};
use crate::text::{count, printable};

/// One thread of a cycle.
#[derive(Serialize)]
pub struct Link {
    thread: String,
    lock: String,
    owner: String,
    line: String,
    stack: String,
}

pub type Deadlock = Vec<Link>;

pub fn describe(cycle: &[DeadlockLink], catalog: &Catalog) -> Deadlock {
    let known = |name: Option<String>| name.unwrap_or_else(|| names::UNKNOWN.into());
    let link = |(link, next): (&DeadlockLink, &DeadlockLink)| Link {
        thread: known(names::thread(catalog, link.thread)),
        lock: known(names::lock(catalog, link.lock)),
        owner: known(names::thread(catalog, next.thread)),
        line: known(
            names::locking_frames(catalog, link.stack, link.lock).first().and_then(|&at| names::line(catalog, at)),
        ),
        stack: known(names::folded(catalog, link.stack)),
    };
    cycle.iter().zip(cycle.iter().cycle().skip(1)).map(link).collect()
}

pub fn write(deadlocks: &[Deadlock], out: &mut dyn Write) -> io::Result<()> {
    for cycle in deadlocks {
        writeln!(out, "{}", paint(BAD, &format!("Deadlock of {}:", count(cycle.len() as u64, "thread"))))?;
        for Link { thread, lock, owner, line, .. } in cycle {
            writeln!(out, "  {}", printable(&format!("{thread} waits for {lock}, which {owner} holds")))?;
            writeln!(out, "      at {}", printable(line))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
