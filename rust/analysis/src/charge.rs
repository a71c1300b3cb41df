//! What the key of one share of a wait is made from.

use evtrace_format::{Catalog, Cause, LockId, StackId, ThreadId};

use crate::aspect::{AspectSet, Subject};
use crate::keys::{Facts, keep_if};
use crate::{Aspect, Blocked, Owner, names};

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
    fn narrow(self, aspects: AspectSet) -> Self {
        let owner = if aspects.has(AspectSet::OWNER) {
            narrow_owner(self.owner, aspects.has(AspectSet::BY_OWNER_THREAD), aspects.has(AspectSet::BY_OWNER_STACK))
        } else {
            Owner::UNKNOWN
        };
        let activity = keep_if(aspects.has(AspectSet::ACTIVITY), self.activity);
        Self { waiter: self.waiter.narrow(aspects), owner, activity, ..self }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<String> {
        match (aspect, self.owner) {
            (Aspect::Kind, _) if self.cause != Cause::Lock => Some(self.cause.name().into()),
            _ if !aspect.is_about_owner() => aspect.label(self.waiter, catalog),
            (Aspect::OwnerActivity, Owner::Thread(..)) => names::folded(catalog, self.activity),
            (Aspect::OwnerActivityLine, Owner::Thread(..)) => names::activity(catalog, self.activity),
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
    fn narrow(self, aspects: AspectSet) -> Self {
        let by_stack = aspects.has(AspectSet::BY_ROOT_STACK);
        let root = narrow_owner(self.root, aspects.has(AspectSet::BY_ROOT_THREAD), by_stack);
        Self { charge: self.charge.narrow(aspects), root, root_lock: keep_if(by_stack, self.root_lock) }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<String> {
        if aspect.is_about_root() {
            owner_label(self.root, self.root_lock, aspect, catalog)
        } else {
            self.charge.label(aspect, catalog)
        }
    }
}

#[inline]
fn narrow_owner(owner: Owner, by_thread: bool, by_stack: bool) -> Owner {
    match owner {
        Owner::Thread(thread, stack) => Owner::Thread(keep_if(by_thread, thread), keep_if(by_stack, stack)),
        other => other,
    }
}

/// The label of whoever had `lock`.
pub(crate) fn owner_label(owner: Owner, lock: LockId, aspect: Aspect, catalog: &Catalog) -> Option<String> {
    match owner {
        Owner::Handoff => Some(names::HANDOFF.into()),
        Owner::Nobody => Some(names::NOBODY.into()),
        Owner::Thread(thread, stack) => aspect.label(Subject { lock, thread, stack }, catalog),
    }
}

impl Blocked<'_> {
    /// What a [`Table`](crate::Table) has in the key of the share with this index. It is made anew each time.
    pub fn label(&self, share: usize, aspect: Aspect, catalog: &Catalog) -> String {
        let label = match aspect {
            Aspect::Process => names::process(catalog, catalog.current_process()),
            _ => RootedCharge::of(self, share).label(aspect, catalog),
        };
        label.unwrap_or_else(|| names::UNKNOWN.into())
    }
}
