//! The things by which events can be grouped.

use evtrace_format::{Catalog, Frame, LockId, StackId, ThreadId};

use crate::keys::keep_if;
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
    /// The owner's stack while it held the lock, by samples.
    OwnerActivity,
    /// The innermost line of that stack that is not part of the JDK, and what it called in the JDK.
    OwnerActivityLine,
    /// The class of an allocated object.
    Class,
    /// A just-in-time compiler.
    Compiler,
    /// The tier of a compilation.
    Tier,
    /// A phase of a compilation.
    Phase,
    /// The name of the thread at the end of the chain: the owner or, while that was blocked itself, its root owner.
    RootOwner,
    /// The method in which that thread released its lock.
    RootOwnerMethod,
    /// That thread's stack at the release.
    RootOwnerStack,
    /// The traced JVM.
    Process,
}

impl Aspect {
    /// Every aspect, with its name on the command line.
    pub const ALL: [(&'static str, Self); 24] = [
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
        ("owner-activity", Self::OwnerActivity),
        ("owner-activity-line", Self::OwnerActivityLine),
        ("root-owner", Self::RootOwner),
        ("root-owner-method", Self::RootOwnerMethod),
        ("root-owner-stack", Self::RootOwnerStack),
        ("class", Self::Class),
        ("compiler", Self::Compiler),
        ("tier", Self::Tier),
        ("phase", Self::Phase),
        ("process", Self::Process),
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, aspect)| *aspect == self).map_or("", |(name, _)| name)
    }

    /// Whether it describes the owner, and not the waiter or the lock.
    pub fn is_about_owner(self) -> bool {
        AspectSet::OWNER.has(AspectSet::of(&[self]))
    }

    /// Whether it describes the end of a chain of blocked threads.
    pub fn is_about_root(self) -> bool {
        AspectSet::ROOT.has(AspectSet::of(&[self]))
    }

    /// Whether a [`Table`](crate::Table) of waits knows it.
    pub fn is_about_waits(self) -> bool {
        !matches!(self, Self::Class | Self::Compiler | Self::Tier | Self::Phase)
    }

    /// The label of a waiter or an owner.
    pub(crate) fn label(self, subject: Subject, catalog: &Catalog) -> Option<String> {
        self.label_from(subject, names::locking_frames(catalog, subject.stack, subject.lock), catalog)
    }

    /// The label of a sample, in which every frame counts.
    pub(crate) fn label_of_sample(self, subject: Subject, catalog: &Catalog) -> Option<String> {
        self.label_from(subject, names::frames(catalog, subject.stack), catalog)
    }

    fn label_from(
        self,
        Subject { lock, thread, stack }: Subject,
        frames: &[Frame],
        catalog: &Catalog,
    ) -> Option<String> {
        match self {
            Self::Lock => names::lock(catalog, lock),
            Self::LockClass => catalog.lock(lock).map(|lock| lock.class.clone()),
            Self::Kind => catalog.lock(lock).map(|lock| lock.kind_name().into()),
            Self::Thread | Self::Owner | Self::RootOwner => names::thread(catalog, thread),
            Self::ThreadGroup => names::thread(catalog, thread).map(|name| names::without_numbers(&name)),
            Self::Method | Self::OwnerMethod | Self::RootOwnerMethod => names::method(catalog, *frames.first()?),
            Self::Line | Self::OwnerLine => names::line(catalog, *frames.first()?),
            Self::Caller | Self::OwnerCaller => {
                let own = frames.get(1..)?.iter().find(|&&frame| !names::is_in_jdk(catalog, frame));
                own.map_or(Some(names::NO_CALLER.into()), |&frame| names::line(catalog, frame))
            }
            Self::Stack | Self::OwnerStack | Self::RootOwnerStack => names::folded(catalog, stack),
            _ => None,
        }
    }
}

/// Some aspects, in no order.
#[derive(Clone, Copy)]
pub(crate) struct AspectSet(u32);

impl AspectSet {
    pub const ACTIVITY: Self = Self::of(&[Aspect::OwnerActivity, Aspect::OwnerActivityLine]);
    const OWNER_FRAME: Self = Self::of(&[Aspect::OwnerMethod, Aspect::OwnerLine, Aspect::OwnerCaller]);
    const FRAME: Self = Self::of(&[Aspect::Method, Aspect::Line, Aspect::Caller]);

    pub const BY_THREAD: Self = Self::of(&[Aspect::Thread, Aspect::ThreadGroup]);
    pub const BY_STACK: Self = Self::FRAME.and(&[Aspect::Stack]);
    pub const BY_OWNER_THREAD: Self = Self::of(&[Aspect::Owner]);
    pub const BY_OWNER_STACK: Self = Self::OWNER_FRAME.and(&[Aspect::OwnerStack]);
    /// Which frames are the lock's own depends on the lock.
    pub const BY_LOCK: Self =
        Self(Self::FRAME.0 | Self::OWNER_FRAME.0).and(&[Aspect::Lock, Aspect::LockClass, Aspect::Kind]);
    pub const OWNER: Self = Self(Self::BY_OWNER_THREAD.0 | Self::BY_OWNER_STACK.0 | Self::ACTIVITY.0);
    pub const BY_ROOT_THREAD: Self = Self::of(&[Aspect::RootOwner]);
    pub const BY_ROOT_STACK: Self = Self::of(&[Aspect::RootOwnerMethod, Aspect::RootOwnerStack]);
    pub const ROOT: Self = Self(Self::BY_ROOT_THREAD.0 | Self::BY_ROOT_STACK.0);
    pub const PROCESS: Self = Self::of(&[Aspect::Process]);

    pub const fn of(aspects: &[Aspect]) -> Self {
        Self(0).and(aspects)
    }

    const fn and(self, aspects: &[Aspect]) -> Self {
        match aspects {
            [] => self,
            [first, rest @ ..] => Self(self.0 | 1 << *first as u32).and(rest),
        }
    }

    /// Whether it has any of the others.
    #[inline]
    pub fn has(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }
}

/// A thread at some place, with the lock that it waits for or holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub lock: LockId,
    pub thread: ThreadId,
    pub stack: StackId,
}

impl Subject {
    /// One that has nothing to do with a lock.
    pub fn of(thread: ThreadId, stack: StackId) -> Self {
        Self { lock: LockId::UNKNOWN, thread, stack }
    }

    /// Keeps only the ids that the labels of these aspects depend on.
    #[inline]
    pub fn narrow(self, aspects: AspectSet) -> Self {
        Self {
            lock: keep_if(aspects.has(AspectSet::BY_LOCK), self.lock),
            thread: keep_if(aspects.has(AspectSet::BY_THREAD), self.thread),
            stack: keep_if(aspects.has(AspectSet::BY_STACK), self.stack),
        }
    }
}
