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
