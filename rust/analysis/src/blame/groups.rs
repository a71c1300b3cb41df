//! The locks that a program has built on parks, and reports with `writeGroupEvent`.
//!
//! A waiter knows only who woke itself, but each stretch of its wait belongs to the next thread that let go of the
//! lock, whomever that woke. So the waits are collected, and then told as the events of any other lock.

use std::ops::Range;

use evtrace_format::{Body, Event, GroupPart, Hold, LockId, Nanos, Outcome, ThreadId, WaitBegin, WaitEnd, WaitId};
use foldhash::HashMap;

use super::locks::Locks;
use super::{Detail, Output};

/// Bounds the memory. A wait that is open when this many are explained does not learn of their wakers.
const MOST_EVENTS: usize = 1 << 18;

#[derive(Default)]
pub(super) struct Groups {
    /// The parts so far of each thread's wait. They all come at its end.
    partial: HashMap<ThreadId, Vec<GroupPart>>,
    /// By their ids.
    waits: Vec<(LockId, ThreadId, Range<Nanos>)>,
    /// The holds have no length yet.
    events: Vec<Event>,
}

/// A lock, as the events pass.
#[derive(Default)]
struct State {
    waiters: usize,
    /// When it was last seen to change hands or, before that, when the first waiter came.
    since: Nanos,
    /// Whether that was an acquisition.
    is_taken: bool,
}

impl Groups {
    pub fn add(&mut self, part: GroupPart, end: Nanos) {
        let GroupPart { lock, thread, stack, .. } = part;
        self.partial.entry(thread).or_default().push(part);
        let Some(parts) = part.last.then(|| self.partial.remove(&thread)).flatten() else { return };
        let start = parts.iter().fold(end, |time, part| time - part.duration);
        let (wait, mut time) = (WaitId(self.waits.len() as u32), start);
        self.events.push(WaitBegin { wait, lock, thread, stack, ..WaitBegin::default() }.at(start));
        for GroupPart { duration, owner: thread, owner_stack: stack, handoff, .. } in parts {
            time = (time + duration).min(end);
            self.events.extend((!handoff).then(|| Hold { lock, thread, stack, ..Hold::default() }.at(time)));
        }
        self.events.push(WaitEnd { wait, outcome: Outcome::Acquired }.at(end));
        self.waits.push((lock, thread, start..end));
    }

    pub fn is_full(&self) -> bool {
        self.events.len() >= MOST_EVENTS && self.partial.is_empty()
    }

    /// The thread and time of each wait that begins at `from` or later.
    pub fn unexplained(&self, from: Nanos) -> impl Iterator<Item = (ThreadId, Range<Nanos>)> {
        self.waits.iter().filter(move |(.., time)| time.start >= from).map(|(_, thread, time)| (*thread, time.clone()))
    }

    /// Reports all waits. `others` are the other locks, through which chains may lead.
    pub fn explain(mut self, detail: Detail, others: &Locks, out: &mut Output) {
        let (mut locks, mut states) = (Locks::new(detail), HashMap::<LockId, State>::default());
        self.events.sort_by_key(|event| event.time);
        for &(mut event) in &self.events {
            match &mut event.body {
                Body::WaitBegin(begin) => {
                    let state = states.entry(begin.lock).or_default();
                    if state.waiters == 0 {
                        (state.since, state.is_taken) = (event.time, false);
                    }
                    state.waiters += 1;
                }
                Body::Hold(hold) => {
                    let state = states.entry(hold.lock).or_default();
                    hold.duration = event.time - std::mem::replace(&mut state.since, event.time);
                    hold.at_least = !std::mem::take(&mut state.is_taken);
                }
                Body::WaitEnd(end) => {
                    let state = states.entry(self.waits[end.wait.0 as usize].0).or_default();
                    *state = State { waiters: state.waiters - 1, since: event.time, is_taken: true };
                }
                _ => {}
            }
            locks.feed(&event, out);
            if out.are_chains_due() {
                out.release_chains(others.unexplained().chain(locks.unexplained()).chain(self.unexplained(event.time)));
            }
        }
    }
}
