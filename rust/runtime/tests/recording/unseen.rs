//! What a front end needs that sees only some releases, or samples allocations in its own way.

use evtrace_format::{Body, Nanos, Sampling};
use evtrace_runtime::{Outcome, clock};

use crate::mock::{Jvm, MockObject, MockThread};

#[test]
fn an_unseen_release_is_unknown_or_blamed_on_its_sample() {
    let jvm = Jvm::launch("");
    let (lock, mut first, mut second) = (jvm.lock(8), jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    let waits = [first.block(lock), second.block(lock)];
    first.recorder.released_unseen(lock, None);
    first.unblock(waits[0], Outcome::Acquired);
    second.recorder.released_unseen(lock, Some(&MockThread(1, vec![11])));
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

#[test]
fn a_sample_by_stride_has_the_chance_of_its_size_over_the_stride() {
    let jvm = Jvm::launch("events=alloc");
    let mut actor = jvm.thread(1, &[10]);
    for size in [16, 300_000, 500_000, 900_000] {
        actor.recorder.sample_allocation_by_stride(&actor.thread, &MockObject(&jvm.heap, 8), size, 500_000);
    }
    let chance = |event: &evtrace_format::Event| match event.body {
        Body::Allocation(sample) => -(-(sample.size as f64) / sample.interval as f64).exp_m1(),
        _ => f64::NAN,
    };
    let chances: Vec<f64> = jvm.stop().events.iter().map(chance).collect();
    assert_eq!(chances.len(), 4);
    for (chance, expected) in chances.into_iter().zip([16.0 / 500_000.0, 0.6, 1.0, 1.0]) {
        assert!((chance / expected - 1.0).abs() < 1e-4, "{chance} is not {expected}");
    }
}
