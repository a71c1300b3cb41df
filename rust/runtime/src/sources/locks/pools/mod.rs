//! Pools of connections and the like, as locks that many hold at once.
//!
//! A thread is a *borrower* while it is in the pool's method that takes. It is blocked on the pool from the first time
//! that it parks or waits in there. What it gets is a *loan* until that is given back, by whichever thread.
//!
//! Unlike a lock's holds, loans are noted even while nobody waits. Those from before the first wait are the ones that
//! have exhausted the pool, and a leaked one never ends. That takes no stack, and writes nothing that threads share.

mod borrowing;
mod creating;
mod engine;
mod giving;
mod named;
mod resting;
mod table;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

pub use borrowing::TakeEnd;
pub use creating::Creation;
use evtrace_format::{Nanos, WaitId};
use foldhash::HashMap;
pub use giving::{Given, Way};
use parking_lot::{Mutex, MutexGuard};
use table::Table;

use crate::Recorder;
use crate::vm::Weak;

const SHARDS: usize = 64;

/// Bounds the search at each return.
const MOST_LOANS_PER_SHARD: usize = 256;

/// Stands for a pool's object, as its identity hash does. It is never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolKey(pub u32);

/// The same for what is lent. It is zero if that has no identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemKey(pub u32);

/// How far a borrower's wait has got.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blocking {
    No,
    /// It began then, while the pool rested, and no visit has found it yet.
    Unseen(Nanos),
    /// The borrower is putting it into the table of waits.
    Opening,
    Open(Nanos, WaitId),
}

struct Borrower {
    pool: PoolKey,
    blocking: Blocking,
    /// It is blocked on another lock, so its parks are for that.
    is_in_lock: bool,
    /// It makes a new item, and has been blocked on other locks for this long meanwhile.
    creating: Option<Nanos>,
}

/// Something that is out, or is being made.
struct Loan {
    pool: PoolKey,
    /// `None` while it is being made.
    item: Option<ItemKey>,
    thread: u64,
    since: Nanos,
    /// From when the trace is to have it. During a rest, that is the first visit that finds it.
    start: Option<Nanos>,
    /// The thread, if it is virtual. Nothing else would lead to it, or tell that it has ended.
    taker: Option<Arc<Weak>>,
}

/// What some of the threads have to do with pools.
#[derive(Default)]
struct Shard {
    borrowers: HashMap<u64, Borrower>,
    /// Oldest first.
    loans: Vec<Loan>,
}

#[derive(Default)]
#[repr(align(128))]
struct Padded(Mutex<Shard>);

struct Books {
    table: Table,
    shards: Box<[Padded]>,
}

impl Books {
    fn new() -> Self {
        Self { table: Table::new(), shards: (0..SHARDS).map(|_| Padded::default()).collect() }
    }

    /// It is never held during a call into the VM.
    #[inline]
    fn shard(&self, thread: u64) -> MutexGuard<'_, Shard> {
        self.shards[thread as usize % SHARDS].0.lock()
    }

    /// Each is held only until the next is asked for.
    fn shards(&self) -> impl Iterator<Item = MutexGuard<'_, Shard>> {
        self.shards.iter().map(|shard| shard.0.lock())
    }

    fn for_each_loan(&self, pool: PoolKey, mut visit: impl FnMut(&Loan)) {
        self.shards().for_each(|shard| shard.loans.iter().filter(|loan| loan.pool == pool).for_each(&mut visit));
    }
}

#[derive(Default)]
pub(crate) struct Pools {
    /// Made when the program first uses a pool.
    books: OnceLock<Books>,
    named: named::Named,
    /// Some pool may have lent things out before it got its hooks.
    came_late: AtomicBool,
    /// What the ticker writes with. It is held while a rest begins, goes on or ends.
    scribe: Mutex<Option<Recorder>>,
}
