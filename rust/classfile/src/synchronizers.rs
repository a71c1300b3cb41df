//! Where the hooks of synchronizers and parks go in `java.util.concurrent`.

use crate::rules::Argument::{Parameter, Receiver, TopTwo};
use crate::rules::Place::{After, Before, Entry, InsteadOf, Return, Throw};
use crate::rules::{Argument, Call, Place, Rule};

const QUEUED: &str = "java/util/concurrent/locks/AbstractQueuedSynchronizer";
const LONG_QUEUED: &str = "java/util/concurrent/locks/AbstractQueuedLongSynchronizer";

const BOTH_QUEUED: &[&str] = &[QUEUED, LONG_QUEUED];
const CONDITIONS: &[&str] = &[
    "java/util/concurrent/locks/AbstractQueuedSynchronizer$ConditionObject",
    "java/util/concurrent/locks/AbstractQueuedLongSynchronizer$ConditionObject",
];
const OWNABLE: &[&str] = &["java/util/concurrent/locks/AbstractOwnableSynchronizer"];
const READ_WRITE: &[&str] = &["java/util/concurrent/locks/ReentrantReadWriteLock$Sync"];
const SEMAPHORE: &[&str] = &["java/util/concurrent/Semaphore$Sync"];
const FAIR_SEMAPHORE: &[&str] = &["java/util/concurrent/Semaphore$FairSync"];
const STAMPED: &[&str] = &["java/util/concurrent/locks/StampedLock"];
const SUPPORT: &[&str] = &["java/util/concurrent/locks/LockSupport"];

/// The acquisition that queues, which takes a node.
const QUEUEING: &[&str] = &["acquire(L"];
const STAMPED_QUEUEING: &[&str] = &["acquireWrite(", "acquireRead("];

const PARK: Call = ("java/util/concurrent/locks/LockSupport", "park");
const UNTIMED_PARK: Call = ("java/util/concurrent/locks/LockSupport", "park(");
/// A timed wait counts even if it has no time left to park.
const TIME_LEFT: Call = ("java/lang/System", "nanoTime(");
const RAW_PARK: Call = ("jdk/internal/", "park");

const fn hook(
    classes: &'static [&str],
    methods: &'static [&str],
    place: Place,
    name: &'static str,
    arguments: &'static [Argument],
) -> Rule {
    Rule { classes, methods, place, hooks: "java/util/concurrent/locks/EvtraceSynchronizers", name, arguments }
}

const fn wait_hook(
    classes: &'static [&str],
    methods: &'static [&str],
    place: Place,
    name: &'static str,
    arguments: &'static [Argument],
) -> Rule {
    Rule { hooks: "java/util/concurrent/locks/EvtraceWaits", ..hook(classes, methods, place, name, arguments) }
}

const fn stamp_hook(
    methods: &'static [&str],
    place: Place,
    name: &'static str,
    arguments: &'static [Argument],
) -> Rule {
    Rule { hooks: "java/util/concurrent/locks/EvtraceStamps", ..hook(STAMPED, methods, place, name, arguments) }
}

const fn park_hook(methods: &'static [&str], place: Place, name: &'static str, arguments: &'static [Argument]) -> Rule {
    Rule { hooks: "java/util/concurrent/locks/EvtraceParks", ..hook(SUPPORT, methods, place, name, arguments) }
}

#[rustfmt::skip]
pub(crate) const RULES: &[Rule] = &[
    wait_hook(BOTH_QUEUED, QUEUEING, Entry, "queueing", &[Parameter(0)]),
    wait_hook(BOTH_QUEUED, QUEUEING, Before(UNTIMED_PARK), "blocking", &[Receiver, Parameter(2), Parameter(4)]),
    wait_hook(BOTH_QUEUED, QUEUEING, Before(TIME_LEFT), "blocking", &[Receiver, Parameter(2), Parameter(4)]),
    wait_hook(BOTH_QUEUED, QUEUEING, Return(true), "dequeued", &[Receiver, Parameter(2)]),
    wait_hook(BOTH_QUEUED, QUEUEING, Throw, "failed", &[Receiver]),
    wait_hook(CONDITIONS, &["doSignal("], Before(("", "enqueue(")), "signalling", &[TopTwo]),

    hook(BOTH_QUEUED, &[""], After(("", "tryAcquire(")), "tried", &[Receiver]),
    hook(OWNABLE, &["setExclusiveOwnerThread("], Return(false), "owned", &[Receiver, Parameter(0)]),
    hook(READ_WRITE, &["tryAcquireShared(", "tryReadLock("], Return(true), "triedRead", &[Receiver]),
    hook(SEMAPHORE, &["<init>("], Return(false), "created", &[Receiver, Parameter(0)]),
    hook(SEMAPHORE, &["nonfairTryAcquireShared("], Return(true), "triedPermits", &[Receiver, Parameter(0)]),
    hook(FAIR_SEMAPHORE, &["tryAcquireShared("], Return(true), "triedPermits", &[Receiver, Parameter(0)]),

    hook(BOTH_QUEUED, &["release("], InsteadOf(("", "tryRelease(")), "tryRelease", &[]),
    hook(BOTH_QUEUED, &["releaseShared("], Entry, "releasingShared", &[Receiver, Parameter(0)]),
    hook(BOTH_QUEUED, &["release(", "releaseShared("], Return(false), "released", &[Receiver]),

    wait_hook(STAMPED, STAMPED_QUEUEING, Entry, "queueing", &[]),
    wait_hook(STAMPED, STAMPED_QUEUEING, Before(PARK), "blockingStamped", &[Receiver, Parameter(1)]),
    wait_hook(STAMPED, STAMPED_QUEUEING, Return(true), "dequeuedStamped", &[Receiver]),
    wait_hook(STAMPED, STAMPED_QUEUEING, Throw, "failed", &[Receiver]),
    stamp_hook(&["casState("], Return(true), "swapped", &[Receiver, Parameter(0), Parameter(1)]),
    stamp_hook(&["tryIncReaderOverflow("], Return(true), "overflowed", &[Receiver]),
    stamp_hook(&["tryDecReaderOverflow("], Return(true), "underflowed", &[Receiver]),
    stamp_hook(&["releaseWrite("], Entry, "releasingWrite", &[Receiver]),
    stamp_hook(&["tryConvertToReadLock("], Before(("", "unlockWriteState(")), "downgrading", &[Receiver]),
    hook(STAMPED, &["releaseWrite(", "tryConvertToReadLock("], Return(false), "released", &[Receiver]),

    park_hook(&["park"], Before(RAW_PARK), "parking", &[]),
    park_hook(&["park"], After(RAW_PARK), "unparked", &[]),
    park_hook(&["unpark("], Entry, "unparking", &[Parameter(0)]),
];
