use evtrace_format::Body;
use evtrace_runtime::Outcome;

use crate::mock::{Jvm, MockThread, Trace};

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
    let read = trace.kinds().iter().filter(|&&kind| kind != "loss").count() as u64;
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
fn a_restart_appends_unless_it_names_the_file() {
    let jvm = Jvm::launch("");
    jvm.stop();
    jvm.manager.start("").unwrap();
    assert!(jvm.manager.start("").is_err());
    assert_eq!(jvm.stop().recordings, 2);
    jvm.manager.start(&format!("file={}", jvm.file.display())).unwrap();
    assert_eq!(jvm.stop().recordings, 1);
    assert!(jvm.manager.stop().is_err());
    jvm.manager.shut_down();
    assert!(jvm.manager.start("").unwrap_err().to_string().contains("shutting down"));
}

#[test]
fn a_flight_recorder_keeps_the_newest_chunks_and_the_open_waits() {
    let jvm = Jvm::launch("maxsize=16k");
    let (lock, mut patient, mut busy) = (jvm.lock(8), jvm.thread(1, &[7]), jvm.thread(2, &[20]));
    patient.block(lock);
    for _ in 0..20 {
        (0..1000).for_each(|_| busy.time_out(lock));
        jvm.manager.flush().unwrap();
        assert!(jvm.file.metadata().unwrap().len() <= 16 << 10);
    }
    let trace = jvm.stop();
    assert!(!trace.summary.truncated() && trace.summary.chunks < jvm.statistic("chunks_written"));
    assert!(
        trace.events.iter().any(|event| matches!(event.body, Body::WaitBegin(begin) if trace.top(begin.stack) == "m7"))
    );
}

#[test]
fn a_full_disk_costs_events_and_one_warning() {
    let jvm = Jvm::launch("file=/dev/full");
    for _ in 0..3 {
        jvm.thread(2, &[20]).time_out(jvm.lock(8));
        jvm.manager.flush().unwrap();
    }
    jvm.manager.stop().unwrap();
    assert_eq!(
        (jvm.statistic("events_written"), jvm.statistic("events_dropped")),
        (0, jvm.statistic("events_produced"))
    );
    assert!(matches!(jvm.warnings().as_slice(), [warning] if warning.contains("No space left")));
}

#[test]
fn a_panic_switches_tracing_off() {
    let jvm = Jvm::launch("");
    assert_eq!(jvm.manager.guard(|| panic!("a bug")), None::<()>);
    assert_eq!((jvm.manager.guard(|| 1), jvm.manager.is_recording(), jvm.warnings().len()), (None, false, 1));
}
