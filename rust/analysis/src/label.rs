//! The values of aspects. They are compared here, and spelled by whoever shows them.

use std::rc::Rc;

use evtrace_format::{Catalog, Cause, Frame, Lock, LockId, LockKind, MethodId, ProcessId, StackId, TextId, ThreadId};

use crate::aspect::Subject;
use crate::{Aspect, State, frames};

/// What a row has for one [`Aspect`]. Its ids are those of the catalog that it was made with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// Anything that the trace does not tell.
    Unknown,
    /// In place of an owner, while the lock is free and its waiter not yet running.
    Handoff,
    /// In place of the waker, for a wait for work that no thread ended.
    Nobody,
    /// In place of the code that released a lock, if the lock is leaked.
    Leaked,
    /// In place of the code that held a pool, while that made a new item.
    Creating,
    /// In place of a caller or an entry, if the stack has none; and of the cause of a handoff, while the lock is held.
    NoCaller,
    /// In place of a phase, for the part of a compilation that lies in none.
    NoPhase,
    /// In place of the outer frames of a stack that was cut.
    Truncated,
    /// A lock's class, the number of its trace, and its number in that. A blocker has zero for both.
    Lock(Rc<str>, u32, u64),
    /// A sort of lock.
    Kind(LockKind),
    /// The sort of a mutex within the JVM.
    VmMutex,
    /// A sort of wait for work.
    Cause(Cause),
    /// An owner's state or a handoff's cause, which is known.
    State(State),
    /// The class of a lock or of an object, or the field that holds a lock.
    Class(Rc<str>),
    /// The threads that have this name.
    Thread(Rc<str>),
    /// Any other name from the trace: of a group of threads, a compiler, a phase or a reason.
    Name(Rc<str>),
    /// The tier of a compilation.
    Tier(u32),
    /// A class, and its method.
    Method(Rc<str>, Rc<str>),
    /// A line of a method.
    Line(Frame),
    /// A line, and the JDK's method that it calls.
    Call(Frame, MethodId),
    /// A stack that has frames.
    Stack(StackId),
    /// A traced JVM.
    Process(ProcessId),
}

impl Label {
    /// Whether it stands in place of a name.
    pub fn is_placeholder(&self) -> bool {
        matches!(
            self,
            Self::Unknown
                | Self::Handoff
                | Self::Nobody
                | Self::Leaked
                | Self::Creating
                | Self::NoCaller
                | Self::NoPhase
                | Self::Truncated
        )
    }

    /// A lock's own label. Like the others here, it is [`Self::Unknown`] if the catalog lacks the id.
    pub fn lock(id: LockId, catalog: &Catalog) -> Self {
        let Some((lock, trace)) = catalog.lock(id).zip(catalog.trace_of(id)) else { return Self::Unknown };
        let serial = lock.serial % Lock::VM_SERIAL;
        Self::Lock(lock.class.as_str().into(), if serial == 0 { 0 } else { trace }, serial)
    }

    /// What the source calls a lock, or else its class. A name may come only later in a trace.
    pub fn lock_name(id: LockId, catalog: &Catalog) -> Self {
        let named = catalog.lock(id).filter(|lock| !lock.name.is_empty());
        named.map_or_else(|| Self::lock_class(id, catalog), |lock| Self::Class(lock.name.as_str().into()))
    }

    /// The class of a lock.
    pub fn lock_class(id: LockId, catalog: &Catalog) -> Self {
        catalog.lock(id).map_or(Self::Unknown, |lock| Self::Class(lock.class.as_str().into()))
    }

    /// The sort of a lock.
    pub fn kind(id: LockId, catalog: &Catalog) -> Self {
        catalog.lock(id).map_or(Self::Unknown, |it| if it.is_vm_lock() { Self::VmMutex } else { Self::Kind(it.kind) })
    }

    /// A thread, by its name. One that has none is given one, which patterns match and groups shorten like any other.
    pub fn thread(id: ThreadId, catalog: &Catalog) -> Self {
        let Some(thread) = catalog.thread(id) else { return Self::Unknown };
        let made_up = || format!("{}#{}", if thread.is_virtual { "virtual" } else { "unnamed" }, thread.java_id);
        Self::Thread(if thread.name.is_empty() { made_up().into() } else { thread.name.as_str().into() })
    }

    /// That name without its numbers.
    pub fn thread_group(id: ThreadId, catalog: &Catalog) -> Self {
        let Self::Thread(name) = Self::thread(id, catalog) else { return Self::Unknown };
        Self::Name(without_numbers(&name).into())
    }

    /// A method, whatever its file.
    pub fn method(id: MethodId, catalog: &Catalog) -> Self {
        match catalog.method(id) {
            None => Self::Unknown,
            Some(method) => Self::stand_in(method)
                .unwrap_or_else(|| Self::Method(method.class.as_str().into(), method.name.as_str().into())),
        }
    }

    /// What a method stands for, if it is none of the program's.
    pub(crate) fn stand_in(method: &evtrace_format::Method) -> Option<Self> {
        if method.is_leaked() { Some(Self::Leaked) } else { method.is_creating().then_some(Self::Creating) }
    }

    /// A frame's line. Without a file, all lines of a method are one.
    pub fn line(frame: Frame, catalog: &Catalog) -> Self {
        let Some(method) = catalog.method(frame.method) else { return Self::Unknown };
        if let Some(label) = Self::stand_in(method) {
            return label;
        }
        Self::Line(if method.file.is_empty() { Frame { line: 0, ..frame } } else { frame })
    }

    /// A stack.
    pub fn stack(id: StackId, catalog: &Catalog) -> Self {
        match frames::all(catalog, id) {
            [] => Self::Unknown,
            [only] => catalog.method(only.method).and_then(Self::stand_in).unwrap_or(Self::Stack(id)),
            _ => Self::Stack(id),
        }
    }

    /// What a thread with this stack was doing: its [`Aspect::OwnerActivityLine`].
    pub fn activity(id: StackId, catalog: &Catalog) -> Self {
        let subject = Subject::of(ThreadId::UNKNOWN, id);
        subject.label(Aspect::OwnerActivityLine, frames::all(catalog, id), catalog).unwrap_or(Self::Unknown)
    }

    /// An owner's state, or a handoff's cause.
    pub fn state(state: State) -> Self {
        match state {
            State::Unknown => Self::Unknown,
            State::Leaked => Self::Leaked,
            _ => Self::State(state),
        }
    }

    /// A text of the trace.
    pub fn name(id: TextId, catalog: &Catalog) -> Self {
        catalog.text(id).map_or(Self::Unknown, |name| Self::Name(name.into()))
    }

    /// The lines of a stack, outermost first. Any other label is its own only frame.
    pub fn frames(&self, catalog: &Catalog) -> Vec<Self> {
        let &Self::Stack(id) = self else { return vec![self.clone()] };
        let cut = catalog.stack(id).filter(|stack| stack.truncated).map(|_| Self::Truncated);
        let line = |&frame: &Frame| catalog.method(frame.method).map_or(Self::Unknown, |_| Self::Line(frame));
        cut.into_iter().chain(frames::all(catalog, id).iter().rev().map(line)).collect()
    }
}

/// Turns `pool-1-thread-12` into `pool-thread`.
fn without_numbers(name: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_lose_their_numbers() {
        let names = ["pool-1-thread-12", "worker-7", "worker7", "virtual#31", "main", "42", "Signal Dispatcher"];
        let groups = ["pool-thread", "worker", "worker", "virtual", "main", "42", "Signal Dispatcher"];
        assert_eq!(names.map(without_numbers), groups);
    }
}
