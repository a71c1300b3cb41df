//! What the key of a share of a wait, or of a sample, is made from.

use std::hash::{Hash, Hasher};

use evtrace_format::{Catalog, Cause, LockId, StackId, TextId, ThreadId};

use crate::aspect::{Needs, Subject};
use crate::keys::{Facts, keep_if};
use crate::{Aspect, Blocked, Doing, Label, Owner, Whose, frames};

/// Something that has a key. Those of one process that are equal have the same labels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Counted {
    pub(crate) own: Subject,
    /// A sample has none.
    pub(crate) cause: Option<Cause>,
    pub(crate) owner: Owner,
    pub(crate) doing: Doing,
    /// The end of the chain, and the lock that it holds.
    root: (Owner, LockId),
    class: TextId,
}

impl Counted {
    /// The share of a wait with this index.
    #[inline]
    pub fn share(wait: &Blocked, share: usize) -> Self {
        Self { root: (wait.root(share), wait.root_lock(share)), ..Self::rootless(wait, share) }
    }

    #[inline]
    pub(crate) fn rootless(wait: &Blocked, share: usize) -> Self {
        let own = Subject { lock: wait.lock, thread: wait.thread, stack: wait.stack };
        let (root, class, owner) = ((Owner::UNKNOWN, LockId::UNKNOWN), TextId::UNKNOWN, wait.shares[share].owner);
        Self { own, cause: Some(wait.cause), owner, doing: wait.doing(share), root, class }
    }

    /// A hold, which has no waiter.
    pub(crate) fn hold(lock: LockId, owner: Owner) -> Self {
        let (own, nothing) = (Subject { lock, ..Subject::default() }, Default::default());
        Self { own, cause: Some(Cause::Lock), owner, ..Self::sample(own.thread, own.stack, nothing) }
    }

    /// What it has in common with all that differ only in their threads.
    #[inline]
    pub fn without_threads(self) -> Self {
        let place = |owner| if let Owner::Thread(_, at) = owner { Owner::Thread(ThreadId::UNKNOWN, at) } else { owner };
        let own = Subject { thread: ThreadId::UNKNOWN, ..self.own };
        Self { own, owner: place(self.owner), root: (place(self.root.0), self.root.1), ..self }
    }

    /// A sample. For one of a method, `class` is unknown.
    pub fn sample(thread: ThreadId, stack: StackId, class: TextId) -> Self {
        let (owner, doing, root) = (Owner::UNKNOWN, Doing::default(), (Owner::UNKNOWN, LockId::UNKNOWN));
        Self { own: Subject::of(thread, stack), cause: None, owner, doing, root, class }
    }
}

/// In two words, which is faster than field by field.
impl Hash for Counted {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (own, owner, root) = (self.own, self.owner.ids(), self.root.0.ids());
        let word = |ids: [u32; 4]| ids.into_iter().fold(0, |word, id| word << 32 | u128::from(id));
        let others =
            self.doing.stack.0 ^ (self.doing.state as u32) << 28 ^ self.class.0 ^ self.root.1.0.rotate_left(16);
        state.write_u128(word([own.lock.0, own.thread.0, own.stack.0, others]));
        state.write_u128(word([owner.0.0, owner.1.0, root.0.0, root.1.0]));
    }
}

impl Facts for Counted {
    #[inline]
    fn narrow(self, needs: Needs) -> Self {
        let narrow = |owner: Owner, whose: Whose, is_needed: bool| match owner {
            _ if !is_needed => Owner::UNKNOWN,
            Owner::Thread(thread, stack) => {
                let Subject { thread, stack, .. } = Subject::of(thread, stack).narrow(needs, whose);
                Owner::Thread(thread, stack)
            }
            other => other,
        };
        let by_lock = |whose: Whose| needs.has(whose, Aspect::Lock);
        let lock = keep_if(by_lock(Whose::Own) || by_lock(Whose::Owner), self.own.lock);
        let root = narrow(self.root.0, Whose::Root, needs.has_any(Whose::Root));
        let (by_state, by_stack) = needs.of_doing();
        Self {
            own: Subject { lock, ..self.own.narrow(needs, Whose::Own) },
            cause: self.cause,
            owner: narrow(self.owner, Whose::Owner, needs.has_owner()),
            doing: Doing { stack: keep_if(by_stack, self.doing.stack), state: keep_if(by_state, self.doing.state) },
            root: (root, keep_if(by_lock(Whose::Root), self.root.1)),
            class: keep_if(needs.has(Whose::Own, Aspect::Class), self.class),
        }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<Label> {
        // In a sample every frame counts, even one of a lock.
        let sample = |subject: Subject| subject.label(aspect, frames::all(catalog, subject.stack), catalog);
        match (aspect.whose(), self.cause, self.owner) {
            _ if aspect == Aspect::Class => Some(Label::Class(catalog.text(self.class)?.into())),
            (_, None, _) => sample(self.own),
            (_, Some(cause), _) if aspect == Aspect::Kind && cause != Cause::Lock => Some(Label::Cause(cause)),
            (Whose::Own, ..) => {
                Some(Owner::Thread(self.own.thread, self.own.stack).label(self.own.lock, aspect, catalog))
            }
            (Whose::Activity, _, owner) => match (aspect, owner) {
                (Aspect::ReleasedBy, Owner::Handoff) => {
                    Some(Owner::Thread(ThreadId::UNKNOWN, self.doing.stack).label(self.own.lock, aspect, catalog))
                }
                (Aspect::HandoffCause, Owner::Handoff) | (Aspect::OwnerState, Owner::Thread(..)) => {
                    Some(Label::state(self.doing.state))
                }
                (Aspect::HandoffCause, _) => Some(Label::NoCaller),
                (_, Owner::Thread(thread, _)) if aspect != Aspect::ReleasedBy => {
                    sample(Subject::of(thread, self.doing.stack))
                }
                _ => Some(owner.label(self.own.lock, aspect, catalog)),
            },
            (Whose::Root, ..) => Some(self.root.0.label(self.root.1, aspect, catalog)),
            _ => Some(self.owner.label(self.own.lock, aspect, catalog)),
        }
    }
}

impl Owner {
    /// Its label as one who holds `lock`, or waits for it. The lock's own frames do not count.
    pub fn label(self, lock: LockId, aspect: Aspect, catalog: &Catalog) -> Label {
        match self {
            Self::Handoff => Label::Handoff,
            Self::Nobody => Label::Nobody,
            Self::Thread(thread, stack) => {
                let frames = frames::locking(catalog, stack, lock);
                Subject { lock, thread, stack }.label(aspect, frames, catalog).unwrap_or(Label::Unknown)
            }
        }
    }
}
