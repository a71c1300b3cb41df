//! The permits that each semaphore began with. It has no field for them, and gets a handle only once it has a waiter.

use parking_lot::Mutex;

use crate::jvm::{Jni, Ref, WeakGlobal};

const BUCKETS: usize = 1 << 13;

/// A bucket with this many live semaphores takes no more. Those are like one that was made before the agent came.
const CROWDED: usize = 4;

/// By the identity hash.
static SEMAPHORES: [Mutex<Vec<(WeakGlobal, u32)>>; BUCKETS] = [const { Mutex::new(Vec::new()) }; BUCKETS];

pub(super) fn keep(jni: Jni, semaphore: Ref, hash: u32, permits: u32) {
    let mut bucket = SEMAPHORES[hash as usize % BUCKETS].lock();
    bucket.retain(|(other, _)| !other.has_died(jni));
    if bucket.len() < CROWDED {
        bucket.extend(WeakGlobal::new(jni, semaphore).map(|weak| (weak, permits)));
    }
}

/// Zero if they are not known.
pub(super) fn of(jni: Jni, semaphore: Ref, hash: u32) -> u32 {
    let bucket = SEMAPHORES[hash as usize % BUCKETS].lock();
    let is_it = |weak: &WeakGlobal| weak.upgrade(jni).is_some_and(|other| jni.is_same(other, semaphore));
    bucket.iter().find(|(weak, _)| is_it(weak)).map_or(0, |&(_, permits)| permits)
}
