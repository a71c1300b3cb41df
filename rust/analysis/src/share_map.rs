//! The analyser's most frequent lookup: from a share of a wait to where it is counted.

use std::hash::{Hash, Hasher};

use evtrace_format::{Catalog, LockId, ProcessId, StackId, TextId, ThreadId};
use foldhash::HashMap;

use crate::aspect::Needs;
use crate::keys::{Facts, keep_if};
use crate::{Blocked, Counted, Owner};

/// A share and its process in four words, which are narrowed, hashed and compared faster than its fields.
#[derive(Clone, Copy, Eq)]
struct Packed([u64; 4]);

impl Packed {
    #[inline]
    fn new(Counted { own: waiter, cause, owner, doing, .. }: Counted, process: ProcessId) -> Self {
        let (owner_thread, owner_stack) = owner.ids();
        let sort = match owner {
            Owner::Handoff => 0,
            Owner::Nobody => 1,
            Owner::Thread(..) => 2,
        };
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        Self([
            pair(waiter.stack.0, waiter.lock.0),
            pair(waiter.thread.0, process.0),
            pair(owner_stack.0, owner_thread.0),
            pair(doing.stack.0, (doing.state as u32) << 8 | cause.map_or(0, |cause| cause as u32) << 2 | sort),
        ])
    }
}

/// Word by word: a wider load of words that were just stored would stall.
impl PartialEq for Packed {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        a == e && b == f && c == g && d == h
    }
}

impl Hash for Packed {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c, d] = self.0;
        state.write_u64(a ^ b.rotate_left(16));
        state.write_u64(c ^ d.rotate_left(16));
    }
}

/// Remembers a number for each share. Shares that it takes for the same have the same labels.
pub(crate) struct ShareMap {
    /// The bits on which the labels depend.
    mask: Packed,
    numbers: HashMap<Packed, usize>,
}

impl ShareMap {
    /// Nothing may be needed of the root owner.
    pub fn new(needs: Needs) -> Self {
        let process = keep_if(needs.has_process(), ProcessId(u32::MAX));
        let (lock, thread, stack) = (LockId(u32::MAX), ThreadId(u32::MAX), StackId(u32::MAX));
        let mut all_bits = Counted::sample(thread, stack, TextId::UNKNOWN);
        (all_bits.own.lock, all_bits.owner, all_bits.doing.stack) = (lock, Owner::Thread(thread, stack), stack);
        let Packed([a, b, c, d]) = Packed::new(all_bits.narrow(needs), process);
        // The cause and the sort of owner always count.
        let high: u64 = if needs.of_doing().0 { 0xffff } else { 0xff };
        Self { mask: Packed([a, b, c, d | high << 32]), numbers: HashMap::default() }
    }

    /// The number for the share with this index, which `first` gives if there is none yet.
    #[inline]
    pub fn number(&mut self, wait: &Blocked, share: usize, catalog: &Catalog, first: impl FnOnce() -> usize) -> usize {
        let Packed(words) = Packed::new(Counted::rootless(wait, share), catalog.current_process());
        let key = Packed(std::array::from_fn(|word| words[word] & self.mask.0[word]));
        match self.numbers.get(&key) {
            Some(&number) => number,
            None => self.insert(key, first),
        }
    }

    #[cold]
    fn insert(&mut self, key: Packed, first: impl FnOnce() -> usize) -> usize {
        *self.numbers.entry(key).or_insert_with(first)
    }
}
