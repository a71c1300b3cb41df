//! Where in the program some locks are waited for and held.

use std::cell::RefCell;

use evtrace_analysis::{Label, Owner, Sections, frames};
use evtrace_format::{Catalog, Frame, LockId, Nanos, StackId};
use foldhash::HashMap;

use super::survey::{Ends, Holds, Place, Waiting};

/// The critical sections of some locks of one name.
pub struct Places<'a> {
    sections: Sections<'a>,
    /// Where each unfinished hold began and how long it is, by its lock and its owner's stack.
    unfinished: HashMap<(LockId, StackId), (StackId, Nanos)>,
    known: RefCell<HashMap<StackId, &'a [Frame]>>,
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
                    exits.entry((stack, part.activity)).or_insert((*lock, Nanos::ZERO)).1 += time;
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
        Self { sections, unfinished, known: RefCell::default() }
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

    fn section(&self, lock: LockId, stack: StackId) -> &'a [Frame] {
        self.known.borrow_mut().entry(stack).or_insert_with(|| self.sections.section(lock, stack))
    }
}

/// A section's nearest caller outside the JDK. And, if that is in a library, the code that called the library.
pub fn callers(section: &[Frame], catalog: &Catalog) -> [Option<Label>; 2] {
    // These only pass a call on.
    const BETWEEN: [&str; 6] = ["scala", "kotlin", "clojure", "groovy", "org.slf4j", "org.codehaus"];
    let origin = |frame: &Frame| catalog.method(frame.method).map_or("", |method| project(&method.class));
    let mut own = section.iter().filter(|&&frame| !frames::is_in_jdk(catalog, frame));
    let nearest = own.clone().find(|&frame| !std::ptr::eq(frame, &section[0]));
    let library = own.next().map(origin).filter(|library| !is_programs(library, catalog));
    let client = library.and_then(|library| own.find(|it| origin(it) != library && !BETWEEN.contains(&origin(it))));
    [nearest, client.filter(|&client| Some(client) != nearest)].map(|it| it.map(|&frame| Label::line(frame, catalog)))
}

/// Whether a section is in the JDK or a library, as far as can be told: not in the project of the main class.
pub fn is_in_library(section: &[Frame], catalog: &Catalog) -> bool {
    let method = section.first().and_then(|frame| catalog.method(frame.method));
    method.is_some_and(|method| !is_programs(project(&method.class), catalog))
}

fn is_programs(name: &str, catalog: &Catalog) -> bool {
    name.is_empty() || catalog.process(catalog.current_process()).is_some_and(|it| project(&it.program) == name)
}

/// The start of a class's package that all of its project shares, as `org.h2` or `org.apache.kafka`.
fn project(class: &str) -> &str {
    let package = class.rsplit_once('.').map_or("", |(package, _)| package);
    let mut parts = package.split('.');
    let length = match (parts.next(), parts.next()) {
        (_, Some("apache" | "eclipse" | "github" | "google")) => 3,
        (Some(domain), _) if (2..=3).contains(&domain.len()) => 2,
        _ => 1,
    };
    package.match_indices('.').nth(length - 1).map_or(package, |(end, _)| &package[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_is_the_start_of_its_packages() {
        let classes =
            ["org.h2.mvstore.MVMap", "org.apache.kafka.common.Utils", "kafka.log.Log", "org.h2.Driver", "Shop"];
        assert_eq!(classes.map(project), ["org.h2", "org.apache.kafka", "kafka", "org.h2", ""]);
    }
}
