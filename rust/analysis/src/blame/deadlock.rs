//! Finds the cycles among the threads that are still blocked when a recording ends.

use std::collections::BTreeMap;

use evtrace_format::{Catalog, LockId, ThreadId};
use foldhash::HashMap;

use super::{Link, OpenWait};

/// The threads that have a lock, and that alone can give it back.
pub(super) enum Holders {
    Exclusive(ThreadId),
    /// None of them has only just won it.
    Keepers(Vec<ThreadId>),
}

/// `waits` are in the order in which they began. A lock is in at most one cycle.
pub(super) fn cycles(waits: &[&OpenWait], holders: &HashMap<LockId, Holders>, catalog: &Catalog) -> Vec<Vec<Link>> {
    // A thread that was renamed has several ids in the trace.
    let java_id = |thread: ThreadId| catalog.thread(thread).map(|thread| thread.java_id);
    let (mut blocked, mut first_is_timed) = (HashMap::default(), HashMap::default());
    for wait in waits {
        first_is_timed.entry(wait.lock).or_insert(wait.timed);
        blocked.extend(java_id(wait.thread).filter(|_| !wait.timed).map(|thread| (thread, wait.waiter())));
    }

    // For each lock, the waits of its holders. The last is followed first.
    let mut unvisited = BTreeMap::<LockId, Vec<Link>>::new();
    for (&lock, own) in holders {
        let (threads, is_exclusive) = match own {
            Holders::Exclusive(owner) => (std::slice::from_ref(owner), true),
            Holders::Keepers(keepers) => (keepers.as_slice(), false),
        };
        let lasts = |link: &Link| match holders.get(&link.lock) {
            // A waiter that owns the lock has only just won it.
            _ if link.lock == lock => !is_exclusive,
            // It may be a reader, which gets in as soon as the writer before it gives up.
            Some(Holders::Keepers(_)) => !first_is_timed[&link.lock],
            _ => true,
        };
        let waits = threads.iter().filter_map(|&thread| blocked.get(&java_id(thread)?).copied());
        let mut links: Vec<_> = waits.filter(lasts).collect();
        links.sort_by_key(|link| link.lock == lock);
        unvisited.insert(lock, links);
    }

    let mut cycles = Vec::new();
    while let Some((lock, links)) = unvisited.pop_first() {
        // The locks on the way, each with the waits that are yet to be followed; and the waits that have been.
        let (mut path, mut followed) = (vec![(lock, links)], Vec::<Link>::new());
        let mut places = HashMap::from_iter([(lock, 0)]);
        while let Some((_, links)) = path.last_mut() {
            let back_to = match links.pop() {
                None => path.len() - 1,
                Some(link) => match places.get(&link.lock) {
                    Some(&place) => {
                        let mut cycle = [&followed[place..], &[link]].concat();
                        let first = (0..cycle.len()).min_by_key(|&index| java_id(cycle[index].thread));
                        cycle.rotate_left(first.unwrap_or(0));
                        cycles.push(cycle);
                        place
                    }
                    None => {
                        if let Some(links) = unvisited.remove(&link.lock) {
                            places.insert(link.lock, path.len());
                            path.push((link.lock, links));
                            followed.push(link);
                        }
                        continue;
                    }
                },
            };
            path.drain(back_to..).for_each(|(lock, _)| _ = places.remove(&lock));
            followed.truncate(back_to.saturating_sub(1));
        }
    }
    cycles
}
