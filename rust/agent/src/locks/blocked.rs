//! The open wait of each blocked thread. Woven code has no field or variable in which to keep it.

use std::sync::LazyLock;

use evtrace_runtime::vm::JavaThread;
use evtrace_runtime::{LockHandle, LockRole, WaitId};
use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};

use crate::jvm::{Global, Jni, Ref};
use crate::threads::Subject;

const SHARDS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Blocked {
    /// `None` if there was no room to track it.
    pub lock: Option<LockHandle>,
    pub wait: WaitId,
}

/// By thread and role, since a thread that waits for a synchronizer may meet a monitor as it tries again.
/// A virtual thread is kept with its wait, since JVMTI cannot list it.
type Shard = HashMap<(u64, LockRole), (Blocked, Option<Global>)>;

static WAITS: LazyLock<[Mutex<Shard>; SHARDS]> = LazyLock::new(|| std::array::from_fn(|_| Mutex::default()));

fn shard(thread: u64) -> MutexGuard<'static, Shard> {
    WAITS[thread as usize % SHARDS].lock()
}

/// Opens a wait with `begin`, unless the thread has one. Both it and whoever wakes it may try.
pub(super) fn open(thread: &Subject, role: LockRole, begin: impl FnOnce() -> Blocked) -> bool {
    let (key, mut waits) = ((thread.id, role), shard(thread.id));
    let is_new = !waits.contains_key(&key);
    if is_new {
        // The shard is not held while `begin` calls into the JVM. The wait cannot end meanwhile,
        // since the caller is the thread itself or has its lock.
        waits.insert(key, (Blocked { lock: None, wait: WaitId::UNKNOWN }, None));
        drop(waits);
        let entry = (begin(), thread.is_virtual().then(|| thread.jni.keep(thread.thread)).flatten());
        shard(thread.id).insert(key, entry);
    }
    is_new
}

pub(super) fn find(thread: u64, role: LockRole) -> Option<Blocked> {
    shard(thread).get(&(thread, role)).map(|&(blocked, _)| blocked)
}

/// Takes the thread's wait, if it `is_meant`.
pub(super) fn close(thread: &Subject, role: LockRole, is_meant: impl FnOnce(&Blocked) -> bool) -> Option<Blocked> {
    let (key, mut waits) = ((thread.id, role), shard(thread.id));
    let (blocked, kept) = waits.get(&key).is_some_and(|(open, _)| is_meant(open)).then(|| waits.remove(&key))??;
    drop(waits);
    kept.into_iter().for_each(|kept| thread.jni.release(kept));
    Some(blocked)
}

pub(crate) fn blocked_virtual_threads(jni: Jni<'_>) -> Vec<Ref<'_>> {
    let of_shard = |shard: &Mutex<Shard>| -> Vec<_> {
        shard.lock().values().filter_map(|(_, kept)| jni.localise(kept.as_ref()?.get())).collect()
    };
    WAITS.iter().flat_map(of_shard).collect()
}
