//! What the key of one share of a wait is made from.

use evtrace_format::{Catalog, Cause, LockId, StackId, ThreadId};

use crate::aspect::{Needs, Subject, What};
use crate::keys::{Facts, keep_if};
use crate::{Aspect, Blocked, Label, Owner, Whose};

/// A part of a wait.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Charge {
    pub waiter: Subject,
    pub cause: Cause,
    pub owner: Owner,
    pub activity: StackId,
}

impl Charge {
    /// Has every bit of its ids set.
    pub const ALL_BITS: Self = {
        let (lock, thread, stack) = (LockId(u32::MAX), ThreadId(u32::MAX), StackId(u32::MAX));
        Self {
            waiter: Subject { lock, thread, stack },
            cause: Cause::Lock,
            owner: Owner::Thread(thread, stack),
            activity: stack,
        }
    };

    #[inline]
    pub fn of(wait: &Blocked, share: usize) -> Self {
        let waiter = Subject { lock: wait.lock, thread: wait.thread, stack: wait.stack };
        Self { waiter, cause: wait.cause, owner: wait.shares[share].owner, activity: wait.activity(share) }
    }
}

impl Facts for Charge {
    #[inline]
    fn narrow(self, needs: Needs) -> Self {
        let owner = if needs.has_owner() { narrow_owner(self.owner, needs, Whose::Owner) } else { Owner::UNKNOWN };
        let lock = keep_if(needs.has(Whose::Own, What::Lock) || needs.has(Whose::Owner, What::Lock), self.waiter.lock);
        let activity = keep_if(needs.has_any(Whose::Activity), self.activity);
        Self { waiter: Subject { lock, ..self.waiter.narrow(needs, Whose::Own) }, owner, activity, ..self }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<Label> {
        match (aspect.whose(), self.owner) {
            _ if aspect == Aspect::Kind && self.cause != Cause::Lock => Some(Label::Cause(self.cause)),
            (Whose::Own, _) => self.waiter.label(aspect.what(), catalog),
            (Whose::Activity, Owner::Thread(thread, _)) => {
                Subject::of(thread, self.activity).label_of_sample(aspect.what(), catalog)
            }
            _ => owner_label(self.owner, self.waiter.lock, aspect, catalog),
        }
    }
}

/// A part of a wait, with the end of its chain. It is apart from [`Charge`], which it would slow down.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RootedCharge {
    charge: Charge,
    root: Owner,
    root_lock: LockId,
}

impl RootedCharge {
    pub fn of(wait: &Blocked, share: usize) -> Self {
        Self { charge: Charge::of(wait, share), root: wait.root(share), root_lock: wait.root_lock(share) }
    }
}

impl Facts for RootedCharge {
    #[inline]
    fn narrow(self, needs: Needs) -> Self {
        let root =
            if needs.has_any(Whose::Root) { narrow_owner(self.root, needs, Whose::Root) } else { Owner::UNKNOWN };
        let root_lock = keep_if(needs.has(Whose::Root, What::Lock), self.root_lock);
        Self { charge: self.charge.narrow(needs), root, root_lock }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<Label> {
        match aspect.whose() {
            Whose::Root => owner_label(self.root, self.root_lock, aspect, catalog),
            _ => self.charge.label(aspect, catalog),
        }
    }
}

#[inline]
fn narrow_owner(owner: Owner, needs: Needs, whose: Whose) -> Owner {
    let Owner::Thread(thread, stack) = owner else { return owner };
    let Subject { thread, stack, .. } = Subject::of(thread, stack).narrow(needs, whose);
    Owner::Thread(thread, stack)
}

/// The label of whoever had `lock`.
pub(crate) fn owner_label(owner: Owner, lock: LockId, aspect: Aspect, catalog: &Catalog) -> Option<Label> {
    match owner {
        Owner::Handoff => Some(Label::Handoff),
        Owner::Nobody => Some(Label::Nobody),
        Owner::Thread(thread, stack) => Subject { lock, thread, stack }.label(aspect.what(), catalog),
    }
}
