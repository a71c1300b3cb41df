//! The waits that will never end.

use evtrace_analysis::{Aspect, Link, Owner};
use evtrace_format::Catalog;
use evtrace_text::Name;

/// Why some threads are stuck at the end of a recording.
#[derive(Clone, Debug)]
pub enum Hang {
    /// Each of these waits for the next, and the last for the first.
    Deadlock(Vec<Stuck>),
}

/// A thread that is still blocked.
#[derive(Clone, Debug)]
pub struct Stuck {
    /// The thread.
    pub thread: Name,
    /// What it waits for.
    pub lock: Name,
    /// Who holds that.
    pub owner: Name,
    /// Where it waits.
    pub line: Name,
    /// Its whole stack.
    pub stack: Name,
}

impl Hang {
    pub(super) fn deadlock(cycle: &[Link], catalog: &Catalog) -> Self {
        let name = |aspect: Aspect, link: &Link| {
            Name::new(aspect, Owner::Thread(link.thread, link.stack).label(link.lock, aspect, catalog), catalog)
        };
        let stuck = |(link, next): (&Link, &Link)| {
            let [thread, lock, line, stack] =
                [Aspect::Thread, Aspect::Lock, Aspect::Line, Aspect::Stack].map(|it| name(it, link));
            Stuck { thread, lock, owner: name(Aspect::Owner, next), line, stack }
        };
        Self::Deadlock(cycle.iter().zip(cycle.iter().cycle().skip(1)).map(stuck).collect())
    }
}
