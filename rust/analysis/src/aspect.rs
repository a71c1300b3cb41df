//! The things by which events can be grouped. All else that is known of an aspect follows from its line in the table.

use evtrace_format::{Catalog, Frame, LockId, StackId, ThreadId};

use crate::keys::keep_if;
use crate::{Label, Source, entry, frames};

/// Each line has an aspect and its name, whom it describes, what it says of them, and its sources.
macro_rules! aspects {
    ($($(#[$doc:meta])* $aspect:ident $name:literal: $whose:ident $what:ident in $($source:ident)|*,)*) => {
        /// One part of a row's key. `docs/reports.md` has an example of each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Aspect {
            $($(#[$doc])* $aspect,)*
            /// The recording's label with this key, such as `x-threads`.
            RunLabel(&'static str),
        }

        impl Aspect {
            /// Every aspect but the labels.
            pub const ALL: &[Self] = &[$(Self::$aspect),*];

            /// Its row in the table. A label is a fact of the process.
            #[inline(always)]
            fn index(self) -> usize {
                enum Row { $($aspect,)* }
                match self {
                    $(Self::$aspect => Row::$aspect as usize,)*
                    Self::RunLabel(_) => Row::Process as usize,
                }
            }
        }

        const ASPECTS: &[(&str, Whose, Aspect, &[Source])] =
            &[$(($name, Whose::$whose, Aspect::$what, &[$(Source::$source),*])),*];
    };
}

aspects! {
    /// The lock itself.
    Lock "lock": Own Lock in Locks | Waits,
    /// What the source calls it, or else its class.
    LockName "lock-name": Own LockName in Locks | Waits,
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
    OwnerActivityLine "owner-activity-line": Activity OwnerActivityLine in Locks | Waits,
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
    /// The outermost method of the program's own code in the waiting thread's stack.
    Entry "entry": Own Entry in Locks | Waits | Alloc | Methods,
    /// The same in the owner's.
    OwnerEntry "owner-entry": Owner Entry in Locks | Waits,
    /// Whether the owner ran, had no core, slept, and so on.
    OwnerState "owner-state": Activity OwnerState in Locks,
    /// Why the lock stayed free.
    HandoffCause "handoff-cause": Activity OwnerState in Locks,
    /// The owner's method or, for a handoff, that of the release before it.
    ReleasedBy "released-by": Activity Method in Locks,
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

impl Aspect {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        if let Self::RunLabel(key) = self { key } else { ASPECTS[self.index()].0 }
    }

    /// Whom it describes.
    pub fn whose(self) -> Whose {
        ASPECTS[self.index()].1
    }

    /// The aspect that says the same of the event itself, if there is one.
    pub(crate) fn what(self) -> Self {
        ASPECTS[self.index()].2
    }

    /// What else its labels depend on. Which frames are the lock's own depends on the lock.
    fn facts(self) -> &'static [Self] {
        match self.what() {
            Self::LockName | Self::LockClass | Self::Kind => &[Self::Lock],
            Self::ThreadGroup => &[Self::Thread],
            Self::Method | Self::Line => &[Self::Lock, Self::Method],
            Self::Caller => &[Self::Lock, Self::Stack],
            Self::Entry => &[Self::Stack],
            _ => &[],
        }
    }

    /// Whether its labels are whole stacks.
    pub fn is_stack(self) -> bool {
        self.what() == Aspect::Stack
    }

    /// Whether the events of a source can be grouped by it.
    pub fn fits(self, source: Source) -> bool {
        ASPECTS[self.index()].3.contains(&source)
    }
}

/// The facts that the labels of some aspects depend on: a bit for each pair of [`Whose`] and [`Aspect::what`].
#[derive(Clone, Copy)]
pub(crate) struct Needs([u64; 4]);

impl Needs {
    pub fn of(aspects: &[Aspect]) -> Self {
        let mut needs = [0; 4];
        for aspect in aspects {
            let facts = aspect.facts().iter().fold(1 << aspect.what().index(), |bits, fact| bits | 1 << fact.index());
            needs[aspect.whose() as usize] |= facts;
            if *aspect == Aspect::ReleasedBy {
                needs[Whose::Owner as usize] |= facts;
            }
        }
        Self(needs)
    }

    #[inline]
    pub fn has(self, whose: Whose, what: Aspect) -> bool {
        self.0[whose as usize] & 1 << what.index() != 0
    }

    #[inline]
    pub fn has_any(self, whose: Whose) -> bool {
        self.0[whose as usize] != 0
    }

    #[inline]
    pub fn has_process(self) -> bool {
        self.has(Whose::Own, Aspect::Process)
    }

    /// Whether they depend on a share's state, and on its further stack.
    #[inline]
    pub fn of_doing(self) -> (bool, bool) {
        let (all, state) = (self.0[Whose::Activity as usize], 1 << Aspect::OwnerState.index());
        (all & state != 0, all & !state != 0)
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
            lock: keep_if(needs.has(whose, Aspect::Lock), self.lock),
            thread: keep_if(needs.has(whose, Aspect::Thread), self.thread),
            stack: keep_if(needs.has(whose, Aspect::Stack) || needs.has(whose, Aspect::Method), self.stack),
        }
    }

    /// `frames` are those of its stack that count. `None` is unknown.
    pub fn label(self, aspect: Aspect, frames: &[Frame], catalog: &Catalog) -> Option<Label> {
        let Self { lock, thread, stack } = self;
        let is_own = |frame: &Frame| !frames::is_in_jdk(catalog, *frame);
        Some(match aspect.what() {
            Aspect::Lock => Label::lock(lock, catalog),
            Aspect::LockName => Label::lock_name(lock, catalog),
            Aspect::LockClass => Label::lock_class(lock, catalog),
            Aspect::Kind => Label::kind(lock, catalog),
            Aspect::Thread => Label::thread(thread, catalog),
            Aspect::ThreadGroup => Label::thread_group(thread, catalog),
            Aspect::Method => Label::method(frames.first()?.method, catalog),
            Aspect::Line => Label::line(*frames.first()?, catalog),
            Aspect::Caller => frames
                .get(1..)?
                .iter()
                .copied()
                .find(is_own)
                .map_or(Label::NoCaller, |frame| Label::line(frame, catalog)),
            Aspect::OwnerActivityLine => {
                let own = frames.iter().position(is_own).unwrap_or(0);
                match (Label::line(*frames.get(own)?, catalog), own.checked_sub(1)) {
                    (Label::Line(line), Some(callee)) => Label::Call(line, frames[callee].method),
                    (line, _) => line,
                }
            }
            Aspect::Entry => entry::of(stack, catalog)?,
            Aspect::Stack => Label::stack(stack, catalog),
            _ => return None,
        })
    }
}
