//! Where in the program some locks are waited for and held.

use std::cell::RefCell;

use evtrace_analysis::{Owner, Sections};
use evtrace_format::{Catalog, Frame, LockId, Nanos, StackId};
use foldhash::HashMap;

use super::callers::Callers;
use super::survey::{Ends, Holds, Place, Waiting};

/// The critical sections of some locks of one name.
pub struct Places<'a> {
    sections: Sections<'a>,
    /// Where each unfinished hold began and how long it is, by its lock and its owner's stack.
    unfinished: HashMap<(LockId, StackId), (StackId, Nanos)>,
    known: RefCell<HashMap<StackId, &'a [Frame]>>,
    /// By the place of a section's frames in the catalog.
    callers: RefCell<HashMap<*const [Frame], Callers>>,
    catalog: &'a Catalog,
}

impl<'a> Places<'a> {
    pub fn new(waits: &[&Waiting], holds: &[(&Ends, &Holds)], catalog: &'a Catalog) -> Self {
        let (mut sections, mut unfinished) = (Sections::new(catalog), HashMap::default());
        for &(&Ends { lock, acquisition, release: (_, stack), unfinished: is_open }, holds) in holds {
            if is_open {
                unfinished.insert((lock, stack), (acquisition, holds.time));
            } else {
                sections.add_holds(lock, acquisition, stack, holds.count);
            }
        }
        // The end may have found an owner just where it usually lets go.
        for (ends, holds) in holds.iter().filter(|(ends, _)| !ends.unfinished) {
            let key = (ends.lock, ends.release.1);
            if unfinished.get(&key).is_some_and(|&(_, time)| time <= holds.time) {
                unfinished.remove(&key);
            }
        }
        // Thousands of locks have the same few stacks, and one of them can speak for all.
        let (mut entries, mut exits) = (HashMap::default(), HashMap::<_, (LockId, _)>::default());
        for Waiting { place: Place { lock, waiter, .. }, parts, .. } in waits {
            entries.insert(waiter.1, *lock);
            for &(part, time) in parts {
                if let Owner::Thread(_, stack) = part.owner
                    && !unfinished.contains_key(&(*lock, stack))
                {
                    exits.entry((stack, part.doing.stack)).or_insert((*lock, Nanos::ZERO)).1 += time;
                }
            }
        }
        entries.iter().for_each(|(&stack, &lock)| sections.add_wait(lock, stack));
        for (&(stack, activity), &(lock, time)) in &exits {
            sections.add_release(lock, stack);
            sections.add_activity(lock, activity, stack, time);
        }
        if !unfinished.is_empty() {
            let exits = exits.into_iter().map(|((stack, _), (lock, _))| (stack, lock));
            exits.chain(entries).for_each(|(stack, lock)| sections.remember(lock, stack));
        }
        Self { sections, unfinished, known: RefCell::default(), callers: RefCell::default(), catalog }
    }

    /// The frames from the critical section's outwards.
    pub fn of_waiter(&self, place: &Place) -> &'a [Frame] {
        self.section(place.lock, place.waiter.1)
    }

    /// The same for an owner. There are none for what stands in place of one.
    pub fn of_owner(&self, lock: LockId, owner: Owner) -> &'a [Frame] {
        let Owner::Thread(_, stack) = owner else { return &[] };
        match self.unfinished.get(&(lock, stack)) {
            Some(&(acquisition, _)) => self.sections.open_section(lock, stack, acquisition),
            None => self.section(lock, stack),
        }
    }

    /// For an owner that has not let go, whether the trace shows which of its frames took the lock.
    pub fn is_open_and_sure(&self, lock: LockId, owner: Owner) -> Option<bool> {
        let Owner::Thread(_, stack) = owner else { return None };
        let &(acquisition, _) = self.unfinished.get(&(lock, stack)).filter(|_| stack.is_known())?;
        Some(self.sections.seen_holder(lock, stack, acquisition).is_some())
    }

    /// Who called a section. Each is asked for once for each lock and each other side.
    pub fn callers(&self, section: &'a [Frame]) -> Callers {
        *self.callers.borrow_mut().entry(section).or_insert_with(|| Callers::of(section, self.catalog))
    }

    fn section(&self, lock: LockId, stack: StackId) -> &'a [Frame] {
        self.known.borrow_mut().entry(stack).or_insert_with(|| self.sections.section(lock, stack))
    }
}
