//! Blame where the trace is sampled, lossy or unfinished.

mod common;

use common::*;
use evtrace_analysis::{Aspect, Observation, Observer};
use evtrace_format::*;

#[test]
fn skipped_holds_go_to_the_latest_sample_and_never_to_the_waiter() {
    let run = ShortHolds { lock: LockId(1), age: Nanos(100), span: Nanos(90), held: Nanos(60), count: 9 };
    let events = |sampled: u32| {
        let sample = Hold { sampling: Sampling::Sample, ..hold(sampled, 5) }.at(Nanos(5));
        let long = hold(3, 20).at(Nanos(30));
        [sample, begin(1, 1, 0).at(Nanos(10)), long, run.at(Nanos(130)), end(1, Outcome::Acquired).at(Nanos(130))]
    };
    let aspects = [Aspect::Owner, Aspect::OwnerMethod];
    assert_eq!(rows(&aspects, &events(2)), ["t2 C.m2 60", "[handoff] [handoff] 40", "t3 C.m3 20"]);
    assert_eq!(rows(&aspects, &events(1))[0], "[unknown] C.m1 60");
}

#[test]
fn a_sample_without_a_duration_names_the_hold_that_follows() {
    let sample = Hold { sampling: Sampling::Sample, ..hold(2, 0) }.at(Nanos(100));
    let unseen = Hold { sampling: Sampling::Stackless, stack: StackId::UNKNOWN, ..hold(2, 100) }.at(Nanos(100));
    let events = [begin(1, 1, 0).at(Nanos(0)), sample, unseen, end(1, Outcome::Acquired).at(Nanos(110))];
    assert_eq!(rows(&[Aspect::OwnerMethod], &events), ["C.m2 100", "[handoff] 10"]);
}

#[test]
fn after_a_loss_free_time_is_unknown_and_a_wait_that_is_not_restated_ends() {
    let events = [
        begin(1, 1, 0).at(Nanos(0)),
        begin(2, 1, 0).at(Nanos(0)),
        Loss { span: Nanos(50), count: 2 }.at(Nanos(50)),
        begin(2, 1, 100).at(Nanos(100)),
        hold(3, 80).at(Nanos(200)),
        end(2, Outcome::Acquired).at(Nanos(210)),
    ];
    assert_eq!(
        rows(&[Aspect::Thread, Aspect::Owner], &events),
        ["t2 [unknown] 120", "t2 t3 80", "t1 [unknown] 50", "t2 [handoff] 10"]
    );
}

#[test]
fn an_unfinished_wait_without_a_known_owner_is_no_handoff() {
    let events = [begin(1, 1, 0).at(Nanos(0)), hold(2, 100).at(Nanos(100))];
    assert_eq!(rows(&[Aspect::Owner], &events), ["[unknown] 900", "t2 100"]);
}

#[test]
fn only_a_cycle_of_untimed_waits_is_a_deadlock() {
    struct Cycles(Vec<Vec<u32>>);
    impl Observer for Cycles {
        fn observed(&mut self, observation: Observation, _: &Catalog) {
            let Observation::Deadlock(cycle) = observation else { return };
            self.0.push(cycle.iter().map(|link| link.thread.0).collect());
        }
    }
    for (timed, expected) in [(false, vec![vec![2, 3]]), (true, vec![])] {
        let holds = |thread, lock| Hold { lock: LockId(lock), unfinished: true, ..hold(thread, 1000) }.at(Nanos(1000));
        let waits =
            [begin(1, 1, 0), begin(2, 2, 0), WaitBegin { timed, ..begin(3, 1, 0) }].map(|begin| begin.at(Nanos(0)));
        let mut cycles = Cycles(Vec::new());
        run(&[&waits[..], &[holds(2, 1), holds(3, 2)]].concat(), &mut cycles);
        assert_eq!(cycles.0, expected);
    }
}

const MS: u64 = 1_000_000;

fn sample(thread: u32, stack: u32, from_ms: u64, to_ms: u64) -> Event {
    Activity { thread: ThreadId(thread), stack: StackId(stack), duration: Nanos((to_ms - from_ms) * MS) }
        .at(Nanos(to_ms * MS))
}

/// The milliseconds of each activity, while thread 1 waits from zero to the last event.
fn activities(events: &[Event]) -> Vec<String> {
    let last = end(1, Outcome::Acquired).at(events[events.len() - 1].time);
    let rows = rows(&[Aspect::OwnerActivity], &[&[begin(1, 1, 0).at(Nanos(0))], events, &[last]].concat());
    rows.iter().map(|row| row.replace("000000", "")).collect()
}

#[test]
fn a_hold_is_split_between_its_samples_and_a_sleep_has_its_own_end() {
    let running_then_asleep = [sample(2, 3, 2, 2), sample(4, 1, 3, 3), sample(2, 4, 6, 30), sample(2, 3, 36, 36)];
    let events = [&running_then_asleep[..], &[hold(2, 40 * MS).at(Nanos(40 * MS))]].concat();
    assert_eq!(activities(&events), ["C.m4:1 26", "C.m3:1 14"]);
}

#[test]
fn a_sample_says_nothing_of_time_far_from_it() {
    assert_eq!(
        activities(&[sample(2, 3, 50, 50), hold(2, 100 * MS).at(Nanos(100 * MS))]),
        ["[unknown] 70", "C.m3:1 30"]
    );
}

#[test]
fn a_hold_without_a_sample_borrows_only_from_one_of_its_place_and_length() {
    let held = |thread, from_ms: u64, to_ms: u64| hold(thread, (to_ms - from_ms) * MS).at(Nanos(to_ms * MS));
    let events = [sample(2, 4, 3, 3), held(2, 0, 8), held(2, 8, 15), held(2, 15, 16), held(3, 16, 24)];
    assert_eq!(activities(&events), ["C.m4:1 15", "[unknown] 9"]);
}

#[test]
fn a_pause_counts_once_for_each_thread_that_is_blocked_in_it() {
    struct InPauses(u64);
    impl Observer for InPauses {
        fn observed(&mut self, observation: Observation, _: &Catalog) {
            let Observation::Paused(_, blocked) = observation else { return };
            self.0 += blocked.0;
        }
    }
    let pause = Pause { operation: TextId(0), duration: Nanos(100), gc: true }.at(Nanos(200));
    let over = [begin(3, 1, 0).at(Nanos(0)), end(3, Outcome::TimedOut).at(Nanos(5))];
    let mut sum = InPauses(0);
    run(&[&over[..], &[begin(1, 1, 0).at(Nanos(10)), begin(2, 2, 0).at(Nanos(170)), pause]].concat(), &mut sum);
    assert_eq!(sum.0, 130);
}
