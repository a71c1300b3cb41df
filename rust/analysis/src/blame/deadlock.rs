//! Finds the cycles among the threads that are still blocked when a recording ends.

use std::collections::BTreeMap;

use evtrace_format::{Catalog, LockId, ThreadId};
use foldhash::HashMap;

use super::{Link, OpenWait};

/// `owners` has the thread that holds each lock exclusively.
pub(super) fn cycles<'a>(
    waits: impl Iterator<Item = &'a OpenWait>,
    owners: &HashMap<LockId, ThreadId>,
    catalog: &Catalog,
) -> Vec<Vec<Link>> {
    // A thread that was renamed has several ids in the trace.
    let java_id = |thread: ThreadId| catalog.thread(thread).map(|thread| thread.java_id);
    let mut blocked_by = BTreeMap::new();
    for wait in waits.filter(|wait| !wait.timed) {
        let (waiter, owner) = (java_id(wait.thread), owners.get(&wait.lock).and_then(|&owner| java_id(owner)));
        // A waiter that owns the lock has only just won it.
        if let Some((waiter, owner)) = waiter.zip(owner).filter(|(waiter, owner)| waiter != owner) {
            blocked_by.insert(waiter, (owner, wait.waiter()));
        }
    }
    let mut cycles = Vec::new();
    while let Some(mut thread) = blocked_by.keys().next().copied() {
        let mut path = Vec::new();
        while let Some((owner, link)) = blocked_by.remove(&thread) {
            path.push((std::mem::replace(&mut thread, owner), link));
        }
        if let Some(start) = path.iter().position(|&(visited, _)| visited == thread) {
            cycles.push(path[start..].iter().map(|&(_, link)| link).collect());
        }
    }
    cycles
}
