//! The things by which events can be grouped. All else that is known of an aspect follows from its line in the table.

use evtrace_format::{Catalog, Frame, LockId, StackId, ThreadId};

use crate::keys::keep_if;
use crate::{Label, Source, frames};

macro_rules! aspects {
    ($($(#[$doc:meta])* $aspect:ident $name:literal: $whose:ident $what:ident in $($source:ident)|*,)*) => {
        /// One part of a row's key. `docs/reports.md` has an example of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Aspect {
            $($(#[$doc])* $aspect,)*
        }

        impl Aspect {
            /// Every aspect.
            pub const ALL: &[Self] = &[$(Self::$aspect),*];
        }

        const ASPECTS: &[(&str, Whose, What, &[Source])] =
            &[$(($name, Whose::$whose, What::$what, &[$(Source::$source),*])),*];
    };
}

aspects! {
    /// The lock itself.
    Lock "lock": Own Lock in Locks | Waits,
    /// Its class.
    LockClass "lock-class": Own LockClass in Locks | Waits,
    /// The sort of lock, or of wait.
    Kind "kind": Own Kind in Locks | Waits,
    /// The waiting thread's name.
    Thread "thread": Own Thread in Locks | Waits | Alloc | Methods,
    /// That name without its numbers.
    ThreadGroup "thread-group": Own ThreadGroup in Locks | Waits | Alloc | Methods,
    /// The method that waits.
    Method "method": Own Method in Locks | Waits | Alloc | Methods | Compiler,
    /// That method, with its file and line.
    Line "line": Own Line in Locks | Waits | Alloc | Methods,
    /// The nearest caller of that method that is not part of the JDK, with its file and line.
    Caller "caller": Own Caller in Locks | Waits | Alloc | Methods,
    /// The waiting thread's stack.
    Stack "stack": Own Stack in Locks | Waits | Alloc | Methods,
    /// The name of the thread that held the lock.
    Owner "owner": Owner Thread in Locks | Waits,
    /// The method that released the lock.
    OwnerMethod "owner-method": Owner Method in Locks | Waits,
    /// That method, with its file and line.
    OwnerLine "owner-line": Owner Line in Locks | Waits,
    /// The nearest caller of that method that is not part of the JDK, with its file and line.
    OwnerCaller "owner-caller": Owner Caller in Locks | Waits,
    /// The owner's stack at the release.
    OwnerStack "owner-stack": Owner Stack in Locks | Waits,
    /// The owner's stack while it held the lock, by samples.
    OwnerActivity "owner-activity": Activity Stack in Locks | Waits,
    /// The innermost line of that stack that is not part of the JDK, and what it called in the JDK.
    OwnerActivityLine "owner-activity-line": Activity Deed in Locks | Waits,
    /// The name of the thread at the end of the chain: the owner or, while that was blocked itself, its root owner.
    RootOwner "root-owner": Root Thread in Locks,
    /// The method in which that thread released its lock.
    RootOwnerMethod "root-owner-method": Root Method in Locks,
    /// That thread's stack at the release.
    RootOwnerStack "root-owner-stack": Root Stack in Locks,
    /// The class of an allocated object.
    Class "class": Own Class in Alloc,
    /// A just-in-time compiler.
    Compiler "compiler": Own Compiler in Compiler,
    /// The tier of a compilation.
    Tier "tier": Own Tier in Compiler,
    /// A phase of a compilation.
    Phase "phase": Own Phase in Compiler,
    /// The traced JVM.
    Process "process": Own Process in Locks | Waits | Alloc | Methods | Compiler,
}

/// Whom an aspect describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whose {
    /// The event itself: the waiter and its lock, a sample, or a compilation.
    Own,
    /// The owner, at its release.
    Owner,
    /// The owner, while it held the lock.
    Activity,
    /// The end of the chain of blocked threads.
    Root,
}

/// What an aspect says of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum What {
    Lock,
    LockClass,
    Kind,
    Thread,
    ThreadGroup,
    Method,
    Line,
    Caller,
    Deed,
    Stack,
    Class,
    Compiler,
    Tier,
    Phase,
    Process,
}

impl What {
    /// The facts that its labels depend on. Which frames are the lock's own depends on the lock.
    fn needs(self) -> &'static [Self] {
        match self {
            Self::LockClass | Self::Kind => &[Self::Lock],
            Self::ThreadGroup => &[Self::Thread],
            Self::Method | Self::Line => &[Self::Lock, Self::Method],
            Self::Caller => &[Self::Lock, Self::Stack],
            Self::Deed => &[Self::Stack],
            _ => &[],
        }
    }

    /// `frames` are those of the subject's stack that count. `None` is unknown.
    pub fn label(self, Subject { lock, thread, stack }: Subject, frames: &[Frame], catalog: &Catalog) -> Option<Label> {
        let is_own = |frame: &Frame| !frames::is_in_jdk(catalog, *frame);
        Some(match self {
            Self::Lock => Label::lock(lock, catalog),
            Self::LockClass => Label::lock_class(lock, catalog),
            Self::Kind => {
                catalog.lock(lock).map(|it| if it.is_vm_lock() { Label::VmMutex } else { Label::Kind(it.kind) })?
            }
            Self::Thread => Label::thread(thread, catalog),
            Self::ThreadGroup => Label::thread_group(thread, catalog),
            Self::Method => Label::method(frames.first()?.method, catalog),
            Self::Line => Label::line(*frames.first()?, catalog),
            Self::Caller => frames
                .get(1..)?
                .iter()
                .copied()
                .find(is_own)
                .map_or(Label::NoCaller, |frame| Label::line(frame, catalog)),
            Self::Deed => {
                let own = frames.iter().position(is_own).unwrap_or(0);
                match (Label::line(*frames.get(own)?, catalog), own.checked_sub(1)) {
                    (Label::Line(line), Some(callee)) => Label::Call(line, frames[callee].method),
                    (line, _) => line,
                }
            }
            Self::Stack => Label::stack(stack, catalog),
            Self::Class | Self::Compiler | Self::Tier | Self::Phase | Self::Process => return None,
        })
    }
}

impl Aspect {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        ASPECTS[self as usize].0
    }

    /// Whom it describes.
    pub fn whose(self) -> Whose {
        ASPECTS[self as usize].1
    }

    pub(crate) fn what(self) -> What {
        ASPECTS[self as usize].2
    }

    /// Whether its labels are whole stacks.
    pub fn is_stack(self) -> bool {
        self.what() == What::Stack
    }

    /// Whether the events of a source can be grouped by it.
    pub fn fits(self, source: Source) -> bool {
        ASPECTS[self as usize].3.contains(&source)
    }
}

/// The facts that the labels of some aspects depend on: a bit for each pair of [`Whose`] and [`What`].
#[derive(Clone, Copy)]
pub(crate) struct Needs([u32; 4]);

impl Needs {
    pub fn of(aspects: &[Aspect]) -> Self {
        let mut needs = [0; 4];
        for aspect in aspects {
            for what in aspect.what().needs().iter().chain([&aspect.what()]) {
                needs[aspect.whose() as usize] |= 1 << *what as u32;
            }
        }
        Self(needs)
    }

    #[inline]
    pub fn has(self, whose: Whose, what: What) -> bool {
        self.0[whose as usize] & 1 << what as u32 != 0
    }

    #[inline]
    pub fn has_any(self, whose: Whose) -> bool {
        self.0[whose as usize] != 0
    }

    #[inline]
    pub fn has_process(self) -> bool {
        self.has(Whose::Own, What::Process)
    }

    /// Whether one wait can be in several rows.
    #[inline]
    pub fn has_owner(self) -> bool {
        self.has_any(Whose::Owner) || self.has_any(Whose::Activity)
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

    /// Keeps only the ids that are needed of it in this role.
    #[inline]
    pub fn narrow(self, needs: Needs, whose: Whose) -> Self {
        Self {
            lock: keep_if(needs.has(whose, What::Lock), self.lock),
            thread: keep_if(needs.has(whose, What::Thread), self.thread),
            stack: keep_if(needs.has(whose, What::Stack) || needs.has(whose, What::Method), self.stack),
        }
    }

    /// The label of a waiter or an owner, for which the lock's own frames do not count.
    pub fn label(self, what: What, catalog: &Catalog) -> Option<Label> {
        what.label(self, frames::locking(catalog, self.stack, self.lock), catalog)
    }

    /// The label of a sample, in which every frame counts.
    pub fn label_of_sample(self, what: What, catalog: &Catalog) -> Option<Label> {
        what.label(self, frames::all(catalog, self.stack), catalog)
    }
}
