use std::sync::atomic::Ordering::SeqCst;

use evtrace_format::{Body, Warning};
use evtrace_runtime::Outcome;

use crate::mock::{Jvm, MockThread, Trace, await_that};

#[test]
fn under_a_storm_with_tiny_memory_every_event_is_written_or_counted() {
    let jvm = Jvm::launch("memory=16k");
    let lock = jvm.lock(8);
    std::thread::scope(|scope| {
        for mut actor in (1..=6).map(|id| jvm.thread(id, &[1])) {
            scope.spawn(move || (0..5_000).for_each(|_| actor.time_out(lock)));
        }
    });
    let trace = jvm.stop();
    let read = (trace.kinds().iter().filter(|&&kind| kind != "loss").count() + trace.of_the_kernel.len()) as u64;
    assert!(trace.summary.dropped_events > 0);
    assert_eq!(
        (read, trace.summary.dropped_events),
        (jvm.statistic("events_written"), jvm.statistic("events_dropped"))
    );
    assert_eq!(read + trace.summary.dropped_events, jvm.statistic("events_produced"));
    assert!(jvm.statistic("events_produced") >= 60_000);
    assert_eq!(jvm.warnings().len(), 1);
}

#[test]
fn a_wait_from_before_the_start_is_restated_and_described() {
    let jvm = Jvm::launch("start=manual");
    let (lock, mut waiter) = (jvm.lock(8), jvm.thread(2, &[20]));
    let wait = waiter.block(lock);
    assert!(!jvm.file.exists());
    jvm.manager.start("").unwrap();
    jvm.thread(1, &[10]).release(lock);
    waiter.unblock(wait, Outcome::Acquired);
    assert_eq!(jvm.stop().kinds(), ["wait-begin", "hold", "waiter", "wait-end"]);
}

#[test]
fn a_dump_has_the_current_owner_and_does_not_disturb_the_recording() {
    let jvm = Jvm::launch("");
    let (lock, mut waiter) = (jvm.lock(8), jvm.thread(2, &[20]));
    *jvm.heap.owner.lock().unwrap() = Some(MockThread(1, vec![11]));
    let wait = waiter.block(lock);
    let dump = jvm.file.with_file_name("dump.evt");
    jvm.manager.dump(&dump).unwrap();
    assert!(jvm.manager.dump(&jvm.file).unwrap_err().to_string().contains("another recording"));
    *jvm.heap.owner.lock().unwrap() = None;
    jvm.thread(1, &[10]).release(lock);
    waiter.unblock(wait, Outcome::Acquired);

    let (dumped, whole) = (Trace::read(&dump), jvm.stop());
    assert_eq!((dumped.kinds(), dumped.summary.truncated()), (vec!["wait-begin", "hold"], false));
    assert_eq!((dumped.top(dumped.holds()[0].stack), dumped.holds()[0].unfinished), ("m11", true));
    assert_eq!(whole.kinds(), ["wait-begin", "hold", "wait-end"]);
}

#[test]
fn a_stop_and_a_start_need_each_other_and_none_follows_the_shutdown() {
    let jvm = Jvm::launch("");
    assert!(jvm.manager.start("").is_err());
    jvm.stop();
    assert!(jvm.manager.stop().is_err());
    jvm.manager.shut_down();
    assert!(jvm.manager.start("").unwrap_err().to_string().contains("shutting down"));
}

#[test]
fn a_trace_that_is_cut_off_has_the_owner_of_a_stuck_lock_and_a_whole_one_has_it_once() {
    let jvm = Jvm::launch_with_ticker("");
    let (lock, mut waiter) = (jvm.lock(8), jvm.thread(2, &[20]));
    *jvm.heap.owner.lock().unwrap() = Some(MockThread(1, vec![11]));
    let wait = waiter.block(lock);
    // A file that is still being written is what a kill would leave.
    let so_far = || jvm.manager.flush().map(|()| Trace::read(&jvm.file)).unwrap();
    await_that(|| jvm.heap.safepoints.load(SeqCst) > 0);
    await_that(|| !so_far().holds().is_empty());
    let cut = so_far();
    let hold = cut.holds()[0];
    assert_eq!((cut.kinds(), cut.top(hold.stack), hold.unfinished), (vec!["wait-begin", "hold"], "m11", true));
    assert_eq!(hold.duration, cut.events[1].time - cut.events[0].time);

    *jvm.heap.owner.lock().unwrap() = None;
    jvm.thread(1, &[10]).release(lock);
    waiter.unblock(wait, Outcome::Acquired);
    assert_eq!(so_far().kinds(), ["wait-begin", "hold", "wait-end"]);
    assert_eq!(jvm.stop().kinds(), ["wait-begin", "hold", "wait-end"]);
}

#[test]
fn the_sum_of_the_statistics_holds_after_a_reset_in_a_recording() {
    let jvm = Jvm::launch("");
    let mut actor = jvm.thread(2, &[20]);
    actor.time_out(jvm.lock(8));
    jvm.manager.reset_statistics();
    actor.time_out(jvm.lock(8));
    jvm.stop();
    assert_eq!(jvm.statistic("events_produced"), jvm.statistic("events_written"));
    assert!(jvm.statistic("events_written") >= 2);
}

#[test]
fn a_panic_switches_tracing_off_and_ends_the_trace_there() {
    let jvm = Jvm::launch("");
    let mut waiter = jvm.thread(2, &[20]);
    waiter.block(jvm.lock(8));
    assert_eq!(jvm.manager.guard(|| panic!("a bug")), None::<()>);
    let panicked = evtrace_runtime::clock::now();
    assert_eq!((jvm.manager.guard(|| 1), jvm.manager.is_recording(), jvm.warnings().len()), (None, false, 1));

    // The writer lets go of the file as it ends.
    await_that(|| std::fs::File::open(&jvm.file).unwrap().try_lock().is_ok());
    let trace = Trace::read(&jvm.file);
    assert!(matches!(trace.events[..], [event] if matches!(event.body, Body::WaitBegin(_))));
    assert!(trace.end <= panicked && trace.summary.warnings == [Warning::CutOff]);
}
