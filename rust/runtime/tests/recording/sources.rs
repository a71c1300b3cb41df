//! Samples, the JVM's mutexes, and the rests of very hot locks.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use evtrace_format::{Body, Sampling};
use evtrace_runtime::{LockHandle, NamedThread, Outcome, Recorder, clock, layout};

use crate::mock::{Jvm, MockObject, Trace, await_that};

/// Reads the bit as compiled code does.
fn is_armed(jvm: &Jvm, lock: LockHandle) -> bool {
    let address = jvm.manager.lock_states_address() + lock.0 as usize * layout::STATE_BYTES;
    // SAFETY: a lock's state begins with an atomic `u32`, and is never freed.
    unsafe { &*std::ptr::with_exposed_provenance::<AtomicU32>(address) }.load(SeqCst) & 1 != 0
}

#[test]
fn a_very_hot_lock_rests_and_a_waiter_still_catches_a_long_hold() {
    let jvm = Jvm::launch_with_ticker("");
    let (lock, mut barger, mut waiter) = (jvm.lock(8), jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    let wait = waiter.block(lock);
    let mut hammer = || {
        await_that(|| {
            (0..1000).any(|_| {
                jvm.manager.acquired_by(lock, 0);
                barger.release(lock);
                !is_armed(&jvm, lock)
            })
        });
    };
    hammer();
    await_that(|| is_armed(&jvm, lock));
    hammer();

    jvm.manager.still_blocked(lock, 3);
    let probed = clock::now();
    std::thread::sleep(Duration::from_millis(5));
    let slept = clock::now() - probed;
    jvm.thread(3, &[30]).release(lock);
    assert!(is_armed(&jvm, lock), "a long hold ends the rest");
    waiter.unblock(wait, Outcome::Acquired);

    let trace = jvm.stop();
    let long = *trace.holds().last().unwrap();
    assert_eq!((trace.top(long.stack), long.sampling), ("m30", Sampling::Exact));
    assert!(long.duration >= slept);
}

#[test]
fn the_ticker_asks_for_the_owner_and_finds_a_virtual_one_as_it_resumes() {
    let jvm = Jvm::launch_with_ticker("");
    let (lock, mut owner, mut bystander) = (jvm.lock(8), jvm.thread(7, &[70]), jvm.thread(7 + 64, &[80]));
    jvm.thread(2, &[20]).block(lock);
    jvm.manager.still_blocked(lock, 7);
    await_that(|| jvm.heap.asked.lock().unwrap().iter().filter(|&&id| id == 7).count() >= 2);
    bystander.recorder.remounted(&bystander.thread, false);
    owner.recorder.remounted(&owner.thread, false);
    let trace = jvm.stop();
    let stacks = trace
        .events
        .iter()
        .filter_map(|event| if let Body::Activity(sample) = event.body { Some(sample.stack) } else { None });
    assert_eq!(stacks.map(|stack| trace.top(stack)).collect::<Vec<_>>(), ["m70"]);
}

#[test]
fn methods_are_refused_where_nothing_can_sample_them() {
    let jvm = Jvm::launch("start=manual");
    assert!(jvm.manager.start("events=methods").unwrap_err().to_string().contains("samples methods"));
    assert!(!jvm.manager.is_recording());
}

#[test]
fn sampled_objects_are_reported_dead_once_and_all_let_go() {
    let jvm = Jvm::launch("events=alloc");
    let mut actor = jvm.thread(1, &[10]);
    let mut allocate =
        |address: usize| actor.recorder.sample_allocation(&actor.thread, &MockObject(&jvm.heap, address), 16, true);
    let collect = |weak: usize| {
        jvm.heap.addresses.lock().unwrap()[weak] = 0;
        jvm.heap.epoch.fetch_add(1, SeqCst);
    };
    allocate(8);
    allocate(16);
    collect(0);
    allocate(24);
    collect(2);
    let numbers = jvm.stop().events.into_iter().map(|event| match event.body {
        Body::Allocation(sample) => i64::from(sample.object),
        Body::Collected(gone) => -i64::from(gone.object),
        _ => 0,
    });
    assert_eq!(numbers.collect::<Vec<_>>(), [1, 2, -1, 3, -3]);
    assert_eq!(jvm.heap.released.load(SeqCst), 3);
}

#[test]
fn a_collection_after_the_last_sample_is_told_at_the_end() {
    let jvm = Jvm::launch("events=alloc");
    let collected = |begun, whole_heap_age| {
        *jvm.heap.collections.lock().unwrap() = Some(evtrace_runtime::vm::Collections { begun, whole_heap_age });
    };
    let mut actor = jvm.thread(1, &[10]);
    collected(4, evtrace_format::Nanos::millis(1000));
    actor.recorder.sample_allocation(&actor.thread, &MockObject(&jvm.heap, 8), 16, true);
    collected(5, evtrace_format::Nanos::ZERO);
    let cohorts = jvm.stop().events.into_iter().map(|event| match event.body {
        Body::Allocation(sample) => vec![sample.cohort],
        Body::Survived(survived) => vec![survived.cohort, survived.whole_heap_cohort],
        _ => vec![],
    });
    assert_eq!(cohorts.collect::<Vec<_>>(), [&[3, 0][..], &[5], &[5, 5]]);
}

#[test]
fn a_mutex_is_found_by_address_and_renamed_when_that_is_used_again() {
    let jvm = Jvm::launch("events=vm-locks");
    let thread = |id: u64| NamedThread { id, name: b"VM Thread", is_virtual: false };
    let (mut waiter, mut owner) = (Recorder::for_vm_locks(jvm.manager, 1), Recorder::for_vm_locks(jvm.manager, 2));
    for name in ["Heap_lock", "Compile_lock"] {
        assert_eq!(jvm.manager.armed_vm_lock(4096), None);
        let wait = waiter.begin_vm_wait(&thread(1), 4096, name.as_bytes());
        let lock = jvm.manager.armed_vm_lock(4096).unwrap();
        assert!(owner.releasing(lock) && jvm.manager.armed_vm_lock(8192).is_none());
        owner.released(&thread(2));
        waiter.end_wait(&thread(1), wait, Outcome::Acquired);
        waiter.releasing(lock);
    }
    // The program's locks are not part of this recording, not even one that is still waited for.
    jvm.thread(3, &[30]).block(jvm.lock(8));
    let trace = jvm.stop();
    assert_eq!(trace.kinds(), ["wait-begin", "hold", "wait-end"].repeat(2));
    let locks = trace.holds().into_iter().map(|hold| trace.catalog.lock(hold.lock).unwrap());
    let names: Vec<_> = locks.map(|lock| (lock.class.as_str(), lock.is_vm_lock())).collect();
    assert_eq!(names, [("Heap_lock", true), ("Compile_lock", true)]);
}

#[test]
fn a_thread_that_parks_during_a_dump_or_a_stop_has_not_been_idle_all_along() {
    for dumps in [true, false] {
        let jvm = Jvm::launch("events=waits");
        let (early, late) = (jvm.thread(2, &[20]), jvm.thread(3, &[30]));
        *jvm.heap.idle.lock().unwrap() = vec![(early.thread, None), (late.thread, Some(late.recorder))];
        let dump = jvm.file.with_extension("dump");
        let trace = if dumps { jvm.manager.dump(&dump).map(|()| Trace::read(&dump)).unwrap() } else { jvm.stop() };
        let waits = trace.events.iter().filter_map(|it| if let Body::Wait(wait) = it.body { Some(wait) } else { None });
        assert_eq!(Vec::from_iter(waits.map(|wait| trace.catalog.thread(wait.thread).unwrap().java_id)), [2]);
    }
}
