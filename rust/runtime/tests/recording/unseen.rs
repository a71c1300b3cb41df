//! What a front end needs that sees only some releases.

use evtrace_format::{Nanos, Sampling};
use evtrace_runtime::{Outcome, UnseenHold, clock};

use crate::mock::{Jvm, MockThread};

#[test]
fn an_unseen_release_is_unknown_or_blamed_on_its_sample() {
    let jvm = Jvm::launch("");
    let (lock, mut first, mut second) = (jvm.lock(8), jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    let waits = [first.block(lock), second.block(lock)];
    first.recorder.released_unseen(lock, UnseenHold { end: clock::now(), ..UnseenHold::default() });
    first.unblock(waits[0], Outcome::Acquired);
    second.recorder.released_unseen(
        lock,
        UnseenHold { end: clock::now(), owner: Some(&MockThread(1, vec![11])), ..UnseenHold::default() },
    );
    second.unblock(waits[1], Outcome::Acquired);

    let trace = jvm.stop();
    let [unknown, sample, hold] = trace.holds()[..] else { panic!("{:?}", trace.events) };
    assert_eq!(
        (unknown.thread.is_known(), unknown.stack.is_known(), unknown.sampling),
        (false, false, Sampling::Exact)
    );
    assert_eq!((trace.top(sample.stack), sample.duration, sample.sampling), ("m11", Nanos::ZERO, Sampling::Sample));
    assert_eq!((hold.thread, hold.sampling), (sample.thread, Sampling::Stackless));
}

#[test]
fn holds_that_are_told_late_keep_their_own_times() {
    let jvm = Jvm::launch("");
    let (lock, mut waiter, owner) = (jvm.lock(8), jvm.thread(1, &[10]), MockThread(2, vec![20]));
    let wait = waiter.block(lock);
    let blocked = clock::now();
    // The last of them is over before the one ahead of it, and cannot be.
    for (start, end) in [(0, 10), (30, 70), (40, 60)] {
        let [start, end] = [start, end].map(|nanos| if nanos == 0 { Nanos::ZERO } else { blocked + Nanos(nanos) });
        waiter.recorder.released_unseen(lock, UnseenHold { start, end, owner: Some(&owner), is_exact: true });
    }
    waiter.unblock(wait, Outcome::Acquired);

    let trace = jvm.stop();
    let [first, second] = trace.holds()[..] else { panic!("{:?}", trace.events) };
    assert_eq!((first.at_least, trace.top(first.stack), first.sampling), (true, "m20", Sampling::Exact));
    assert_eq!((second.at_least, second.duration), (false, Nanos(40)));
}

#[test]
fn a_lock_that_is_no_longer_watched_starts_afresh() {
    let jvm = Jvm::launch("");
    let (lock, mut first, mut second) = (jvm.lock(8), jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    let wait = first.block(lock);
    first.unblock(wait, Outcome::Acquired);
    jvm.manager.stop_watching(lock);
    std::thread::sleep(std::time::Duration::from_millis(5));

    let blocked_at = clock::now();
    second.block(lock);
    jvm.thread(3, &[30]).release(lock);
    let longest = clock::now() - blocked_at;
    assert!(jvm.stop().holds()[0].duration <= longest);
}
