use std::sync::atomic::Ordering::SeqCst;

use evtrace_format::{Body, Nanos, ThreadId};
use evtrace_runtime::vm::Status;
use evtrace_runtime::{Attempt, LockHandle, LockRole, Outcome, SharedRelease, Target, WaitId, clock};

use crate::mock::{Actor, GET_TASK, Jvm, MockObject, MockThread, Trace, await_that};

/// The address of the lock.
const LOCK: usize = 1000;

/// Longer than a hold must last to be judged.
const LONG: Nanos = Nanos::millis(450);

/// A JVM with one synchronizer, for which the thread 9 waits.
struct Hung {
    jvm: Jvm,
    lock: LockHandle,
    waiter: Actor,
    wait: WaitId,
}

impl Hung {
    fn new(jvm: Jvm, held_shared: bool) -> Self {
        let lock = jvm.manager.track_lock(&MockObject(&jvm.heap, LOCK), LockRole::Synchronizer).unwrap();
        let (mut waiter, attempt) = (jvm.thread(9, &[90]), Attempt { held_shared, ..Attempt::default() });
        let wait = waiter.recorder.begin_wait(&waiter.thread, Target::Tracked(lock), attempt);
        Self { jvm, lock, waiter, wait }
    }

    /// The thread 1 owns the lock.
    fn owned(jvm: Jvm, frames: &[u64], status: Status) -> Self {
        let hung = Self::new(jvm, false);
        hung.add_thread(1, frames, status);
        hung.set(LOCK, &[("exclusiveOwnerThread", 1)]);
        hung
    }

    /// It is a read-write lock with this many readers.
    fn read(count: i64) -> Self {
        let hung = Self::new(Jvm::launch(""), true);
        hung.set(LOCK, &[("state", count << 16), ("readHolds", 2000)]);
        hung.set(2000, &[("threadLocalHashCode", -1)]);
        hung
    }

    fn set(&self, object: usize, fields: &[(&str, i64)]) {
        let fields = fields.iter().map(|&(name, value)| ((object, name.into()), value));
        self.jvm.heap.world.lock().unwrap().fields.extend(fields);
    }

    fn add_thread(&self, id: u64, frames: &[u64], status: Status) {
        self.set(id as usize, &[("tid", id as i64)]);
        let threads = &mut self.jvm.heap.world.lock().unwrap().threads;
        threads.retain(|(thread, _)| thread.0 != id);
        threads.push((MockThread(id, frames.into()), status));
    }

    fn give_back_permit(&self, thread: u64, taken: u32) {
        let (mut actor, release) =
            (self.jvm.thread(thread, &[7]), SharedRelease { time: clock::now(), permits: 1, taken, owned: false });
        if actor.recorder.releasing_shared(self.lock, thread, release) {
            actor.recorder.released(&actor.thread);
        }
    }

    fn ending(&self) -> Vec<String> {
        ending(&self.jvm.stop())
    }

    /// What a kill would leave, once that has this line.
    fn await_pending(&self, line: &str) -> Vec<String> {
        let mut lines = Vec::new();
        await_that(|| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            self.jvm.manager.flush().unwrap();
            lines = ending(&Trace::read(&self.jvm.file));
            lines.iter().any(|it| it == line)
        });
        lines
    }
}

fn let_time_pass() {
    std::thread::sleep(std::time::Duration::from_nanos(LONG.0));
}

/// What a trace says of its end, in order.
fn ending(trace: &Trace) -> Vec<String> {
    let name = |thread: ThreadId| trace.catalog.thread(thread).map_or("?", |thread| &thread.name);
    let lines = trace.events.iter().filter_map(|event| match event.body {
        Body::Leak(leak) => Some(format!("{} leaked, {}", name(leak.thread), leak.fate.name())),
        Body::Keeper(keeper) => Some(format!("{} keeps", name(keeper.thread))),
        Body::Starved(it) => Some(format!("{} starved{}", name(it.thread), if it.holds { ", holds" } else { "" })),
        Body::Mounted(it) => Some(format!("{} mounted at {}", name(it.thread), trace.top(it.stack))),
        Body::Hold(hold) if hold.unfinished => {
            let place = if hold.stack.is_known() { trace.top(hold.stack) } else { "?" };
            Some(format!("{} holds at {place}", name(hold.thread)))
        }
        _ => None,
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

#[test]
fn a_hold_is_a_leak_only_if_its_owner_has_ended_or_is_back_in_its_pool() {
    let cases = [
        (&[][..], Status::Ended, &["t1 holds at [leaked]", "t1 leaked, ended"][..]),
        (&[5, GET_TASK, 6], Status::Parked, &["t1 holds at [leaked]", "t1 leaked, pooled"]),
        (&[5, 6], Status::Parked, &["t1 holds at m5"]),
    ];
    let all = cases.map(|(frames, status, expected)| (Hung::owned(Jvm::launch(""), frames, status), expected));
    let_time_pass();
    all.iter().for_each(|(hung, expected)| assert_eq!(hung.ending(), *expected));
}

#[test]
fn a_killed_jvm_has_its_leak_though_the_owner_has_work_again() {
    let hung = Hung::owned(Jvm::launch_with_ticker(""), &[GET_TASK], Status::Parked);
    hung.await_pending("t1 leaked, pooled");
    hung.add_thread(1, &[5], Status::Other);
    assert_eq!(hung.ending(), ["t1 holds at [leaked]", "t1 leaked, pooled"]);
}

#[test]
fn the_jvm_is_not_stopped_while_nobody_waits() {
    let mut hung = Hung::owned(Jvm::launch_with_ticker(""), &[5], Status::Other);
    hung.waiter.unblock(hung.wait, Outcome::TimedOut);
    let before = hung.jvm.heap.safepoints.load(SeqCst);
    let_time_pass();
    assert_eq!(hung.jvm.heap.safepoints.load(SeqCst), before);
}

#[test]
fn readers_from_before_the_first_waiter_are_found() {
    let hung = Hung::read(4);
    hung.set(LOCK, &[("firstReader", 1), ("firstReaderHoldCount", 2), ("cachedHoldCounter", 3000)]);
    hung.set(3000, &[("tid", 2), ("count", 1)]);
    // The third has its counter behind another thread-local, round the table's end.
    hung.set(3, &[("threadLocals", 4000)]);
    hung.set(4000, &[("table[15]", 4001), ("table[0]", 4002)]);
    hung.set(4001, &[("referent", 2001), ("value", 3000)]);
    hung.set(2001, &[("threadLocalHashCode", 15)]);
    hung.set(4002, &[("referent", 2000), ("value", 3001)]);
    hung.set(3001, &[("tid", 3), ("count", 1)]);
    (1..=4).for_each(|id| hung.add_thread(id, &[id], Status::Other));
    let expected = ["t1 holds at m1", "t1 keeps", "t2 holds at m2", "t2 keeps", "t3 holds at m3", "t3 keeps"];
    assert_eq!(hung.ending(), expected);
}

#[test]
fn a_waiter_keeps_a_read_lock_unless_it_has_only_just_won_it() {
    for (status, expected) in [(Status::Parked, &["t9 holds at m90", "t9 keeps"][..]), (Status::Other, &[])] {
        let hung = Hung::read(1);
        hung.set(LOCK, &[("firstReader", 9), ("firstReaderHoldCount", 1)]);
        hung.add_thread(9, &[90], status);
        assert_eq!(hung.ending(), expected);
    }
}

#[test]
fn a_reader_that_cannot_be_found_has_ended_unless_it_may_be_virtual() {
    let [platform, mixed] = [Hung::read(1), Hung::read(1)];
    mixed.jvm.heap.world.lock().unwrap().has_virtual_threads = true;
    let_time_pass();
    assert_eq!(platform.ending(), ["? holds at [leaked]", "? keeps", "? leaked, ended"]);
    assert_eq!(mixed.ending(), ["? holds at ?", "? keeps"]);
}

#[test]
fn a_permit_is_leaked_only_where_threads_give_back_their_own() {
    let cases = [(2, &["t1 holds at [leaked]", "t1 leaked, pooled"][..]), (3, &["t1 holds at getTask"])];
    let all = cases.map(|(giver, expected)| {
        let hung = Hung::new(Jvm::launch(""), true);
        hung.jvm.manager.acquired_shared(hung.lock, 2, 1);
        hung.give_back_permit(giver, 1);
        hung.jvm.manager.acquired_shared(hung.lock, 1, 1);
        hung.add_thread(1, &[GET_TASK], Status::Parked);
        (hung, expected)
    });
    let_time_pass();
    all.iter().for_each(|(hung, expected)| assert_eq!(hung.ending(), *expected));
}

/// The lock has been let go, and the virtual thread 2 has the only carrier.
fn freed(jvm: Jvm, waiter: Status) -> Hung {
    let hung = Hung::new(jvm, false);
    hung.add_thread(9, &[90], waiter);
    hung.add_thread(2, &[20], Status::Other);
    hung.set(2, &[("carrierThread", 3)]);
    hung.jvm.thread(1, &[10]).release(hung.lock);
    hung
}

#[test]
fn a_waiter_is_starved_if_it_has_been_ready_for_long() {
    let [ready, parked] = [Status::Ready, Status::Parked].map(|status| freed(Jvm::launch(""), status));
    let_time_pass();
    assert_eq!(ready.ending(), ["t2 mounted at m20", "t9 starved"]);
    assert_eq!(parked.ending(), [""; 0]);
}

#[test]
fn a_waiter_that_is_ready_at_one_moment_is_not_starved() {
    // Nothing was released, so it may have been interrupted just now.
    let hung = Hung::new(Jvm::launch(""), true);
    hung.add_thread(9, &[90], Status::Ready);
    let_time_pass();
    assert_eq!(hung.ending(), [""; 0]);
}

#[test]
fn a_killed_jvm_has_its_starvation_until_that_ends() {
    let mut hung = freed(Jvm::launch_with_ticker(""), Status::Ready);
    assert_eq!(hung.await_pending("t9 starved"), ["t2 mounted at m20", "t9 starved"]);
    hung.waiter.unblock(hung.wait, Outcome::Acquired);
    hung.jvm.manager.flush().unwrap();
    assert_eq!(ending(&Trace::read(&hung.jvm.file)), [""; 0]);
}

#[test]
fn an_owner_is_starved_while_the_same_threads_keep_the_carriers() {
    let hung = Hung::owned(Jvm::launch_with_ticker(""), &[10], Status::Ready);
    hung.add_thread(2, &[20], Status::Other);
    hung.set(2, &[("carrierThread", 3)]);
    hung.await_pending("t1 starved, holds");
    hung.add_thread(4, &[40], Status::Other);
    hung.set(4, &[("carrierThread", 3)]);
    hung.set(2, &[("carrierThread", 0)]);
    assert!(!hung.ending().contains(&"t2 mounted at m20".into()));
}
