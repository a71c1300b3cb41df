//! Feeds a file and a Java consumer from one recording.
//!
//! The file gets the two ends of a wait for a lock, and Java the whole of it. The hooks write both, and each side is
//! spared the other's. The statistics are those of the file, which loses nothing if the consumer falls behind.

use std::io;

use evtrace_format::{Body, Event, Nanos, Wait, WaitPart};

use super::{Border, FileCopy, Sink, Snapshot, ToFile, ToJava, account};
use crate::TraceManager;

pub(super) struct ToBoth {
    pub manager: &'static TraceManager,
    pub file: ToFile,
    pub java: ToJava,
}

fn is_part(event: &Event) -> bool {
    matches!(event.body, Body::WaitPart(_))
}

fn for_java(&event: &Event) -> Option<Event> {
    match event.body {
        Body::WaitBegin(_) | Body::Waiter(_) | Body::WaitEnd(_) => None,
        Body::WaitPart(WaitPart { lock, thread, stack, duration, outcome, .. }) => {
            let (cause, (waker, waker_stack)) = (evtrace_format::Cause::Lock, Default::default());
            Some(Wait { lock, thread, stack, duration, cause, outcome, waker, waker_stack }.at(event.time))
        }
        _ => Some(event),
    }
}

impl Sink for ToBoth {
    fn begin(&mut self) -> bool {
        self.file.begin()
    }

    fn take(&mut self, owner: u64, events: &mut dyn Iterator<Item = Event>) {
        let events = Vec::from_iter(events);
        self.java.take(owner, &mut events.iter().filter_map(for_java));
        let (parts, others): (Vec<_>, _) = events.into_iter().partition(is_part);
        account(self.manager, &parts, true);
        self.file.take(owner, &mut others.into_iter());
    }

    /// The file is told where the waits were divided, so that its reader in Java can give the same parts.
    fn take_parts(&mut self, parts: Vec<Event>) {
        self.java.take_parts(parts.iter().filter_map(for_java).collect());
        let (marks, others): (Vec<_>, Vec<_>) = parts.into_iter().partition(is_part);
        account(self.manager, &others, true);
        self.file.take(0, &mut marks.into_iter());
    }

    fn plan_cut(&mut self) -> Option<Nanos> {
        self.file.plan_cut()
    }

    fn cut(&mut self, border: Border) {
        self.file.cut(border);
    }

    fn flush(&mut self, settled: Nanos, pending: &mut dyn FnMut(Nanos) -> Vec<Event>) {
        self.java.flush(settled, pending);
        self.file.flush(settled, pending);
    }

    fn finish(&mut self, time: Nanos, complete: bool) {
        self.java.finish(time, complete);
        self.file.finish(time, complete);
    }

    fn copy(&mut self, mut snapshot: Snapshot) -> io::Result<FileCopy> {
        snapshot.events.retain(|event| !is_part(event));
        self.file.copy(snapshot)
    }
}
