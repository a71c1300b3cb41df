//! One wait on its way to the observer, and how it is divided.

use std::ops::Range;

use evtrace_format::{Cause, Nanos, Outcome};

use super::portion::Portion;
use super::{Blocked, Link, Owner, Share};
use crate::Doing;

/// All of a wait but its shares.
#[derive(Clone, Copy)]
pub(super) struct Explained {
    pub waiter: Link,
    pub cause: Cause,
    pub outcome: Outcome,
    pub signalled: bool,
    pub count: u64,
    pub start: Nanos,
    pub end: Nanos,
}

impl Explained {
    #[inline]
    pub fn with<'a>(&self, division: &'a Division) -> Blocked<'a> {
        let Self { waiter: Link { thread, stack, lock }, cause, outcome, signalled, count, start, end } = *self;
        Blocked {
            lock,
            thread,
            stack,
            cause,
            start,
            end,
            outcome,
            signalled,
            count,
            shares: &division.shares,
            division,
        }
    }
}

/// The end of a share's chain.
#[derive(Clone, Debug)]
pub(super) struct Root {
    pub owner: Owner,
    /// Its chain, in [`Division::links`].
    pub links: Range<usize>,
}

/// The shares of a wait. The next three lists have an entry for each, or are empty if that detail was not asked for.
#[derive(Clone, Debug, Default)]
pub(super) struct Division {
    pub shares: Vec<Share>,
    pub doings: Vec<Doing>,
    pub portions: Vec<Portion>,
    pub roots: Vec<Root>,
    pub links: Vec<Link>,
    /// By a share's index, in order: the one hold that stands for it, until its root is known.
    witnesses: Vec<(usize, Range<Nanos>)>,
}

impl Division {
    #[inline]
    pub fn clear(&mut self) {
        self.shares.clear();
        self.doings.clear();
        self.portions.clear();
        self.roots.clear();
        self.links.clear();
        self.witnesses.clear();
    }

    #[inline]
    pub fn push(&mut self, share: Share, doing: Doing) {
        self.shares.push(share);
        self.doings.push(doing);
    }

    /// Adds the next share in time, or lengthens the last if that is like it.
    pub fn push_in_order(&mut self, owner: Owner, sampled: bool, doing: Doing, portion: Portion) {
        if let Some((last, last_portion)) = self.shares.last_mut().zip(self.portions.last_mut())
            && (last.owner, last.sampled, self.doings.last()) == (owner, sampled, Some(&doing))
            && last_portion.is_whole()
            && portion.is_whole()
        {
            *last_portion = Portion::whole(last_portion.start, portion.end);
            last.time = last_portion.time();
        } else {
            self.push(Share { owner, time: portion.time(), sampled }, doing);
            self.portions.push(portion);
        }
    }

    /// Adds a share of one hold or several, whose owner is that of `witness`.
    pub fn push_drawn(&mut self, owner: Owner, doing: Doing, portion: Portion, witness: Portion) {
        self.witnesses.push((self.shares.len(), witness.start..witness.end));
        self.push(Share { owner, time: portion.time(), sampled: witness.time() < portion.time() }, doing);
        self.portions.push(portion);
    }

    /// A time in which a share's owner held the lock, if that thread is no guess.
    pub fn witness(&self, share: usize) -> Option<Range<Nanos>> {
        let Portion { start, end, .. } = self.portions[share];
        match self.witnesses.binary_search_by_key(&share, |(index, _)| *index) {
            Ok(at) => Some(self.witnesses[at].1.clone()),
            Err(_) => (!self.shares[share].sampled).then_some(start..end),
        }
    }

    /// Becomes like one that has no roots yet.
    pub fn copy(&mut self, other: &Self) {
        self.shares.clone_from(&other.shares);
        self.doings.clone_from(&other.doings);
        self.portions.clone_from(&other.portions);
        self.witnesses.clone_from(&other.witnesses);
    }

    /// Becomes those shares of `all` that are to be kept.
    pub fn pick(&mut self, all: &Self, mut keep: impl FnMut(&Share) -> bool) {
        self.clear();
        self.links.extend(&all.links);
        for (index, &share) in all.shares.iter().enumerate().filter(|(_, share)| keep(share)) {
            self.push(share, all.doings[index]);
            self.portions.extend(all.portions.get(index));
            self.roots.extend(all.roots.get(index).cloned());
        }
    }
}
