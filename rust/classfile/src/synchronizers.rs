//! Where the hooks of synchronizers and parks go in `java.util.concurrent`. `LockHooks` says why.

use crate::class::Method;
use crate::rules::Condition::{Is, NotNegative, Queued};
use crate::rules::Place::{After, Before, Entry, Return, Throw};
use crate::rules::Value::{Boolean, Kept, Long, One, Operand, Parameter, Sync, This, Zero};
use crate::rules::{Call, Condition, Place, Rule, Value};

const QUEUED: &[&str] = &[
    "java/util/concurrent/locks/AbstractQueuedSynchronizer",
    "java/util/concurrent/locks/AbstractQueuedLongSynchronizer",
];
const CONDITIONS: &[&str] = &[
    "java/util/concurrent/locks/AbstractQueuedSynchronizer$ConditionObject",
    "java/util/concurrent/locks/AbstractQueuedLongSynchronizer$ConditionObject",
];
const OWNABLE: &[&str] = &["java/util/concurrent/locks/AbstractOwnableSynchronizer"];
const REENTRANT: &[&str] = &["java/util/concurrent/locks/ReentrantLock"];
const READ: &[&str] = &["java/util/concurrent/locks/ReentrantReadWriteLock$ReadLock"];
const WRITE: &[&str] = &["java/util/concurrent/locks/ReentrantReadWriteLock$WriteLock"];
const SEMAPHORE: &[&str] = &["java/util/concurrent/Semaphore"];
const STAMPED: &[&str] = &["java/util/concurrent/locks/StampedLock"];
const SUPPORT: &[&str] = &["java/util/concurrent/locks/LockSupport"];
const UNSAFE_USERS: &[&str] =
    &["java/util/concurrent/ForkJoinPool", "java/util/concurrent/DelayScheduler", "sun/misc/Unsafe"];

const REENTRANT_SYNC: Value = Sync("java/util/concurrent/locks/ReentrantLock$Sync");
const READ_WRITE_SYNC: Value = Sync("java/util/concurrent/locks/ReentrantReadWriteLock$Sync");
const SEMAPHORE_SYNC: Value = Sync("java/util/concurrent/Semaphore$Sync");
const RESULT: Value = Operand(0);
const TRUE: Value = Boolean(&One);

/// The acquisition that queues: `(node, arg, shared, interruptible, timed, time)`.
const QUEUEING: &[&str] = &["acquire(L"];
const SHARED: Value = Boolean(&Parameter(2));
const BLOCKING: &[Value] = &[This, Kept, SHARED, Boolean(&Parameter(4))];
/// Those of a stamped lock: `(interruptible, timed, time)`.
const STAMPED_QUEUEING: &[&str] = &["acquireWrite(", "acquireRead("];

const SHARING: &[&str] = &["acquireShared", "tryAcquireSharedNanos("];
const TRY_SHARED: Call = ("", "tryAcquireShared(");
const SWAP: Call = ("", "casState(");
const PARK: Call = ("java/util/concurrent/locks/LockSupport", "park");
const UNTIMED_PARK: Call = ("java/util/concurrent/locks/LockSupport", "park(");
/// A timed wait counts even if it has no time left to park.
const TIME_LEFT: Call = ("java/lang/System", "nanoTime(");
const RAW_PARK: Call = ("jdk/internal/", "park");
const RAW_UNPARK: Call = ("jdk/internal/", "unpark(");

/// Whether a method that has rules is part of a release, and was small enough to be inlined everywhere. With a frame of
/// its own it could overflow the stack where an inlined acquisition did not.
pub(crate) fn stays_inlined(method: &Method) -> bool {
    method.name.starts_with(b"release") || matches!(method.name, b"casState" | b"setExclusiveOwnerThread")
}

/// A hook of `LockHooks`, which the agent renames.
const fn hook(
    classes: &'static [&str],
    methods: &'static [&str],
    place: Place,
    conditions: &'static [Condition],
    name: &'static str,
    arguments: &'static [Value],
) -> Rule {
    Rule {
        classes,
        methods,
        place,
        conditions,
        hooks: "java/util/concurrent/locks/EvtraceHooks",
        name,
        arguments,
        keeps: None,
    }
}

/// A hook that only the agent needs.
const fn own(rule: Rule) -> Rule {
    Rule { hooks: "java/util/concurrent/locks/EvtraceFields", ..rule }
}

const fn keep(letter: u8, rule: Rule) -> Rule {
    Rule { keeps: Some(letter), ..rule }
}

#[rustfmt::skip]
pub(crate) const RULES: &[Rule] = &[
    keep(b'J', hook(QUEUED, QUEUEING, Entry, &[], "now", &[])),
    hook(QUEUED, QUEUEING, Entry, &[Is(Parameter(0))], "resumed", &[This]),
    hook(QUEUED, QUEUEING, Before(UNTIMED_PARK), &[], "blocking", BLOCKING),
    hook(QUEUED, QUEUEING, Before(TIME_LEFT), &[], "blocking", BLOCKING),
    hook(QUEUED, QUEUEING, Return, &[Is(Parameter(0))], "dequeued", &[This, RESULT, SHARED]),
    hook(QUEUED, QUEUEING, Throw, &[Queued], "failed", &[This]),
    own(hook(CONDITIONS, &["doSignal("], Before(("", "enqueue(")), &[], "signalling", &[Operand(1), Operand(0)])),

    hook(QUEUED, &["acquire", "tryAcquireNanos("], After(("", "tryAcquire(")), &[Is(RESULT), Queued], "acquired", &[This]),
    own(hook(OWNABLE, &["setExclusiveOwnerThread("], Return, &[Is(Parameter(0))], "owned", &[This])),
    hook(REENTRANT, &["lock(", "lockInterruptibly("], Return, &[], "acquired", &[REENTRANT_SYNC]),
    hook(REENTRANT, &["tryLock("], Return, &[Is(RESULT)], "acquired", &[REENTRANT_SYNC]),
    hook(WRITE, &["tryLock()"], Return, &[Is(RESULT)], "acquired", &[READ_WRITE_SYNC]),

    hook(QUEUED, SHARING, After(TRY_SHARED), &[NotNegative(RESULT), Queued], "acquiredShared", &[This, Long(&Parameter(0))]),
    hook(QUEUED, QUEUEING, After(TRY_SHARED), &[NotNegative(RESULT)], "acquiredShared", &[This, Long(&Parameter(1))]),
    hook(READ, &["tryLock()"], Return, &[Is(RESULT)], "acquiredShared", &[READ_WRITE_SYNC, Long(&One)]),
    hook(SEMAPHORE, &["tryAcquire()"], Return, &[Is(RESULT)], "acquiredShared", &[SEMAPHORE_SYNC, Long(&One)]),
    hook(SEMAPHORE, &["tryAcquire(I)"], Return, &[Is(RESULT)], "acquiredShared", &[SEMAPHORE_SYNC, Long(&Parameter(0))]),
    own(hook(&["java/util/concurrent/Semaphore$Sync"], &["<init>("], Return, &[], "created", &[This, Parameter(0)])),

    keep(b'I', hook(QUEUED, &["release("], Entry, &[Queued], "releasing", &[This])),
    hook(QUEUED, &["release("], Return, &[Is(Kept)], "released", &[Kept, Boolean(&RESULT)]),
    hook(QUEUED, &["release("], Throw, &[Is(Kept)], "released", &[Kept, Boolean(&Zero)]),
    keep(b'I', hook(QUEUED, &["releaseShared("], Entry, &[Queued], "releasingShared", &[This, Long(&Parameter(0))])),
    hook(QUEUED, &["releaseShared("], Return, &[Is(Kept)], "released", &[Kept, TRUE]),

    keep(b'J', hook(STAMPED, STAMPED_QUEUEING, Entry, &[], "now", &[])),
    hook(STAMPED, STAMPED_QUEUEING, Before(PARK), &[], "blocking", &[This, Kept, Boolean(&Zero), Boolean(&Parameter(1))]),
    hook(STAMPED, STAMPED_QUEUEING, Return, &[Queued], "dequeuedWith", &[This, RESULT]),
    hook(STAMPED, STAMPED_QUEUEING, Throw, &[Queued], "failed", &[This]),
    keep(b'J', hook(STAMPED, &["casState("], Entry, &[Queued], "swapping", &[This, Parameter(0), Parameter(1)])),
    hook(STAMPED, &["casState("], Return, &[Is(RESULT), Queued], "swapped", &[This, Parameter(0), Parameter(1), Kept]),
    hook(STAMPED, &["tryIncReaderOverflow("], After(SWAP), &[Is(RESULT), Queued], "acquiredShared", &[This, Long(&One)]),
    hook(STAMPED, &["tryDecReaderOverflow("], After(SWAP), &[Is(RESULT), Queued], "underflowing", &[This]),
    keep(b'I', hook(STAMPED, &["releaseWrite("], Entry, &[Queued], "releasing", &[This])),
    keep(b'I', hook(STAMPED, &["tryConvertToReadLock("], Before(("", "unlockWriteState(")), &[Queued], "downgrading", &[This])),
    hook(STAMPED, &["releaseWrite(", "tryConvertToReadLock("], Return, &[Is(Kept)], "released", &[Kept, TRUE]),

    hook(SUPPORT, &["park"], Before(RAW_PARK), &[], "parking", &[]),
    hook(SUPPORT, &["park"], After(RAW_PARK), &[], "unparked", &[]),
    hook(SUPPORT, &["unpark("], Entry, &[Is(Parameter(0))], "unparking", &[Parameter(0)]),
];

/// For the code that parks without `LockSupport`. Which classes and methods do differs between releases, so these rules
/// need not apply.
pub(crate) const OPTIONAL_RULES: &[Rule] = &[
    hook(UNSAFE_USERS, &[""], Before(RAW_PARK), &[], "parking", &[]),
    hook(UNSAFE_USERS, &[""], After(RAW_PARK), &[], "unparked", &[]),
    hook(UNSAFE_USERS, &[""], Before(RAW_UNPARK), &[Is(Operand(0))], "unparking", &[Operand(0)]),
];
