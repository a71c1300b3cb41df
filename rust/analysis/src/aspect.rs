//! The things by which waits can be grouped.

use evtrace_format::{Catalog, LockId, StackId, ThreadId};

use crate::names;

/// One part of a row's key. `docs/reports.md` has an example of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// The lock itself.
    Lock,
    /// Its class.
    LockClass,
    /// The sort of lock, or of wait.
    Kind,
    /// The waiting thread's name.
    Thread,
    /// That name without its numbers.
    ThreadGroup,
    /// The method that waits.
    Method,
    /// That method, with its file and line.
    Line,
    /// The nearest caller of that method that is not part of the JDK, with its file and line.
    Caller,
    /// The waiting thread's stack.
    Stack,
    /// The name of the thread that held the lock.
    Owner,
    /// The method that released the lock.
    OwnerMethod,
    /// That method, with its file and line.
    OwnerLine,
    /// The nearest caller of that method that is not part of the JDK, with its file and line.
    OwnerCaller,
    /// The owner's stack at the release.
    OwnerStack,
}

impl Aspect {
    /// Every aspect, with its name on the command line.
    pub const ALL: [(&'static str, Self); 14] = [
        ("lock", Self::Lock),
        ("lock-class", Self::LockClass),
        ("kind", Self::Kind),
        ("thread", Self::Thread),
        ("thread-group", Self::ThreadGroup),
        ("method", Self::Method),
        ("line", Self::Line),
        ("caller", Self::Caller),
        ("stack", Self::Stack),
        ("owner", Self::Owner),
        ("owner-method", Self::OwnerMethod),
        ("owner-line", Self::OwnerLine),
        ("owner-caller", Self::OwnerCaller),
        ("owner-stack", Self::OwnerStack),
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, aspect)| *aspect == self).map_or("", |(name, _)| name)
    }

    /// Whether it describes the owner, and not the waiter or the lock.
    pub fn is_about_owner(self) -> bool {
        matches!(self, Self::Owner | Self::OwnerMethod | Self::OwnerLine | Self::OwnerCaller | Self::OwnerStack)
    }

    /// Keeps only those of `subject`'s ids that its label depends on.
    pub(crate) fn narrow(self, subject: Subject) -> Subject {
        let Subject { lock, thread, stack } = subject;
        match self {
            Self::Lock | Self::LockClass | Self::Kind => Subject { lock, ..Subject::default() },
            Self::Thread | Self::ThreadGroup | Self::Owner => Subject { thread, ..Subject::default() },
            Self::Stack | Self::OwnerStack => Subject { stack, ..Subject::default() },
            _ => Subject { lock, stack, ..Subject::default() },
        }
    }

    pub(crate) fn label(self, Subject { lock, thread, stack }: Subject, catalog: &Catalog) -> Option<String> {
        let locking = || names::locking_frames(catalog, stack, lock);
        match self {
            Self::Lock => names::lock(catalog, lock),
            Self::LockClass => catalog.lock(lock).map(|lock| lock.class.clone()),
            Self::Kind => catalog.lock(lock).map(|lock| lock.kind.name().into()),
            Self::Thread | Self::Owner => names::thread(catalog, thread),
            Self::ThreadGroup => names::thread(catalog, thread).map(|name| names::without_numbers(&name)),
            Self::Method | Self::OwnerMethod => names::method(catalog, *locking().first()?),
            Self::Line | Self::OwnerLine => names::line(catalog, *locking().first()?),
            Self::Caller | Self::OwnerCaller => {
                let callers = locking().get(1..)?;
                let own = callers.iter().find(|&&frame| !names::is_in_jdk(catalog, frame));
                own.map_or(Some(names::NO_CALLER.into()), |&frame| names::line(catalog, frame))
            }
            Self::Stack | Self::OwnerStack => names::folded(catalog, stack),
        }
    }
}

/// A waiter or an owner, with the lock.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub lock: LockId,
    pub thread: ThreadId,
    pub stack: StackId,
}
