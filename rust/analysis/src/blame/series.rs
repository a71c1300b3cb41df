//! What threads have told of stretches of their recent past.

use std::collections::VecDeque;

use evtrace_format::{Nanos, ThreadId};
use foldhash::HashMap;

/// Old entries are looked for each time that this many have come.
const PRUNE_EVERY: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Timed<T> {
    pub from: Nanos,
    pub to: Nanos,
    pub value: T,
}

pub(super) struct Series<T> {
    /// In time order.
    threads: HashMap<ThreadId, VecDeque<Timed<T>>>,
    added: usize,
}

impl<T> Default for Series<T> {
    fn default() -> Self {
        Self { threads: HashMap::default(), added: 0 }
    }
}

impl<T: Copy> Series<T> {
    /// Entries from before the time that `needed_from` gives may be forgotten.
    pub fn add(&mut self, thread: ThreadId, entry: Timed<T>, needed_from: impl FnOnce() -> Nanos) {
        self.threads.entry(thread).or_default().push_back(entry);
        self.added += 1;
        if self.added.is_multiple_of(PRUNE_EVERY) {
            let time = needed_from();
            self.threads.retain(|_, entries| {
                entries.drain(..entries.partition_point(|entry| entry.to < time));
                !entries.is_empty()
            });
        }
    }

    #[inline]
    pub fn is_unused(&self) -> bool {
        self.added == 0
    }

    /// A thread's entries that end after `start`, and by `end`.
    pub fn ending_in(&self, thread: ThreadId, start: Nanos, end: Nanos) -> impl Iterator<Item = Timed<T>> {
        let all = self.threads.get(&thread).filter(|_| thread.is_known());
        let later = all.into_iter().flat_map(move |all| all.range(all.partition_point(|entry| entry.to <= start)..));
        later.copied().take_while(move |entry| entry.to <= end)
    }
}
