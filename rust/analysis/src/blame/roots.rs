//! Follows each share of a wait through the owners that were blocked themselves, to the one that was not.
//!
//! An owner's own waits may be explained after the wait that they prolong: one that timed out is explained only when
//! its lock is next released. So waits are held back here, and passed on in batches.

use std::ops::Range;

use evtrace_format::{Catalog, LockId, Nanos, ThreadId};
use foldhash::HashMap;

use super::division::{Division, Explained, Root};
use super::pasts::{Identity, Pasts};
use super::portion::{Portion, scale};
use super::{Link, Owner, Share};
use crate::Doing;

/// Waits are passed on when they have this many shares.
const BATCH: usize = 1 << 12;

/// Beyond this many shares, waits are passed on though their roots are unknown.
const MOST_HELD_BACK: usize = 1 << 20;

/// The memory of a wait with at most this many shares is used again.
const FEW_SHARES: usize = 64;

/// The root of a longer chain is unknown.
const LONGEST: usize = 64;

/// Chains branch at every shared lock. Once those of one wait have this many links, its other roots are unknown.
const MOST_LINKS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Roots {
    pasts: Pasts,
    held_back: Vec<(Explained, Division)>,
    /// Those of waits that were passed on, for their memory.
    spare: Vec<Division>,
    shares: usize,
    /// How many shares the last release had to keep, and how many waits it had to look out for.
    kept: usize,
}

impl Roots {
    pub fn add(&mut self, wait: &Explained, division: &Division, catalog: &Catalog) {
        self.pasts.add(wait.waiter, wait.start, division, catalog);
        let mut copy = self.spare.pop().unwrap_or_default();
        copy.copy(division);
        self.held_back.push((*wait, copy));
        self.shares += division.shares.len() + 1;
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.shares >= BATCH + 2 * self.kept
    }

    /// Shows `deliver` each wait whose chains touch none of the `unexplained` ones.
    pub fn release(
        &mut self,
        unexplained: impl Iterator<Item = (ThreadId, Range<Nanos>)>,
        catalog: &Catalog,
        mut deliver: impl FnMut(&Explained, &Division),
    ) {
        let (mut open_from, mut latest, mut needed) = (Nanos(u64::MAX), Nanos::ZERO, Vec::new());
        let mut tracer = Tracer::new(&self.pasts, catalog);
        self.kept = 0;
        for (thread, span) in unexplained {
            self.kept += 1;
            match span.end {
                Nanos(u64::MAX) => open_from = open_from.min(span.start),
                _ => needed.push(span.clone()),
            }
            tracer.unexplained.entry(Identity::of(thread, catalog)).or_default().push(span);
        }
        tracer.unexplained.values_mut().for_each(|spans| spans.sort_unstable_by_key(|span| span.start));

        let has_room = self.shares < MOST_HELD_BACK;
        self.shares = 0;
        self.held_back.retain_mut(|(wait, division)| {
            latest = latest.max(wait.end);
            let keep = !tracer.trace(wait.waiter.lock, division) && has_room;
            if keep {
                needed.push(wait.start..wait.end);
                self.shares += division.shares.len() + 1;
            } else {
                deliver(wait, &tracer.result);
                self.spare.extend((division.shares.capacity() <= FEW_SHARES).then(|| std::mem::take(division)));
            }
            keep
        });
        self.kept += self.shares;
        self.pasts.prune(open_from.min(latest), needed);
    }
}

/// Splits the shares of one wait at a time.
struct Tracer<'a> {
    pasts: &'a Pasts,
    catalog: &'a Catalog,
    unexplained: HashMap<Option<Identity>, Vec<Range<Nanos>>>,
    /// The lock of the wait, and the chain from there to the owner being looked at.
    lock: LockId,
    chain: Vec<Link>,
    /// The share being split, what its owner does, and what is left of its portion.
    current: (Share, Doing, Portion),
    is_complete: bool,
    result: Division,
}

impl<'a> Tracer<'a> {
    fn new(pasts: &'a Pasts, catalog: &'a Catalog) -> Self {
        let (unexplained, lock, chain, result) = Default::default();
        let share = Share { owner: Owner::UNKNOWN, time: Nanos::ZERO, sampled: false };
        let current = (share, Doing::default(), Portion::whole(Nanos::ZERO, Nanos::ZERO));
        Self { pasts, catalog, unexplained, lock, chain, current, is_complete: true, result }
    }

    /// Leaves the split shares in `result`. Says whether it met no wait that is yet to be explained.
    fn trace(&mut self, lock: LockId, division: &Division) -> bool {
        (self.lock, self.is_complete) = (lock, true);
        self.result.clear();
        for (index, &share) in division.shares.iter().enumerate() {
            self.current = (share, division.doings[index], division.portions[index]);
            self.follow(share.owner, division.witness(index), share.time);
        }
        self.is_complete
    }

    /// Divides `amount` by what `owner` did in `span`. It is less than the span's length where holders share that,
    /// and more where one hold stands for many.
    fn follow(&mut self, owner: Owner, span: Option<Range<Nanos>>, amount: Nanos) {
        // Which thread a sample stands for is a guess, and so would be what that waited for.
        let thread = Identity::of(owner.ids().0, self.catalog).filter(|_| amount > Nanos::ZERO);
        let Some((thread, span)) = thread.zip(span) else { return self.charge(owner, amount) };
        if self.is_unexplained(thread, &span) {
            self.is_complete = false;
            return self.charge(Owner::UNKNOWN, amount);
        }
        let Some(past) = self.pasts.of(thread) else { return self.charge(owner, amount) };

        let (length, mut covered, mut given) = (span.end - span.start, Nanos::ZERO, Nanos::ZERO);
        let mut part = |time: Nanos| {
            covered = (covered + time).min(length);
            let so_far = Nanos(scale(amount.0, covered.0, length.0));
            so_far - std::mem::replace(&mut given, so_far)
        };
        let remembered = self.pasts.remembered(past, &span);
        self.charge(Owner::UNKNOWN, part(remembered - span.start));
        let mut time = remembered;
        for step in past.steps_in(remembered..span.end) {
            // A chain that comes back to one of its locks, as a deadlock does, ends there.
            if step.waiter.lock == self.lock || self.chain.iter().any(|link| link.lock == step.waiter.lock) {
                continue;
            }
            let portion = step.portion.within(remembered, span.end);
            self.charge(owner, part(portion.start - time));
            if self.chain.len() < LONGEST && self.result.links.len() < MOST_LINKS {
                self.chain.push(step.waiter);
                self.follow(step.owner, (!step.sampled).then_some(portion.start..portion.end), part(portion.time()));
                self.chain.pop();
            } else {
                self.charge(Owner::UNKNOWN, part(portion.time()));
            }
            time = time.max(portion.end);
        }
        self.charge(owner, part(length));
    }

    fn is_unexplained(&self, thread: Identity, span: &Range<Nanos>) -> bool {
        self.unexplained.get(&Some(thread)).is_some_and(|waits| {
            waits.get(waits.partition_point(|wait| wait.end <= span.start)).is_some_and(|wait| wait.start < span.end)
        })
    }

    /// Gives the next `time` of the current share to `root`, at the end of the current chain.
    fn charge(&mut self, root: Owner, time: Nanos) {
        if time == Nanos::ZERO {
            return;
        }
        let ((share, doing, rest), result) = (&mut self.current, &mut self.result);
        result.push(Share { time, ..*share }, *doing);
        result.portions.push(Portion { high: rest.low + time.0, ..*rest });
        rest.low += time.0;
        result.roots.push(Root { owner: root, links: result.links.len()..result.links.len() + self.chain.len() });
        result.links.extend(&self.chain);
    }
}
