//! What the end of a recording says of hangs.

mod common;

use common::*;
use evtrace_analysis::{Aspect, Observation, Observer};
use evtrace_format::*;

const END: Nanos = Nanos(1000);

/// Each hang, with the numbers of its threads.
fn hangs(events: &[Event]) -> Vec<String> {
    struct Hangs(Vec<String>);
    impl Observer for Hangs {
        fn observed(&mut self, observation: Observation, _: &Catalog) {
            let threads = |links: &[evtrace_analysis::Link]| Vec::from_iter(links.iter().map(|link| link.thread.0));
            self.0.push(match observation {
                Observation::Deadlock(cycle) => format!("deadlock {:?}", threads(cycle)),
                Observation::Leaks([leak]) => {
                    let owners = Vec::from_iter(leak.owners.iter().map(|(owner, _)| owner.0));
                    format!("leak by {owners:?} for {:?}", threads(&leak.waiters))
                }
                Observation::Starvation(it) => {
                    let blocked = Vec::from_iter(it.mounted.iter().map(|link| (link.thread.0, link.lock.0)));
                    format!("{} starved by {blocked:?} for {:?}", it.starved[0].thread.0, threads(&it.waiters))
                }
                _ => return,
            });
        }
    }
    let mut hangs = Hangs(Vec::new());
    run(events, &mut hangs);
    hangs.0
}

/// The threads begin to wait in the order of their numbers.
fn waits(thread: u32, lock: u32) -> Event {
    begin(thread, lock, 0).at(Nanos(thread.into()))
}

fn owns(thread: u32, lock: u32) -> Event {
    Hold { lock: LockId(lock), unfinished: true, ..hold(thread, 1000) }.at(END)
}

fn reads(thread: u32, lock: u32) -> Event {
    Keeper { lock: LockId(lock), thread: ThreadId(thread) }.at(END)
}

#[test]
fn a_reader_that_wants_to_write_is_a_deadlock() {
    assert_eq!(hangs(&[waits(1, 1), reads(1, 1), reads(2, 1)]), ["deadlock [1]"]);
    assert_eq!(hangs(&[waits(1, 1), waits(2, 1), reads(1, 1), reads(2, 1)]).len(), 1, "one for the lock");
    let timed = WaitBegin { timed: true, ..begin(1, 1, 0) }.at(Nanos(0));
    assert_eq!(hangs(&[timed, reads(1, 1)]), [""; 0]);
    assert_eq!(hangs(&[timed, waits(2, 1), reads(2, 1)]), ["deadlock [2]"]);
}

#[test]
fn neither_a_new_owner_nor_the_holder_of_a_permit_waits_for_itself() {
    assert_eq!(hangs(&[waits(1, 1), owns(1, 1)]), [""; 0]);
    assert_eq!(hangs(&[waits(1, 1), Hold { shared: true, unfinished: true, ..hold(1, 1000) }.at(END)]), [""; 0]);
}

#[test]
fn a_cycle_may_lead_through_any_reader() {
    let ends = [reads(4, 1), reads(2, 1), reads(1, 1), owns(3, 2), owns(4, 3)];
    assert_eq!(hangs(&[&[waits(1, 3), waits(2, 2), waits(3, 1)], &ends[..]].concat()), ["deadlock [2, 3]"]);
    assert_eq!(hangs(&[&[waits(1, 3), waits(3, 1)], &ends[..]].concat()), [""; 0]);
}

#[test]
fn a_reader_behind_a_writer_is_in_a_deadlock_unless_that_will_give_up() {
    for (timed, expected) in [(false, &["deadlock [2, 3]"][..]), (true, &[])] {
        let writer = WaitBegin { timed, ..begin(1, 1, 0) }.at(Nanos(0));
        assert_eq!(hangs(&[writer, waits(2, 1), waits(3, 2), reads(3, 1), owns(2, 2)]), expected);
    }
}

#[test]
fn separate_cycles_are_all_found() {
    let events = [waits(1, 2), waits(2, 1), waits(3, 4), waits(4, 3), owns(1, 1), owns(2, 2), owns(3, 3), owns(4, 4)];
    assert_eq!(hangs(&events), ["deadlock [1, 2]", "deadlock [3, 4]"]);
}

#[test]
fn what_the_owner_of_a_leaked_lock_does_is_not_charged_to_it() {
    let sample = Activity { thread: ThreadId(1), stack: StackId(4), duration: Nanos(900) }.at(Nanos(950));
    let leak = Leak { lock: LockId(1), thread: ThreadId(1), fate: Fate::Pooled, shared: false }.at(END);
    let events = [waits(2, 1), waits(3, 1), sample, leak, owns(1, 1)];
    assert_eq!(hangs(&events), ["leak by [1] for [2, 3]"]);
    assert_eq!(rows(&[Aspect::Owner, Aspect::OwnerActivity], &events), ["t1 C.m1:1 1995"]);
}

#[test]
fn the_time_of_a_starved_waiter_is_a_handoff() {
    let starved = Starved { lock: LockId(1), thread: ThreadId(1), ..Starved::default() }.at(END);
    let mounted = |thread| Mounted { thread: ThreadId(thread), stack: StackId(thread) }.at(END);
    let events = [waits(1, 1), waits(2, 1), hold(3, 100).at(Nanos(100)), starved, mounted(2), mounted(4)];
    assert_eq!(hangs(&events), ["1 starved by [(2, 1), (4, 0)] for [2]"]);
    assert_eq!(rows(&[Aspect::Owner], &events), ["[handoff] 1800", "t3 197"]);
}
