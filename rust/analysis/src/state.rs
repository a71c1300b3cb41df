//! Why some blocked time passed: what the owner was at, or what kept the next thread from a free lock.

use evtrace_format::{Catalog, Method, StackId};

use crate::frames;

/// That of an owner's thread. For a handoff, it is that of the thread which was to have the lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum State {
    /// The trace does not tell.
    #[default]
    Unknown,
    /// Only for a handoff: the thread was being woken, which takes its time on an idle machine too.
    Waking,
    /// Ready, but kept off the cores by other threads or, for an owner, a quota.
    NoCore,
    /// Only for a handoff: the process had used up its quota of CPU time.
    Quota,
    /// Only for a handoff: a virtual thread had no carrier.
    NoCarrier,
    /// Stopped by a collection or another safepoint.
    Paused,
    /// On a core.
    Running,
    /// In `Thread.sleep`.
    Sleeping,
    /// Off the cores, in a read, a write or another call to the system.
    Io,
    /// Waiting for another lock.
    Blocked,
    /// Waiting for work or a result.
    Waiting,
    /// It has left the code that took the lock, so what it does is beside the point.
    Leaked,
}

/// What is known of a share of a wait, beside its owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Doing {
    /// The owner's stack, by samples. For a handoff, that of the release before it.
    pub stack: StackId,
    /// The owner's state, or the cause of a handoff.
    pub state: State,
}

impl State {
    /// Those that a handoff can have, in the order of their numbers.
    pub(crate) const OF_HANDOFFS: [Self; 6] =
        [Self::Unknown, Self::Waking, Self::NoCore, Self::Quota, Self::NoCarrier, Self::Paused];

    /// As reports have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "[unknown]",
            Self::Waking => "waking",
            Self::NoCore => "no-core",
            Self::Quota => "quota",
            Self::NoCarrier => "no-carrier",
            Self::Paused => "paused",
            Self::Running => "running",
            Self::Sleeping => "sleeping",
            Self::Io => "io",
            Self::Blocked => "blocked",
            Self::Waiting => "waiting",
            Self::Leaked => "[leaked]",
        }
    }

    /// What a sampled stack looks like. Only the kernel knows whether the thread had a core.
    pub(crate) fn of_stack(stack: StackId, catalog: &Catalog) -> Self {
        const SYSTEM: [&str; 9] = [
            "sun.nio.ch.",
            "sun.nio.fs.",
            "java.io.File",
            "java.io.RandomAccessFile",
            "java.io.UnixFileSystem",
            "java.net.Inet4AddressImpl",
            "java.net.Inet6AddressImpl",
            "java.nio.MappedMemoryUtils",
            "java.lang.ProcessImpl",
        ];
        const LOCKS: [&str; 2] = ["java.util.concurrent.locks.Reentrant", "java.util.concurrent.locks.StampedLock"];
        let methods = frames::all(catalog, stack).iter().filter_map(|frame| catalog.method(frame.method));
        let Some(top) = methods.clone().next() else { return Self::Unknown };
        let in_jdk = methods.take_while(|method| frames::is_of_jdk(&method.class));
        let is_in = |method: &Method, classes: &[&str]| classes.iter().any(|class| method.class.starts_with(class));
        if top.is_leaked() {
            Self::Leaked
        } else if in_jdk.clone().any(|method| method.class == "java.lang.Thread" && method.name.starts_with("sleep")) {
            Self::Sleeping
        } else if !is_parked(top) {
            match frames::all(catalog, stack)[0].line {
                _ if is_in(top, &SYSTEM) => Self::Io,
                // A native method may do anything.
                0 => Self::Unknown,
                _ => Self::Running,
            }
        } else if in_jdk.clone().any(|method| is_in(method, &LOCKS)) {
            Self::Blocked
        } else if in_jdk.clone().any(|method| is_in(method, &["sun.nio.ch."])) {
            // A virtual thread parks to read.
            Self::Io
        } else {
            Self::Waiting
        }
    }
}

fn is_parked(Method { class, name, .. }: &Method) -> bool {
    match class.as_str() {
        "java.lang.Object" => name.starts_with("wait"),
        "jdk.internal.misc.Unsafe" | "java.util.concurrent.locks.LockSupport" => name.starts_with("park"),
        "java.lang.VirtualThread" => name.starts_with("park") || ["yieldContinuation", "mount"].contains(&&**name),
        _ => class == "jdk.internal.vm.Continuation",
    }
}
