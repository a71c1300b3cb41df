//! Applies a filter's patterns to ids, and remembers the answers.

use evtrace_format::{Catalog, Frame, LockId, MethodId, StackId, ThreadId};

use super::{Filter, Pattern};
use crate::keys::entry;
use crate::names;

/// The patterns for one sort of thing, and the answer for each id that has been asked for.
struct Answers {
    patterns: Vec<Pattern>,
    known: Vec<Option<bool>>,
}

impl Answers {
    fn new(patterns: &[Pattern]) -> Self {
        Self { patterns: patterns.into(), known: Vec::new() }
    }

    fn get(&mut self, id: u32, matches: impl FnMut(&Pattern) -> bool) -> bool {
        self.patterns.is_empty()
            || *entry(&mut self.known, id as usize).get_or_insert_with(|| self.patterns.iter().any(matches))
    }

    /// No pattern matches a name that is unknown.
    fn of_name(&mut self, id: u32, name: impl Fn() -> Option<String>) -> bool {
        self.get(id, |pattern| name().is_some_and(|name| pattern.matches(&name)))
    }
}

/// Each question is answered with yes if the filter has no pattern for it.
pub(crate) struct Matcher {
    threads: Answers,
    owners: Answers,
    locks: Answers,
    stacks: Answers,
    methods: Answers,
}

impl Matcher {
    pub fn new(filter: &Filter) -> Self {
        let [threads, owners, locks, stacks, methods] =
            [&filter.threads, &filter.owners, &filter.lock_classes, &filter.frames, &filter.frames]
                .map(|patterns| Answers::new(patterns));
        Self { threads, owners, locks, stacks, methods }
    }

    pub fn thread(&mut self, id: ThreadId, catalog: &Catalog) -> bool {
        self.threads.of_name(id.0, || names::thread(catalog, id))
    }

    pub fn owner(&mut self, id: ThreadId, catalog: &Catalog) -> bool {
        self.owners.of_name(id.0, || names::thread(catalog, id))
    }

    pub fn lock(&mut self, id: LockId, catalog: &Catalog) -> bool {
        self.locks.of_name(id.0, || catalog.lock(id).map(|lock| lock.class.clone()))
    }

    pub fn stack(&mut self, id: StackId, catalog: &Catalog) -> bool {
        let frames = names::frames(catalog, id);
        self.stacks.get(id.0, |pattern| frames.iter().any(|&frame| pattern.matches_frame(frame, catalog)))
    }

    pub fn method(&mut self, method: MethodId, catalog: &Catalog) -> bool {
        self.methods.get(method.0, |pattern| pattern.matches_frame(Frame { method, line: 0 }, catalog))
    }
}
