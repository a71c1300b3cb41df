//! The waiting that is no problem of the program's, and ranks nothing.

use evtrace_analysis::{Owner, frames};
use evtrace_format::{Catalog, Frame, LockId, Nanos, StackId, ThreadId};

use super::survey::Waiting;

/// Whether a lock makes every thread queue behind those that wait already.
pub fn is_fair(lock: LockId, catalog: &Catalog) -> bool {
    catalog.lock(lock).is_some_and(|lock| lock.class.ends_with("$FairSync"))
}

/// Whether a lock only limits how many threads do something at once.
pub fn is_limit(lock: LockId, catalog: &Catalog) -> bool {
    let is_pool = |lock: &evtrace_format::Lock| lock.kind == evtrace_format::LockKind::Pool;
    catalog.lock(lock).is_some_and(|lock| is_pool(lock) || lock.class.starts_with("java.util.concurrent.Semaphore"))
}

/// The time in which the lock was free while threads woke from `notify` or `signal`. Where that is most of its free
/// time, the other waiters stood in line behind those, so theirs counts too. On a fair lock, theirs is its convoy.
pub fn waking(waits: &[&Waiting], catalog: &Catalog) -> Nanos {
    let [mut woken, mut queued] = [Nanos::ZERO; 2];
    for Waiting { place, parts, .. } in waits {
        let free = parts.iter().filter(|(part, _)| part.owner == Owner::Handoff);
        let free = free.fold(Nanos::ZERO, |sum, &(_, time)| sum + time);
        if place.signalled || frames::is_waking(catalog, place.waiter.1) {
            woken += free;
        } else if !is_fair(place.lock, catalog) {
            queued += free;
        }
    }
    if woken > queued { woken + queued } else { woken }
}

/// Whether a thread that waits for work here is one that the JVM keeps for itself.
pub fn is_jvms_own(thread: ThreadId, stack: StackId, catalog: &Catalog) -> bool {
    const CLASSES: [&str; 5] = [
        "java.lang.ref.",
        "jdk.internal.ref.",
        "jdk.internal.misc.InnocuousThread",
        "java.lang.ProcessHandleImpl",
        "sun.nio.ch.Poller",
    ];
    // These run the JDK's general code, or none.
    const NAMES: [&str; 9] = [
        "VirtualThread-",
        "process reaper",
        "Finalizer",
        "Reference Handler",
        "Signal Dispatcher",
        "Notification Thread",
        "Attach API",
        "DestroyJavaVM",
        "evtrace",
    ];
    let (frames, thread) = (frames::all(catalog, stack), catalog.thread(thread));
    let is_in = |frame: &Frame| {
        catalog.method(frame.method).is_some_and(|method| CLASSES.iter().any(|it| method.class.starts_with(it)))
    };
    let is_named = thread.is_some_and(|thread| NAMES.iter().any(|name| thread.name.starts_with(name)));
    !thread.is_some_and(|thread| thread.is_virtual)
        && frames.iter().all(|&frame| frames::is_in_jdk(catalog, frame))
        && (is_named || frames.iter().any(is_in))
}
