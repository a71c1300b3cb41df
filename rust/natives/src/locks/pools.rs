//! What the natives behind `PoolHooks.java` do. A pool that nobody waits for needs no view of the thread.

use std::ptr::null_mut;

use evtrace_runtime::{ItemKey, Outcome, PoolKey, TraceManager, Way};

use super::table::inspect;
use super::{Caller, LockHost};
use crate::sys::jobject;

/// Runs `work`, and once more if that does not know the pool yet.
#[inline]
fn tracking<H: LockHost, R>(
    (caller, manager): (Caller, &TraceManager),
    (pool, key): (jobject, PoolKey),
    work: impl Fn() -> Option<R>,
) -> Option<R> {
    work().or_else(|| {
        inspect::<H, _>(caller, pool, |_, _, pool| pool.map(|pool| manager.track_pool(pool, key)));
        work()
    })
}

/// Gives the pool's key, or zero for a take that counts for nothing.
#[inline]
pub(super) fn begin_take<H: LockHost>(caller: Caller, manager: &TraceManager, pool: jobject, key: PoolKey) -> u32 {
    let counts = tracking::<H, _>((caller, manager), (pool, key), || manager.begin_take(caller.id, key));
    if counts == Some(true) { key.0 } else { 0 }
}

#[inline]
pub(super) fn end_take<H: LockHost>(
    (caller, manager): (Caller, &TraceManager),
    pool: PoolKey,
    item: ItemKey,
    outcome: Outcome,
    is_virtual: bool,
) {
    if pool.0 == 0 {
        return;
    }
    let needs_taker = is_virtual && outcome == Outcome::AcquiredShared;
    let taker = needs_taker.then(|| inspect::<H, _>(caller, caller.thread, |_, _, thread| thread?.weak())).flatten();
    if let Some(end) = manager.end_take((caller.id, taker), pool, item, outcome) {
        inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.finish_take(thread, end));
    }
}

#[inline]
pub(super) fn give<H: LockHost>(caller: Caller, manager: &TraceManager, pool: PoolKey, item: ItemKey, way: u32) {
    let way = match way {
        0 => Way::Given,
        1 => Way::Returned,
        _ => Way::Discarded,
    };
    if let Some(given) = manager.give(caller.id, pool, item, way) {
        inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.finish_give(thread, given));
    }
}

pub(super) fn begin_creating<H: LockHost>(caller: Caller, manager: &TraceManager, pool: jobject, key: PoolKey) {
    tracking::<H, _>((caller, manager), (pool, key), || manager.begin_creating(caller.id, key));
}

pub(super) fn end_creating<H: LockHost>(caller: Caller, manager: &TraceManager) {
    if let Some(creation) = manager.end_creating(caller.id) {
        inspect::<H, _>(caller, null_mut(), |recorder, thread, _| recorder.finish_creating(thread, creation));
    }
}
