//! What the JDK's locks say of their holders and waiters in their own fields. Those also know who came before the
//! first waiter, whom no hook has seen.

use std::ffi::CStr;
use std::iter::successors;

use crate::vm::{Field, Oop, World};

macro_rules! fields {
    ($($field:ident = $class:ident . $name:literal : $descriptor:literal;)*) => {
        $(const $field: Field = Field { class: $class, name: $name, descriptor: $descriptor };)*
    };
}

const THREAD: &CStr = c"java/lang/Thread";
const THREAD_LOCAL: &CStr = c"java/lang/ThreadLocal";
const MAP: &CStr = c"java/lang/ThreadLocal$ThreadLocalMap";
const ENTRY: &CStr = c"java/lang/ThreadLocal$ThreadLocalMap$Entry";
const REFERENCE: &CStr = c"java/lang/ref/Reference";
const OWNABLE: &CStr = c"java/util/concurrent/locks/AbstractOwnableSynchronizer";
const QUEUED: &CStr = c"java/util/concurrent/locks/AbstractQueuedSynchronizer";
const QUEUED_NODE: &CStr = c"java/util/concurrent/locks/AbstractQueuedSynchronizer$Node";
const LONG: &CStr = c"java/util/concurrent/locks/AbstractQueuedLongSynchronizer";
const LONG_NODE: &CStr = c"java/util/concurrent/locks/AbstractQueuedLongSynchronizer$Node";
const STAMPED: &CStr = c"java/util/concurrent/locks/StampedLock";
const STAMPED_NODE: &CStr = c"java/util/concurrent/locks/StampedLock$Node";
const READ_WRITE: &CStr = c"java/util/concurrent/locks/ReentrantReadWriteLock$Sync";
const COUNTER: &CStr = c"java/util/concurrent/locks/ReentrantReadWriteLock$Sync$HoldCounter";

fields! {
    ID = THREAD.c"tid": c"J";
    LOCALS = THREAD.c"threadLocals": c"Ljava/lang/ThreadLocal$ThreadLocalMap;";
    HASH = THREAD_LOCAL.c"threadLocalHashCode": c"I";
    TABLE = MAP.c"table": c"[Ljava/lang/ThreadLocal$ThreadLocalMap$Entry;";
    KEY = REFERENCE.c"referent": c"Ljava/lang/Object;";
    VALUE = ENTRY.c"value": c"Ljava/lang/Object;";

    OWNER = OWNABLE.c"exclusiveOwnerThread": c"Ljava/lang/Thread;";
    STATE = QUEUED.c"state": c"I";
    TAIL = QUEUED.c"tail": c"Ljava/util/concurrent/locks/AbstractQueuedSynchronizer$Node;";
    PREVIOUS = QUEUED_NODE.c"prev": c"Ljava/util/concurrent/locks/AbstractQueuedSynchronizer$Node;";
    WAITER = QUEUED_NODE.c"waiter": c"Ljava/lang/Thread;";
    LONG_STATE = LONG.c"state": c"J";
    LONG_TAIL = LONG.c"tail": c"Ljava/util/concurrent/locks/AbstractQueuedLongSynchronizer$Node;";
    LONG_PREVIOUS = LONG_NODE.c"prev": c"Ljava/util/concurrent/locks/AbstractQueuedLongSynchronizer$Node;";
    LONG_WAITER = LONG_NODE.c"waiter": c"Ljava/lang/Thread;";
    STAMPED_TAIL = STAMPED.c"tail": c"Ljava/util/concurrent/locks/StampedLock$Node;";
    STAMPED_PREVIOUS = STAMPED_NODE.c"prev": c"Ljava/util/concurrent/locks/StampedLock$Node;";
    STAMPED_WAITER = STAMPED_NODE.c"waiter": c"Ljava/lang/Thread;";

    FIRST_READER = READ_WRITE.c"firstReader": c"Ljava/lang/Thread;";
    FIRST_COUNT = READ_WRITE.c"firstReaderHoldCount": c"I";
    LAST_COUNTER = READ_WRITE.c"cachedHoldCounter": c"Ljava/util/concurrent/locks/ReentrantReadWriteLock$Sync$HoldCounter;";
    COUNTERS = READ_WRITE.c"readHolds": c"Ljava/util/concurrent/locks/ReentrantReadWriteLock$Sync$ThreadLocalHoldCounter;";
    COUNT = COUNTER.c"count": c"I";
    COUNTED = COUNTER.c"tid": c"J";
}

/// A table of thread-locals is never full, but one that changes while it is read may seem so.
const MOST_PROBES: u32 = 256;

fn id(world: &dyn World, thread: Oop) -> Option<u64> {
    world.number(thread, &ID).map(|id| id as u64)
}

/// Makes the threads that a synchronizer names known to the world. Returns the id of its exclusive owner.
pub(super) fn meet_threads(world: &dyn World, lock: Oop) -> Option<u64> {
    let queues = [
        (&TAIL, &PREVIOUS, &WAITER),
        (&LONG_TAIL, &LONG_PREVIOUS, &LONG_WAITER),
        (&STAMPED_TAIL, &STAMPED_PREVIOUS, &STAMPED_WAITER),
    ];
    for (tail, previous, waiter) in queues {
        let nodes = successors(world.reference(lock, tail), |&node| world.reference(node, previous));
        nodes.filter_map(|node| world.reference(node, waiter)).for_each(|thread| world.meet(thread));
    }
    world.reference(lock, &FIRST_READER).inspect(|&thread| world.meet(thread));
    world.reference(lock, &OWNER).inspect(|&thread| world.meet(thread)).and_then(|thread| id(world, thread))
}

/// The ids of the threads that have the read lock of a `ReentrantReadWriteLock`, or `None` if none has.
///
/// The lock names its first reader and its latest. The others are looked for in the thread-locals of `threads`.
pub(super) fn readers<'a>(
    world: &dyn World,
    lock: Oop,
    threads: impl Iterator<Item = (u64, Oop<'a>)>,
) -> Option<Vec<u64>> {
    let hash = world.number(world.reference(lock, &COUNTERS)?, &HASH)?;
    // The upper half of the state counts the read locks. It is a long from Java 25 on.
    let narrow = world.number(lock, &STATE).map(|state| state >> 16 & 0xffff);
    let mut missing = narrow.or_else(|| Some(world.number(lock, &LONG_STATE)? >> 32)).filter(|&count| count > 0)?;

    let first = || Some((id(world, world.reference(lock, &FIRST_READER)?)?, world.number(lock, &FIRST_COUNT)?));
    let counted = |counter: Oop| Some((world.number(counter, &COUNTED)? as u64, world.number(counter, &COUNT)?));
    let named = first().into_iter().chain(world.reference(lock, &LAST_COUNTER).and_then(counted));
    let others = threads.filter_map(|(_, thread)| counted(thread_local(world, thread, hash)?));
    let mut readers = Vec::new();
    for (reader, count) in named.chain(others) {
        if count > 0 && !readers.contains(&reader) {
            readers.push(reader);
            missing -= count;
        }
        if missing <= 0 {
            break;
        }
    }
    Some(readers)
}

/// A thread's value of the `ThreadLocal` that has this hash code. No two of them have the same.
fn thread_local<'w>(world: &'w dyn World, thread: Oop, hash: i64) -> Option<Oop<'w>> {
    let map = world.reference(thread, &LOCALS)?;
    let mut entries = (0..MOST_PROBES).map_while(|step| world.element(map, &TABLE, (hash as u32).wrapping_add(step)));
    let is_it = |&entry: &Oop| world.reference(entry, &KEY).and_then(|key| world.number(key, &HASH)) == Some(hash);
    world.reference(entries.find(is_it)?, &VALUE)
}
