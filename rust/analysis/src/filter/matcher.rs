//! Applies a filter's tests to ids, and remembers the answers.

use evtrace_format::{Catalog, Cause, Frame, LockId, MethodId, StackId, ThreadId};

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
    /// A lock has two answers in each of these, for before and after it is named.
    names: Answers,
    single_locks: Answers,
    kinds: Answers,
    causes: Answers,
    stacks: Answers,
    methods: Answers,
}

impl Matcher {
    pub fn new(filter: &Filter) -> Self {
        let answers = |test: &Option<Test>| Answers { test: test.clone(), known: Vec::new() };
        let [threads, owners, locks, names, stacks, methods] =
            [&filter.threads, &filter.owners, &filter.lock_classes, &filter.lock_names, &filter.frames, &filter.frames]
                .map(answers);
        let [single_locks, kinds, causes] = [&filter.locks, &filter.kinds, &filter.kinds].map(answers);
        Self { threads, owners, locks, names, single_locks, kinds, causes, stacks, methods }
    }

    pub fn thread(&mut self, id: ThreadId, catalog: &Catalog) -> bool {
        self.threads.get(id.0, catalog, || [Label::thread(id, catalog)])
    }

    pub fn owner(&mut self, id: ThreadId, catalog: &Catalog) -> bool {
        self.owners.get(id.0, catalog, || [Label::thread(id, catalog)])
    }

    /// A wait for work has the kind of its `cause`.
    pub fn lock(&mut self, id: LockId, cause: Cause, catalog: &Catalog) -> bool {
        let by_name = self.names.test.is_some() || self.single_locks.test.is_some();
        let named = 2 * id.0 + u32::from(by_name && catalog.lock(id).is_some_and(|lock| !lock.name.is_empty()));
        self.locks.get(id.0, catalog, || [Label::lock_class(id, catalog)])
            && self.names.get(named, catalog, || [Label::lock_name(id, catalog)])
            && self.single_locks.get(named, catalog, || [Label::lock(id, catalog), Label::lock_name(id, catalog)])
            && match cause {
                Cause::Lock => self.kinds.get(id.0, catalog, || [Label::kind(id, catalog)]),
                _ => self.causes.get(cause as u32, catalog, || [Label::Cause(cause)]),
            }
    }

    pub fn stack(&mut self, id: StackId, catalog: &Catalog) -> bool {
        self.stacks.get(id.0, catalog, || Label::Stack(id).frames(catalog))
    }

    pub fn method(&mut self, method: MethodId, catalog: &Catalog) -> bool {
        self.methods.get(method.0, catalog, || [Label::line(Frame { method, line: 0 }, catalog)])
    }
}
