//! Tells the frames of the program from those of a lock and of the JDK.

use evtrace_format::{Catalog, Frame, LockId, LockKind, Method, StackId};

/// A stack's frames, innermost first.
pub fn all(catalog: &Catalog, id: StackId) -> &[Frame] {
    catalog.stack(id).map_or(&[], |stack| &stack.frames)
}

/// A stack's frames from the innermost that is outside the lock's own implementation. If there is
/// no such frame, only the outermost.
pub fn locking(catalog: &Catalog, stack: StackId, lock: LockId) -> &[Frame] {
    let frames = all(catalog, stack);
    if let Some(pool) = catalog.lock(lock).filter(|lock| lock.kind == LockKind::Pool) {
        return &frames[crate::pools::inner_frames(catalog, frames, &pool.class).min(frames.len().saturating_sub(1))..];
    }
    let synchronizer = catalog.lock(lock).filter(|lock| lock.kind == LockKind::Lock).map(|lock| lock.class.as_str());
    let inside =
        |frame: &&Frame| catalog.method(frame.method).is_some_and(|method| implements_lock(method, synchronizer));
    &frames[frames.iter().take_while(inside).count().min(frames.len().saturating_sub(1))..]
}

/// The same for an owner that is anywhere within its hold. A borrower is then in no method of the pool.
pub fn holding(catalog: &Catalog, stack: StackId, lock: LockId) -> &[Frame] {
    match catalog.lock(lock) {
        Some(pool) if pool.kind == LockKind::Pool => all(catalog, stack),
        _ => locking(catalog, stack, lock),
    }
}

/// Whether a frame's method is part of the JDK.
pub fn is_in_jdk(catalog: &Catalog, frame: Frame) -> bool {
    catalog.method(frame.method).is_some_and(|method| is_of_jdk(&method.class))
}

/// Whether a class, or a member of one, is part of the JDK.
pub fn is_of_jdk(name: &str) -> bool {
    ["java.", "javax.", "jdk.", "sun."].iter().any(|package| name.starts_with(package))
}

/// Whether a thread that is blocked here has been waiting for `notify` or `signal`, and wants its lock back.
pub fn is_waking(catalog: &Catalog, stack: StackId) -> bool {
    let methods = all(catalog, stack).iter().filter_map(|frame| catalog.method(frame.method));
    methods.take_while(|method| implements_lock(method, None)).any(|Method { class, name, .. }| {
        class == "java.lang.Object" && name.starts_with("wait")
            || class.ends_with("$ConditionObject") && name.starts_with("await")
    })
}

/// `synchronizer` is the class of a `java.util.concurrent` lock, or of one that a program wrote.
fn implements_lock(Method { class, name, .. }: &Method, synchronizer: Option<&str>) -> bool {
    const MACHINERY: [&str; 7] = [
        "java.util.concurrent.locks.",
        "java.util.concurrent.Semaphore",
        "java.lang.Access",
        "java.lang.System$",
        "jdk.internal.misc.Unsafe",
        "jdk.internal.misc.VirtualThreads",
        "sun.evtracing.",
    ];
    const VERBS: [&str; 6] = ["lock", "unlock", "trylock", "acquire", "tryacquire", "release"];
    let in_jdk = MACHINERY.iter().any(|prefix| class.starts_with(prefix))
        || class == "java.lang.Object" && (name.starts_with("wait") || name.starts_with("notify"))
        || class == "java.lang.VirtualThread" && name.contains("park")
        || class == "java.util.concurrent.ForkJoinPool" && name.ends_with("anagedBlock");
    // A program's lock is its synchronizer, and the locking methods of the class around that.
    let wraps = |synchronizer: &str| {
        let name = name.to_ascii_lowercase();
        let is_verb = |verb: &&str| name.strip_prefix(verb).is_some_and(|rest| ["", "interruptibly"].contains(&rest));
        synchronizer.rsplit_once('$').is_some_and(|(outer, _)| outer == class) && VERBS.iter().any(is_verb)
    };
    in_jdk || synchronizer.is_some_and(|synchronizer| synchronizer == class || wraps(synchronizer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lock_itself_is_skipped() {
        let inside = |class: &str, name: &str| {
            implements_lock(
                &Method { class: class.into(), name: name.into(), file: String::new() },
                Some("p.Mutex$Sync"),
            )
        };
        assert!(inside("java.util.concurrent.locks.ReentrantLock", "unlock"));
        assert!(inside("p.Mutex$Sync", "take") && inside("p.Mutex", "lockInterruptibly"));
        assert!(!inside("p.Mutex", "lockedUpdate") && !inside("p.Other", "lock"));
        assert!(!inside("java.util.concurrent.ArrayBlockingQueue", "take"));
    }
}
