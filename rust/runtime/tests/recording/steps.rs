//! What `events=steps` adds: the holds for which nobody waits, and the threads' times.

use std::time::Duration;

use evtrace_format::{Body, Cause, Nanos, Section};
use evtrace_runtime::{LockHandle, Outcome, SharedRelease, clock};

use crate::mock::{Actor, Jvm, Trace};

fn sections(trace: &Trace) -> Vec<Section> {
    trace.events.iter().filter_map(|it| if let Body::Section(it) = it.body { Some(it) } else { None }).collect()
}

/// A lock that has had its one waiter, and the thread that this was.
fn once_contended(jvm: &Jvm) -> (LockHandle, Actor) {
    let (lock, mut actor) = (jvm.lock(8), jvm.thread(2, &[20]));
    let wait = actor.block(lock);
    jvm.thread(1, &[10]).release(lock);
    actor.unblock(wait, Outcome::Acquired);
    actor.release(lock);
    (lock, actor)
}

#[test]
fn a_lock_is_followed_after_its_last_wait_only_with_steps() {
    for (settings, expected) in [("events=steps", 3), ("events=locks+waits", 0)] {
        let jvm = Jvm::launch(settings);
        let (lock, mut actor) = once_contended(&jvm);
        assert_eq!(jvm.manager.follows(lock), expected > 0);
        jvm.manager.acquired_by(lock, 2);
        std::thread::sleep(Duration::from_millis(5));
        actor.release(lock);

        let trace = jvm.stop();
        let all = sections(&trace);
        assert_eq!((all.len(), trace.holds().len()), (expected, 1), "a hold without a waiter is to blame for nothing");
        assert_eq!(trace.kinds().contains(&"cores"), expected > 0);
        if let [first, second, third] = all[..] {
            assert_eq!([first, second, third].map(|it| it.begun_unseen), [true, false, false]);
            assert!(second.handoff > Nanos::ZERO && third.handoff == Nanos::ZERO);
            assert_eq!((trace.top(third.stack), third.count, third.held), ("m20", 1, third.duration));
            assert!(third.duration >= Nanos::millis(5));
        }
    }
}

#[test]
fn holds_that_come_fast_are_merged_and_none_counts_twice() {
    const HOLDS: u64 = 200_000;
    let jvm = Jvm::launch("events=steps");
    let (lock, mut actor) = once_contended(&jvm);
    let start = clock::now();
    for _ in 0..HOLDS {
        jvm.manager.acquired_by(lock, 2);
        actor.recorder.releasing(lock);
        actor.recorder.retained(lock);
        actor.release(lock);
    }
    let (time, all) = (clock::now() - start, sections(&jvm.stop()).split_off(2));
    let (count, held) = all.iter().fold((0, 0), |sum, it| (sum.0 + u64::from(it.count), sum.1 + it.held.0));
    // The holds after the last sample are missing. They last 300 µs at most, and each reads the clock.
    assert!((HOLDS - 30_000..=HOLDS).contains(&count) && held <= time.0, "{count} holds, {held} of {time:?}");
    let stacks = all.iter().filter(|it| it.stack.is_known()).count() as u64;
    assert!(stacks <= 600 + time.0 / 60_000, "{stacks} stacks in {time:?}");
}

#[test]
fn permits_tell_how_many_were_out_and_whether_they_change_hands() {
    let jvm = Jvm::launch("events=steps");
    let (lock, mut actor) = (jvm.lock(8), jvm.thread(2, &[20]));
    actor.time_out(lock);
    for taker in [2, 3] {
        jvm.manager.acquired_shared(lock, taker, 2);
        let release = SharedRelease { time: clock::now(), permits: 2, taken: 2, owned: false };
        assert!(actor.recorder.releasing_shared(lock, 2, release));
        actor.recorder.released(&actor.thread);
    }
    let told = Vec::from_iter(sections(&jvm.stop()).iter().map(|it| (it.permits, it.taken, it.passed_on)));
    assert_eq!(told, [(2, 2, false), (2, 2, true)]);
}

#[test]
fn a_sleep_is_not_running_and_an_unpark_keeps_its_own_time() {
    let jvm = Jvm::launch("events=steps");
    let mut actor = jvm.thread(2, &[20]);
    actor.recorder.begin_park(&actor.thread, (Cause::Park, None));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut waker = jvm.thread(3, &[30]);
            waker.recorder.wake(&waker.thread, 2);
        });
    });
    std::thread::sleep(Duration::from_millis(20));
    actor.recorder.end_park(&actor.thread, (Cause::Park, None));

    let bodies = Vec::from_iter(jvm.stop().events.iter().map(|it| it.body).filter(|it| it.name() != "cores"));
    let [Body::Woken(woken), Body::Wait(wait), Body::Ran(ran)] = bodies[..] else { panic!("{bodies:?}") };
    assert!(woken.age >= Nanos::millis(20) && woken.age <= wait.duration);
    assert!(ran.thread == 2 && ran.running + ran.queued + Nanos::millis(19) <= ran.duration, "{ran:?}");
}
