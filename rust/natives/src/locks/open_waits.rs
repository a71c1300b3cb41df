//! The open waits of the blocked threads. Woven code has no field in which one could pass from thread to thread.

use std::sync::LazyLock;

use evtrace_runtime::{LockHandle, WaitId};
use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};

const SHARDS: usize = 64;

/// A thread's id, and a number for what it waits for. It may meet a second lock as it tries the first again.
pub type Key = (u64, u32);

/// A wait that has begun.
#[derive(Clone, Copy)]
pub struct Blocked {
    /// `None` if there was no room to track it.
    pub lock: Option<LockHandle>,
    /// What the runtime calls it.
    pub wait: WaitId,
}

type Shard<Kept> = HashMap<Key, (Blocked, Option<Kept>)>;

/// A front end may keep something with each. No shard is held during a call that can wait.
pub struct OpenWaits<Kept>(LazyLock<[Mutex<Shard<Kept>>; SHARDS]>);

impl<Kept> OpenWaits<Kept> {
    /// There are none yet.
    pub const fn empty() -> Self {
        Self(LazyLock::new(|| std::array::from_fn(|_| Mutex::default())))
    }

    fn shard(&self, (thread, _): Key) -> MutexGuard<'_, Shard<Kept>> {
        self.0[thread as usize % SHARDS].lock()
    }

    /// Opens a wait with `begin`, and says so, unless it is open. Both its thread and whoever wakes that may try.
    pub fn open(&self, key: Key, begin: impl FnOnce() -> (Blocked, Option<Kept>)) -> bool {
        let mut waits = self.shard(key);
        let is_new = !waits.contains_key(&key);
        if is_new {
            // The wait cannot end meanwhile, since the caller is the thread itself or has its lock.
            waits.insert(key, (Blocked { lock: None, wait: WaitId::UNKNOWN }, None));
            drop(waits);
            let begun = begin();
            self.shard(key).insert(key, begun);
        }
        is_new
    }

    pub(super) fn find(&self, key: Key) -> Option<WaitId> {
        self.shard(key).get(&key).map(|(blocked, _)| blocked.wait)
    }

    /// Takes a wait out, if it is open.
    pub fn close(&self, key: Key) -> Option<(Blocked, Option<Kept>)> {
        self.shard(key).remove(&key)
    }

    /// Shows `visit` all that is kept.
    pub fn for_each_kept(&self, mut visit: impl FnMut(&Kept)) {
        for shard in self.0.iter() {
            shard.lock().values().filter_map(|(_, kept)| kept.as_ref()).for_each(&mut visit);
        }
    }
}
