//! How locks, threads and stacks are spelled in reports. `None` means [`UNKNOWN`].

use evtrace_format::{Catalog, Frame, Lock, LockId, LockKind, Method, MethodId, Process, ProcessId, StackId, ThreadId};

/// In place of an owner, while the lock is free and its waiter not yet running.
pub const HANDOFF: &str = "[handoff]";

/// In place of anything that the trace does not tell.
pub const UNKNOWN: &str = "[unknown]";

/// In place of the waker, for a wait for work that no thread ended.
pub const NOBODY: &str = "[nobody]";

/// In place of a caller, if there is none outside the JDK.
pub const NO_CALLER: &str = "[none]";

/// In place of a phase, for the part of a compilation that lies in none.
pub const NO_PHASE: &str = "[other]";

/// In place of the outer frames of a stack that was cut.
pub const TRUNCATED: &str = "[truncated]";

/// A lock as `pkg.Class#3`. In the second and later traces of a catalog it is `pkg.Class#2.3`.
pub fn lock(catalog: &Catalog, id: LockId) -> Option<String> {
    let lock = catalog.lock(id)?;
    Some(match (lock.serial % Lock::VM_SERIAL, catalog.trace_of(id)?) {
        (0, _) => lock.class.clone(),
        (serial, ..=1) => format!("{}#{serial}", lock.class),
        (serial, trace) => format!("{}#{trace}.{serial}", lock.class),
    })
}

/// A thread's name or, if it has none, its id.
pub fn thread(catalog: &Catalog, id: ThreadId) -> Option<String> {
    let thread = catalog.thread(id)?;
    Some(match (thread.name.is_empty(), thread.is_virtual) {
        (false, _) => thread.name.clone(),
        (true, true) => format!("virtual#{}", thread.java_id),
        (true, false) => format!("unnamed#{}", thread.java_id),
    })
}

/// A process as `Shop (pid 4711, host-a/app.evt)`. Its trace tells it from one with the same id on another host.
pub fn process(catalog: &Catalog, id: ProcessId) -> Option<String> {
    let Process { program, pid, trace, .. } = catalog.process(id)?;
    let comma = if trace.is_empty() { "" } else { ", " };
    Some(format!("{program} (pid {pid}{comma}{trace})").trim_start().into())
}

/// Turns `pool-1-thread-12` into `pool-thread`.
pub fn without_numbers(name: &str) -> String {
    let is_separator = |character: char| "-_#.: ".contains(character);
    let mut group = String::new();
    for part in name.split(|character: char| character.is_ascii_digit()) {
        let joined = group.is_empty() || group.ends_with(is_separator);
        group.push_str(if joined { part.trim_start_matches(is_separator) } else { part });
    }
    let numbered = name.contains(|character: char| character.is_ascii_digit());
    let group = group.trim_end_matches(is_separator);
    if numbered && !group.is_empty() { group.into() } else { name.into() }
}

/// A frame as `pkg.Class.method`.
pub fn method(catalog: &Catalog, frame: Frame) -> Option<String> {
    method_of(catalog, frame.method)
}

/// A method as `pkg.Class.method`.
pub fn method_of(catalog: &Catalog, id: MethodId) -> Option<String> {
    let Method { class, name, .. } = catalog.method(id)?;
    Some(if class.is_empty() { name.clone() } else { format!("{class}.{name}") })
}

/// The innermost line of a stack that is not part of the JDK, and the JDK's method that it called, as
/// `p.Shop.fetch(Shop.java:7) in java.net.Socket.connect`. Without such a line, the innermost of all.
pub fn activity(catalog: &Catalog, id: StackId) -> Option<String> {
    let frames = frames(catalog, id);
    let own = frames.iter().position(|&frame| !is_in_jdk(catalog, frame)).unwrap_or(0);
    let line = line(catalog, *frames.get(own)?)?;
    let called = own.checked_sub(1).and_then(|callee| method(catalog, frames[callee]));
    Some(called.map_or(line.clone(), |called| format!("{line} in {called}")))
}

/// A stack's frames, innermost first.
pub fn frames(catalog: &Catalog, id: StackId) -> &[Frame] {
    catalog.stack(id).map_or(&[], |stack| &stack.frames)
}

/// A frame as `pkg.Class.method(File.java:12)`, as in a Java stack trace.
pub fn line(catalog: &Catalog, frame: Frame) -> Option<String> {
    let Method { class, name, file } = catalog.method(frame.method)?;
    Some(match (file.as_str(), frame.line) {
        ("", _) => format!("{class}.{name}(Unknown Source)"),
        (_, 0) => format!("{class}.{name}({file})"),
        (_, line) => format!("{class}.{name}({file}:{line})"),
    })
}

/// A stack as `pkg.Class.method:line;...`, outermost first.
pub fn folded(catalog: &Catalog, id: StackId) -> Option<String> {
    let stack = catalog.stack(id).filter(|stack| !stack.frames.is_empty())?;
    let frame = |&frame: &Frame| method(catalog, frame).map_or(UNKNOWN.into(), |name| format!("{name}:{}", frame.line));
    let frames = stack.truncated.then(|| TRUNCATED.into()).into_iter().chain(stack.frames.iter().rev().map(frame));
    Some(frames.collect::<Vec<String>>().join(";"))
}

/// A stack's frames from the innermost that is outside the lock's own implementation. If there is
/// no such frame, only the outermost.
pub fn locking_frames(catalog: &Catalog, stack: StackId, lock: LockId) -> &[Frame] {
    let frames = frames(catalog, stack);
    let synchronizer = catalog.lock(lock).filter(|lock| lock.kind == LockKind::Lock).map(|lock| lock.class.as_str());
    let inside =
        |frame: &&Frame| catalog.method(frame.method).is_some_and(|method| implements_lock(method, synchronizer));
    &frames[frames.iter().take_while(inside).count().min(frames.len().saturating_sub(1))..]
}

/// Whether a frame's method is part of the JDK.
pub fn is_in_jdk(catalog: &Catalog, frame: Frame) -> bool {
    let in_jdk = |class: &str| ["java.", "javax.", "jdk.", "sun."].iter().any(|package| class.starts_with(package));
    catalog.method(frame.method).is_some_and(|method| in_jdk(&method.class))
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
    fn groups_lose_their_numbers() {
        let names = ["pool-1-thread-12", "worker-7", "worker7", "virtual#31", "main", "42", "Signal Dispatcher"];
        let groups = ["pool-thread", "worker", "worker", "virtual", "main", "42", "Signal Dispatcher"];
        assert_eq!(names.map(without_numbers), groups);
    }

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
