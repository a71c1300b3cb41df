use std::time::Duration;

use evtrace_format::{Body, Cause, LockKind, Nanos};
use evtrace_runtime::{Attempt, ItemKey, LockRole, Outcome, PoolKey, Target, Way};

use crate::mock::{Actor, Jvm, MockObject, Trace, await_that};

const POOL: PoolKey = PoolKey(77);

fn with_pool(jvm: Jvm) -> Jvm {
    assert_eq!(jvm.manager.begin_take(1, POOL), None);
    jvm.manager.track_pool(&MockObject(&jvm.heap, 1000), POOL);
    jvm
}

impl Actor {
    fn begin_take(&self) -> bool {
        self.recorder.manager().begin_take(self.thread.0, POOL).unwrap()
    }

    fn end_take(&mut self, item: u32) {
        let end = self.recorder.manager().end_take((self.thread.0, None), POOL, ItemKey(item), Outcome::AcquiredShared);
        end.into_iter().for_each(|end| self.recorder.finish_take(&self.thread, end));
    }

    fn take(&mut self, item: u32) {
        assert!(self.begin_take());
        self.end_take(item);
    }

    /// Begins a take, and parks in it.
    fn await_item(&mut self) {
        assert!(self.begin_take());
        self.recorder.begin_park(&self.thread, (Cause::Park, None));
    }

    fn give(&mut self, item: u32, way: Way) {
        let given = self.recorder.manager().give(self.thread.0, POOL, ItemKey(item), way);
        given.into_iter().for_each(|given| self.recorder.finish_give(&self.thread, given));
    }
}

/// The innermost method of each hold, and whether that is unfinished.
fn holders(trace: &Trace) -> Vec<(&str, bool)> {
    let top = |stack| trace.catalog.stack(stack).map_or("?", |_| trace.top(stack));
    trace.holds().iter().map(|hold| (top(hold.stack), hold.unfinished)).collect()
}

#[test]
fn a_pool_that_is_not_exhausted_leaves_no_event() {
    let jvm = with_pool(Jvm::launch(""));
    let mut borrower = jvm.thread(1, &[10]);
    borrower.take(5);
    borrower.recorder.begin_park(&borrower.thread, (Cause::Park, None));
    borrower.give(5, Way::Returned);
    assert_eq!(jvm.stop().kinds(), [""; 0]);
}

#[test]
fn a_wait_is_one_however_often_it_parks_or_meets_locks() {
    let jvm = with_pool(Jvm::launch(""));
    let inner = jvm.manager.track_lock(&MockObject(&jvm.heap, 8), LockRole::Synchronizer).unwrap();
    let (mut holder, mut waiter) = (jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    holder.take(5);
    waiter.await_item();
    assert!(!waiter.begin_take());
    waiter.time_out(inner);
    assert!(!holder.recorder.begin_wait_for(2, Target::Tracked(inner)).is_known());
    waiter.recorder.begin_park(&waiter.thread, (Cause::Park, None));
    holder.give(5, Way::Returned);
    waiter.end_take(5);
    waiter.give(5, Way::Returned);

    let trace = jvm.stop();
    assert_eq!((trace.waiters(), holders(&trace)), (vec!["m20"], vec![("m10", false)]));
    let hold = trace.holds()[0];
    assert!(hold.shared && !hold.at_least && trace.catalog.lock(hold.lock).unwrap().kind == LockKind::Pool);
}

#[test]
fn contention_within_a_pool_that_has_enough_is_that_of_its_lock() {
    let jvm = with_pool(Jvm::launch(""));
    let (inner, mut borrower) = (jvm.lock(8), jvm.thread(1, &[10]));
    borrower.begin_take();
    let wait = borrower.recorder.begin_wait(&borrower.thread, Target::Tracked(inner), Attempt::default());
    borrower.recorder.begin_park(&borrower.thread, (Cause::Park, None));
    borrower.unblock(wait, Outcome::TimedOut);
    borrower.end_take(5);
    let trace = jvm.stop();
    let kinds = trace.events.iter().filter_map(|event| match event.body {
        Body::WaitBegin(begin) => Some(trace.catalog.lock(begin.lock)?.kind),
        _ => None,
    });
    assert_eq!(kinds.collect::<Vec<_>>(), [LockKind::Monitor]);
}

#[test]
fn an_item_ends_its_own_loan_and_only_once() {
    let jvm = with_pool(Jvm::launch(""));
    let (mut first, mut second, mut heir) = (jvm.thread(1, &[10]), jvm.thread(2, &[20]), jvm.thread(3, &[30]));
    first.take(5);
    second.take(6);
    jvm.thread(4, &[40]).await_item();
    heir.give(6, Way::Given);
    for way in [Way::Given, Way::Returned, Way::Discarded] {
        first.give(6, way);
    }
    let trace = jvm.stop();
    assert_eq!(holders(&trace), [("m30", false), ("?", true)]);
    assert_eq!(trace.catalog.thread(trace.holds()[1].thread).unwrap().java_id, 1);
}

#[test]
fn an_item_that_comes_back_in_another_shape_ends_a_loan_too() {
    let jvm = with_pool(Jvm::launch(""));
    let (mut first, mut second) = (jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    first.take(5);
    second.take(6);
    jvm.thread(4, &[40]).await_item();
    second.give(8, Way::Given);
    jvm.thread(3, &[30]).give(9, Way::Given);
    assert_eq!(holders(&jvm.stop()), [("m20", false), ("m30", false)]);
}

#[test]
fn loans_begin_and_end_before_their_pool_is_tracked() {
    let jvm = Jvm::launch("");
    let (mut early, mut late) = (jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    early.end_take(5);
    late.end_take(6);
    early.give(5, Way::Returned);
    let jvm = with_pool(jvm);
    jvm.thread(4, &[40]).await_item();
    late.give(6, Way::Returned);
    assert_eq!(holders(&jvm.stop()), [("m20", false)]);
}

#[test]
fn a_wait_and_a_loan_from_before_the_recording_are_in_it() {
    let jvm = with_pool(Jvm::launch("start=manual"));
    let (mut holder, mut waiter) = (jvm.thread(1, &[10]), jvm.thread(2, &[20]));
    holder.take(5);
    waiter.await_item();
    jvm.manager.start("").unwrap();
    holder.give(5, Way::Returned);
    waiter.end_take(5);
    let trace = jvm.stop();
    assert!(trace.kinds().contains(&"wait-end") && trace.holds()[0].at_least, "{:?}", trace.events);
    assert_eq!(holders(&trace), [("m10", false)]);
}

#[test]
fn an_item_that_is_still_being_made_explains_the_waits_for_it() {
    let jvm = with_pool(Jvm::launch(""));
    jvm.thread(1, &[10]).begin_take();
    jvm.manager.begin_creating(1, POOL).unwrap();
    jvm.thread(2, &[20]).await_item();
    std::thread::sleep(Duration::from_millis(2));
    let trace = jvm.stop();
    let own = trace.events.iter().find_map(|event| if let Body::Wait(wait) = event.body { Some(wait) } else { None });
    assert_eq!((holders(&trace), trace.top(own.unwrap().waker_stack)), (vec![("[creating]", true)], "[creating]"));
}

#[test]
fn loans_that_never_end_take_bounded_room_and_are_counted() {
    let jvm = with_pool(Jvm::launch(""));
    let mut hoarder = jvm.thread(1, &[10]);
    (1..=1000).for_each(|item| hoarder.take(item));
    assert_eq!(jvm.statistic("loans_untracked"), 1000 - 256);
    jvm.thread(2, &[20]).await_item();
    hoarder.give(1, Way::Returned);
    assert!(jvm.stop().holds()[0].at_least);
}

#[test]
fn a_very_hot_pool_is_sampled_and_leaves_no_wait_open() {
    let jvm = with_pool(Jvm::launch_with_ticker(""));
    let (mut holder, mut waiter, mut rounds) = (jvm.thread(1, &[10]), jvm.thread(2, &[20]), 0);
    jvm.thread(3, &[30]).await_item();
    let mut events_when_resting = None;
    await_that(|| {
        for _ in 0..1000 {
            waiter.await_item();
            holder.take(5);
            holder.give(5, Way::Returned);
            waiter.end_take(5);
            waiter.give(5, Way::Returned);
        }
        rounds += 1000;
        // Each round has three events or more if it is recorded.
        let events = jvm.statistic("events_produced");
        events < rounds && events > *events_when_resting.get_or_insert(events) + 200
    });
    let trace = jvm.stop();
    let count = |kind| trace.kinds().iter().filter(|&&it| it == kind).count();
    assert!(count("wait-length") > 0 && trace.holds().iter().any(|hold| hold.length > Nanos::ZERO));
    assert_eq!(count("wait-begin"), count("wait-end") + 1);
}
