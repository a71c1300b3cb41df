use evtrace_format::{Body, Event, Nanos, Outcome, Records, Wait};
use evtrace_runtime::consumer::{BadHandle, FLUSH_QUEUE, FREE_QUEUE};

use crate::mock::Jvm;

const CONSUMER: u64 = 9;

#[test]
fn a_handle_works_once() {
    let jvm = Jvm::launch("consumer=java");
    jvm.thread(2, &[20]).time_out(jvm.lock(8));
    jvm.manager.flush().unwrap();
    let loan = jvm.manager.dequeue_buffer(FLUSH_QUEUE, false, CONSUMER).unwrap().unwrap();
    assert_eq!(loan.owner, 2);
    assert_eq!(jvm.manager.enqueue_buffer(7, loan.handle, true), Err(BadHandle::Queue(7)));
    assert_eq!(jvm.manager.enqueue_buffer(FREE_QUEUE, loan.handle, true), Ok(()));
    assert_eq!(jvm.manager.free_buffer(loan.handle), Err(BadHandle::Buffer(loan.handle)));
}

#[test]
fn a_stalled_consumer_costs_events_and_one_warning() {
    let jvm = Jvm::launch("consumer=java,memory=64k");
    let (lock, mut waiter) = (jvm.lock(8), jvm.thread(2, &[20]));
    for _ in 0..10 {
        (0..1000).for_each(|_| waiter.time_out(lock));
        jvm.manager.flush().unwrap();
    }
    jvm.manager.stop().unwrap();
    assert!(jvm.statistic("events_dropped") > 0 && jvm.statistic("memory_bytes") <= 64 << 10);
    assert_eq!(jvm.statistic("events_written") + jvm.statistic("events_dropped"), jvm.statistic("events_produced"));
    assert_eq!(jvm.warnings().len(), 1);
}

#[test]
fn a_stop_wakes_those_who_wait_for_the_consumer() {
    let jvm = Jvm::launch("consumer=java");
    jvm.thread(2, &[20]).time_out(jvm.lock(8));
    std::thread::scope(|scope| {
        let reclaimer = scope.spawn(|| jvm.manager.reclaim_buffers(true, 3));
        assert!(jvm.manager.dequeue_buffer(FLUSH_QUEUE, true, CONSUMER).unwrap().is_some());
        assert!(jvm.manager.reclaim_buffers(true, CONSUMER).is_err());
        assert!(!reclaimer.is_finished());
        jvm.manager.stop().unwrap();
    });
}

/// Takes and gives back all that a thread may take, and says whose events each buffer had.
fn drain(jvm: &Jvm, thread: u64, wait: bool) -> Vec<u64> {
    let loans = std::iter::from_fn(|| jvm.manager.dequeue_buffer(FLUSH_QUEUE, wait, thread).unwrap());
    loans
        .inspect(|loan| jvm.manager.enqueue_buffer(FREE_QUEUE, loan.handle, true).unwrap())
        .map(|it| it.owner)
        .collect()
}

#[test]
fn a_recording_s_buffers_go_to_its_own_reader_or_to_nobody() {
    let jvm = Jvm::launch("consumer=java");
    let record_and_restart = |thread: u64| {
        let mut actor = jvm.thread(thread, &[20]);
        actor.time_out(jvm.lock(8));
        actor.release(jvm.lock(8));
        jvm.manager.stop().unwrap();
        jvm.manager.start("").unwrap();
    };
    record_and_restart(1);
    jvm.manager.set_reader(CONSUMER, true);
    record_and_restart(2);
    let mut last = jvm.thread(3, &[20]);
    last.time_out(jvm.lock(8));
    last.release(jvm.lock(8));
    jvm.manager.flush().unwrap();
    assert_eq!(jvm.manager.queue_count(FLUSH_QUEUE), Ok(1));
    assert_eq!((drain(&jvm, 8, false), drain(&jvm, CONSUMER, true)), (vec![3], vec![2]));
}

#[test]
fn a_reader_finishes_beside_another_that_waits() {
    let jvm = Jvm::launch("consumer=java");
    std::thread::scope(|scope| {
        let [first, second] = [8, 9].map(|reader| {
            jvm.manager.set_reader(reader, true);
            let jvm = &jvm;
            scope.spawn(move || drain(jvm, reader, true))
        });
        jvm.manager.finish_reader(9);
        second.join().unwrap();
        jvm.write_wait(20);
        jvm.manager.stop().unwrap();
        assert_eq!(first.join().unwrap(), [2]);
    });
}

#[test]
fn events_that_a_reader_cannot_pass_on_are_dropped_and_told() {
    let jvm = Jvm::launch("consumer=java");
    jvm.write_wait(20);
    let loan = jvm.manager.dequeue_buffer(FLUSH_QUEUE, false, CONSUMER).unwrap().unwrap();
    jvm.manager.lose_events(loan.handle, 0).unwrap();
    jvm.manager.flush().unwrap();
    assert_eq!((jvm.statistic("events_written"), jvm.statistic("events_dropped")), (0, 2));
    assert_eq!(drain(&jvm, CONSUMER, false), [0]);
}

/// Takes and gives back all buffers, and gives their events.
fn events(jvm: &Jvm) -> Vec<Body> {
    let mut events = Vec::new();
    while let Some(loan) = jvm.manager.dequeue_buffer(FLUSH_QUEUE, false, CONSUMER).unwrap() {
        // SAFETY: the buffer is on loan until the line after the next.
        let records = Records::new(unsafe { &*loan.bytes });
        events.extend(
            records.filter_map(|record| Event::read(record.unwrap(), &mut Nanos(0)).unwrap()).map(|it| it.body),
        );
        jvm.manager.enqueue_buffer(FREE_QUEUE, loan.handle, true).unwrap();
    }
    events
}

fn waits(jvm: &Jvm) -> Vec<Wait> {
    events(jvm).into_iter().filter_map(|body| if let Body::Wait(wait) = body { Some(wait) } else { None }).collect()
}

#[test]
fn each_flush_gives_a_part_of_an_open_wait_and_the_parts_add_up_to_the_file_s_wait() {
    let jvm = Jvm::launch("consumer=java+file");
    let mut waiter = jvm.thread(2, &[20]);
    let wait = waiter.block(jvm.lock(8));
    (0..3).for_each(|_| jvm.manager.flush().unwrap());
    waiter.unblock(wait, Outcome::TimedOut);
    let (trace, parts) = (jvm.stop(), waits(&jvm));
    let outcomes = [Outcome::Unfinished, Outcome::Unfinished, Outcome::Unfinished, Outcome::TimedOut];
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part.outcome)), outcomes);
    assert_eq!(trace.kinds(), ["wait-begin", "wait-part", "wait-part", "wait-part", "wait-end", "hold"]);
    assert_eq!(parts.iter().map(|part| part.duration.0).sum::<u64>(), (trace.events[4].time - trace.events[0].time).0);
    assert_eq!(jvm.statistic("events_written"), jvm.statistic("events_produced"));
}

#[test]
fn a_stalled_consumer_costs_the_file_nothing_and_is_told_what_it_has_missed() {
    let jvm = Jvm::launch("consumer=java+file,memory=1m");
    let (lock, mut waiter) = (jvm.lock(8), jvm.thread(2, &[20]));
    for _ in 0..100 {
        (0..200).for_each(|_| waiter.time_out(lock));
        jvm.manager.flush().unwrap();
    }
    let trace = jvm.stop();
    assert_eq!(
        (trace.kinds().iter().filter(|&&kind| kind == "wait-end").count(), trace.summary.dropped_events),
        (20_000, 0)
    );
    let (mut got, mut lost) = (0, 0);
    events(&jvm).iter().for_each(|body| if let Body::Loss(loss) = body { lost += loss.count } else { got += 1 });
    // Each wait is one event, each flush gives a part of the hold that goes on, and the stop its rest.
    assert!(lost > 0 && (got + lost) as usize == 20_000 + 100 + 1 + trace.of_the_kernel.len(), "{got} and {lost}");
    assert_eq!(jvm.warnings().len(), 1);
}

#[test]
fn labels_and_operations_are_in_the_trace_and_the_configuration() {
    let jvm = Jvm::launch("start=manual,X-Lib=a,x-threads=1");
    jvm.manager.add_operations(1, 1000);
    jvm.manager.start("x-Threads='2, or so',stackdepth=9").unwrap();
    (1..=40).for_each(|thread| jvm.manager.add_operations(thread, 3));
    assert!(jvm.manager.configuration().ends_with("start=manual,X-Lib=a,x-Threads='2, or so'"));
    let trace = jvm.stop();
    let counts = trace.events.iter().map(|it| if let Body::Operations(done) = it.body { done.count } else { 0 });
    assert_eq!(counts.sum::<u64>(), 120);
    let labels = &trace.catalog.process(trace.catalog.current_process()).unwrap().labels;
    assert_eq!(labels, &[("x-lib".into(), "a".into()), ("x-threads".into(), "2, or so".into())]);
}
