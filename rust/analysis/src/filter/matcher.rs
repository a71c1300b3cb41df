//! Applies a filter's tests to ids, and remembers the answers.

use evtrace_format::{Catalog, Frame, LockId, MethodId, StackId, ThreadId};

use super::{Filter, Test};
use crate::Label;
use crate::keys::entry;

/// The test for one sort of thing, and the answer for each id that has been asked for.
struct Answers {
    test: Option<Test>,
    known: Vec<Option<bool>>,
}

impl Answers {
    /// Whether any of the labels of the thing with this id passes.
    fn get<L: AsRef<[Label]>>(&mut self, id: u32, catalog: &Catalog, labels: impl FnOnce() -> L) -> bool {
        let Some(test) = &self.test else { return true };
        let passes = |label: &Label| !label.is_placeholder() && test(label, catalog);
        *entry(&mut self.known, id as usize).get_or_insert_with(|| labels().as_ref().iter().any(passes))
    }
}

/// Each question is answered with yes if the filter has no test for it.
pub(crate) struct Matcher {
    threads: Answers,
    owners: Answers,
    locks: Answers,
    /// A lock has two answers here, for before and after it is named.
    names: Answers,
    stacks: Answers,
    methods: Answers,
}

impl Matcher {
    pub fn new(filter: &Filter) -> Self {
        let [threads, owners, locks, names, stacks, methods] =
            [&filter.threads, &filter.owners, &filter.lock_classes, &filter.lock_names, &filter.frames, &filter.frames]
                .map(|test| Answers { test: test.clone(), known: Vec::new() });
        Self { threads, owners, locks, names, stacks, methods }
    }

    pub fn thread(&mut self, id: ThreadId, catalog: &Catalog) -> bool {
        self.threads.get(id.0, catalog, || [Label::thread(id, catalog)])
    }

    pub fn owner(&mut self, id: ThreadId, catalog: &Catalog) -> bool {
        self.owners.get(id.0, catalog, || [Label::thread(id, catalog)])
    }

    pub fn lock(&mut self, id: LockId, catalog: &Catalog) -> bool {
        let is_named = self.names.test.is_some() && catalog.lock(id).is_some_and(|lock| !lock.name.is_empty());
        self.locks.get(id.0, catalog, || [Label::lock_class(id, catalog)])
            && self.names.get(2 * id.0 + u32::from(is_named), catalog, || [Label::lock_name(id, catalog)])
    }

    pub fn stack(&mut self, id: StackId, catalog: &Catalog) -> bool {
        self.stacks.get(id.0, catalog, || Label::Stack(id).frames(catalog))
    }

    pub fn method(&mut self, method: MethodId, catalog: &Catalog) -> bool {
        self.methods.get(method.0, catalog, || [Label::line(Frame { method, line: 0 }, catalog)])
    }
}
