use std::collections::HashSet;
use std::sync::atomic::Ordering::SeqCst;

use evtrace_format::{Body, Sampling};
use evtrace_runtime::{Attempt, LockRole, Outcome, SharedRelease, Target, clock};

use crate::mock::{Jvm, MockObject, MockThread};

#[test]
fn only_holds_that_made_someone_wait_are_recorded() {
    let jvm = Jvm::launch("");
    let (lock, mut owner, mut waiter) = (jvm.lock(8), jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    let wait = waiter.block(lock);
    owner.release(lock);
    waiter.unblock(wait, Outcome::Acquired);
    waiter.release(lock);
    let trace = jvm.stop();
    assert_eq!(trace.kinds(), ["wait-begin", "hold", "wait-end"]);
    assert_eq!((trace.top(trace.holds()[0].stack), trace.holds()[0].at_least), ("m10", true));
}

#[test]
fn a_long_hold_has_its_threads_times_from_end_to_end() {
    let (jvm, nap) = (Jvm::launch(""), std::time::Duration::from_millis(20));
    let (lock, mut owner) = (jvm.lock(8), jvm.thread(1, &[10]));
    let wait = owner.block(lock);
    std::thread::sleep(nap);
    owner.unblock(wait, Outcome::Acquired);
    jvm.thread(2, &[20]).block(lock);
    std::thread::sleep(nap);
    owner.release(lock);
    let trace = jvm.stop();
    let times =
        |event: &evtrace_format::Event| if let Body::Scheduled(times) = event.body { Some(times) } else { None };
    let [first, second] = Vec::from_iter(trace.of_the_kernel.iter().filter_map(times))[..] else { panic!() };
    assert_eq!((first.duration.0, second.duration), (0, trace.holds()[0].duration));
    assert!(second.running.0 > 0 && (second.duration - second.running - second.queued).0 > 15_000_000);
}

#[test]
fn an_owner_is_recorded_though_its_waiter_has_left() {
    let jvm = Jvm::launch("");
    let lock = jvm.lock(8);
    jvm.thread(2, &[20]).time_out(lock);
    jvm.thread(1, &[10]).release(lock);
    assert_eq!(jvm.stop().kinds(), ["wait-begin", "wait-end", "hold"]);
}

#[test]
fn a_nested_release_leaves_no_trace() {
    let jvm = Jvm::launch("");
    let (lock, mut owner) = (jvm.lock(8), jvm.thread(1, &[10]));
    jvm.thread(2, &[20]).time_out(lock);
    assert!(owner.recorder.releasing(lock));
    owner.recorder.retained(lock);
    owner.release(lock);
    let trace = jvm.stop();
    assert_eq!(trace.holds().len(), 1);
    assert!(trace.events[2].time - trace.holds()[0].duration <= trace.events[0].time, "the hold covers the wait");
}

#[test]
fn a_release_within_a_release_leaves_each_its_owner() {
    let jvm = Jvm::launch("");
    let (outer, inner, mut owner) = (jvm.lock(8), jvm.lock(16), jvm.thread(1, &[10]));
    jvm.thread(2, &[20]).time_out(outer);
    assert!(owner.recorder.releasing(outer));
    for _ in 0..2 {
        jvm.thread(2, &[20]).time_out(inner);
        assert!(owner.recorder.releasing(inner));
        owner.recorder.released(&MockThread(1, vec![11]));
    }
    owner.recorder.released(&owner.thread);
    let trace = jvm.stop();
    assert_eq!(trace.holds().iter().map(|hold| trace.top(hold.stack)).collect::<Vec<_>>(), ["m10", "m11", "m11"]);
}

#[test]
fn releases_that_are_never_completed_have_no_owner() {
    let jvm = Jvm::launch("");
    let mut owner = jvm.thread(1, &[10]);
    for lock in [8, 16, 24].map(|address| jvm.lock(address)) {
        jvm.thread(2, &[20]).time_out(lock);
        assert!(owner.recorder.releasing(lock));
    }
    drop(owner);
    assert_eq!(jvm.stop().holds().iter().map(|hold| hold.thread.is_known()).collect::<Vec<_>>(), [false; 3]);
}

#[test]
fn a_hot_lock_is_sampled_and_every_hold_counted() {
    const HOLDS: u64 = 50_000;
    for (precision, sampled) in [("adaptive", true), ("exact", false)] {
        let jvm = Jvm::launch(&format!("precision={precision}"));
        let (lock, mut barger, mut waiter) = (jvm.lock(8), jvm.thread(1, &[10]), jvm.thread(2, &[20]));
        let wait = waiter.block(lock);
        for _ in 0..HOLDS {
            jvm.manager.acquired_by(lock, 0);
            barger.release(lock);
        }
        waiter.unblock(wait, Outcome::Acquired);
        let trace = jvm.stop();
        let runs = trace
            .events
            .iter()
            .map(|event| if let Body::ShortHolds(run) = event.body { run.count.into() } else { 0u64 });
        let skipped: u64 = runs.sum();
        assert_eq!(skipped + trace.holds().len() as u64, HOLDS);
        assert_eq!(skipped > 0, sampled);
        assert_eq!(trace.holds().iter().any(|hold| hold.sampling == Sampling::Sample), sampled);
    }
}

#[test]
fn a_permit_that_is_passed_on_is_charged_from_its_acquisition() {
    let jvm = Jvm::launch("");
    let (lock, mut waiter, mut worker) = (jvm.lock(8), jvm.thread(2, &[20]), jvm.thread(3, &[30]));
    waiter.recorder.begin_wait(
        &waiter.thread,
        Target::Tracked(lock),
        Attempt { held_shared: true, ..Attempt::default() },
    );
    let before = clock::now();
    jvm.manager.acquired_shared(lock, 1, 1);
    let release = SharedRelease { time: clock::now(), permits: 1, taken: 1, owned: false };
    assert!(worker.recorder.releasing_shared(lock, 3, release));
    worker.recorder.released(&worker.thread);
    let trace = jvm.stop();
    let hold = trace.holds()[0];
    assert_eq!((trace.top(hold.stack), hold.shared, hold.at_least), ("m30", true, false));
    assert!(release.time - hold.duration >= before);
}

#[test]
fn a_lock_keeps_its_identity_when_it_moves_and_loses_it_when_it_dies() {
    let jvm = Jvm::launch("start=manual");
    let (moving, dying) = (jvm.lock(8), jvm.lock(16));
    *jvm.heap.addresses.lock().unwrap() = vec![16, 0];
    jvm.heap.epoch.fetch_add(1, SeqCst);
    assert_eq!(jvm.lock(16), moving);
    assert_eq!((jvm.statistic("locks"), jvm.heap.released.load(SeqCst)), (1, 1));
    assert_eq!(jvm.lock(8), dying, "the state is used again");
}

#[test]
fn a_wait_is_recorded_even_when_the_lock_table_is_full() {
    let jvm = Jvm::launch("memory=64k");
    let object = |index: usize| MockObject(&jvm.heap, 8 * index);
    let full = (1..1000).find(|&index| jvm.manager.track_lock(&object(index), LockRole::Monitor).is_none()).unwrap();
    let mut waiter = jvm.thread(2, &[20]);
    let wait = waiter.recorder.begin_wait(
        &waiter.thread,
        Target::Untracked(&object(full), LockRole::Monitor),
        Attempt::default(),
    );
    waiter.unblock(wait, Outcome::Acquired);
    assert_eq!((jvm.stop().kinds(), jvm.statistic("waits_untracked")), (vec!["wait"], 1));
}

#[test]
fn stacks_are_cut_exactly_at_the_depth() {
    let jvm = Jvm::launch("stackdepth=100");
    for depth in [100, 101, 10_000] {
        jvm.thread(depth, &(0..depth).collect::<Vec<_>>()).time_out(jvm.lock(8));
    }
    let trace = jvm.stop();
    let stacks = trace
        .events
        .iter()
        .filter_map(|event| if let Body::WaitBegin(begin) = event.body { Some(begin.stack) } else { None });
    let shapes = stacks
        .map(|id| trace.catalog.stack(id).map(|stack| (trace.top(id), stack.frames.len(), stack.truncated)).unwrap());
    assert_eq!(shapes.collect::<Vec<_>>(), [("m0", 100, false), ("m0", 100, true), ("m0", 100, true)]);
}

#[test]
fn full_tables_make_room_but_keep_what_open_waits_need() {
    // With maxsize, each chunk restates the open waits.
    let jvm = Jvm::launch("memory=256k,maxsize=1g");
    let (lock, mut patient) = (jvm.lock(8), jvm.thread(1, &[7]));
    patient.block(lock);
    for method in 1000..2000 {
        jvm.thread(2, &[method]).time_out(lock);
        if method % 10 == 0 {
            jvm.manager.flush().unwrap();
        }
    }
    assert!(jvm.statistic("memory_bytes") <= 256 << 10);
    let trace = jvm.stop();
    let begins = trace
        .events
        .iter()
        .filter_map(|event| if let Body::WaitBegin(begin) = event.body { Some(begin) } else { None });
    let tops: Vec<_> = begins.map(|begin| trace.top(begin.stack)).collect();
    assert_eq!(tops.iter().collect::<HashSet<_>>().len(), 1001);
    assert_eq!(tops.last(), Some(&"m7"));
}

#[test]
fn a_wait_that_is_still_open_has_its_true_stack_after_many_with_another() {
    let jvm = Jvm::launch("");
    let (lock, mut waiter) = (jvm.lock(8), jvm.thread(2, &[20]));
    for wait in 0..=1000 {
        waiter.thread.1[0] += u64::from(wait == 1000);
        let open = waiter.block(lock);
        if wait < 1000 {
            waiter.unblock(open, Outcome::TimedOut);
        }
    }
    jvm.heap.idle.lock().unwrap().push((waiter.thread, Some(waiter.recorder)));
    let trace = jvm.stop();
    let latest = trace.events.iter().rev().find_map(|event| match event.body {
        Body::WaitBegin(begin) => Some(begin.stack),
        Body::Waiter(waiter) => Some(waiter.stack),
        _ => None,
    });
    assert_eq!(latest.map(|stack| trace.top(stack)), Some("m21"));
}
